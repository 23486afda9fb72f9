"""A search's folds: how the rows are split, and how a batch of settings is spread over workers."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import is_classifier
from sklearn.model_selection import check_cv

from covey._errors import CoveyError
from covey.folds import (
    Candidate,
    Planner,
    Problem,
    Split,
    Stages,
    count_rows,
    make_splits,
    map_units,
    score_fold,
)
from covey.models._search_results import SearchResults
from covey.models._search_store import StoredScores
from covey.optimize import Setting

# Preprocessed rows kept between batches, over all folds.
_KEPT_BYTES = 512 * 2**20
# On the general path, the settings in a unit of work: few, so that an interruption loses little.
_UNIT_SIZE = 32
# Settings × rows² below which the fast path finishes before threads have started.
_WORTH_THREADS = 5e6


def search_splits(cv: Any, problem: Problem, groups: Any) -> list[Split]:
    """GridSearchCV's folds; but with groups, folds that never divide one."""
    rows = np.arange(count_rows(problem.X) or 0)
    classifier = is_classifier(problem.estimator)
    if groups is not None and (cv is None or isinstance(cv, Integral)):
        stratified = classifier and np.size(problem.y) == len(rows)
        labels = np.unique(np.ravel(problem.y), return_inverse=True)[1] if stratified else 0 * rows
        # A fixed seed, so that searches with different seeds are scored on the same folds.
        return make_splits(5 if cv is None else cv, labels, problem.groups, 0, announce=True)
    pairs = check_cv(cv, problem.y, classifier=classifier).split(problem.X, problem.y, groups)
    if groups is not None:
        return make_splits(pairs, rows, problem.groups, 0)
    splits = [Split(rows[train], rows[test]) for train, test in pairs]
    if not splits:
        raise CoveyError("cv gave no splits. A generator can be read only once: pass a list.")
    return splits


class CrossValidator:
    """Scores batches of settings into `results`, keeping each fold's shared work between them."""

    def __init__(
        self,
        problem: Problem,
        splits: list[Split],
        stored: StoredScores | None,
        n_jobs: int | None,
        on_progress: Callable[[SearchResults, int, int], None],
    ) -> None:
        self.results = SearchResults(len(splits))
        self._problem, self._stored, self._n_jobs = problem, stored, n_jobs
        self._on_progress = on_progress
        self._planner = Planner(problem.estimator, problem.fit_params)
        # With more workers than folds, each fold has several lanes, which share nothing.
        self._n_workers = effective_n_jobs(n_jobs)
        most_bytes = _KEPT_BYTES // max(len(splits), self._n_workers)
        self._stages = {
            (fold, lane): Stages(split, most_bytes)
            for fold, split in enumerate(splits)
            for lane in range(self._n_workers)
        }

    def score(self, settings: list[Setting]) -> None:
        candidates = [self._planner.plan(setting) for setting in settings]
        if all(candidate.family.variant for candidate in candidates):
            work = len(settings) * (count_rows(self._problem.X) or 0) ** 2
            self._run(settings, candidates, 1, self._n_jobs if work > _WORTH_THREADS else 1, True)
            return
        shares_steps = any(candidate.family.preprocessing for candidate in candidates)
        n_lanes = max(self._n_workers // (self.results.n_folds if shares_steps else 1), 1)
        for start in range(0, len(settings), _UNIT_SIZE * n_lanes):
            part = slice(start, start + _UNIT_SIZE * n_lanes)
            self._run(settings[part], candidates[part], n_lanes, self._n_jobs, False)

    def _run(
        self,
        settings: list[Setting],
        candidates: list[Candidate],
        n_lanes: int,
        n_jobs: int | None,
        threads: bool,
    ) -> None:
        rows = self.results.extend(settings)
        missing = np.ones((len(rows), self.results.n_folds), bool)
        if self._stored:
            missing = ~self._stored.recall(self.results, rows)
        shares = [
            ((fold, lane), chosen)
            for fold in range(self.results.n_folds)
            for lane in range(n_lanes)
            if len(chosen := np.flatnonzero(missing[:, fold])[lane::n_lanes])
        ]
        units = [(self._stages[at], [candidates[i] for i in chosen]) for at, chosen in shares]
        finished = map_units(
            score_fold,
            self._problem,
            units,
            n_jobs=n_jobs if units else 1,
            prefer="threads" if threads else None,
        )
        for n_done, (position, (scores, stages)) in enumerate(finished, 1):
            (fold, lane), chosen = shares[position]
            self._stages[fold, lane] = stages
            self.results.record(rows[chosen], fold, scores)
            if self._stored:
                self._stored.keep(self.results, rows[chosen], fold)
            self._on_progress(self.results, n_done, len(units))
