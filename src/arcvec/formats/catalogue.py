"""The catalogue of the models and vectors that come with arcvec, and finding them by name."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from arcvec.formats.datasets import LANGUAGES

BUNDLED = Path(__file__).resolve().parent.parent / "bundled"
AUTO = "auto"  # The name that stands for the right model for each document

_NAMES_THAT_HIDE_FILES = ("en", "en-accurate", "en-fast", "en-dm")  # Programs rely on this for these names alone.
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}")


@dataclass(frozen=True)
class Entry:
    """One bundled file."""

    name: str
    kind: str  # "model" or "vectors"
    language: str  # Its ISO 639 code, as in the names of UD's treebanks
    scores: dict[str, float]
    licence: str
    treebank: str | None = None
    credit: str | None = None  # For the treebank, as a rebuilt model is to carry it
    udpipe_names: list[str] = field(default_factory=list)
    scores_are_comparable: bool = True  # With published ones, which may be for another split of the treebank

    @property
    def file(self) -> Path:
        """Where it is."""
        return BUNDLED / f"{self.name}.arcvec"

    def described(self) -> dict[str, Any]:
        """Give the facts that users see, as JSON."""
        return {
            "name": self.name,
            "kind": self.kind,
            "language": self.language,
            "language_name": language_name(self.language),
            "bytes": self.file.stat().st_size,
            "treebank": self.treebank,
            "scores": dict(self.scores),
            "scores_are_comparable": self.scores_are_comparable,
            "licence": self.licence,
        }


@cache
def catalogue() -> dict[str, Entry]:
    """Give the entries by name, in the order in which they are listed to users."""
    listed = tomllib.loads((BUNDLED / "catalogue.toml").read_text("utf-8"))
    return {name: Entry(name, **facts) for name, facts in listed.items()}


@cache
def models_by_language() -> dict[str, Entry]:
    """Give each language's usual model."""
    models: dict[str, Entry] = {}
    for entry in catalogue().values():
        if entry.kind == "model":
            models.setdefault(entry.language, entry)
    return models


def bundled_entry(name: object) -> Entry | None:
    """Find the entry that a name or a language's code stands for, in any letter case.

    A user's file of that name comes first, except for the English names, whose files are spelt like `./en`.
    """
    if not isinstance(name, str):
        return None
    entry = catalogue().get(name.lower()) or models_by_language().get(name.lower())
    if entry is None or (name not in _NAMES_THAT_HIDE_FILES and Path(name).is_file()):
        return None
    return entry


def is_auto(name: object) -> bool:
    """Say whether a name asks for the right model for each document, and is not a user's file."""
    return isinstance(name, str) and name.lower() == AUTO and not Path(name).is_file()


def hides_path(name: object) -> bool:
    """Say whether a bundled name wins even where a folder of texts could be meant."""
    return name in _NAMES_THAT_HIDE_FILES


def language_name(code: str) -> str:
    """Give a language's name in English, or its code if UD has no such language."""
    return LANGUAGES.get(code, code).replace("_", " ")


def advice_on_missing(name: object) -> str:
    """Say what a user can do about a name that is neither a file nor in the catalogue."""
    names = ", ".join(dict.fromkeys([*models_by_language(), *catalogue()]))
    code = name.lower() if isinstance(name, str) else ""
    if not (_LANGUAGE_CODE.fullmatch(code) and code in LANGUAGES):
        return f"no such file, and not a bundled name ({names})"
    language = language_name(code)
    return (
        f"no such file, and no {language} model is bundled ({names}); train one on a treebank from "
        f"universaldependencies.org: arcvec train UD_{LANGUAGES[code]}-NAME/ --preset accurate -o {code}.arcvec"
    )
