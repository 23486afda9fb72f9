"""The record of a search, and the ledger that evaluates each setting once."""

import math
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from covey.optimize._space import Setting, setting_key

# The most settings evaluated between two looks at the clock or calls of the callback.
CHUNK = 32

Evaluate = Callable[[list[Setting]], Sequence[float] | np.ndarray]


@dataclass(frozen=True)
class Trials:
    """Distinct settings and their losses, in the order of evaluation."""

    settings: list[Setting]
    losses: np.ndarray

    @property
    def best(self) -> int:
        """The index of the lowest loss, the earliest among ties. NaN loses to everything."""
        return int(self.losses.argsort(kind="stable")[0])


class Ledger:
    """Queues the settings that are new, up to a limit, and evaluates the queue as one batch."""

    def __init__(
        self, evaluate: Evaluate, timeout: float | None, callback: Callable[[Trials], Any] | None
    ) -> None:
        self.limit = math.inf
        self.stopped = False
        self.settings: list[Setting] = []
        self.losses: list[float] = []
        self._positions: dict[Hashable, int] = {}
        self._evaluate, self._timeout, self._callback = evaluate, timeout, callback
        self._start = time.monotonic()

    @property
    def room(self) -> float:
        """How many more settings may be queued."""
        return 0 if self.stopped else self.limit - len(self.settings)

    def queue(self, settings: Iterable[Setting]) -> list[int]:
        """The position of each setting in the record, as far as there was room."""
        positions = []
        for setting in settings:
            if len(self.settings) >= self.limit:
                break
            position = self._positions.setdefault(setting_key(setting), len(self.settings))
            if position == len(self.settings):
                self.settings.append(setting)
            positions.append(position)
        return positions

    def settle(self) -> None:
        """Evaluate what is queued."""
        while not self.stopped and (done := len(self.losses)) < len(self.settings):
            batch = self.settings[done : done + self._batch_size()]
            losses = np.asarray(self._evaluate(batch), dtype=float).reshape(len(batch))
            self.losses += losses.tolist()
            if self._callback is not None and self._callback(self.trials()):
                self.stopped = True
            if self._timeout is not None and time.monotonic() - self._start >= self._timeout:
                self.stopped = True

    def trials(self) -> Trials:
        return Trials(self.settings[: len(self.losses)], np.array(self.losses))

    def _batch_size(self) -> int:
        if self._timeout is None:
            return len(self.settings) if self._callback is None else CHUNK
        # Aim at half the time that is left, and trust the pace only as far as it was measured.
        elapsed = max(time.monotonic() - self._start, 1e-9)
        affordable = len(self.losses) * (self._timeout - elapsed) / elapsed / 2
        return int(max(min(affordable, len(self.losses), CHUNK), 1))
