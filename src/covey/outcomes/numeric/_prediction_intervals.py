"""Each prediction's 95% interval, from the errors on held-out rows.

It is a normalised conformal interval (Lei et al. 2018): the errors are divided by the size that was
to be expected for their rows, and the middle 95% of those ratios sets the reach on each side.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from covey.fitted import BinaryTrees
from covey.learners import grow_regression_forest
from covey.outcomes.numeric._link import FEWEST_FOR_QUANTILES, NumberLink, spread_inputs

_FEWEST_IN_A_LEAF, _MOST_LEAVES = 8, 40
# Among more columns, the trees would find only noise, so they read the prediction alone.
_MOST_COLUMNS = 60
# No row is expected to err by less than about this share of the mean error.
_LEAST_SPREAD = 0.1


def fit_link(
    outputs: np.ndarray,
    labels: np.ndarray,
    values: np.ndarray,
    columns: np.ndarray,
    groups: np.ndarray | None,
    seed: int,
) -> NumberLink:
    """`outputs` are held out. The size of an error may depend on them, and on these `columns`."""
    errors, is_floored = labels - outputs[:, 0], is_non_negative(labels)
    rows = np.random.default_rng(seed).permutation(len(errors))
    if groups is not None:  # one row of each, as a group's errors are alike
        rows = rows[np.unique(groups[rows], return_index=True)[1]]
    if len(rows) < FEWEST_FOR_QUANTILES:
        reach = float(special.stdtrit(len(rows), 0.975)) * math.sqrt(np.mean(errors**2))
        return NumberLink((-reach, reach), is_floored)
    columns = columns if len(columns) <= _MOST_COLUMNS else columns[:0]
    cells, errors = values[np.ix_(rows, columns)], errors[rows]
    fill = np.nansum(cells, axis=0) / np.maximum((~np.isnan(cells)).sum(axis=0), 1)
    spread, typical = _spread(spread_inputs(outputs[rows], cells, fill), np.abs(errors), seed)
    low, high = np.quantile(errors / typical, [0.025, 0.975], method="weibull").tolist()
    return NumberLink((min(low, 0.0), max(high, 0.0)), is_floored, spread, columns, fill)


def is_non_negative(labels: np.ndarray) -> bool:
    return bool(labels.min() >= 0)


def _spread(x: np.ndarray, sizes: np.ndarray, seed: int) -> tuple[BinaryTrees | None, np.ndarray]:
    """Trees for the size of an error, and each row's by those that never saw it.

    They count only as far as they did foresee the sizes of those rows.
    """
    mean, ones = sizes.mean(), np.ones(len(sizes))
    if not np.ptp(sizes):
        return None, ones
    trees, expected = grow_regression_forest(
        x,
        sizes,
        n_trees=24,
        randomised=True,
        max_features=x.shape[1],
        min_leaf=max(_FEWEST_IN_A_LEAF, len(x) // _MOST_LEAVES),
        share=0.5,
        seed=seed,
    )
    foreseen = expected - mean
    trust = min(foreseen @ (sizes - mean) / (foreseen @ foreseen), 1 - _LEAST_SPREAD)
    if not trust > 0:
        return None, ones
    leaves = mean + trust * (trees.leaves - mean)
    return replace(trees, leaves=leaves), mean + trust * foreseen
