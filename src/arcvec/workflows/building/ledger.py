"""What a build has decided and done so far, kept beside its cached steps, and how much time it has left."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from arcvec import progress
from arcvec.errors import InputError
from arcvec.formats.output import open_output

Facts = dict[str, Any]
Choice = TypeVar("Choice")

_PRIOR_SECONDS = 60  # The weight of the guess that this machine is like the one that the costs are from


class Ledger:
    """Work is counted in seconds of a reference machine; finished steps show how this one compares."""

    def __init__(self, folder: Path, seconds: float) -> None:
        self.folder = folder
        self._seconds = seconds
        self._path = folder / "ledger.json"
        self._steps: dict[str, Facts] = {}
        if self._path.exists():
            try:
                self._steps = dict(json.loads(self._path.read_bytes()))
            except (ValueError, TypeError):
                raise InputError.at(
                    self._path, None, "this file is damaged; delete its folder to start afresh"
                ) from None

    @property
    def spent(self) -> float:
        return float(sum(step.get("seconds", 0) for step in self._steps.values()))

    def decide(self, name: str, share: float, fit: Callable[[float], Choice]) -> Choice:
        """What `fit` makes of the microseconds of work in this share of the time left; the same when resumed."""
        if name not in self._steps:
            done = [step for step in self._steps.values() if step.get("work")]
            pace = (sum(s["seconds"] for s in done) + _PRIOR_SECONDS) / (sum(s["work"] for s in done) + _PRIOR_SECONDS)
            self._steps[name] = {"choice": fit(1e6 * share * max(self._seconds - self.spent, 0) / pace)}
            self._save()
        return cast(Choice, self._steps[name]["choice"])

    def step(self, name: str, file: str, work: Callable[[Path], Facts]) -> Facts:
        """The facts that `work` returned when it wrote `file`; among them "work", to learn the pace from."""
        entry = self._steps.setdefault(name, {})
        if "seconds" in entry and (self.folder / file).exists():
            progress.note(f"{name}: done earlier")
            return entry
        progress.note(f"{name}: starting, with {max(self._seconds - self.spent, 0) / 60:.0f} minutes left")
        started = time.monotonic()
        entry |= work(self.folder / file)
        entry["seconds"] = time.monotonic() - started
        self._save()
        return entry

    def _save(self) -> None:
        with open_output(self._path) as stream:
            stream.write(json.dumps(self._steps, indent=1).encode())
