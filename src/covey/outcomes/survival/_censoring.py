"""What is known at a horizon, and the weights that make up for those lost to follow-up before it.

Labels have two columns: the time, and a status of `CENSORED`, `EVENT` or `COMPETING`.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

CENSORED, EVENT, COMPETING = range(3)


class Estimate(NamedTuple):
    """A statistic, and by how much each row moves it. `influence` has one more axis, of rows."""

    value: np.ndarray
    influence: np.ndarray


@dataclass(frozen=True, eq=False)
class AtHorizon:
    """Each row's state at one time, weighted by the inverse Kaplan–Meier chance of knowing it.

    A weighted share of cases then equals the Kaplan–Meier risk, or with a competing event the
    Aalen–Johansen one. At one time, events come before censorings.
    """

    is_case: np.ndarray
    is_lost: np.ndarray
    is_followed: np.ndarray  # still free of any event, and under observation
    losses: np.ndarray  # the distinct times at which rows were lost
    n_outlasted: np.ndarray  # how many of those each row outlasted
    counts: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, horizon: float) -> Self:
        times, status = labels.T
        is_followed, is_closed = times > horizon, (times == horizon) & (status == CENSORED)
        if is_closed.sum() > is_followed.sum():  # the study itself ends there
            is_followed = is_followed | is_closed
        is_lost = ~is_followed & (status == CENSORED)
        losses = np.unique(times[is_lost])
        is_case = ~is_followed & (status == EVENT)
        n_outlasted = np.asarray(losses.searchsorted(times))
        return cls(is_case, is_lost, is_followed, losses, n_outlasted, np.ones(len(times)))

    def among(self, counts: np.ndarray) -> Self:
        """The same for some rows alone. A row may count in part."""
        return replace(self, counts=counts * 1.0)

    @cached_property
    def uncensored(self) -> np.ndarray:
        """The chance of not being lost: at the start, and after each of `losses`."""
        lost, passed = self._lost_and_passed
        return np.r_[1.0, np.cumprod(1 - lost / np.maximum(lost + passed, 1e-300))]

    @cached_property
    def weights(self) -> np.ndarray:
        known = self.counts * ~self.is_lost
        return known / np.where(known > 0, self.uncensored[self.n_outlasted], 1.0)

    @property
    def is_reached(self) -> bool:
        """False if the last row was lost before the horizon, so that nobody stands in for it."""
        return bool(self.uncensored[-1] > 0)

    def observed(self) -> Estimate:
        """The risk of the event. If follow-up ends sooner, the risk by then."""
        shares = self.weights * self.is_case / self.counts.sum()
        risk = shares.sum()
        return Estimate(risk, self.influence(shares) - risk * self.counts / self.counts.sum())

    def ratio(self, top: np.ndarray, bottom: np.ndarray) -> Estimate:
        """The ratio of two weighted sums over the last axis, which is of rows."""
        top, bottom = np.broadcast_arrays(self.weights * top, self.weights * bottom)
        value, direct = ratio_of_sums(top, bottom)
        return Estimate(value, self.influence(direct))

    def influence(self, direct: np.ndarray) -> np.ndarray:
        """To each row's `direct` influence, add that which it has by way of the others' weights."""
        if direct.ndim > 1:
            return np.array([self.influence(own) for own in direct])
        lost, passed = self._lost_and_passed
        later = self._of_those_who_outlast(direct)
        per_exposed = later / np.maximum(lost + passed, 1e-300)
        per_passing = per_exposed - later / np.maximum(passed, 1e-300)
        own = np.r_[per_exposed, 0.0][self.n_outlasted] * self.is_lost
        return direct + self.counts * (own + np.r_[0.0, per_passing.cumsum()][self.n_outlasted])

    @cached_property
    def _lost_and_passed(self) -> tuple[np.ndarray, np.ndarray]:
        lost = np.bincount(self.n_outlasted, self.counts * self.is_lost, len(self.losses) + 1)
        return lost[:-1], self._of_those_who_outlast(self.counts)

    def _of_those_who_outlast(self, values: np.ndarray) -> np.ndarray:
        sums = np.bincount(self.n_outlasted, values, len(self.losses) + 1)
        return sums[:0:-1].cumsum()[::-1]


def ratio_of_sums(top: np.ndarray, bottom: np.ndarray) -> Estimate:
    """Over the last axis. NaN where the divisor is 0."""
    total = bottom.sum(axis=-1, keepdims=True)
    total = np.where(total > 0, total, np.nan)
    value = top.sum(axis=-1, keepdims=True) / total
    return Estimate(value[..., 0], (top - value * bottom) / total)


def incidence(labels: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The observed risk of the event by each of `times`, and its variance if rows are unrelated.

    Without a competing event, these are Kaplan and Meier's and Greenwood's.
    """
    distinct, places = np.unique(labels[:, 0], return_inverse=True)
    at_risk = np.bincount(places)[::-1].cumsum()[::-1]
    own, ending = (
        np.bincount(places, rows) / at_risk
        for rows in (labels[:, 1] == EVENT, labels[:, 1] > CENSORED)
    )
    free = np.append(1.0, np.cumprod(1 - ending)[:-1])
    risks, reached = np.cumsum(free * own), distinct.searchsorted(times, "right")

    def so_far(steps: np.ndarray) -> np.ndarray:
        return np.append(0.0, steps.cumsum())[reached]

    # The delta method's sum over earlier times, as a polynomial in the risk at hand.
    spread, mixed = ending / np.maximum(1 - ending, 1e-12) / at_risk, free * own / at_risk
    spread[ending == 1] = 0.0
    constant = risks**2 * spread + mixed * (free * (1 - own) + 2 * risks)
    found = so_far(free * own)
    variances = found * (found * so_far(spread) - 2 * so_far(risks * spread + mixed))
    return found, np.maximum(variances + so_far(constant), 0.0)


def n_at_risk(labels: np.ndarray, times: np.ndarray) -> np.ndarray:
    return len(labels) - np.sort(labels[:, 0]).searchsorted(times)


def follow_up_quartiles(labels: np.ndarray) -> np.ndarray:
    """By the reverse Kaplan–Meier method. NaN where too few were censored to tell."""
    state = AtHorizon.of(labels, np.inf)
    reached = (-state.uncensored[1:]).searchsorted(-np.array([0.75, 0.5, 0.25]) - 1e-12)
    return np.r_[state.losses, np.nan][reached]
