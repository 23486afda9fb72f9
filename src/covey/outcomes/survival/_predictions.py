"""Held-out risks beside censored times, and the interval of any statistic of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from covey.outcomes.survival._censoring import AtHorizon, Estimate
from covey.outcomes.survival._link import RISK, SCORE, log_hazard
from covey.outcomes.survival._pairs import harrell
from covey.stats import LOGIT_SCALE, PLAIN_SCALE, Figure, Jackknife, Predictions, Scale

# With this many events, a share's interval on new rows is the textbook's symmetric one.
_MANY_EVENTS = 100


@dataclass(frozen=True, eq=False)
class SurvivalPredictions(Predictions):
    """Its arrays have the shape (n_repeats, n_rows), and so has an estimate's influence."""

    @cached_property
    def state(self) -> AtHorizon:
        return AtHorizon.of(self.labels, self.outcome.horizon)

    @property
    def sides(self) -> np.ndarray:
        return self.state.is_case.astype(int)

    @cached_property
    def has_risks(self) -> bool:
        """Another library's estimator may give only scores."""
        return bool(np.isfinite(self.scores[..., RISK][self.tested]).all())

    @cached_property
    def risks(self) -> np.ndarray:
        return self.column(RISK)

    def column(self, at: int) -> np.ndarray:
        """One of the scores, with 0 where a row was not tested."""
        return np.where(self.tested, self.scores[..., at], 0.0)

    @cached_property
    def hazards(self) -> np.ndarray:
        """What rows are ranked by. Unlike scores, the risks of different folds share a scale."""
        if self.scores.shape[2] > SCORE and not (self.has_risks and self.n_folds > 1):
            return self.column(SCORE)
        return log_hazard(self.risks)

    @cached_property
    def concordance(self) -> Estimate:
        return self.ranked(partial(harrell, self.labels, self.hazards))

    def ranked(self, statistic: Callable[[np.ndarray], Estimate]) -> Estimate:
        """A `statistic` of the pairs within `ranked_sets`.

        Each repeat gives a row other partners, which says nothing of how stable the model is. So
        its influence is taken from its pairs with all rows.
        """
        estimate = statistic(self.ranked_sets)
        if self.n_repeats == 1 or self.pools_folds:
            return estimate
        return estimate._replace(influence=statistic(self.comparable_sets(pooled=True)).influence)

    def figure(self, estimate: Estimate, scale: Scale = PLAIN_SCALE) -> Figure:
        """That of a statistic of the predictions."""
        if not self.cross_validated:
            return self.fixed_figure(estimate, scale)
        return _figure(self.jackknife, estimate, scale)

    def fixed_figure(self, estimate: Estimate, scale: Scale = PLAIN_SCALE) -> Figure:
        """The textbook's, for a statistic to which the folds make no difference."""
        if scale is LOGIT_SCALE and self.state.is_case.sum() >= _MANY_EVENTS:
            plain = _figure(self._subjects, estimate, PLAIN_SCALE)
            if plain.interval[0] > 0.05 and plain.interval[1] < 0.95:
                return plain
        return _figure(self._subjects, estimate, scale)

    @cached_property
    def _subjects(self) -> Jackknife:
        groups = self.group_numbers
        each = np.arange(len(self.labels)) if groups is None else groups
        return Jackknife(each, int(each.max()) + 1, cross_validated=False)


def _figure(jackknife: Jackknife, estimate: Estimate, scale: Scale) -> Figure:
    """Leaving out a block of rows moves an estimate by their influence."""
    totals = jackknife.totals(np.atleast_2d(estimate.influence))
    n_blocks = max(len(totals) - 1, 2)
    moves = (totals - totals[0]) * n_blocks / (n_blocks - 1)
    return jackknife.figure(estimate.value + moves, scale)
