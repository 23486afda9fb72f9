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
from covey.outcomes.numeric._link import NumberLink, spread_inputs

# With fewer errors, none lies as far out as one in forty.
_FEWEST_FOR_QUANTILES = 39
_FEWEST_IN_A_LEAF, _MOST_LEAVES = 8, 40
# Among more columns, the trees would find only noise, so they read the prediction alone.
_MOST_COLUMNS = 60
# No row is expected to err by less than about this share of the mean error.
_LEAST_SPREAD = 0.1


def fit_link(
    outputs: np.ndarray, labels: np.ndarray, values: np.ndarray, columns: np.ndarray, seed: int
) -> NumberLink:
    """`outputs` are held out. The size of an error may depend on them, and on these `columns`."""
    errors = labels - outputs[:, 0]
    columns = columns[: len(columns) * (len(columns) <= _MOST_COLUMNS)]
    cells = values.take(columns, axis=1)
    fill = np.nansum(cells, axis=0) / np.maximum((~np.isnan(cells)).sum(axis=0), 1)
    spread, typical = _spread(spread_inputs(outputs, cells, fill), np.abs(errors), seed)
    return NumberLink(_reach(errors / typical), is_non_negative(labels), spread, columns, fill)


def is_non_negative(labels: np.ndarray) -> bool:
    return bool(labels.min() >= 0)


def _spread(x: np.ndarray, sizes: np.ndarray, seed: int) -> tuple[BinaryTrees | None, np.ndarray]:
    """Trees for the size of an error, and each row's by those that never saw it.

    They count only as far as they did foresee the sizes of those rows.
    """
    mean, ones = sizes.mean(), np.ones(len(sizes))
    if len(sizes) < _FEWEST_FOR_QUANTILES or not mean > 0:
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


def _reach(errors: np.ndarray) -> tuple[float, float]:
    if len(errors) >= _FEWEST_FOR_QUANTILES:
        low, high = np.quantile(errors, [0.025, 0.975], method="weibull")
        return min(float(low), 0.0), max(float(high), 0.0)
    reach = special.stdtrit(len(errors), 0.975) * math.sqrt(np.mean(errors**2))
    return -float(reach), float(reach)
