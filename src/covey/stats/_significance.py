"""Significance tests for comparing classifiers on one data set or on several."""

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from covey._errors import CoveyError

# Equal scores that were summed in different orders differ by less than this share.
_ROUNDING = 1e-12
_MOST_DEALS = 99_999


@dataclass(frozen=True)
class TTest:
    """The result of :func:`corrected_t_test`."""

    statistic: float
    p_value: float


@dataclass(frozen=True)
class Friedman:
    """The result of :func:`friedman_test`."""

    statistic: float
    p_value: float
    chi_square: float
    mean_ranks: np.ndarray


@dataclass(frozen=True)
class Nemenyi:
    """The result of :func:`nemenyi_test`."""

    critical_difference: float
    p_values: np.ndarray
    mean_ranks: np.ndarray


def corrected_t_test(differences: ArrayLike, *, test_share_ratio: float) -> TTest:
    """The corrected resampled paired t-test of Nadeau and Bengio (2003).

    Splits of one data set share rows, so the variance of the mean of J differences is taken to be
    their variance times ``1/J + test_share_ratio``.

    Parameters
    ----------
    differences : array-like
        One method's score minus the other's, on each split. NaN is left out.
    test_share_ratio : float
        Test rows divided by training rows: 1/9 for ten folds. 0 gives the plain paired t-test.

    Returns
    -------
    result
        Has ``statistic`` and the two-sided ``p_value``. Differences that are all zero give 0 and
        1. Equal differences otherwise give an infinite statistic and, as they have no variance to
        go by, the sign test's p-value, 2^(1 − J).

    Examples
    --------
    >>> gains = [0.02, 0.05, -0.01, 0.04, 0.03]
    >>> round(corrected_t_test(gains, test_share_ratio=1 / 4).p_value, 3)
    0.168
    """
    values = np.asarray(differences, float)
    values = values[~np.isnan(values)]
    if len(values) < 2 or np.isinf(values).any():
        raise CoveyError("A t-test needs two or more differences, none of them infinite.")
    if not test_share_ratio >= 0:
        raise CoveyError(
            f"test_share_ratio is test rows / training rows, and cannot be {test_share_ratio}."
        )
    mean, deviation = float(values.mean()), float(values.std(ddof=1))
    if np.abs(values).max() <= _ROUNDING:
        return TTest(0.0, 1.0)
    if deviation <= _ROUNDING * abs(mean):
        return TTest(math.copysign(math.inf, mean), 2.0 ** (1 - len(values)))
    statistic = mean / (deviation * math.sqrt(1 / len(values) + test_share_ratio))
    return TTest(statistic, float(2 * special.stdtr(len(values) - 1, -abs(statistic))))


def holm_adjust(p_values: ArrayLike) -> np.ndarray:
    """Holm's step-down adjustment, which bounds the chance of any false finding among many tests.

    Parameters
    ----------
    p_values : array-like
        NaN marks a test that was not made. It stays NaN and is not counted.

    Returns
    -------
    adjusted : ndarray of the same shape

    Examples
    --------
    >>> holm_adjust([0.01, 0.04, 0.03])
    array([0.03, 0.06, 0.06])
    """
    adjusted = np.array(p_values, float)
    if ((adjusted < 0) | (adjusted > 1)).any():
        raise CoveyError("p_values must lie between 0 and 1.")
    n_tests = np.count_nonzero(~np.isnan(adjusted))
    order = np.argsort(adjusted, axis=None)[:n_tests]
    stepped = adjusted.flat[order] * np.arange(n_tests, 0, -1)
    adjusted.flat[order] = np.minimum(np.maximum.accumulate(stepped), 1)
    return adjusted


def friedman_test(errors: ArrayLike) -> Friedman:
    """Friedman's test that methods rank alike over data sets, with a permutation p-value.

    As in Demšar (2006), tied methods share their mean rank, and the statistic is Iman and
    Davenport's F. The F distribution is too liberal with two methods or few data sets, so the
    p-value is the chance of ranks as unequal if each data set's were dealt out at random. It is
    exact for small tables, and otherwise comes from 99,999 deals with a fixed seed.

    Parameters
    ----------
    errors : array-like of shape (n_datasets, n_methods)
        The lowest in a row has rank 1. Negate scores of which more is better.

    Returns
    -------
    result
        Has ``statistic`` (F), its ``p_value``, Friedman's ``chi_square`` and ``mean_ranks``. If
        every data set ranks the methods alike, F is infinite.

    Examples
    --------
    >>> result = friedman_test([[0.1, 0.2, 0.3], [0.2, 0.3, 0.4], [0.1, 0.3, 0.5]])
    >>> result.mean_ranks, round(result.p_value, 3)
    (array([1., 2., 3.]), 0.028)
    """
    ranks = _ranks(errors)
    n, k = ranks.shape
    mean_ranks = ranks.mean(axis=0)
    chi_square = 12 * n / (k * (k + 1)) * float(np.square(mean_ranks - (k + 1) / 2).sum())
    room = n * (k - 1) - chi_square
    statistic = (n - 1) * chi_square / room if room > _ROUNDING * chi_square else math.inf
    return Friedman(statistic, _chance_of_such_ranks(ranks), chi_square, mean_ranks)


def _chance_of_such_ranks(ranks: np.ndarray) -> float:
    """Friedman's statistic rises with the sum of the squares of the methods' rank sums."""
    doubled = np.rint(2 * ranks).astype(np.int64)  # so that shared ranks are whole too
    k, observed = ranks.shape[1], np.square(doubled.sum(axis=0)).sum()
    sums: np.ndarray = np.zeros((1, k), np.int64)
    chances: np.ndarray = np.ones(1)
    for row in doubled:
        if len(sums) * math.factorial(k) > _MOST_DEALS:
            rng, sums = np.random.default_rng(0), np.zeros((_MOST_DEALS, k), np.int64)
            for own in doubled:
                sums += rng.permuted(np.broadcast_to(own, sums.shape), axis=1)
            return permutation_p_value(float(observed), np.square(sums).sum(axis=1))
        deals = np.array(list(permutations(row)))
        # The methods are exchangeable, so sums that differ only in order are one outcome.
        reached = np.sort(sums[:, None] + deals).reshape(-1, k)
        sums, outcome = np.unique(reached, axis=0, return_inverse=True)
        chances = np.bincount(outcome.ravel(), np.repeat(chances / len(deals), len(deals)))
    return float(chances[np.square(sums).sum(axis=1) >= observed].sum() / chances.sum())


def nemenyi_test(errors: ArrayLike, *, alpha: float = 0.05) -> Nemenyi:
    """Nemenyi's comparison of all pairs of methods, for use after :func:`friedman_test`.

    Parameters
    ----------
    errors : array-like of shape (n_datasets, n_methods)
        The lowest in a row has rank 1. Negate scores of which more is better.
    alpha : float, default=0.05

    Returns
    -------
    result
        Has ``mean_ranks``, the ``critical_difference`` beyond which two of them differ at level
        `alpha`, and ``p_values`` of shape (n_methods, n_methods), which allow for all the pairs.

    Examples
    --------
    >>> result = nemenyi_test([[0.1, 0.2, 0.3], [0.2, 0.3, 0.4], [0.1, 0.3, 0.5]])
    >>> round(result.critical_difference, 2)
    1.91
    """
    from scipy.stats import studentized_range  # slow to import

    if not 0 < alpha < 1:
        raise CoveyError(f"alpha must lie between 0 and 1, as 0.05 does, not {alpha}.")
    ranks = _ranks(errors)
    n, k = ranks.shape
    mean_ranks = ranks.mean(axis=0)
    # A difference of mean ranks has variance k(k + 1)/6n, and the studentized range is √2 times z.
    unit = math.sqrt(k * (k + 1) / (12 * n))
    gaps = np.abs(mean_ranks[:, None] - mean_ranks)
    critical = float(studentized_range.isf(alpha, k, np.inf)) * unit
    return Nemenyi(critical, studentized_range.sf(gaps / unit, k, np.inf), mean_ranks)


def permutation_p_value(observed: float, shuffled: ArrayLike) -> float:
    """(1 + the number of shuffled scores as good or better) / (1 + the number of shuffles).

    Parameters
    ----------
    observed : float
        The score on the real labels. More is better.
    shuffled : array-like
        The scores on shuffled labels. NaN counts as good, so failures cannot make a finding.

    Returns
    -------
    p_value : float

    Examples
    --------
    >>> permutation_p_value(0.8, [0.45, 0.6, 0.85, 0.5])
    0.4
    """
    scores = np.asarray(shuffled, float)
    # The real labels are one more arrangement, so p is never 0 and the test keeps its level.
    worse = np.count_nonzero(scores < observed - _ROUNDING * abs(observed))
    return float((1 + scores.size - worse) / (1 + scores.size))


def _ranks(errors: ArrayLike) -> np.ndarray:
    table = np.asarray(errors, float)
    if table.ndim != 2 or min(table.shape) < 2:
        raise CoveyError(
            "errors needs a row for each of two or more data sets and a column for each of two "
            f"or more methods, but has shape {table.shape}."
        )
    if np.isnan(table).any():
        raise CoveyError("errors contains NaN. Leave out the data sets that a method lacks.")
    own, other = table[:, :, None], table[:, None, :]
    tied = np.isclose(own, other, rtol=_ROUNDING, atol=0)
    return ((other < own) & ~tied).sum(axis=2) + (tied.sum(axis=2) + 1) / 2
