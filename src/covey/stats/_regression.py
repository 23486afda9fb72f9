"""Plain regression by maximum likelihood, written once for any `Likelihood`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from covey.stats._likelihood import Likelihood, newton

# The standard deviation of the prior on a log ratio that has no finite estimate (Gelman et al.
# 2008). It is for a category's value, or for two standard deviations of a number.
PRIOR_DEVIATION = 2.5
# An estimate is running off to infinity once its standard error has grown so many times.
_RUNAWAY = 50
_RIDGE = 1e-9
_LEAST_SHRINKAGE = 0.05


@dataclass(frozen=True)
class Regressed:
    """The arrays have an entry for each term. The intercept is none of those.

    Attributes
    ----------
    is_redundant : bool array
        Terms that earlier ones determine. Their coefficient is 0.
    is_separating : bool array
        Terms that predict some rows perfectly, and so were held finite by a weak prior.
    degrees : float
        The degrees of freedom of an interval, or infinity for the normal distribution.
    shrinkage : float
        Van Houwelingen and le Cessie's (1990) factor, which offsets overfitting.
    """

    coefficients: np.ndarray
    covariance: np.ndarray
    is_redundant: np.ndarray
    is_separating: np.ndarray
    degrees: float
    shrinkage: float


def regress(likelihood: Likelihood, x: np.ndarray, groups: np.ndarray | None = None) -> Regressed:
    """`x` has a column for each term. With `groups`, the covariance is cluster-robust."""
    is_binary = ((x == 0) | (x == 1)).all(axis=0)
    units = np.where(is_binary, 1.0, 2 * x.std(axis=0))
    is_redundant = _redundant(x)
    kept, first = np.flatnonzero(~is_redundant), int(likelihood.has_intercept)
    design = np.ones((len(x), first + len(kept)))
    design[:, first:] = (x[:, kept] - x[:, kept].mean(axis=0)) / units[kept]

    start, ridges = np.zeros(design.shape[1]), np.full(design.shape[1], _RIDGE)
    start[:first] = level_of(likelihood, np.zeros(len(x)))
    at_start = _variances(likelihood.information(design, design @ start), ridges)
    while True:
        point, information = newton(likelihood, design, start, ridges)
        runs_away = _variances(information, ridges) > _RUNAWAY**2 * at_start
        runs_away[:first] = False
        if not (runs_away & (ridges == _RIDGE)).any():
            break
        ridges[runs_away] = PRIOR_DEVIATION**-2

    linear, (n_rows, n_terms) = design @ point, design.shape
    loss, null_loss = likelihood.loss(linear), likelihood.loss(design @ start)
    inverse = np.linalg.inv(information + np.diag(ridges))
    scale, degrees, chi_squared = 1.0, math.inf, 2 * (null_loss - loss)
    if likelihood.has_scale:
        degrees, loss = max(n_rows - n_terms, 1), max(loss, 1e-30 * null_loss, 1e-300)
        scale, chi_squared = 2 * loss / degrees, n_rows * math.log(max(null_loss / loss, 1))
    covariance, spent = scale * inverse, float(len(kept))
    if groups is not None:
        covariance, degrees = _clustered(likelihood, design, linear, groups, inverse, ridges)
        # Related rows make each term overfit more (Takeuchi 1976).
        spent = max(spent, float(np.trace((covariance @ information)[first:, first:]) / scale))

    coefficients, spread = np.zeros(x.shape[1]), np.zeros((x.shape[1],) * 2)
    coefficients[kept] = point[first:] / units[kept]
    spread[np.ix_(kept, kept)] = covariance[first:, first:] / np.outer(units[kept], units[kept])
    is_separating = np.isin(np.arange(x.shape[1]), kept[ridges[first:] > _RIDGE])
    shrinkage = max(1 - spent / max(chi_squared, 1e-9), _LEAST_SHRINKAGE)
    return Regressed(coefficients, spread, is_redundant, is_separating, degrees, shrinkage)


def level_of(likelihood: Likelihood, offset: np.ndarray) -> float:
    """The intercept that suits a linear predictor. Without one, that which centres it."""
    if not likelihood.has_intercept:
        return -float(offset.mean())
    ones, start = np.ones((len(offset), 1)), np.array([-offset.mean()])
    return float(newton(likelihood, ones, start, np.zeros(1), offset)[0][0])


def _redundant(x: np.ndarray) -> np.ndarray:
    """In the order of the columns, by a Cholesky factor of their correlations."""
    centred = x - x.mean(axis=0)
    lengths = np.sqrt(np.einsum("rc,rc->c", centred, centred))
    centred /= np.where(np.ptp(x, axis=0) > 0, lengths, np.inf)
    left, is_redundant = centred.T @ centred, np.ones(x.shape[1], bool)
    for at in range(len(left)):
        if left[at, at] > 1e-10:
            is_redundant[at] = False
            left -= np.outer(left[at], left[at] / left[at, at])
    return is_redundant


def _variances(information: np.ndarray, ridges: np.ndarray) -> np.ndarray:
    return np.abs(np.linalg.inv(information + np.diag(ridges)).diagonal())


def _clustered(
    likelihood: Likelihood,
    design: np.ndarray,
    linear: np.ndarray,
    groups: np.ndarray,
    inverse: np.ndarray,
    ridges: np.ndarray,
) -> tuple[np.ndarray, float]:
    """Liang and Zeger's (1986) sandwich, with the usual correction for few groups."""
    codes = np.unique(groups, return_inverse=True)[1]
    n_groups, (n_rows, n_terms) = codes.max() + 1, design.shape
    totals = np.zeros((n_groups, n_terms))
    np.add.at(totals, codes, likelihood.gradients(design, linear))
    degrees = max(n_groups - 1, 1)
    correction = n_groups / degrees * (n_rows - 1) / max(n_rows - n_terms, 1)
    return inverse @ (correction * totals.T @ totals + np.diag(ridges)) @ inverse, degrees


class Effects(NamedTuple):
    """Estimates on the scale of the linear predictor, with 95% intervals and Wald's p-values."""

    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p: np.ndarray


@dataclass(frozen=True)
class Imputed:
    """One fit, or those of several imputations combined by Rubin's (1987) rules."""

    coefficients: np.ndarray
    within: np.ndarray
    between: np.ndarray
    n_fits: int
    degrees: float

    @classmethod
    def of(cls, fits: Sequence[Regressed]) -> Self:
        each = np.array([fit.coefficients for fit in fits])
        deviations, count = each - each.mean(axis=0), len(fits)
        between = (1 + 1 / count) * deviations.T @ deviations / max(count - 1, 1)
        within = np.mean([fit.covariance for fit in fits], axis=0)
        return cls(each.mean(axis=0), within, between, count, fits[0].degrees)

    def effects(self, contrasts: np.ndarray) -> Effects:
        """Of each line of `contrasts`, with Barnard and Rubin's (1999) degrees of freedom."""
        estimates = contrasts @ self.coefficients
        within, between = (
            np.einsum("ci,ij,cj->c", contrasts, own, contrasts)
            for own in (self.within, self.between)
        )
        variances = np.maximum(within + between, 1e-300)
        degrees = np.full(len(estimates), min(self.degrees, 1e9))
        if self.n_fits > 1:
            lost = between / variances
            observed = np.maximum(degrees * (degrees + 1) / (degrees + 3) * (1 - lost), 1)
            degrees = 1 / (lost**2 / (self.n_fits - 1) + 1 / observed)
        reach = special.stdtrit(degrees, 0.975) * np.sqrt(variances)
        p = 2 * special.stdtr(degrees, -np.abs(estimates) / np.sqrt(variances))
        return Effects(estimates, estimates - reach, estimates + reach, p)

    def joint_p(self, terms: np.ndarray) -> float:
        """Wald's test that all these terms' coefficients are 0."""
        own, spread = self.coefficients[terms], (self.within + self.between)[np.ix_(terms, terms)]
        statistic = own @ np.linalg.pinv(spread, hermitian=True) @ own / len(terms)
        return float(special.fdtrc(len(terms), min(self.degrees, 1e9), statistic))
