"""The user's files that a study names, each hashed once."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from arcvec.errors import MissingFileError
from arcvec.formats.container import locate
from arcvec.formats.locations import Location, local_path
from arcvec.workflows.study.design import Study
from arcvec.workflows.study.steps import Input


class StudyInputs:
    """Turns the names in a study into paths, and those into Inputs."""

    def __init__(self, study: Study, encoding: str) -> None:
        self.encoding = encoding
        self._study = study
        self._hashed: dict[Path, Input] = {}

    def path(self, name: object) -> Path:
        """Find the file or folder behind a name."""
        return self._study.path(name)

    def paths(self, name: object) -> list[Path]:
        """Find the files or folders of a corpus, which may be several."""
        return self._study.paths(name)

    def files(self, files: Iterable[Location]) -> tuple[Input, ...]:
        """Hash some local files."""
        return tuple(map(self._input, files))

    def model_or_vectors(self, name: str) -> Input:
        """Hash the file behind a name. As everywhere, the name of a bundled file wins over a path."""
        with suppress(MissingFileError):
            found = locate(name)
            if found != Path(name):
                return self._input(found)
        return self._input(locate(self.path(name)))

    def encoder(self, name: str) -> tuple[str, tuple[Input, ...]]:
        """Find a transformer's encoder, and hash its files. A name that is no path is the hub's, and has none."""
        path = self.path(name)
        if not path.exists():
            return name, ()
        entries = sorted(path.iterdir()) if path.is_dir() else [path]
        return str(path), self.files(entry for entry in entries if entry.is_file())

    def _input(self, file: Location) -> Input:
        path = local_path(file, "a study's data")
        if path not in self._hashed:
            self._hashed[path] = Input.of(path, self.encoding)
        return self._hashed[path]
