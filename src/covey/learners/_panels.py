"""Putting columns in an order in which each first few make a good panel together.

The columns that score best alone often repeat each other, and with several classes they may all
mark the easiest one. So two methods judge each column by what it adds to those before it.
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


def _distinct(columns: Iterator[int]) -> Iterator[int]:
    seen = set()
    for column in columns:
        if column not in seen:
            seen.add(column)
            yield column


def _forward_order(x: np.ndarray, labels: np.ndarray, is_given: np.ndarray) -> Iterator[int]:
    """Each time, the input that most lowers a bound on the error of a linear discriminant.

    For two normal classes at a Mahalanobis distance d, Bhattacharyya's bound is proportional to
    √(n₁ n₂) exp(−d² / 8). Summed over pairs, it favours the classes that are still confused. The
    inputs are ranks, which outliers cannot sway. Their correlations within classes are shrunk
    towards 0, since few rows estimate them badly.
    """
    ranks = pd.DataFrame(x).rank().to_numpy() / len(x)
    members = np.eye(labels.max() + 1)[labels]
    counts = members.sum(axis=0)
    means = members.T @ ranks / counts[:, None]
    residuals = ranks - means[labels]
    # The floor keeps finite the distance of an input that separates the classes perfectly.
    spreads = np.sqrt((residuals**2).mean(axis=0) + 1e-5)
    residuals /= spreads * np.sqrt(len(x))
    trust = len(x) / (len(x) + _HALF_TRUSTED_ROWS)
    first, second = np.triu_indices(len(counts), 1)
    # These two are kept conditional on the inputs taken, by a Cholesky factor that grows.
    gaps, variances = (means[first] - means[second]) / spreads, np.ones(x.shape[1])
    factor = np.empty((0, x.shape[1]))
    log_bounds = np.log(counts[first] * counts[second])[:, None] / 2
    is_open, given = np.ones(x.shape[1], bool), np.flatnonzero(is_given).tolist()
    while is_open.any():
        with_each = log_bounds - gaps**2 / variances / 8
        errors = with_each[0] if len(with_each) == 1 else logsumexp(with_each, axis=0)
        best = given.pop() if given else int(np.where(is_open, errors, np.inf).argmin())
        yield best
        correlations = residuals[:, best] @ residuals
        is_open &= np.abs(correlations) < 0.999 * correlations[best]  # a copy would add nothing
        is_open[best], log_bounds = False, with_each[:, [best]]
        shared = (trust * correlations - factor[:, best] @ factor) / np.sqrt(variances[best])
        gaps = gaps - np.outer(gaps[:, best] / np.sqrt(variances[best]), shared)
        variances, factor = np.maximum(variances - shared**2, 1e-9), np.vstack([factor, shared])


def _lasso_order(x: np.ndarray, labels: np.ndarray, is_given: np.ndarray) -> Iterator[int]:
    """The inputs as they enter the lasso's path; of those that enter together, largest first."""
    alphas = ladder(2.0**-10, 1.0)
    loss = Loss.logistic(labels, labels.max() + 1)
    path = LassoPath(x, loss, alphas, free=is_given, tolerance=1e-6)
    for step in range(len(alphas)):
        used, coefficients = path.coefficients([step])
        yield from used[np.argsort(-np.abs(coefficients[:-1]).sum(axis=(1, 2)), kind="stable")]


_JOINT_ORDERS: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], Iterator[int]]] = {
    "forward": _forward_order,
    "lasso": _lasso_order,
}
