"""A search's folds: how the rows are split, and how a batch of settings is spread over workers."""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import is_classifier
from sklearn.model_selection import check_cv

from covey._errors import CoveyError
from covey.folds import (
    Candidate,
    InnerLoop,
    Planner,
    Problem,
    Scores,
    Split,
    Stages,
    configured,
    count_rows,
    fingerprint,
    make_splits,
    score_fold,
)
from covey.models._search_results import SearchResults
from covey.optimize import Setting, setting_key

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
        n_jobs: int | None,
        on_progress: Callable[[SearchResults, int, int], None],
    ) -> None:
        self.results = SearchResults(len(splits))
        self._problem, self._n_jobs, self._n_workers = problem, n_jobs, effective_n_jobs(n_jobs)
        self._progress = partial(on_progress, self.results)
        self._planner = Planner(problem.estimator, problem.fit_params)
        self._identities: dict[Hashable, str | None] = {}
        most_bytes = _KEPT_BYTES // max(len(splits), self._n_workers)
        self._loop = InnerLoop(splits, lambda _, split: Stages(split, most_bytes))

    def stored_in(self, store: Any) -> AbstractContextManager[Any]:
        problem = self._problem
        data = problem.X, problem.y, problem.groups, problem.fit_params
        scoring = problem.scoring.metrics, problem.stored_columns
        output = problem.sklearn_config["transform_output"]
        return self._loop.stored_in(store, "search", data, scoring, output)

    def score(self, settings: list[Setting]) -> None:
        candidates = [self._planner.plan(setting) for setting in settings]
        if all(candidate.family.variant for candidate in candidates):
            work = len(settings) * (count_rows(self._problem.X) or 0) ** 2
            n_jobs = self._n_jobs if work > _WORTH_THREADS else 1
            self._run(settings, candidates, n_jobs=n_jobs, prefer="threads")
            return
        shares_steps = any(candidate.family.preprocessing for candidate in candidates)
        n_lanes = max(self._n_workers // (self.results.n_folds if shares_steps else 1), 1)
        for start in range(0, len(settings), _UNIT_SIZE * n_lanes):
            part = slice(start, start + _UNIT_SIZE * n_lanes)
            self._run(settings[part], candidates[part], n_lanes=n_lanes, n_jobs=self._n_jobs)

    def _run(self, settings: list[Setting], candidates: list[Candidate], **how: Any) -> None:
        rows = self.results.extend(settings)
        how |= {"identities": map(self._identify, settings), "progress": self._progress}
        for fold, chosen, scores in self._loop.blocks(score_fold, self._problem, candidates, **how):
            if isinstance(scores, list):
                scores = Scores.recalled(scores, self._problem.stored_columns)
            self.results.record(rows[chosen], fold, scores)

    def _identify(self, setting: Setting) -> str | None:
        # Building an estimator for each C would take longer than the fast path's fits.
        plain = {n: v for n, v in setting.items() if type(v) is float and "timeout" not in n}
        rest = {name: value for name, value in setting.items() if name not in plain}
        key = setting_key(rest)
        if key not in self._identities:
            self._identities[key] = fingerprint(configured(self._problem.estimator, rest))
        return self._identities[key] and fingerprint(self._identities[key], sorted(plain.items()))
