"""A search over any scikit-learn estimator's parameters, in place of GridSearchCV."""

import sys
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config
from sklearn.utils import Bunch, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, process_routing

from covey._errors import CoveyError, CoveyWarning
from covey.folds import Split
from covey.models.estimators._groups import is_routing, warn_if_groups_ignored
from covey.models.estimators._search_candidates import configured, ladder_name
from covey.models.estimators._search_delegate import ActsAsWinner
from covey.models.estimators._search_folds import (
    CrossValidator,
    Metadata,
    route,
    router_of,
    search_splits,
    warn_if_divided,
)
from covey.models.estimators._search_refit import refit_within
from covey.models.estimators._search_results import SearchResults
from covey.models.estimators._search_scoring import Scoring
from covey.models.estimators._search_stages import Problem, count_rows
from covey.optimize import (
    Grid,
    Optimizer,
    Setting,
    Space,
    Trials,
    resolve_optimizer,
    search,
    setting_key,
)
from covey.runtime import one_thread

_PATHS = {
    "fast": "the fast SVM path",
    "general": "the general path",
    "mixed": "the fast SVM path where it applied, and otherwise the general one",
}


class CoveySearchCV(ActsAsWinner):
    """Tune an estimator by cross-validation, in place of GridSearchCV or RandomizedSearchCV.

    Pipeline steps that settings share are fitted once per fold, and a last step that is an ``SVC``
    or covey's ``SVM`` is solved for all settings together.

    Parameters
    ----------
    estimator : estimator
        A classifier, regressor or pipeline. Its own setting is tried first if the space holds
        it, and is the default against which ``covey.evaluate`` judges the tuning.
    param_distributions : dict or list of dicts
        Lists or SciPy distributions, by parameter name. A list of numbers is searched as ordered.
    optimizer : {"auto", "gp", "pso", "aco", "csa", "ga", "random", "grid"} or Optimizer
        "auto" is the Gaussian process, or PSO under `max_iter`.
    n_trials : int, optional
        The number of distinct settings to try; by default all for "grid", and otherwise 100.
    max_iter : int, optional
        Stop after so many iterations instead, without restarts or trying the default first.
    refine : int, default=0
        Further trials, of continuous values between the winner's neighbours in each list.
    timeout : float, optional
        Seconds after which no new settings are started. The refit comes on top, and that of an
        ``SVC`` gets at most as long again.
    scoring : str, callable, list or dict, optional
        As in GridSearchCV. Of several metrics the search follows the one that `refit` names, or
        else the first.
    cv : int, splitter or iterable, optional
        As in GridSearchCV; but with groups, a number of folds keeps each group together.
    refit : bool, str or callable, default=True
        As in GridSearchCV.
    error_score : float or "raise", default=nan
        What ``cv_results_`` shows for a failed fit. A failed setting never wins.
    return_train_score : bool, default=False
    callback : callable, optional
        Called after each batch with an object that has the `params` and mean `scores` so far,
        `best_params` and `best_score`. It stops the search by returning True.
    store : path, optional
        A SQLite file in which scores are kept and looked up.
    n_jobs : int, optional
    verbose : int, default=0
        1 reports each batch and the path taken on standard error, and 2 each fold as well.
    random_state : int, Generator or RandomState, optional
        Seeds the optimizer, but neither the folds nor the estimator.

    Attributes
    ----------
    best_params_, best_index_, best_estimator_, refit_time_, scorer_, multimetric_, n_splits_
        As in GridSearchCV. Among equal scores the earliest in ``cv_results_`` wins.
    best_score_ : float
        The winner's mean score. Being the best of many, it flatters; ``covey.evaluate`` does not.
    cv_results_ : dict
        As in GridSearchCV, in the order of evaluation or else of a whole grid. Shared work's time
        is divided equally.
    n_trials_, n_iter_ : int
        The number of settings tried, and of the batches in which they were.
    path_ : {"fast", "general", "mixed"}
        Whether all fits, none or some took the fast SVM path.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> search = CoveySearchCV(SVC(), {"C": [0.01, 0.1, 10, 1e5]}).fit(*load_iris(return_X_y=True))
    >>> search.best_params_, search.path_
    ({'C': 10}, 'fast')
    """

    # Under metadata routing too, groups arrive without being asked for.
    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        estimator: Any,
        param_distributions: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        *,
        optimizer: str | Optimizer = "auto",
        n_trials: int | None = None,
        max_iter: int | None = None,
        refine: int = 0,
        timeout: float | None = None,
        scoring: Any = None,
        cv: Any = None,
        refit: bool | str | Callable[[dict[str, Any]], int] = True,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        callback: Callable[[Bunch], Any] | None = None,
        store: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.param_distributions = param_distributions
        self.optimizer = optimizer
        self.n_trials = n_trials
        self.max_iter = max_iter
        self.refine = refine
        self.timeout = timeout
        self.scoring = scoring
        self.cv = cv
        self.refit = refit
        self.error_score = error_score
        self.return_train_score = return_train_score
        self.callback = callback
        self.store = store
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, groups: Any = None, **fit_params: Any) -> Self:
        """Search, then refit the best setting on all rows.

        Parameters
        ----------
        X, y
            Whatever `estimator` takes.
        groups : array-like of shape (n_rows,), optional
            Rows of one group stay in one fold, here and in any inner ``fit`` that takes groups.
        **fit_params
            For the estimator's ``fit``. Those with a value per row are split with the rows, and
            ``sample_weight`` weights the scores too. With metadata routing enabled, each goes
            to the steps, scorers and splitter that asked for it.
        """
        space = Space(self.param_distributions, ladder_name(self.estimator))
        problem, metadata = self._read_problem(X, y, groups, fit_params)
        warn_if_groups_ignored(self.estimator, problem.groups)
        splits = search_splits(self.cv, problem, metadata)
        if metadata.groups is None:
            warn_if_divided(groups, splits, count_rows(problem.X) or 0)
        results = self._search(space, problem, splits)
        metric = self._searched_metric(results.metrics)
        results.report_failures(metric, list(fit_params))

        for stale in [name for name in vars(self) if name.startswith("best_")]:
            delattr(self, stale)
        scoring = problem.scoring
        self.scorer_ = scoring.scorers if scoring.is_several else scoring.scorers["score"]
        self.multimetric_ = scoring.is_several or results.metrics != ["score"]
        self.cv_results_ = results.cv_results(self.error_score)
        self.n_splits_, self.n_trials_ = results.n_folds, len(results.settings)
        self.n_iter_, self.path_ = results.n_batches, results.path
        self._say(f"tried {self.n_trials_} settings on {_PATHS[self.path_]}")
        if self.refit or not self.multimetric_:
            self._choose(metric, space)
        if self.refit:
            start = time.perf_counter()
            self.best_estimator_ = refit_within(
                self.timeout,
                configured(self.estimator, self.best_params_),
                problem.fit_on_all_rows,
                took_fast_path=bool(results["fast"][self.best_index_].all()),
            )
            self.refit_time_ = time.perf_counter() - start
        return self

    def score(self, X: Any, y: Any = None, **params: Any) -> float:
        """Score ``best_estimator_`` by the metric that the search followed."""
        winner, scorer = self._winner(), self.scorer_
        if isinstance(scorer, dict):
            scorer = scorer[self._searched_metric(list(scorer))]
        if params and is_routing():
            params = process_routing(self, "score", **params).scorer.score
        score = scorer(winner, X, y, **params)
        return score[self._searched_metric(list(score))] if isinstance(score, Mapping) else score

    def get_metadata_routing(self) -> MetadataRouter:
        """Return the routes of GridSearchCV, and this search's own request for ``groups``."""
        scoring = Scoring(self.estimator, self.scoring, raise_errors=False)
        return router_of(self, scoring).add_self_request(self)

    def _read_problem(
        self, X: Any, y: Any, groups: Any, params: dict[str, Any]
    ) -> tuple[Problem, Metadata]:
        if not isinstance(self.error_score, Real) and self.error_score != "raise":
            raise CoveyError(f'error_score must be a number or "raise", not {self.error_score!r}.')
        if y is None and get_tags(self).target_tags.required:
            raise CoveyError("This search requires y to be passed, but the target y is None.")
        raise_errors = self.error_score == "raise"
        scoring = Scoring(self.estimator, self.scoring, raise_errors=raise_errors)
        if scoring.is_several:
            self._searched_metric(list(scoring.metrics), several=True)
        X, y = indexable(X, y)
        metadata = route(self, scoring, groups, params)
        problem = Problem(
            self.estimator,
            X,
            y,
            metadata.groups,
            metadata.fit,
            metadata.score,
            scoring,
            bool(self.return_train_score),
            raise_errors,
            get_config(),
        )
        return problem, metadata

    def _search(self, space: Space, problem: Problem, splits: list[Split]) -> SearchResults:
        own = space.within(self.estimator.get_params())
        self._say(f"searching on {len(splits)} folds")
        folds = CrossValidator(problem, splits, self.n_jobs, self._show_progress)
        with folds.stored_in(self.store), one_thread():

            def losses(settings: list[Setting]) -> np.ndarray:
                folds.score(settings)
                return -self._means(folds.results)[-len(settings) :]

            search(
                losses,
                space,
                optimizer=self.optimizer,
                n_trials=self.n_trials,
                max_iter=self.max_iter,
                first=[] if own is None else [own],
                timeout=self.timeout,
                refine=self.refine,
                callback=None if self.callback is None else self._call_back,
                random_state=self.random_state,
            )
        is_whole_grid = self.n_trials is None and space.size < np.inf
        if is_whole_grid and isinstance(resolve_optimizer(self.optimizer), Grid):
            folds.results.reorder(_grid_order(folds.results.settings, space))
        return folds.results

    def _searched_metric(self, names: list[str], *, several: bool = False) -> str:
        if not several and names in ([], ["score"]):
            return "score"
        if not self.refit or callable(self.refit):
            return names[0]
        if self.refit not in names:
            raise CoveyError(
                f"With several metrics, refit must name the one to search on ({', '.join(names)}), "
                f"or be False or a function, not {self.refit!r}."
            )
        return str(self.refit)

    def _means(self, results: SearchResults) -> np.ndarray:
        return results.means(self._searched_metric(results.metrics))

    def _choose(self, metric: str, space: Space) -> None:
        table = self.cv_results_
        if callable(self.refit):
            index = self.refit(table)
            if not (isinstance(index, Integral) and 0 <= int(index) < self.n_trials_):
                raise CoveyError(f"refit must return the number of a trial, not {index!r}.")
        else:
            winners = np.flatnonzero(table[f"rank_test_{metric}"] == 1)
            index = winners[0]
            self.best_score_ = float(table[f"mean_test_{metric}"][index])
            _point_out_edges([table["params"][row] for row in winners], space)
        self.best_index_ = int(index)
        self.best_params_ = table["params"][index]
        self._say(f"chose {self.best_params_}")

    def _call_back(self, trials: Trials) -> Any:
        scores, best = -trials.losses, trials.best
        return self.callback and self.callback(
            Bunch(
                params=trials.settings,
                scores=scores,
                best_params=trials.settings[best],
                best_score=scores[best],
            )
        )

    def _show_progress(self, results: SearchResults, n_done: int, n_units: int) -> None:
        if self.verbose > 1 and n_done < n_units:
            self._say(f"{n_done / n_units:.0%} of batch {results.n_batches}")
        elif self.verbose and n_done == n_units:
            best = np.fmax.reduce(self._means(results))
            self._say(f"{len(results.settings)} tried, best score {best:.4f}")

    def _say(self, text: str) -> None:
        if self.verbose:
            print(f"CoveySearchCV: {text}", file=sys.stderr, flush=True)


def _grid_order(settings: list[Setting], space: Space) -> np.ndarray:
    """GridSearchCV's order, on which its ties, a `refit` function and a reshaped table depend."""
    places: dict[Any, int] = {}
    for place, setting in enumerate(space):
        places.setdefault(setting_key(setting), place)
    return np.argsort([places.get(setting_key(own), np.inf) for own in settings], kind="stable")


def _point_out_edges(winners: list[Setting], space: Space) -> None:
    """Warn of the winner's edges, but not of those from which an equal score leads inwards."""
    edges = set(space.edges(winners[0]).items())
    for rival in winners[1:]:
        edges = edges and edges & space.edges(rival).items()
    if edges:
        places = [f"{name}={winners[0][name]!r} is the {end}" for name, end in sorted(edges)]
        warnings.warn(
            f"The best setting is at the edge of the range searched: {' and '.join(places)}. "
            "A wider range may score better.",
            CoveyWarning,
            stacklevel=4,
        )
