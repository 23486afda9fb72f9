"""All optimizers and runs of one family, on the outer folds that share a choice of setting."""

import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from covey.comparison._contenders import Search
from covey.comparison._design import Design
from covey.comparison._judging import SearchRun, fold_record
from covey.comparison._published import published_plan, published_stopping
from covey.comparison._surface import ERROR, LOSS, Surface
from covey.comparison._tasks import Fold
from covey.data import Task
from covey.folds import Memo
from covey.models import SearchPlan, family_named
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
        self._family = family_named(family)
        self._rules = self._family.published if design.published else None
        self._surfaces = [
            Surface(data, fold, self._family, design, memo)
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

    def _plan(self, optimizer: str) -> SearchPlan:
        plan, protocol = self._surfaces[0].plan, self._design.protocol
        return published_plan(plan, self._rules, protocol, optimizer) if self._rules else plan

    def _prefetch(self, team: Sequence[Search]) -> None:
        n_searches = sum(search.is_random for search in team) * self._design.n_runs
        space = Space(self._plan(team[0].optimizer).space)
        expected = n_searches * (self._design.n_trials or DEFAULT_TRIALS)
        if self._family.is_cheap_in_bulk and expected >= space.size:
            self._losses(list(space))

    def _runs(self, search: Search) -> list[_Found]:
        plan, runs = self._plan(search.optimizer), []
        for run in range(self._design.n_runs if search.is_random else 1):
            start = self._clock()
            trials = self._search(plan, search.optimizer, run)
            overhead = (self._clock() - start) / len(self._surfaces)
            runs.append(_Found(plan.winners(trials), len(trials.losses), overhead))
        return runs

    def _search(self, plan: SearchPlan, optimizer: str, run: int) -> Trials:
        design = self._design
        # The first run is the search of ``covey fit``.
        seed = [design.seed, run, self._number] if run else design.seed
        if self._rules and design.n_trials is None and optimizer != "default":
            stopping = published_stopping(self._rules, optimizer, design)
            return run_search(self._losses, Space(plan.space), random_state=seed, **stopping)
        return plan.search(self._losses, optimizer, self._budget(optimizer), seed)

    def _budget(self, optimizer: str) -> int | None:
        """All families get the largest of their budgets. None is the whole space."""
        if optimizer == "default":
            return 1
        if self._design.n_trials or optimizer == "grid":
            return self._design.n_trials
        plans = [family_named(name).plan(self._surfaces[0].shape) for name in self._design.families]
        return max(plan.n_trials or 0 for plan in plans) or None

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
        plan = self._plan("grid")
        space = Space(plan.space)
        if (self._design.n_trials or math.inf) < space.size:
            return None
        settings = list(space)
        figures = surface.validate(settings)
        return {
            "space": plan.space,
            "loss": figures[:, LOSS].round(8),
            "validation_error": figures[:, ERROR].round(8),
            "test_error": np.round(surface.test_errors(settings), 8),
        }
