"""The models and vectors on offer. A request's name is only ever a key into these tables."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from arcvec.errors import InputError, SettingError
from arcvec.formats.container import bundled_file
from arcvec.formats.locations import PathLike, location

Value = TypeVar("Value")
Offered = PathLike | Iterable[PathLike] | Mapping[str, PathLike | Value]

_NAMED = re.compile(r"([\w.-]+)=(.+)", re.DOTALL)
_ENGLISH = re.compile(r"eng|en_ewt|english(-ewt)?(-ud(-[\d.-]+)?)?")  # What UDPipe's clients ask for


@dataclass(frozen=True)
class Catalog(Generic[Value]):
    kind: str
    entries: dict[str, Value]  # The first is the default.
    aliases: dict[str, str]

    @classmethod
    def of(cls, kind: str, offered: Offered[Value], load: Callable[[PathLike], Value]) -> "Catalog[Value]":
        listed = [offered] if isinstance(offered, str | os.PathLike) else offered
        named = list(listed.items()) if isinstance(listed, Mapping) else [*map(_named, listed)]
        names = [name for name, _ in named]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise SettingError(f"two files are called {repeated[0]}; name them as NAME=FILE")
        aliases: dict[str, str] = {}
        for name, source in reversed(named):  # As in UDPipe, any start of a name up to a hyphen will do.
            aliases |= {name[:place]: name for place, character in enumerate(name) if character == "-"}
            if isinstance(source, str) and (file := bundled_file(source)):
                aliases |= {file.stem: name, "english": name}
        entries = {name: load(source) if isinstance(source, str | os.PathLike) else source for name, source in named}
        return cls(kind, entries, aliases)

    def find(self, name: str | None) -> tuple[str, Value]:
        if not self.entries:
            raise InputError(f"This server offers no {self.kind}.")
        name = name or next(iter(self.entries))
        found = name if name in self.entries else self.aliases.get(name)
        found = found or (self.aliases.get("english") if _ENGLISH.fullmatch(name) else None)
        if found is None:
            raise InputError(f"Requested {self.kind} {name[:100]!r} does not exist.")
        return found, self.entries[found]


def _named(source: PathLike) -> tuple[str, PathLike]:
    if isinstance(source, str) and (found := _NAMED.fullmatch(source)) and not location(source).exists():
        return found[1], found[2]
    return location(source).name.removesuffix(".arcvec"), source
