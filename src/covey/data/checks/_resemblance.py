"""Whether the rows that share a column's value are related, judged by their labels and features.

Pairs of rows with one value are set against pairs with two. For numbers those two are neighbours:
people aged 60 are as like those aged 61 as each other, but patient 60 is not like patient 61.
"""

from functools import cached_property
from math import comb
from typing import NamedTuple

import numpy as np

from covey.data.checks._distinct_values import Tally

_MOST_PAIRS = 400
_MOST_FEATURES = 60
_MIN_PAIRS = 5


class Pairs(NamedTuple):
    """For each of `rows`: another with its value, one with the next value, and any other."""

    rows: np.ndarray
    same: np.ndarray
    adjacent: np.ndarray
    random: np.ndarray


def pairs_of(column: Tally) -> Pairs:
    rng = np.random.default_rng(0)
    shuffled = rng.permutation(np.flatnonzero(column.codes >= 0))
    order = shuffled[column.codes[shuffled].argsort(kind="stable")]
    codes, sizes = column.codes[order], column.sizes
    at = rng.permutation(np.flatnonzero(codes[1:] == codes[:-1]))[:_MOST_PAIRS]
    starts = sizes.cumsum() - sizes
    following = np.where(codes[at] + 1 < len(sizes), codes[at] + 1, codes[at] - 1)
    other = (codes[at] + rng.integers(1, len(sizes), len(at))) % len(sizes)
    adjacent, random = (
        order[starts[code] + rng.integers(sizes[code])] for code in (following, other)
    )
    return Pairs(order[at], order[at + 1], adjacent, random)


class Resemblance:
    """How alike pairs of rows are: in their labels, if they have any, and in some features."""

    def __init__(self, features: list[Tally], labels: np.ndarray | None) -> None:
        self._features = features[:: len(features) // _MOST_FEATURES + 1]
        self._labels = labels

    def chance_of_shared_labels(
        self, pairs: Pairs, *, against_adjacent: bool, exceptions: float = 0.2
    ) -> float:
        """The p-value of rows with one value nearly always having one label; 1 if they do not.

        Such rows may differ as often as `exceptions` times the rate of the others.
        """
        if self._labels is None:
            return 1.0
        own, same, adjacent, _ = (self._labels[rows] for rows in pairs)
        known = (own >= 0) & (same >= 0) & (adjacent >= 0)
        if known.sum() < _MIN_PAIRS:
            return 1.0
        shares = np.bincount(self._labels + 1)[1:] / np.count_nonzero(self._labels >= 0)
        expected = 1 - shares @ shares
        nearby = min(expected, (own != adjacent)[known].mean()) if against_adjacent else expected
        differs = (own != same)[known]
        if differs.mean() > exceptions * nearby or nearby < 0.4 * expected:
            return 1.0
        n, n_differing = len(differs), int(differs.sum())
        each = (comb(n, k) * nearby**k * (1 - nearby) ** (n - k) for k in range(n_differing + 1))
        return float(sum(each))

    def distance(self, column: Tally, pairs: Pairs, *, against_adjacent: bool) -> float:
        """How far apart rows with one value are, as a share of how far other rows are.

        It is 1 unless the difference is beyond doubt.
        """
        ranks, is_nominal = self._ranks
        is_used = np.array([feature.name != column.name for feature in self._features], bool)
        if len(pairs.rows) < _MIN_PAIRS or not is_used.any():
            return 1.0
        others = pairs.adjacent if against_adjacent else pairs.random
        gaps = np.abs(ranks[np.array([pairs.same, others])] - ranks[pairs.rows])[..., is_used]
        gaps = np.where(is_nominal[is_used], gaps > 0, gaps**2)
        gaps[:, np.isnan(gaps).any(axis=0)] = 0
        if column.is_numeric:  # copies of a record share all their measurements too
            gaps = gaps[:, gaps[0].any(axis=1)]
        typical = gaps.sum(axis=(0, 1))
        near, far = gaps @ np.divide(1, typical, out=np.zeros(len(typical)), where=typical > 0)
        if len(near) < _MIN_PAIRS:
            return 1.0
        is_clear = (far - near).mean() > 3.5 * (far - near).std(ddof=1) / np.sqrt(len(near))
        return float(near.sum() / far.sum()) if is_clear else 1.0

    @cached_property
    def _ranks(self) -> tuple[np.ndarray, np.ndarray]:
        """Ranks, because neither units nor wild cells should count."""
        # Another id says nothing by differing in every row.
        ranks = [
            feature.ranks * (feature.is_numeric or len(feature.values) < 0.9 * feature.n_present)
            for feature in self._features
        ]
        return np.array(ranks).T, np.array([not f.is_numeric for f in self._features], bool)
