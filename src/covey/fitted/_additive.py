"""The terms of an additive model: each number, its rank, and a small spline of that rank."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from covey._storable import storable
from covey.fitted._linear import Linear

_MOST_KNOTS = 12
# A knot is the mean of so many rows, and no row is in two knots, so none gives a row away.
_ROWS_PER_KNOT = 5
_FEWEST_DISTINCT_KNOTS = 4
# The spline's terms cross the range of ranks so many times, so they bend at halves and thirds.
_CROSSINGS = (2, 3)


@storable("additive_basis")
@dataclass(frozen=True)
class AdditiveBasis:
    """Appends to a finite matrix the ranks of its `curved` columns, and then their spline terms.

    A rank runs from 0 to 1, and is interpolated between a column's `knots`. The number itself is
    kept within the knots' span of the outermost, so that a wild cell has a bounded effect.
    """

    curved: np.ndarray
    knots: np.ndarray
    ranks: np.ndarray

    @classmethod
    def fit(cls, x: np.ndarray) -> Self:
        """A column with only a few common values, such as an indicator, is left as it is."""
        n_knots = min(_MOST_KNOTS, len(x) // _ROWS_PER_KNOT)
        levels = (np.arange(n_knots) + 0.5) / max(n_knots, 1)
        windows = (levels * len(x)).astype(int)[:, None] + np.arange(_ROWS_PER_KNOT)
        knots = np.sort(x.T, axis=1)[:, windows - _ROWS_PER_KNOT // 2].mean(axis=2)
        n_distinct = 1 + (knots[:, 1:] > knots[:, :-1]).sum(axis=1)
        curved = np.flatnonzero(n_distinct >= _FEWEST_DISTINCT_KNOTS)
        is_tied = knots[curved, :, None] == knots[curved, None, :]
        return cls(curved, knots[curved], is_tied @ levels / is_tied.sum(axis=2))

    def transform(self, x: np.ndarray) -> np.ndarray:
        if not len(self.curved):
            return x
        numbers, low, high = x.T[self.curved], self.knots[:, :1], self.knots[:, -1:]
        ranks = np.array(list(map(np.interp, numbers, self.knots, self.ranks)))
        terms = np.hstack([x, ranks.T, *(_wave(ranks, count).T for count in _CROSSINGS)])
        terms[:, self.curved] = numbers.clip(2 * low - high, 2 * high - low).T
        return np.ascontiguousarray(terms)

    def spreads(self, n_inputs: int, of_a_number: Sequence[float]) -> np.ndarray:
        """A size for each term: 1, or those `of_a_number` for itself, its rank and its splines."""
        inputs = np.ones(n_inputs)
        inputs[self.curved] = of_a_number[0]
        return np.append(inputs, np.repeat(of_a_number[1:], len(self.curved)))


@storable("additive")
@dataclass(frozen=True)
class Additive:
    basis: AdditiveBasis
    linear: Linear

    def scores(self, x: np.ndarray) -> np.ndarray:
        return self.linear.scores(self.basis.transform(x))


def _wave(ranks: np.ndarray, n_crossings: int) -> np.ndarray:
    """A cubic spline close to a cosine. These hardly correlate, which makes the descent quick."""
    turns = n_crossings / 2 * ranks
    zigzag = 4 * np.abs(turns - np.rint(turns)) - 1
    return zigzag * (3 - zigzag * zigzag)
