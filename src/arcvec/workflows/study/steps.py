"""A step: work whose result is one file in the cache, named by a hash of all that it depends on."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import arcvec
from arcvec.errors import FileError, InputError
from arcvec.formats.output import open_output
from arcvec.native.lazy import cached_property

if TYPE_CHECKING:
    from arcvec.workflows.study.corpora import Corpora

UNHASHED = {"unhashed": True}  # The metadata of a field that cannot change the result


@dataclass(frozen=True)
class Input:
    """A user's file, which a step knows by its content alone."""

    path: Path
    digest: str  # With the encoding that it is read in

    @classmethod
    def of(cls, path: Path, encoding: str) -> "Input":
        if not path.is_file():
            raise InputError.at(path, None, "a study needs a regular file here")
        try:
            with path.open("rb") as file:
                return cls(path, hashlib.file_digest(file, "sha256").hexdigest() + encoding)
        except OSError as error:
            raise FileError(f"{path}: cannot read it: {error.strerror}") from None


@dataclass(frozen=True)
class Context:
    """What the steps of one run share."""

    cache: Path
    corpora: "Corpora"
    threads: int
    encoding: str

    def path(self, source: "Step | Input") -> Path:
        return source.path if isinstance(source, Input) else self.cache / source.file_name

    def encoding_of(self, source: "Step | Input") -> str:
        return self.encoding if isinstance(source, Input) else "utf-8"

    def read(self, step: "Step") -> Any:
        try:
            return json.loads(self.path(step).read_bytes())
        except ValueError:
            raise InputError.at(self.path(step), None, "this cached result is damaged; delete it") from None

    def write(self, step: "Step", result: object) -> None:
        with open_output(self.path(step)) as stream:
            stream.write(json.dumps(result, allow_nan=False).encode())


@dataclass(frozen=True)
class Step(ABC):
    """A subclass's fields are its whole input: plain data, settings, Inputs and other Steps."""

    suffix: ClassVar[str] = ".json"

    @abstractmethod
    def run(self, context: Context) -> None: ...

    @abstractmethod
    def __str__(self) -> str: ...

    @property
    def alone(self) -> bool:
        """Whether it is timed, so that nothing may run beside it."""
        return False

    @cached_property
    def file_name(self) -> str:
        kind = type(self).__name__.lower()
        inputs = {field.name: getattr(self, field.name) for field in fields(self) if field.metadata != UNHASHED}
        described = [arcvec.__version__, kind, inputs]
        digest = hashlib.sha256(json.dumps(described, sort_keys=True, default=_identity).encode())
        return f"{kind}-{digest.hexdigest()[:24]}{self.suffix}"

    @cached_property
    def needs(self) -> "list[Step]":
        return list(_steps_in([getattr(self, field.name) for field in fields(self)]))


def _identity(value: Any) -> Any:
    if isinstance(value, Step):
        return value.file_name
    if isinstance(value, Input):
        return value.digest
    assert is_dataclass(value)
    return {field.name: getattr(value, field.name) for field in fields(value)} | {"": type(value).__name__}


def _steps_in(values: Sequence[Any]) -> Iterator[Step]:
    for value in values:
        if isinstance(value, Step):
            yield value
        elif isinstance(value, list | tuple):
            yield from _steps_in(value)
