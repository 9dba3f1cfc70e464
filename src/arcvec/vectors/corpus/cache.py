"""The corpus on disk: every word and label interned once, as it was written, in blocks of whole sentences."""

from collections.abc import Iterable
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from arcvec.formats.container import Container, string_tensors
from arcvec.native.arrays import Array, Ints, Longs, offsets_of
from arcvec.text.strings import Column, Strings
from arcvec.text.vocabulary import Vocabulary
from arcvec.vectors.corpus.passage import Passage
from arcvec.vectors.workspace import Workspace

BLOCK_WORDS = 1 << 16


class Block(NamedTuple):
    words: Ints
    bounds: Ints  # Sentence s is words[bounds[s] : bounds[s + 1]].
    arcs: Ints  # (arcs, 3): the source's row, the destination's row, and 2 * label + inverse


class CountedStrings:
    def __init__(self) -> None:
        self.vocabulary = Vocabulary()
        self._counts = np.zeros(0, np.int64)

    @property
    def counts(self) -> Longs:
        return self._counts[: len(self.vocabulary)]

    def intern(self, column: Column) -> Ints:
        if len(column.strings) > len(column):
            column = column.compact()
        ids = self.vocabulary.add(column.strings).take(column.ids)
        if len(self._counts) < len(self.vocabulary):
            self._counts = np.pad(self._counts, (0, len(self.vocabulary)))
        return ids

    def merge(self, strings: Strings, counts: Longs) -> Ints:
        ids = self.intern(Column(np.arange(len(strings), dtype=np.int32), strings))
        self._counts[ids] += counts
        return ids

    def count(self, ids: Array) -> None:
        np.add.at(self._counts, ids, 1)

    def tensors(self, name: str) -> dict[str, Array]:
        return string_tensors(name, self.vocabulary.strings) | {f"{name}.counts": self.counts}

    def restore(self, state: Container, name: str) -> None:
        self.vocabulary.add(state.strings(name))
        self._counts = state.array(f"{name}.counts", np.int64, (len(self.vocabulary),)).copy()


class Interned:
    """The passages of some pieces, with their words and labels numbered and counted."""

    def __init__(self, one_way: bool) -> None:
        self.one_way = one_way
        self.words = CountedStrings()
        self.labels = CountedStrings()

    def intern(self, passages: Iterable[Passage]) -> list[Block]:
        blocks = []
        for passage in passages:
            words, labels = self.words.intern(passage.words), self.labels.intern(passage.arcs.label)
            self.words.count(words[passage.arcs.source] if self.one_way else words)
            self.labels.count(labels)
            columns = passage.arcs.source, passage.arcs.destination, 2 * labels + passage.arcs.inverse
            if len(words):
                blocks.append(Block(words, passage.bounds, np.stack(columns, axis=1, dtype=np.int32)))
        return blocks


class Share(NamedTuple):
    """What a worker made of its pieces, in numbers of its own."""

    words: tuple[Strings, Longs]  # With their counts
    labels: tuple[Strings, Longs]
    pieces: list[list[Block]]

    @classmethod
    def of(cls, pieces: Iterable[Iterable[Passage]], one_way: bool) -> "Share":
        own = Interned(one_way)
        blocks = [own.intern(passages) for passages in pieces]
        words, labels = ((table.vocabulary.strings, table.counts) for table in (own.words, own.labels))
        return cls(words, labels, blocks)


class CorpusCache(Interned):
    """Takes the passages of each piece of input, in order. A resumed cache has the `pieces` that its checkpoint held.

    The arcs of a tree run from the head and stand for their inverses too. `one_way` arcs, which come from pair
    files, stand only for themselves, and only their sources are counted as words.
    """

    def __init__(self, workspace: Workspace, *, one_way: bool = False, resumable: bool = False) -> None:
        super().__init__(one_way)
        self.pieces = 0
        self.finished = False
        self._workspace = workspace
        self._resumable = resumable
        self._waiting: list[Block] = []
        self._waiting_words = 0
        self._unsaved_bytes = 0
        if resumable and (state := workspace.saved("corpus")):
            with state.checking():
                self._restore(state)
        else:
            self._name, self._file = workspace.open_blocks()

    def __len__(self) -> int:
        return len(self._file)

    def __getitem__(self, index: int) -> Block:
        words, bounds, arcs = self._file[index]
        return Block(words, bounds, arcs.reshape(-1, 3))

    @property
    def block_sizes(self) -> list[int]:
        return [lengths[0] for lengths in self._file.lengths]

    def add(self, piece: Iterable[Passage]) -> None:
        self._append(self.intern(piece))
        if not self._waiting:
            self._save_if_due()

    def merge(self, share: Share) -> None:
        """The same as adding its pieces one by one."""
        words, labels = self.words.merge(*share.words), self.labels.merge(*share.labels)
        for blocks in share.pieces:
            self._append([Block(words[block.words], block.bounds, _relabelled(block.arcs, labels)) for block in blocks])
        self._save_if_due()

    def _append(self, blocks: list[Block]) -> None:
        self._waiting += blocks
        self._waiting_words += sum(len(block.words) for block in blocks)
        self.pieces += 1
        if self._waiting_words >= BLOCK_WORDS:
            self._flush()

    def _save_if_due(self) -> None:
        if self._workspace.checkpoint_due(self._unsaved_bytes + 24 * len(self.words.vocabulary)):
            self.save()

    def finish(self) -> None:
        self._flush()
        self._unsaved_bytes += not self.finished
        self.finished = True

    def save(self) -> None:
        """Checkpoint the blocks so far, unless that has been done or the input could not be recognised again."""
        if self._resumable and self._unsaved_bytes:
            self._file.sync()
            waiting = {
                f"waiting{i}.{name}": part
                for i, block in enumerate(self._waiting)
                for name, part in block._asdict().items()
            }
            metadata = {
                "waiting": len(self._waiting),
                "file": self._name,
                "pieces": self.pieces,
                "finished": self.finished,
            }
            lengths = {"lengths": np.array(self._file.lengths, np.int64).reshape(-1, 3)}
            self._workspace.save(
                "corpus", metadata, lengths | waiting | self.words.tensors("words") | self.labels.tensors("labels")
            )
            self._unsaved_bytes = 0

    def _flush(self) -> None:
        if not self._waiting:
            return
        shifts = offsets_of(np.array([len(part.words) for part in self._waiting])).astype(np.int32)
        parts = list(zip(self._waiting, shifts, strict=False))
        words = np.concatenate([part.words for part, _ in parts])
        bounds = np.concatenate([*(part.bounds[:-1] + shift for part, shift in parts), shifts[-1:]])
        arcs = np.concatenate([part.arcs + np.array([shift, shift, 0], np.int32) for part, shift in parts])
        # Blocks are the units of shuffling and of threads' work, so a long passage is cut between sentences.
        count = max(round(len(words) / BLOCK_WORDS), 1)
        cuts = np.unique(np.searchsorted(bounds, np.linspace(0, len(words), count + 1)))
        for first, last in pairwise(cuts):
            start, end = bounds[first], bounds[last]
            inside = arcs if count == 1 else arcs[(start <= arcs[:, 0]) & (arcs[:, 0] < end)] - [start, start, 0]
            self._file.append([words[start:end], bounds[first : last + 1] - start, inside])
        self._unsaved_bytes += words.nbytes + arcs.nbytes
        self._waiting, self._waiting_words = [], 0

    def _restore(self, state: Container) -> None:
        self.pieces, self.finished = int(state.metadata["pieces"]), bool(state.metadata["finished"])
        self.words.restore(state, "words")
        self.labels.restore(state, "labels")
        lengths = state.array("lengths", np.int64, (None, 3)).tolist()
        self._name, self._file = self._workspace.open_blocks(state.metadata["file"], lengths)
        shapes: dict[str, tuple[int | None, ...]] = {"words": (None,), "bounds": (None,), "arcs": (None, 3)}
        for i in range(state.metadata.get("waiting", 0)):
            parts = (state.array(f"waiting{i}.{name}", np.int32, shape) for name, shape in shapes.items())
            self._waiting.append(Block(*parts))
            self._waiting_words += len(self._waiting[-1].words)
        for words, bounds, arcs in chain(
            map(self.__getitem__, range(len(self))), self._waiting
        ):  # Kernels trust these.
            limits = len(words), len(words), 2 * len(self.labels.vocabulary)
            sentences_fit = bounds[0] == 0 and bounds[-1] == len(words) and (np.diff(bounds) >= 0).all()
            words_fit = 0 <= words.min() <= words.max() < len(self.words.vocabulary)
            if not (sentences_fit and words_fit and ((arcs >= 0) & (arcs < limits)).all()):
                raise state.damaged(f"a block of {self._name} points outside its tables")


def _relabelled(arcs: Ints, labels: Ints) -> Ints:
    return np.column_stack([arcs[:, :2], 2 * labels[arcs[:, 2] >> 1] + (arcs[:, 2] & 1)])
