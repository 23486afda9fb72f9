"""The one inner loop: each candidate on each fold, computed once.

A family's settings, a search's, a blend's parts and bagging's members are all candidates. They
differ in their `work`, which gets a fold and a whole batch, so that it can share what it likes.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from covey.folds._identity import fingerprint
from covey.folds._splits import Split
from covey.folds._store import Memo, Results, open_store
from covey.runtime import map_units

# A commit takes longer than a quick unit of work, so results wait this long for company.
_COMMIT_SECONDS = 0.5

# work(shared, fold, candidates) gives a result for each. Only those that are arrays are stored.
Work = Callable[[Any, Any, list[Any]], Iterable[Any]]


class InnerFold(NamedTuple):
    number: int
    split: Split


class Block(NamedTuple):
    """The results, on one fold, of the candidates at `positions`. Recalled ones are a list."""

    fold: int
    positions: Sequence[int]
    results: Any


class InnerLoop:
    """`start(number, split)` makes the fold that `work` gets, which lasts from batch to batch."""

    def __init__(
        self, splits: Sequence[Split], start: Callable[[int, Split], Any] = InnerFold
    ) -> None:
        self._splits, self._start = splits, start
        self.folds: dict[tuple[int, int], Any] = {}  # by number and lane
        self._store: Any = None
        self._scope: str | None = None
        self._known, self._fold_keys = Memo(), [""] * len(splits)
        self._waiting: Results = {}
        self._committed_at = time.monotonic()

    @contextmanager
    def stored_in(self, store: Any, *data: Any) -> Iterator[Self]:
        """Find and keep results. `data` is all that they depend on, but for fold and candidate."""
        with open_store(store) as self._store:
            self._scope = None if store is None else fingerprint(*data)
            if self._scope:
                self._known = self._store.memo(self._scope)
                self._fold_keys = [str(fingerprint(*fold)) for fold in enumerate(self._splits)]
            try:
                yield self
            finally:  # also after Ctrl-C
                self._commit()

    def run(
        self, work: Work, shared: Any, candidates: Sequence[Any], **how: Any
    ) -> list[list[Any]]:
        """For each candidate, its result on each fold. The keywords are those of :meth:`blocks`."""
        table: list[list[Any]] = [[None] * len(self._splits) for _ in candidates]
        for fold, positions, results in self.blocks(work, shared, candidates, **how):
            for position, result in zip(positions, results, strict=True):
                table[position][fold] = result
        return table

    def blocks(
        self,
        work: Work,
        shared: Any,
        candidates: Sequence[Any],
        *,
        identities: Iterable[str | None] = (),
        n_lanes: int = 1,
        n_jobs: int | None = 1,
        prefer: Literal["threads"] | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> Iterator[Block]:
        """The results as they come: first from the store, then from the workers.

        `identities` has each candidate's fingerprint, and is read only if there is a store. To
        employ more workers than folds, deal each fold's candidates to lanes, which share nothing.
        """
        names = list(identities) if self._scope else []
        shares = []
        for fold, prefix in enumerate(self._fold_keys):
            found = (self._known.get(name and prefix + name) for name in names)
            recalled = {at: result for at, result in enumerate(found) if result is not None}
            if recalled:
                yield Block(fold, list(recalled), list(recalled.values()))
            missing = [at for at in range(len(candidates)) if at not in recalled]
            for lane in range(min(n_lanes, len(missing))):
                shares.append(((fold, lane), missing[lane::n_lanes]))
                if (fold, lane) not in self.folds:
                    self.folds[fold, lane] = self._start(fold, self._splits[fold])
        units = [(self.folds[at], [candidates[i] for i in chosen]) for at, chosen in shares]
        finished = map_units(
            partial(_work_on, work), shared, units, n_jobs=n_jobs if units else 1, prefer=prefer
        )
        for n_done, (position, (results, state)) in enumerate(finished, 1):
            (fold, lane), chosen = shares[position]
            self.folds[fold, lane] = state
            if names:
                self._keep(fold, [names[at] for at in chosen], results)
            yield Block(fold, chosen, results)
            if progress:
                progress(n_done, len(units))

    def _keep(self, fold: int, names: list[str | None], results: Iterable[Any]) -> None:
        for name, result in zip(names, results, strict=True):
            if name and isinstance(result, np.ndarray):
                self._waiting[self._fold_keys[fold] + name] = result
        if time.monotonic() - self._committed_at > _COMMIT_SECONDS:
            self._commit()

    def _commit(self) -> None:
        waiting, self._waiting = self._waiting, {}
        self._store.commit(self._scope, waiting)
        self._committed_at = time.monotonic()


def _work_on(work: Work, shared: Any, unit: tuple[Any, list[Any]]) -> tuple[Any, Any]:
    """The fold comes back, as another process works on a copy of it."""
    fold, candidates = unit
    return work(shared, fold, candidates), fold
