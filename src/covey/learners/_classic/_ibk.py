"""Nearest neighbours over numeric and nominal columns with missing values."""

from dataclasses import dataclass

import numpy as np

from covey._errors import CoveyError
from covey._storable import storable
from covey.learners._classic._base import ClassicLearner, Sample
from covey.learners._classic._cells import known_range
from covey.learners._option_checks import whole_number
from covey.runtime import helper, kernel

_CELLS_PER_CALL = 10**9


@storable("ibk_model")
@dataclass(frozen=True)
class IBkModel:
    """The training rows, one per column of `scaled` and of `codes`. A missing code is -1."""

    nominal: np.ndarray
    low: np.ndarray
    span: np.ndarray
    scaled: np.ndarray
    codes: np.ndarray
    labels: np.ndarray
    n_classes: int
    n_neighbors: int

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        n_rows = len(self.labels)
        scaled = np.ascontiguousarray(_scale(values[:, ~self.nominal], self.low, self.span))
        # A missing value matches nothing, not even another missing one.
        codes = np.fmax(values[:, self.nominal], -2).astype(np.int32, order="C")
        # The kernel checks no bounds, and these arrays may come from a file.
        if not (
            self.scaled.shape == (scaled.shape[1], n_rows)
            and self.codes.shape == (codes.shape[1], n_rows)
            and 0 <= self.labels.min() <= self.labels.max() < self.n_classes
            and 1 <= self.n_neighbors <= n_rows
        ):
            raise CoveyError("The model's arrays do not fit together. Fit the model again.")
        # WEKA's smoothing, so that no class is impossible.
        votes = np.full((len(values), self.n_classes), 1 / n_rows)
        step = max(1, _CELLS_PER_CALL // (n_rows * (values.shape[1] + self.n_neighbors)))
        for start in range(0, len(values), step):
            rows = slice(start, start + step)
            _vote(
                self.scaled, self.codes, self.labels, self.n_neighbors,
                scaled[rows], codes[rows], votes[rows],
            )  # fmt: skip
        return votes / votes.sum(axis=1, keepdims=True)


@storable("ibk")
class IBk(ClassicLearner):
    """The vote of the nearest training rows. The fitted model contains those rows.

    Numeric columns are scaled by their training range. Nominal values are at distance 0 or 1,
    and a missing value is as far away as it could be.

    Parameters
    ----------
    n_neighbors : int, default=1
        How many neighbours vote. Every row tied with the last of them votes too.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = IBk(n_neighbors=3).fit(X[::2], y[::2])
    >>> model.predict(X[[1, 51, 101]]).tolist()
    [0, 1, 2]
    """

    _has_fences = True

    def __init__(self, n_neighbors: int = 1) -> None:
        self.n_neighbors = n_neighbors

    def _learn(self, sample: Sample) -> IBkModel:
        n_neighbors = min(whole_number(self, "n_neighbors"), len(sample))
        nominal = sample.sizes > 0
        numeric = sample.columns[~nominal].T
        low, span = known_range(numeric)
        return IBkModel(
            nominal,
            low,
            span,
            np.ascontiguousarray(_scale(numeric, low, span).T),
            np.fmax(sample.columns[nominal], -1).astype(np.int32),
            sample.labels,
            sample.n_classes,
            n_neighbors,
        )


def _scale(numeric: np.ndarray, low: np.ndarray, span: np.ndarray) -> np.ndarray:
    return (numeric - low) / np.where(span > 0, span, np.inf)


@kernel
def _vote(
    scaled: np.ndarray,
    codes: np.ndarray,
    labels: np.ndarray,
    n_neighbors: int,
    new_scaled: np.ndarray,
    new_codes: np.ndarray,
    votes: np.ndarray,
) -> None:
    """Add the classes of each new row's neighbours to its `votes`."""
    n_rows = len(labels)
    distances, mismatches = np.empty(n_rows), np.empty(n_rows, np.int32)
    nearest = np.empty(n_neighbors)
    for new in range(len(votes)):
        for row in range(n_rows):
            mismatches[row] = 0
        for column in range(len(codes)):
            code = new_codes[new, column]
            for row in range(n_rows):
                mismatches[row] += codes[column, row] != code
        for row in range(n_rows):
            distances[row] = mismatches[row]
        for column in range(len(scaled)):
            _add_squares(scaled[column], new_scaled[new, column], distances)

        for rank in range(n_neighbors):
            nearest[rank] = np.inf
        radius = np.inf
        for row in range(n_rows):
            if distances[row] < radius:
                rank = n_neighbors - 1
                while rank > 0 and nearest[rank - 1] > distances[row]:
                    nearest[rank] = nearest[rank - 1]
                    rank -= 1
                nearest[rank] = distances[row]
                radius = nearest[n_neighbors - 1]
        for row in range(n_rows):
            if distances[row] <= radius:
                votes[new, labels[row]] += 1.0


@helper
def _add_squares(column: np.ndarray, value: float, distances: np.ndarray) -> None:
    if value == value:
        farthest = value if value > 0.5 else 1.0 - value
        for row in range(len(distances)):
            gap = column[row] - value
            gap = gap if gap == gap else farthest
            distances[row] += gap * gap
    else:
        for row in range(len(distances)):
            gap = column[row] if column[row] > 0.5 else 1.0 - column[row]
            gap = gap if gap == gap else 1.0
            distances[row] += gap * gap
