"""A linear support vector machine for each pair of classes, kept as weight vectors."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from covey._storable import storable
from covey.fitted import votes
from covey.learners._classic._base import ClassicLearner, Sample
from covey.learners._classic._cells import Slots, known_range, row_keys, typical_values
from covey.learners._option_checks import positive_number
from covey.learners._svm_ladder import Ladder, pair_table
from covey.learners._svm_solver import Base, Kernel


@storable("smo_coding")
@dataclass(frozen=True)
class Coding:
    """Fills in missing values, and turns the columns into features from 0 to 1.

    `indicators` are the nominal values that get a 0/1 feature, as numbered by `Slots`.
    """

    sizes: np.ndarray
    fillers: np.ndarray
    low: np.ndarray
    span: np.ndarray
    indicators: np.ndarray

    def features(self, values: np.ndarray) -> np.ndarray:
        filled, nominal = np.where(values == values, values, self.fillers), self.sizes > 2
        scaled = (filled[:, ~nominal] - self.low) / np.where(self.span > 0, self.span, np.inf)
        if not len(self.indicators):
            return scaled
        slots = Slots(self.sizes[nominal])
        owners = slots.starts.searchsorted(self.indicators, side="right") - 1
        return np.hstack([scaled, slots.of(filled[:, nominal])[:, owners] == self.indicators])


@storable("smo_model")
@dataclass(frozen=True)
class SMOModel:
    """A row of `weights` per pair of `present` classes. A positive output favours the first."""

    coding: Coding
    weights: np.ndarray
    intercepts: np.ndarray
    present: np.ndarray

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        outputs = self.coding.features(values) @ self.weights.T + self.intercepts
        n_present = int(self.present.sum())
        won = np.zeros((len(values), len(self.present)))
        # An output of exactly 0 goes to the first class, and a class without rows always loses.
        won[:, self.present] = votes(outputs >= 0, n_present) + len(self.present) - n_present
        return won / np.maximum(won.sum(axis=1, keepdims=True), 1)


@storable("smo")
class SMO(ClassicLearner):
    """A linear support vector machine. Its probabilities are shares of the pairwise votes.

    Missing values are replaced by the mean or mode, nominal columns are one-hot encoded, and
    every column is scaled by its training range. For other kernels see :class:`SVM`.

    Parameters
    ----------
    C : float, default=1.0
        The cost of a row on the wrong side of the margin.
    tol : float, default=1e-3
        How exactly the solution must meet the conditions for an optimum.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = SMO(C=10).fit(X[::2], y[::2])
    >>> model.predict(X[[1, 51, 101]]).tolist()
    [0, 1, 2]
    """

    _has_fences = True

    def __init__(self, C: float = 1.0, *, tol: float = 1e-3) -> None:
        self.C = C
        self.tol = tol

    def _learn(self, sample: Sample) -> SMOModel:
        cost, tolerance = positive_number(self, "C"), positive_number(self, "tol")
        coding = _fit_coding(sample)
        # Equal rows become one row with a higher cost. A bootstrap shrinks by a third.
        keys = row_keys(np.column_stack([sample.labels, sample.values]))
        _, rows, repeats = np.unique(keys, return_index=True, return_counts=True)
        features, labels = coding.features(sample.values[rows]), sample.labels[rows]
        present = np.bincount(labels, minlength=sample.n_classes) > 0
        members = [(labels == label).nonzero()[0] for label in present.nonzero()[0]]

        pairs = list(combinations(members, 2))
        weights, intercepts = np.empty((len(pairs), features.shape[1])), np.empty(len(pairs))
        for pair, (first, second) in enumerate(pairs):
            limits = np.concatenate([repeats[first], -repeats[second]])
            both = features[np.concatenate([first, second])]
            weights[pair], intercepts[pair] = _separate(both, limits, cost, tolerance)
        return SMOModel(coding, weights, intercepts, present)


def _fit_coding(sample: Sample) -> Coding:
    values, sizes, nominal = sample.values, sample.sizes, sample.sizes > 2
    one_group = np.zeros(len(sample), np.int64)
    fillers = typical_values(values, sizes, one_group, 1)[0]
    slots = Slots(sizes[nominal])
    counts = slots.counts(slots.of(values[:, nominal]), one_group, 1)[0]
    seen = counts > 0
    # A column with one value seen has only constant indicators, which count for nothing.
    varies = (np.add.reduceat(seen, slots.starts) > 1).repeat(slots.sizes)
    low, span = known_range(sample.columns[~nominal].T)
    return Coding(sizes, fillers, low, span, (seen & varies).nonzero()[0])


def _separate(
    features: np.ndarray, limits: np.ndarray, cost: float, tolerance: float
) -> tuple[np.ndarray, float]:
    """The weights and intercept. `limits` are row weights, negative for the second class."""
    centre = features.sum(axis=0) / len(features)
    centred = features - centre
    # With a copy as the second factor, NumPy is spared its slow mirroring of a triangle.
    products = centred.astype(np.float32) @ centred.T.astype(np.float32)
    # A few units in the last place keep near twins apart, or the solver would swap them forever.
    products.ravel()[:: len(products) + 1] *= 1 + 5e-7
    n_first = int(np.count_nonzero(limits > 0))
    pair = pair_table([n_first, len(limits) - n_first])
    ladder = Ladder(pair, np.abs(limits, dtype=np.float64), float(products.trace()) / len(limits))
    solved, beta = ladder.solve(Kernel(Base(products), -1.0, 0.0), [(cost, tolerance)])
    weights = beta[: len(limits)] @ centred
    return weights, solved.biases[0, 0] - weights @ centre
