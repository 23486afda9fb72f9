"""How much a fold's model needs each column, on the rows that it held out."""

from dataclasses import replace
from typing import Any

import numpy as np

from covey.data import Task
from covey.fitted import Encoded
from covey.models import predict_rows

_MOST_COLUMNS = 100
# Each fold predicts about so many altered rows, which keeps the cost below that of the fit.
_IMPORTANCE_ROWS = 1200


def importance(
    model: Any, training: Task, X: Any, labels: np.ndarray, seed: int
) -> dict[str, np.ndarray]:
    """The rise in squared error when a column takes its values from random training rows.

    Only covey's own model of a narrow table has this ``importance``.
    """
    donors, outcome = training.X, training.outcome
    if not isinstance(donors, Encoded) or len(donors.columns) > _MOST_COLUMNS:
        return {}
    rng = np.random.default_rng([seed, *outcome.strata(labels)[:8], len(donors)])
    n_columns = len(donors.columns)
    n_rows = min(_IMPORTANCE_ROWS // (n_columns + 1), 5 * len(X))
    rows = np.resize(rng.permutation(len(X)), n_rows)
    values = np.tile(X.values[rows], (n_columns + 1, 1, 1))  # the last copy stays intact
    for column in range(n_columns):
        values[column, :, column] = donors.values[rng.integers(len(donors), size=n_rows), column]
    altered = replace(X, values=values.reshape(-1, n_columns))
    scores = predict_rows(model, altered, outcome)["scores"]
    errors = outcome.assessment.errors(scores, labels[np.tile(rows, n_columns + 1)])
    means = errors.reshape(n_columns + 1, n_rows).mean(axis=1)
    return {"importance": means[:-1] - means[-1]}
