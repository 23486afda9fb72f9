"""Putting columns in an order in which each first few make a good panel together.

The columns that score best alone often repeat each other, and with several classes they may all
mark the easiest one. So forward selection and the lasso judge each column by what it adds to those
before it. `best_columns` is for classes, and `best_columns_for` for any outcome's numeric targets.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from covey.learners._formula import input_sources
from covey.learners._genes import rank_columns, rank_markers
from covey.learners._lasso_path import LassoPath, Loss, ladder
from covey.learners._preprocess import fit_preprocessor
from covey.learners._table import Table

# Only the columns that do best alone are judged together, and only for the first places.
_POOL = 1000
_MOST_JUDGED = 100
# With this many rows, forward selection trusts correlations by half.
_HALF_TRUSTED_ROWS = 200
_MOST_LEVELS = 20
# A cell counts as at most so many deviations, so that one wild cell cannot choose a column.
_WILDEST = 4.0


def ranks_jointly(method: str) -> bool:
    """Whether a longer list takes more work. The other methods score all columns at once."""
    return method in _JOINT_ORDERS


def best_columns(
    table: Table, rows: np.ndarray, method: str, count: int, covariates: Sequence[int] = ()
) -> np.ndarray:
    """The best `count` columns other than the covariates, in order, judged on `rows` alone.

    A larger count only lengthens the list, so models of several sizes read the largest's columns.
    """
    if not ranks_jointly(method):
        ranked = rank_columns(table, rows, method)
        return ranked[~np.isin(ranked, covariates)][:count]
    ranked = rank_markers(table, rows)
    ranked = ranked[~np.isin(ranked, covariates)]
    pool = np.array([*covariates, *ranked[:_POOL]], int)
    labels = np.unique(table.labels[rows], return_inverse=True)[1]
    part = Table(table.values[np.ix_(rows, pool)], table.sizes[pool], labels, labels.max() + 1)
    preprocessor = fit_preprocessor(part)
    sources = pool[input_sources(preprocessor)]
    if part.n_classes < 2 or not len(sources):
        return ranked[:count]
    x, is_given = preprocessor.transform(part.values), np.isin(sources, covariates)
    inputs = _JOINT_ORDERS[method](x, labels, is_given)
    columns = _distinct(sources[at] for at in inputs if not is_given[at])
    first = np.fromiter(islice(columns, min(count, _MOST_JUDGED)), int)
    return np.r_[first, ranked[~np.isin(ranked, first)]][:count]


def best_columns_for(
    targets: np.ndarray,
    table: Table,
    rows: np.ndarray,
    method: str,
    count: int,
    covariates: Sequence[int],
) -> np.ndarray:
    """By the squares that each adds to the covariates'; under "forward", also to those before it.

    `targets` are those of `rows`. A category is as good as the indicator of its best value.
    """
    x, sources = _unit_inputs(table.values[rows], table.sizes)
    residuals, is_given = _of_unit_length(targets), np.isin(sources, covariates)
    if is_given.any():
        residuals -= x[:, is_given] @ np.linalg.lstsq(x[:, is_given], residuals, rcond=1e-6)[0]
    order = np.argsort(-np.square(x.T @ residuals).sum(axis=1), kind="stable")
    order = order[~is_given[order]]
    if method == "forward":
        pool = order[:_POOL]
        first = islice(_least_squares_order(x[:, pool], residuals), min(2 * count, _MOST_JUDGED))
        order = np.r_[pool[list(first)], order]
    return pd.unique(sources[order])[:count]


def _unit_inputs(values: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers and the categories' indicators, each of length 1, and the column behind each."""
    sources = np.repeat(np.arange(len(sizes)), np.clip(sizes, 1, _MOST_LEVELS))
    if sizes.any():
        levels = np.arange(len(sources)) - sources.searchsorted(sources)
        values = np.where(sizes[sources] > 0, values[:, sources] == levels, values[:, sources])
    bound = _WILDEST / np.sqrt(len(values))
    return _of_unit_length(_of_unit_length(values).clip(-bound, bound)), sources


def _of_unit_length(values: np.ndarray) -> np.ndarray:
    is_known = ~np.isnan(values)
    means = np.sum(values, axis=0, where=is_known) / np.maximum(is_known.sum(axis=0), 1)
    centred = np.where(is_known, values - means, 0.0)
    lengths = np.sqrt(np.einsum("rc,rc->c", centred, centred))
    return centred / np.where(lengths > 1e-12 * np.abs(means), lengths, np.inf)


class _Remainders:
    """What each input would add to those that are taken, kept by a Cholesky factor that grows.

    The columns of `x` have length 1, and `effects` has the shape (n_effects, n_inputs). The
    inputs' correlations are shrunk towards 0, since few rows estimate them badly.
    """

    def __init__(self, x: np.ndarray, effects: np.ndarray) -> None:
        self.is_open = np.ones(x.shape[1], bool)
        self._x, self._trust = x, len(x) / (len(x) + _HALF_TRUSTED_ROWS)
        self._effects, self._variances = effects, np.ones(x.shape[1])
        self._factor = np.empty((0, x.shape[1]))

    def squared_effects(self) -> np.ndarray:
        return self._effects**2 / self._variances

    def take(self, at: int) -> None:
        correlations, deviation = self._x[:, at] @ self._x, np.sqrt(self._variances[at])
        self.is_open &= np.abs(correlations) < 0.999 * correlations[at]  # a copy would add nothing
        self.is_open[at] = False
        shared = (self._trust * correlations - self._factor[:, at] @ self._factor) / deviation
        self._effects = self._effects - np.outer(self._effects[:, at] / deviation, shared)
        self._variances = np.maximum(self._variances - shared**2, 1e-9)
        self._factor = np.vstack([self._factor, shared])


def _least_squares_order(x: np.ndarray, targets: np.ndarray) -> Iterator[int]:
    """Each time, the input that explains most of what is left."""
    left = _Remainders(x, targets.T @ x)
    while left.is_open.any():
        best = int(np.where(left.is_open, left.squared_effects().sum(axis=0), -1).argmax())
        yield best
        left.take(best)


def _distinct(columns: Iterator[int]) -> Iterator[int]:
    seen = set()
    for column in columns:
        if column not in seen:
            seen.add(column)
            yield column


def _discriminant_order(x: np.ndarray, labels: np.ndarray, is_given: np.ndarray) -> Iterator[int]:
    """Each time, the input that most lowers a bound on the error of a linear discriminant.

    For two normal classes at a Mahalanobis distance d, Bhattacharyya's bound is proportional to
    √(n₁ n₂) exp(−d² / 8). Summed over pairs, it favours the classes that are still confused. The
    inputs are ranks, which outliers cannot sway. Their correlations are those within classes.
    """
    ranks = pd.DataFrame(x).rank().to_numpy() / len(x)
    members = np.eye(labels.max() + 1)[labels]
    counts = members.sum(axis=0)
    means = members.T @ ranks / counts[:, None]
    residuals = ranks - means[labels]
    # The floor keeps finite the distance of an input that separates the classes perfectly.
    spreads = np.sqrt((residuals**2).mean(axis=0) + 1e-5)
    residuals /= spreads * np.sqrt(len(x))
    first, second = np.triu_indices(len(counts), 1)
    left = _Remainders(residuals, (means[first] - means[second]) / spreads)
    log_bounds = np.log(counts[first] * counts[second])[:, None] / 2
    given = np.flatnonzero(is_given).tolist()
    while left.is_open.any():
        with_each = log_bounds - left.squared_effects() / 8
        errors = with_each[0] if len(with_each) == 1 else logsumexp(with_each, axis=0)
        best = given.pop() if given else int(np.where(left.is_open, errors, np.inf).argmin())
        yield best
        left.take(best)
        log_bounds = with_each[:, [best]]


def _lasso_order(x: np.ndarray, labels: np.ndarray, is_given: np.ndarray) -> Iterator[int]:
    """The inputs as they enter the lasso's path; of those that enter together, largest first."""
    alphas = ladder(2.0**-10, 1.0)
    loss = Loss.logistic(labels, labels.max() + 1)
    path = LassoPath(x, loss, alphas, free=is_given, tolerance=1e-6)
    for step in range(len(alphas)):
        used, coefficients = path.coefficients([step])
        yield from used[np.argsort(-np.abs(coefficients[:-1]).sum(axis=(1, 2)), kind="stable")]


_JOINT_ORDERS: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], Iterator[int]]] = {
    "forward": _discriminant_order,
    "lasso": _lasso_order,
}
