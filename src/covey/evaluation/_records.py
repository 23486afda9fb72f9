"""What one fit chose, and what its held-out rows say about its parts, as JSON for the report.

The records go into ``details.json``, so their keys are a stored format: add, but never change.
"""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from covey.folds import class_scores
from covey.models import BlendClassifier, CoveyClassifier, PoolClassifier
from covey.stats import auc

MAX_IMPORTANCE_COLUMNS = 100
# Each fold predicts about so many altered rows, which keeps the cost below that of the fit.
_IMPORTANCE_ROWS = 1200


def describe_fit(model: Any) -> dict[str, Any]:
    """The record of a fitted model. Each key is there only where it applies.

    ``chosen`` is the setting; ``inner`` the inner folds and their optimistic score; ``searches``
    each family's settings and losses in order; ``genes`` the positions of the selected columns;
    ``weights`` each part's share of a blend; ``trials`` the course of any other search;
    ``ensemble`` the composition, Q statistic, history and options of bagging or boosting.
    """
    record: dict[str, Any] = {}
    if hasattr(model, "best_params_"):
        record["chosen"] = model.best_params_
    if isinstance(model, CoveyClassifier | BlendClassifier) and len(model.weights_) > 1:
        record["weights"] = model.weights_
    if isinstance(model, CoveyClassifier):
        record |= {"inner": model.inner_, "searches": model.searches_}
        for family, search in model.searches_.items():
            if "n_genes" in search["settings"][search["best"]]:
                columns = model.mixture_.families[family][0].transform.columns
                record["genes"] = {"family": family, "columns": columns}
                break
        model = getattr(model, "estimator_", None)
    if hasattr(model, "cv_results_") and hasattr(model, "best_index_"):
        record["trials"] = _trials(model)
    if isinstance(model, PoolClassifier):
        options = model.get_params(deep=False)
        record["ensemble"] = {
            "composition": model.composition_,
            "q_statistic": model.q_statistic_,
            "history": model.history_,
            "method": "bagging" if "n_slots" in options else "boosting",
            "options": {
                name: options[name]
                for name in ("n_slots", "population_size", "n_generations", "n_rounds", "cv")
                if isinstance(options.get(name), Real)
            },
        }
    return record


def describe_held_out(
    model: Any, X: Any, labels: np.ndarray, classes: np.ndarray, donors: Any, seed: int
) -> dict[str, Any]:
    """``families``, for a blend; and ``importance``, if `donors` rows are given.

    ``families`` has the test rows' ``labels`` and, by family, their ``predicted`` classes and the
    ``aucs`` of each class against the rest.
    """
    record: dict[str, Any] = {}
    if isinstance(model, CoveyClassifier) and len(model.searches_) > 1:
        known = np.searchsorted(classes, model.classes_)
        by_family = model.mixture_.by_family(model._read_rows(X))
        predicted, aucs = {}, {}
        for family, own in zip(model.searches_, by_family, strict=True):
            scores = np.zeros((len(own), len(classes)))
            scores[:, known] = own
            predicted[family] = known[model._decide(own)]
            aucs[family] = [auc(labels == label, column) for label, column in enumerate(scores.T)]
        record["families"] = {"labels": labels, "predicted": predicted, "aucs": aucs}
    is_narrow = isinstance(donors, pd.DataFrame) and donors.shape[1] <= MAX_IMPORTANCE_COLUMNS
    if is_narrow and hasattr(model, "predict_proba"):
        record["importance"] = _importance(model, X, labels, classes, donors, seed)
    return record


def _trials(search: Any) -> dict[str, Any]:
    """A search's mean inner scores in order. Of its settings, only C and gamma are kept."""
    table, scoring = search.cv_results_, getattr(search, "scoring", None)
    if "mean_test_score" in table:
        column = "mean_test_score"
        scoring = "accuracy" if scoring is None else scoring
    else:
        scoring = getattr(search, "refit", None)
        column = f"mean_test_{scoring}"
    settings = [
        {
            short: value
            for name, value in setting.items()
            if (short := name.rpartition("__")[2]) in ("C", "gamma") and isinstance(value, Real)
        }
        for setting in table["params"]
    ]
    return {
        "settings": settings,
        "scores": table.get(column),
        "scoring": scoring if isinstance(scoring, str) else None,
        "best": search.best_index_,
        "n_folds": getattr(search, "n_splits_", None),
    }


def _importance(
    model: Any,
    X: pd.DataFrame,
    labels: np.ndarray,
    classes: np.ndarray,
    donors: pd.DataFrame,
    seed: int,
) -> np.ndarray:
    """The rise in Brier score when a column takes its values from random training rows."""
    rng = np.random.default_rng([seed, *labels[:8], len(donors)])
    n_columns = X.shape[1]
    n_rows = min(_IMPORTANCE_ROWS // (n_columns + 1), 5 * len(X))
    rows = np.resize(rng.permutation(len(X)), n_rows)
    both = pd.concat([X, donors])
    columns = {}
    for column in range(n_columns):
        sources = np.tile(rows, (n_columns + 1, 1))  # the last copy stays intact
        sources[column] = len(X) + rng.integers(len(donors), size=n_rows)
        columns[column] = both.iloc[:, column].array.take(sources.ravel())
    altered = pd.DataFrame(columns).set_axis(X.columns, axis=1)
    probabilities = class_scores(model, altered, classes).reshape(n_columns + 1, n_rows, -1)
    brier = ((probabilities - np.eye(len(classes))[labels[rows]]) ** 2).sum(axis=2).mean(axis=1)
    return brier[:-1] - brier[-1]
