"""What a fold's held-out rows say about the parts of its model, as JSON for the report.

The records go into ``details.json``, so their keys are a stored format: add, but never change.
"""

from typing import Any

import numpy as np
import pandas as pd

from covey.folds import class_scores
from covey.models import predict_by_family
from covey.stats import auc

MAX_IMPORTANCE_COLUMNS = 100
# Each fold predicts about so many altered rows, which keeps the cost below that of the fit.
_IMPORTANCE_ROWS = 1200


def describe_held_out(
    model: Any, X: Any, labels: np.ndarray, classes: np.ndarray, donors: Any, seed: int
) -> dict[str, Any]:
    """``families``, for a blend; and ``importance``, if `donors` rows are given.

    ``families`` has the test rows' ``labels`` and, by family, their ``predicted`` classes and the
    ``aucs`` of each class against the rest.
    """
    record: dict[str, Any] = {}
    if by_family := predict_by_family(model, X, classes):
        record["families"] = {
            "labels": labels,
            "predicted": {family: own["predicted"] for family, own in by_family.items()},
            "aucs": {
                family: [
                    auc(labels == label, column) for label, column in enumerate(own["scores"].T)
                ]
                for family, own in by_family.items()
            },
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
