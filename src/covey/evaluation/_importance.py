"""How much a fold's model needs each column, on the rows that it held out."""

from typing import Any

import numpy as np
import pandas as pd

from covey.data import Task
from covey.models import predict_rows

MAX_IMPORTANCE_COLUMNS = 100
# Each fold predicts about so many altered rows, which keeps the cost below that of the fit.
_IMPORTANCE_ROWS = 1200


def importance(
    model: Any, training: Task, X: Any, labels: np.ndarray, seed: int
) -> dict[str, np.ndarray]:
    """The rise in squared error when a column takes its values from random training rows.

    Only a narrow frame has this ``importance``.
    """
    donors, outcome = training.X, training.outcome
    if not isinstance(donors, pd.DataFrame) or donors.shape[1] > MAX_IMPORTANCE_COLUMNS:
        return {}
    rng = np.random.default_rng([seed, *outcome.strata(labels)[:8], len(donors)])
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
    scores = predict_rows(model, altered, outcome)["scores"]
    errors = outcome.assessment.errors(scores, labels[np.tile(rows, n_columns + 1)])
    means = errors.reshape(n_columns + 1, n_rows).mean(axis=1)
    return {"importance": means[:-1] - means[-1]}
