"""What one fit chose, and what its held-out rows say about its parts, as JSON for the report."""

from typing import Any

import numpy as np
import pandas as pd

from covey.folds._predictions import class_scores
from covey.models._classifier import CoveyClassifier

MAX_IMPORTANCE_COLUMNS = 100
# Each fold predicts about so many altered rows, which keeps the cost below that of the fit.
_IMPORTANCE_ROWS = 1200


def describe_fit(model: Any) -> dict[str, Any]:
    """The record of a fitted model. Each key is there only where it applies.

    ``chosen`` is the setting; ``inner`` the inner folds and their optimistic score; ``searches``
    each family's settings and losses in order; ``genes`` the positions of the selected columns;
    ``ensemble`` the composition, Q statistic and history of a bagged or boosted ensemble.
    """
    record: dict[str, Any] = {}
    if hasattr(model, "best_params_"):
        record["chosen"] = model.best_params_
    if isinstance(model, CoveyClassifier):
        record |= {"inner": model.inner_, "searches": model.searches_}
        for family, search in model.searches_.items():
            if "n_genes" in search["settings"][search["best"]]:
                columns = model.mixture_.families[family][0].transform.columns
                record["genes"] = {"family": family, "columns": columns}
                break
        model = getattr(model, "estimator_", None)
    if hasattr(model, "composition_"):
        parts = ("composition", "q_statistic", "history")
        record["ensemble"] = {part: getattr(model, f"{part}_", None) for part in parts}
    return record


def describe_held_out(
    model: Any, X: Any, labels: np.ndarray, classes: np.ndarray, donors: Any, seed: int
) -> dict[str, Any]:
    """``families``: each one's predicted classes. ``importance``, if `donors` rows are given."""
    record: dict[str, Any] = {}
    if isinstance(model, CoveyClassifier) and len(model.searches_) > 1:
        known = np.searchsorted(classes, model.classes_)
        by_family = model.mixture_.by_family(model._read_rows(X))
        record["families"] = {
            family: known[model._decide(probabilities)]
            for family, probabilities in zip(model.searches_, by_family, strict=True)
        }
    is_narrow = isinstance(donors, pd.DataFrame) and donors.shape[1] <= MAX_IMPORTANCE_COLUMNS
    if is_narrow and hasattr(model, "predict_proba"):
        record["importance"] = _importance(model, X, labels, classes, donors, seed)
    return record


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
