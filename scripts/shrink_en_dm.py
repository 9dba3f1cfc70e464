"""Cuts vectors from `embed dm --preset meaning` down to the size of the bundled en-dm.

It keeps the commonest lemmas and labels, and all that the file which it replaces could answer.

python scripts/shrink_en_dm.py FULL.arcvec src/arcvec/bundled/en-dm.arcvec
"""

import argparse
from dataclasses import replace

import numpy as np

import arcvec
from arcvec.vectors.inflections import keep_rows

LEMMAS = 36_000
LABELS = 84


def shrink(full: arcvec.Vectors, former: arcvec.Vectors) -> arcvec.Vectors:
    rows = full.rows(former.words)
    lost = [word for word, row in zip(former.words, rows, strict=True) if row < 0]
    lost += [label for label in former.contexts.labels if label not in full.contexts.labels]
    if lost:
        raise SystemExit(f"the new vectors lack {len(lost)} words or labels, such as {lost[0]!r}; lower --min-count")

    lemmas = {*range(LEMMAS), *map(full._lemma_row, rows.tolist())}
    small = keep_rows(full, np.array([row for row in range(len(full)) if full._lemma_row(row) in lemmas]))
    model = small.contexts
    kept = [i for i, label in enumerate(model.labels) if i < LABELS or label in former.contexts.labels]
    small.contexts = replace(model, labels=[model.labels[i] for i in kept], matrices=model.matrices[kept])
    return small


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("full")
    parser.add_argument("bundled", help="the file to replace")
    args = parser.parse_args()
    shrink(arcvec.load_vectors(args.full), arcvec.load_vectors(args.bundled)).save(args.bundled, precision="int8")


if __name__ == "__main__":
    main()
