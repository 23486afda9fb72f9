"""All optimizers and runs of one family, on the outer folds that share a choice of setting."""

import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from covey.comparison._contenders import Search
from covey.comparison._design import Design
from covey.comparison._judging import SearchRun, fold_record
from covey.comparison._published import published_family, published_stopping
from covey.comparison._surface import ERROR, LOSS, Surface
from covey.comparison._tasks import Fold
from covey.data import Task
from covey.folds import Memo
from covey.models import SINGLE, Family
from covey.optimize import DEFAULT_TRIALS, Setting, Space, Trials
from covey.optimize import search as run_search

# Protocol B holds a hundred inner folds at once. On a larger table their solvers are not kept.
_MAX_ROWS_KEPT = 600
_MAX_CELLS_KEPT = 250_000


class _Found(NamedTuple):
    winners: list[Setting]
    n_settings: int
    overhead: float


class Searches:
    """Under protocol C `folds` is one fold; under A and B a setting's loss is their mean."""

    def __init__(
        self,
        data: Task,
        folds: Sequence[Fold],
        memos: Sequence[Memo],
        family: str,
        design: Design,
    ) -> None:
        self._surfaces = [
            Surface(data, fold, family, design, memo)
            for fold, memo in zip(folds, memos, strict=True)
        ]
        self._design, self._number = design, folds[0].number
        shape = self._surfaces[0].shape
        n_cells = shape.n_rows * (shape.n_default_inputs if design.published else shape.n_columns)
        is_small = shape.n_rows <= _MAX_ROWS_KEPT and n_cells <= _MAX_CELLS_KEPT
        self._keeps_solvers = len(folds) == 1 or is_small

    def records(self, team: Sequence[Search]) -> list[list[dict[str, Any]]]:
        """For each search, a record of each fold."""
        optimizers = [search.optimizer for search in team]
        self._prefetch(team)
        found = [self._runs(search) for search in team]
        winners = [run.winners for runs in found for run in runs]
        records: list[list[dict[str, Any]]] = [[] for _ in optimizers]
        for surface in self._surfaces:
            grid = self._grid(surface) if "grid" in optimizers else None
            tests, cost = iter(surface.test(winners)), surface.seconds_per_setting
            for optimizer, runs, own in zip(optimizers, found, records, strict=True):
                errors = surface.validate([run.winners[0] for run in runs])[:, ERROR]
                results = [
                    SearchRun(error, n_settings, overhead + cost * n_settings, best[0], next(tests))
                    for error, (best, n_settings, overhead) in zip(errors, runs, strict=True)
                ]
                own.append(fold_record(results) | {"grid": grid if optimizer == "grid" else None})
            surface.release()
        return records

    def _family(self, optimizer: str) -> Family:
        family = self._surfaces[0].family
        if self._design.published:
            return published_family(family, self._design.protocol, optimizer)
        return family

    def _prefetch(self, team: Sequence[Search]) -> None:
        """The SVM's whole grid in one batch costs less than a good part of it in many."""
        n_searches = sum(search.is_random for search in team) * self._design.n_runs
        family = self._family(team[0].optimizer)
        space = Space(family.space)
        expected = n_searches * (self._design.n_trials or DEFAULT_TRIALS)
        if family.name == "svm" and expected >= space.size:
            self._losses(list(space))

    def _runs(self, search: Search) -> list[_Found]:
        family = self._family(search.optimizer)
        space, runs = Space(family.space), []
        for run in range(self._design.n_runs if search.is_random else 1):
            start = self._clock()
            trials = self._search(family, space, search.optimizer, run)
            ranked = np.argsort(trials.losses, kind="stable")[: family.n_averaged]
            overhead = (self._clock() - start) / len(self._surfaces)
            runs.append(
                _Found([trials.settings[at] for at in ranked], len(trials.losses), overhead)
            )
        return runs

    def _search(self, family: Family, space: Space, optimizer: str, run: int) -> Trials:
        design = self._design
        if optimizer == "default":
            return Trials([family.default], self._losses([family.default]))
        if design.stops_by_iterations:
            rule = published_stopping(family.name, optimizer, design)
        else:
            n_trials = self._budget(space, optimizer)
            rule = {"optimizer": optimizer, "n_trials": n_trials, "first": [family.default]}
        # The first run is the search of ``covey fit``.
        seed = [design.seed, run, self._number] if run else design.seed
        return run_search(self._losses, space, random_state=seed, **rule)

    def _budget(self, space: Space, optimizer: str) -> int:
        if self._design.n_trials:
            return self._design.n_trials
        shape, whole = self._surfaces[0].shape, int(space.size) + 1
        largest = max(SINGLE[name](shape).n_trials or 0 for name in self._design.families)
        return whole if optimizer == "grid" else largest or whole

    def _losses(self, settings: list[Setting]) -> np.ndarray:
        total = np.zeros(len(settings))
        for surface in self._surfaces:
            total += surface.validate(settings)[:, LOSS]
            if not self._keeps_solvers:
                surface.release()
        return (total / len(self._surfaces)).round(12)

    def _clock(self) -> float:
        """Seconds, on a clock that stops while settings are fitted."""
        return time.perf_counter() - sum(surface.seconds_fitting for surface in self._surfaces)

    def _grid(self, surface: Surface) -> dict[str, Any] | None:
        """Every setting's figures, in the order of the space, if the grid was exhausted."""
        family = self._family("grid")
        space = Space(family.space)
        if (self._design.n_trials or math.inf) < space.size:
            return None
        settings = list(space)
        figures = surface.validate(settings)
        return {
            "space": family.space,
            "loss": figures[:, LOSS].round(8),
            "validation_error": figures[:, ERROR].round(8),
            "test_error": np.round(surface.test_errors(settings), 8),
        }
