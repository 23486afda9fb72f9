"""Several models on the same folds, with the whole design checked before the first fit."""

import warnings
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import combinations
from typing import Any

import numpy as np

from covey._errors import CoveyWarning
from covey.comparison._contenders import Search, read_contenders
from covey.comparison._design import Design
from covey.comparison._result import FORMAT_VERSION, Comparison
from covey.comparison._tasks import SplitTask, name_datasets, split_task
from covey.comparison._units import make_teams
from covey.evaluation import Progress, as_json, run_units, versions


def compare(
    estimators: Any,
    datasets: Any,
    *,
    protocol: str = "C",
    n_runs: int = 1,
    n_trials: int | None = None,
    cv: Any = None,
    n_repeats: int = 1,
    variant: str | None = None,
    published: bool = False,
    max_iter: int | None = None,
    selection: str = "auto",
    positive: Any = None,
    store: Any = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> Comparison:
    """Compare models, or one model under several optimizers, on the same folds.

    Parameters
    ----------
    estimators : list, or dict by name
        scikit-learn classifiers, and names of covey's models such as ``"auto"`` or ``"j48"``.
        ``"svm"``, ``"mlp"`` and ``"logistic"`` may add an optimizer, as in ``"svm:pso"`` or
        ``"svm:grid"``, or ``":default"`` for no tuning. Those three are the *searches* that the
        options below govern; all else is fitted once on each training fold, as it is.
    datasets : data set, or a list or a dict of them by name
        A data set is a path, a ``Dataset``, ``(X, y)`` or ``(X, y, groups)``.
    protocol : {"C", "B", "A"}, default="C"
        C is nested cross-validation. **A and B are optimistic**: they choose one setting for all
        folds, so test rows take part in the choice. B averages the inner folds of all outer
        folds; A rotates a validation fold and a test fold.
    n_runs : int, default=1
        How often each search is repeated. Only the optimizer's seed changes, so runs share fits.
    n_trials : int, optional
        The distinct settings that each search may try. By default all for a grid, and otherwise
        the largest of the compared families' own budgets: 50 for the SVM, 30 for the MLP.
    cv : int, splitter or list of (train, test), optional
        The outer folds. By default 10, or 5 under protocol A.
    n_repeats : int, default=1
        How often that number of folds is drawn.
    variant : str, optional
        The inner folds and the trainings of each network, as in ``"10/10"`` or ``"1/1"``. By
        default those of ``CoveyClassifier``, or 10/10 if `published`.
    published : bool, default=False
        Follow Rossi (2009): choose by error, keep 50 genes, and stop by iterations unless
        `n_trials` is given. Otherwise a search is that of ``CoveyClassifier``, which chooses by
        calibrated log-loss and tunes the number of genes.
    max_iter : int, optional
        Replaces the published number of iterations.
    selection : {"auto", "bss_wss", "tnom", "none"}, default="auto"
        How covey's models rank genes, inside each training fold.
    positive : label, optional
        The positive one of two classes. By default as the names say, or else the rarer.
    store : path, optional
        A file that keeps finished work, so that another call resumes or reuses it.
    n_jobs : int, optional
        Worker processes. Only the times depend on it.
    random_state : int, default=0

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> import covey
    >>> result = covey.compare(["j48", "decision_stump"], load_iris(return_X_y=True))
    >>> result.pairs["winner"].tolist()
    ['j48']
    """
    design = Design.checked(
        protocol=protocol,
        variant=variant,
        published=published,
        n_runs=n_runs,
        n_trials=n_trials,
        max_iter=max_iter,
        selection=selection,
        random_state=random_state,
    )
    contenders = read_contenders(estimators, design)
    plan = Plan(contenders, datasets, design, cv=cv, n_repeats=n_repeats, positive=positive)
    return plan.run(store=store, n_jobs=n_jobs)


class Plan:
    """A comparison that has passed every check, and for which nothing is fitted yet."""

    def __init__(
        self,
        contenders: dict[str, Any],
        datasets: Any,
        design: Design,
        *,
        cv: Any,
        n_repeats: int,
        positive: Any,
    ) -> None:
        self._contenders = contenders
        self._searches = [model for model in contenders.values() if isinstance(model, Search)]
        tuned = {search.family for search in self._searches if search.optimizer != "default"}
        self._design = replace(design, families=tuple(sorted(tuned)))
        if cv is None:
            cv = 5 if design.protocol == "A" else 10
        cv = list(cv) if isinstance(cv, Iterator) else cv
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", CoveyWarning)
            self._datasets = [
                split_task(
                    name, given, contenders, design, cv=cv, n_repeats=n_repeats, positive=positive
                )
                for name, given in name_datasets(datasets).items()
            ]
        self._notes = _issued([*(str(warning.message) for warning in caught), *self._doubts()])

    def run(
        self, *, store: Any, n_jobs: int | None, progress: Progress | None = None
    ) -> Comparison:
        models, datasets = self._contenders, self._datasets
        teams = make_teams(datasets, models, self._design)
        tasks, hashes = [data.task for data in datasets], [data.data_hash for data in datasets]
        outcomes = run_units(tasks, hashes, teams, store=store, n_jobs=n_jobs, progress=progress)
        results: list[dict[str, list[Any]]] = [{name: [] for name in models} for _ in datasets]
        noted = []
        for team, outcome in zip(teams, outcomes, strict=True):  # in the order of their folds
            noted += [f"{team.name}: {text}" for *_, text in outcome.record["warnings"]]
            for name, records in outcome.record["models"].items():
                results[team.task][name] += records
        document = {
            "format_version": FORMAT_VERSION,
            "design": as_json(asdict(self._design)),
            "versions": versions(),
            "models": [
                {"name": name, "search": model._asdict() if isinstance(model, Search) else None}
                for name, model in models.items()
            ],
            "datasets": list(map(_describe, datasets, results)),
            "warnings": self._notes + _issued(noted),
        }
        return Comparison(document)

    def _doubts(self) -> Iterator[str]:
        for first, second in combinations(self._datasets, 2):
            if first.data_hash and first.data_hash == second.data_hash:
                yield (
                    f"{first.name} and {second.name} hold the same data, but the test over data "
                    "sets counts them as independent. Leave one out."
                )
        if self._design.n_runs > 1 and not any(search.is_random for search in self._searches):
            yield (
                "Runs repeat searches such as svm:pso, and there is none here, so each model is "
                "fitted once on each fold. To draw the folds again, use --repeats."
            )


def _issued(notes: list[str]) -> list[str]:
    distinct = list(dict.fromkeys(notes))
    for note in distinct:
        warnings.warn(note, CoveyWarning, stacklevel=4)
    return distinct


def _describe(data: SplitTask, results: dict[str, list[Any]]) -> dict[str, Any]:
    task, folds = data.task, data.folds
    classes = [str(label) for label in task.outcome.classes]
    facts = {
        "name": data.name,
        "n_rows": len(task),
        "n_features": len(task.feature_names),
        "classes": dict(zip(classes, np.bincount(task.labels), strict=True)),
        "positive": None if task.outcome.positive is None else classes[task.outcome.positive],
        "n_groups": None if task.groups is None else task.groups.max() + 1,
        "n_folds": len(data.repeats[0]),
        "n_repeats": len(data.repeats),
        "test_share_ratio": sum(len(f.test) for f in folds) / sum(len(f.train) for f in folds),
    }
    return as_json(facts) | {"results": results}
