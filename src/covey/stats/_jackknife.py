"""One interval for any statistic of held-out rows.

It is a t interval, with Satterthwaite's degrees of freedom, from the jackknife over rows or groups.
To that variance come seven times the part of it that changes between the repeats of the
cross-validation, which stands for the luck of the final fit, and (2 / n)² for n rows or groups.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special

from covey.stats._intervals import UNDEFINED, Figure

MOST_BLOCKS = 50
# Both were chosen by simulation, on other scenarios than those of benchmarks/numeric.py.
_WEIGHT_OF_INSTABILITY = 7
_RESOLUTION_ROWS = 2


class Scale(NamedTuple):
    """The scale on which a figure's interval is worked out, and the way back."""

    forth: Callable[[Any], Any]
    back: Callable[[Any], Any]


PLAIN_SCALE = Scale(np.asarray, np.asarray)
LOG_SCALE = Scale(lambda value: np.log(np.maximum(value, 1e-300)), np.exp)
LOGIT_SCALE = Scale(lambda share: special.logit(np.clip(share, 1e-4, 1 - 1e-4)), special.expit)
# For one minus a ratio of errors, such as R² or the scaled Brier score.
SKILL_SCALE = Scale(lambda skill: -np.log(np.maximum(1 - skill, 1e-16)), lambda z: -np.expm1(-z))


@dataclass(frozen=True, eq=False)
class Jackknife:
    """The held-out rows, dealt into blocks that keep each group whole.

    Work out a statistic on each set of rows in `kept`, and give the values to :meth:`figure`. To
    compare two models on the same rows, give it the differences of their values.

    Examples
    --------
    >>> errors = np.random.default_rng(0).exponential(size=(1, 400))
    >>> jackknife = Jackknife.of(np.ones((1, 400), bool), None, cross_validated=False)
    >>> means = jackknife.totals(errors) / jackknife.totals(np.ones((1, 400)))
    >>> low, high = jackknife.figure(means, LOG_SCALE).interval
    >>> bool(low < errors.mean() < high)
    True
    """

    blocks: np.ndarray  # each row's, or -1 if it was never tested
    n_units: int  # the groups that were tested, or else the rows
    cross_validated: bool

    @classmethod
    def of(cls, tested: np.ndarray, groups: np.ndarray | None, *, cross_validated: bool) -> Self:
        """`tested` has shape (n_repeats, n_rows), and `groups` are numbers."""
        rows = np.flatnonzero(tested.any(axis=0))
        names, units = np.unique(rows if groups is None else groups[rows], return_inverse=True)
        blocks = np.full(tested.shape[1], -1)
        blocks[rows] = np.random.default_rng(0).permutation(len(names))[units] % MOST_BLOCKS
        return cls(blocks, len(names), cross_validated)

    @cached_property
    def kept(self) -> np.ndarray:
        """A mask of shape (1 + n_blocks, n_rows): all rows, and then all but each block."""
        left_out = np.arange(-1, self.blocks.max(initial=-1) + 1)
        return (self.blocks != left_out[:, None]) & (self.blocks >= 0)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """The sums of `values`, of shape (n_repeats, n_rows), over each set of rows in `kept`."""
        by_block = np.array([np.bincount(self.blocks + 1, own) for own in values]).T
        by_block[0] = 0.0
        return by_block.sum(axis=0) - by_block

    def figure(self, values: np.ndarray, scale: Scale = PLAIN_SCALE, unit: float = 1.0) -> Figure:
        """The mean over repeats, with its 95% interval.

        `values` has shape (len(kept), n_repeats), and is NaN where the statistic is undefined. If
        it has units even on its `scale`, then `unit` is about as much as one row can differ by.
        """
        values = np.asarray(values, float)
        values = values[:, np.isfinite(values[0])]
        if not values.size:
            return UNDEFINED
        estimate = float(values[0].mean())
        left_out = scale.forth(values[1:][np.isfinite(values[1:]).all(axis=1)])
        if (n_blocks := len(left_out)) < 2:
            return Figure(estimate, (math.nan, math.nan))
        influence = (left_out.mean(axis=0) - left_out) / unit
        squares = np.square(influence.mean(axis=1)) + 1e-100
        variance = squares.mean() + _WEIGHT_OF_INSTABILITY * self._instability(influence)
        variance = (n_blocks - 1) * variance + (_RESOLUTION_ROWS / self.n_units) ** 2
        freedom = min(2 * squares.sum() ** 2 / (squares @ squares), n_blocks - 1)
        reach = unit * special.stdtrit(freedom, 0.975) * math.sqrt(variance)
        with np.errstate(over="ignore"):
            low, high = scale.back(scale.forth(estimate) + np.array([-reach, reach]))
        return Figure(estimate, (min(float(low), estimate), max(float(high), estimate)))

    def _instability(self, influence: np.ndarray) -> float:
        """The variance of a block's influence between repeats. One set of folds cannot show it."""
        if not self.cross_validated:
            return 0.0
        if np.ptp(influence, axis=1).any():
            return float(influence.var(axis=1, ddof=1).mean())
        return float(np.square(influence).mean()) * _RESOLUTION_ROWS / math.sqrt(self.n_units)
