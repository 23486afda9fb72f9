"""A search's folds: who gets which metadata, how rows are split, and how settings are scored."""

import warnings
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from covey._errors import CoveyError, CoveyWarning
from covey.data import group_codes
from covey.folds import InnerLoop, Split, fingerprint, make_splits
from covey.models.estimators._groups import is_routing
from covey.models.estimators._search_candidates import Candidate, Planner, configured
from covey.models.estimators._search_results import SearchResults
from covey.models.estimators._search_scores import Scores, score_fold
from covey.models.estimators._search_scoring import Scoring
from covey.models.estimators._search_stages import Problem, Stages, count_rows
from covey.optimize import Setting, setting_key

# Preprocessed rows kept between batches, over all folds.
_KEPT_BYTES = 512 * 2**20
# On the general path, the settings in a unit of work: few, so that an interruption loses little.
_UNIT_SIZE = 32
# Settings × rows² below which the fast path finishes before threads have started.
_WORTH_THREADS = 5e6


class Metadata(NamedTuple):
    """A search's keywords for the estimator's ``fit``, the scorer and the splitter.

    `groups` are those that covey itself keeps together, and hands to any ``fit`` that takes them.
    """

    fit: dict[str, Any]
    score: dict[str, Any]
    split: dict[str, Any]
    groups: Any


def router_of(search: Any, scoring: Scoring) -> MetadataRouter:
    """Where GridSearchCV would send metadata."""
    return (
        MetadataRouter(owner=type(search).__name__)
        .add(
            estimator=search.estimator,
            method_mapping=MethodMapping().add(caller="fit", callee="fit"),
        )
        .add(
            scorer=scoring.scorer,
            method_mapping=MethodMapping()
            .add(caller="fit", callee="score")
            .add(caller="score", callee="score"),
        )
        .add(splitter=search.cv, method_mapping=MethodMapping().add(caller="fit", callee="split"))
    )


def route(search: Any, scoring: Scoring, groups: Any, params: dict[str, Any]) -> Metadata:
    """As GridSearchCV does. With routing, it would refuse groups that nobody asked for."""
    if not is_routing():
        weights = scoring.weights_argument(params.get("sample_weight"))
        return Metadata(params, weights, {"groups": groups}, groups)
    try:
        is_wanted = groups is not None and router_of(search, scoring).consumes("fit", ["groups"])
    except NotImplementedError:  # as in AdaBoost
        is_wanted = False
    params = params | ({"groups": groups} if is_wanted else {})
    own = {} if is_wanted or groups is None else {"groups": groups}
    if not params:
        return Metadata({}, {}, own, groups)
    routed = process_routing(router_of(search, scoring), "fit", **params)
    split = own | routed.splitter.split
    return Metadata(
        dict(routed.estimator.fit), dict(routed.scorer.score), split, split.get("groups")
    )


def search_splits(cv: Any, problem: Problem, metadata: Metadata) -> list[Split]:
    """GridSearchCV's folds; but with groups, folds that never divide one."""
    rows = np.arange(count_rows(problem.X) or 0)
    classifier, groups = is_classifier(problem.estimator), group_codes(metadata.groups, len(rows))
    if groups is not None and (cv is None or isinstance(cv, Integral)):
        stratified = classifier and np.size(problem.y) == len(rows)
        labels = np.unique(np.ravel(problem.y), return_inverse=True)[1] if stratified else 0 * rows
        # A fixed seed, so that searches with different seeds are scored on the same folds.
        return make_splits(5 if cv is None else cv, labels, groups, 0, announce=True)
    splitter = check_cv(cv, problem.y, classifier=classifier)
    pairs = splitter.split(problem.X, problem.y, **metadata.split)
    if groups is not None:
        return make_splits(pairs, rows, groups, 0)
    splits = [Split(rows[train], rows[test]) for train, test in pairs]
    if not splits:
        raise CoveyError("cv gave no splits. A generator can be read only once: pass a list.")
    return splits


def warn_if_divided(groups: Any, splits: list[Split], n_rows: int) -> None:
    codes = group_codes(groups, n_rows)
    if codes is not None and any(np.isin(codes[b], codes[a]).any() for a, b in splits):
        warnings.warn(
            "The groups went to the scorer or estimator that asked for them, but cv did not ask, "
            "so its folds divide groups, as in GridSearchCV. If a group is one patient, this "
            "flatters the scores: use cv=StratifiedGroupKFold().",
            CoveyWarning,
            stacklevel=3,
        )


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
        routed = is_routing() and bool(problem.fit_params or problem.score_params)
        self._planner = Planner(problem.estimator, problem.fit_params, routed=routed)
        self._identities: dict[Hashable, str | None] = {}
        most_bytes = _KEPT_BYTES // max(len(splits), self._n_workers)
        self._loop = InnerLoop(splits, lambda _, split: Stages(split, most_bytes))

    def stored_in(self, store: Any) -> AbstractContextManager[Any]:
        problem = self._problem
        data = problem.X, problem.y, problem.groups, problem.fit_params, problem.score_params
        scoring = problem.scoring.metrics, problem.stored_columns
        output = problem.sklearn_config["transform_output"]
        return self._loop.stored_in(store, "search", data, scoring, output)

    def score(self, settings: list[Setting]) -> None:
        candidates = [self._planner.plan(setting) for setting in settings]
        if all(candidate.siblings.variant for candidate in candidates):
            work = len(settings) * (count_rows(self._problem.X) or 0) ** 2
            n_jobs = self._n_jobs if work > _WORTH_THREADS else 1
            self._run(settings, candidates, n_jobs=n_jobs, prefer="threads")
            return
        shares_steps = any(candidate.siblings.preprocessing for candidate in candidates)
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
