"""What a study asks for: experiments, whose rows are the points of their grids."""

import difflib
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arcvec.errors import ArcvecError, InputError, require_range
from arcvec.formats.downloads import download, is_known
from arcvec.formats.locations import local_path

Table = dict[str, Any]

BACKSLASH_ADVICE = (
    "a backslash in double quotes starts an escape; write a path in single quotes or with forward slashes"
)

_KIND_NAMES = {str: "a string", list: "a list", bool: "true or false", int: "a whole number", dict: "a table"}


@dataclass(frozen=True)
class Row:
    """One system at one point of its grid, with all the settings that it inherits."""

    system: str
    point: Table  # The settings that were given as lists, such as {"vectors.dim": 50}
    vectors: Table | None
    parser: Table


@dataclass(frozen=True)
class Experiment:
    """One table of the report. The fields are the keys of the study file, but for `rows`."""

    name: str
    title: str
    note: str
    seeds: list[int]
    metrics: list[str]
    rows: list[Row]
    baseline: str | None
    neighbours: list[str]
    show: list[str]
    plot: Table | None
    shared_vocabulary: bool
    missing: str
    optional: bool


@dataclass(frozen=True)
class Study:
    """A whole study file."""

    source: str  # The file's name, for messages
    text: str
    title: str
    note: str
    root: Path  # Where its paths start
    data: Table  # Paths by name
    experiments: list[Experiment]

    def path(self, name: object) -> Path:
        """Find the one file or folder behind a name."""
        paths = self.paths(name)
        if len(paths) > 1:
            raise InputError(f"{name} lists {len(paths)} paths, as only a corpus can")
        return paths[0]

    def paths(self, name: object) -> list[Path]:
        """Find the files or folders behind a name of the `data` table, a path, or a name that `download` knows."""
        listed = self.data.get(name, name) if isinstance(name, str) else name
        return [self._find(one) for one in (listed if isinstance(listed, list) and listed else [listed])]

    def _find(self, name: object) -> Path:
        if not isinstance(name, str) or not name:
            raise InputError(f"expected a path or a name from [data], not {name!r}")
        path = self.root / local_path(name, "a study's data").expanduser()
        if path.exists():
            return path
        if re.search(r"[\b\t\n\f\r]", str(path)):  # "C:\temp\new" is valid TOML, with a tab and a line break.
            raise InputError(f"there is no {str(path)!r}: {BACKSLASH_ADVICE}")
        return download(name) if is_known(name) else path

    @contextmanager
    def blaming(self, experiment: str) -> Iterator[None]:
        """Give an error the study's file, and the line where the experiment is named."""
        try:
            yield
        except ArcvecError as error:
            named = re.search(rf"""(?m)^[ \t]*name\s*=\s*["']{re.escape(experiment)}["']""", self.text)
            line = self.text.count("\n", 0, named.start()) + 1 if named else None
            raise InputError.at(self.source, line, f"in {experiment}: {error}") from None


def check_keys(table: object, kinds: Mapping[str, Any], owner: str) -> None:
    """Require a table with no keys but those of `kinds`, and with values of the types given there."""
    if not isinstance(table, dict):
        raise InputError(f"{owner} must be a table, not {table!r}")
    for key, value in table.items():
        if key not in kinds:
            alike = difflib.get_close_matches(key, kinds, 1)
            hint = f"; is it {alike[0]!r}?" if alike else ""
            raise InputError(f"{owner} has no key {key!r}{hint}")
        if not isinstance(value, kinds[key]):
            raise InputError(f"{key} must be {_KIND_NAMES.get(kinds[key], 'of another kind')}, not {value!r}")


def seed_of(settings: Table, run_seed: int) -> int:
    """Choose the seed for one run. A seed among the settings holds for every run."""
    seed: int = settings.get("seed", run_seed)
    require_range("seed", seed, 0)
    return seed
