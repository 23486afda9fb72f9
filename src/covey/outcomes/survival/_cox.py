"""Cox's partial likelihood in plain NumPy, for a few columns and no penalty. Ties are Efron's."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

# Too slight to move an ordinary fit, it keeps finite the coefficient of a perfect predictor.
_RIDGE = 1e-8
_LEAST_SLOPE = 0.05


class Derivatives(NamedTuple):
    """Minus the log partial likelihood, its gradient and its Hessian."""

    loss: float
    gradient: np.ndarray
    hessian: np.ndarray


@dataclass(frozen=True, eq=False)
class RiskSets:
    """Who was at risk at each event. Events are numbered in order of time."""

    order: np.ndarray  # the rows by time, events first
    rows: np.ndarray  # each event's row
    times: np.ndarray  # each row's
    firsts: np.ndarray  # the place in `order` of the first event that is tied with each
    n_tied: np.ndarray
    gone: np.ndarray  # the share of those that Efron's method takes to have left
    n_met: np.ndarray  # for each row, the events up to its time

    @classmethod
    def of(cls, times: np.ndarray, is_event: np.ndarray) -> Self:
        order = np.lexsort((~is_event, times))
        places = np.flatnonzero(is_event[order])
        own = times[order[places]]
        before, n_met = own.searchsorted(own), own.searchsorted(times, "right")
        n_tied = n_met[order[places]] - before
        gone = (np.arange(len(own)) - before) / n_tied
        return cls(order, order[places], times, places[before], n_tied, gone, n_met)

    def losses(self, scores: np.ndarray) -> np.ndarray:
        """Each event's term of the loss. `scores` has a first axis of rows, and any others."""
        scores = _at_most_zero(scores)
        return np.log(self._sums(np.exp(scores))) - scores[self.rows]

    def baseline(self, scores: np.ndarray, times: np.ndarray) -> np.ndarray:
        """The log cumulative hazard by each of `times`, of a row whose score is 0."""
        hazards = np.append(0.0, np.cumsum(1 / self._sums(np.exp(_at_most_zero(scores)))))
        reached = hazards[self.times[self.rows].searchsorted(times, "right")]
        with np.errstate(divide="ignore"):
            return np.log(reached) - scores.max()

    def residuals(self, scores: np.ndarray) -> np.ndarray:
        """The martingale residuals: each row's events, less those expected."""
        ratios = np.exp(_at_most_zero(scores))
        residuals = -ratios * self._met(1 / self._sums(ratios))
        residuals[self.rows] += 1
        return residuals

    def derivatives(
        self, x: np.ndarray, scores: np.ndarray, weights: np.ndarray | float = 1.0
    ) -> Derivatives:
        """With respect to the coefficients of `x`, at `scores`. Events may have `weights`."""
        scores = _at_most_zero(scores)
        ratios = np.exp(scores)
        totals = self._sums(ratios)
        means = self._sums(ratios[:, None] * x) / totals[:, None]
        expected = ratios * self._met(weights / totals)
        return Derivatives(
            float(np.sum(weights * (np.log(totals) - scores[self.rows]))),
            ((means - x[self.rows]).T * weights).sum(axis=1),
            (x.T * expected) @ x - (means.T * weights) @ means,
        )

    def row_gradients(self, x: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Each row's part of the gradient, from which errors that allow for groups follow."""
        ratios = np.exp(_at_most_zero(scores))[:, None]
        totals = self._sums(ratios)
        means = self._sums(ratios * x) / totals
        parts = ratios * (x * self._met(1 / totals) - self._met(means / totals))
        parts[self.rows] -= x[self.rows] - self._among_tied(means) / self.n_tied[:, None]
        return parts

    def slope(self, scores: np.ndarray, ridge: float = _RIDGE) -> float:
        """The coefficient of held-out scores, drawn towards 1. It never reverses their order."""
        return max(1 + self.fit(scores[:, None], ridge, scores).item(), _LEAST_SLOPE)

    def fit(
        self, x: np.ndarray, ridge: float = _RIDGE, offset: np.ndarray | float = 0.0
    ) -> np.ndarray:
        """The coefficients, by Newton's method with halved steps."""
        x, penalty = x - x.mean(axis=0), ridge * np.eye(x.shape[1])
        point, step, best = np.zeros(x.shape[1]), np.zeros(x.shape[1]), np.inf
        for _ in range(100):
            loss, gradient, hessian = self.derivatives(x, offset + x @ (point + step))
            loss += ridge * np.square(point + step).sum() / 2
            if not loss <= best:
                step = step / 2
                continue
            point, best = point + step, loss
            gradient = gradient + ridge * point
            step = -np.linalg.solve(hessian + penalty, gradient)
            if -gradient @ step < 1e-7:
                return point + step
        return point

    def drift(self, x: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The scores for a change in a fit's coefficients over time, and their covariance.

        Time is on the Kaplan–Meier scale, as in R's ``cox.zph`` (Grambsch and Therneau 1994).
        """
        at_risk = len(x) - self.firsts - self.gone * self.n_tied
        passed = np.append(1.0, np.cumprod(1 - 1 / at_risk))[self.n_met[self.rows] - self.n_tied]
        passed, x = passed - passed.mean(), x - x.mean(axis=0)
        plain, mixed, squared = (self.derivatives(x, scores, passed**k) for k in range(3))
        explained = mixed.hessian @ np.linalg.pinv(plain.hessian, 1e-10) @ mixed.hessian
        return mixed.gradient, squared.hessian - explained

    def _sums(self, values: np.ndarray) -> np.ndarray:
        """Over each event's risk set."""
        tails = np.zeros((len(values) + 1, *values.shape[1:]))
        np.cumsum(values[self.order[::-1]], axis=0, out=tails[-2::-1])
        with_tied, without = tails[self.firsts], tails[self.firsts + self.n_tied]
        return with_tied - (self.gone * (with_tied - without).T).T

    def _met(self, values: np.ndarray) -> np.ndarray:
        """For each row, the sum of a value of the events at which it was at risk."""
        sums = _running(values)[self.n_met]
        sums[self.rows] -= self._among_tied((self.gone * values.T).T)
        return sums

    def _among_tied(self, values: np.ndarray) -> np.ndarray:
        running, ends = _running(values), self.n_met[self.rows]
        return running[ends] - running[ends - self.n_tied]


@dataclass(frozen=True)
class CoxLikelihood:
    """The partial likelihood, as the plain regression takes it."""

    sets: RiskSets

    has_intercept: ClassVar = False
    has_scale: ClassVar = False
    effect: ClassVar = "hazard ratio"

    def loss(self, linear: np.ndarray) -> float:
        return float(self.sets.losses(linear).sum())

    def gradients(self, design: np.ndarray, linear: np.ndarray) -> np.ndarray:
        return -self.sets.row_gradients(design, linear)

    def information(self, design: np.ndarray, linear: np.ndarray) -> np.ndarray:
        return self.sets.derivatives(design - design.mean(axis=0), linear).hessian


def _running(values: np.ndarray) -> np.ndarray:
    return np.concatenate([np.zeros((1, *values.shape[1:])), values.cumsum(axis=0)])


def _at_most_zero(scores: np.ndarray) -> np.ndarray:
    """The same hazard ratios, on a scale where none overflows and none vanishes."""
    return np.maximum(scores - scores.max(axis=0), -300.0)
