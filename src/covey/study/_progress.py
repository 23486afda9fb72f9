"""How a study says how far it has got, and how it is stopped."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

Stage = Literal["reading", "fitting", "writing"]

_WORDS = {
    "reading": "Reading and checking",
    "fitting": "Fitting and testing",
    "writing": "Writing the results",
}


@dataclass(frozen=True)
class Progress:
    """An event of a running study.

    Attributes
    ----------
    stage : {"reading", "fitting", "writing"}
    done, total : int
        While fitting, the fits that are finished, those that a resumed run found in its store
        included, and all that there will be. Otherwise 0.
    """

    stage: Stage
    done: int = 0
    total: int = 0

    @property
    def words(self) -> str:
        """The stage, as it is shown."""
        return _WORDS[self.stage]

    def __str__(self) -> str:
        return f"{self.words}: {self.done} of {self.total}" if self.total else self.words


class Cancelled(Exception):
    """The study was stopped on request. With a folder or a store, the same call resumes it."""


class Signal(Protocol):
    def is_set(self) -> bool: ...


@dataclass(frozen=True)
class Watcher:
    """Whoever follows a study: `progress` gets each event, and `cancel` is asked after it."""

    progress: Callable[[Progress], None] | None = None
    cancel: Signal | None = None

    def __call__(self, stage: Stage, done: int = 0, total: int = 0) -> None:
        if self.progress:
            self.progress(Progress(stage, done, total))
        if self.cancel and self.cancel.is_set():
            raise Cancelled("The study was cancelled. Finished folds are kept in its store.")
