"""Held-out risks beside censored times, and the interval of any statistic of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from covey.outcomes.survival._censoring import EVENT, AtHorizon, Estimate
from covey.outcomes.survival._link import RISK, SCORE, log_hazard
from covey.stats import LOGIT_SCALE, PLAIN_SCALE, Figure, Jackknife, Predictions, Scale

# Folds with fewer events or rows than this, on average, hold too few pairs to be ranked singly.
_FEWEST_EVENTS_IN_A_FOLD, _FEWEST_ROWS_IN_A_FOLD = 1, 4
_MOST_RELATED_PAIRS = 0.1
# With this many events, a share's interval on new rows is the textbook's symmetric one.
_MANY_EVENTS = 100


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Its arrays have the shape (n_repeats, n_rows), and so has an estimate's influence."""

    predictions: Predictions

    @property
    def labels(self) -> np.ndarray:
        return self.predictions.labels

    @cached_property
    def state(self) -> AtHorizon:
        return AtHorizon.of(self.labels, self.predictions.outcome.horizon)

    @cached_property
    def has_risks(self) -> bool:
        """Another library's estimator may give only scores."""
        own = self.predictions
        return bool(np.isfinite(own.scores[..., RISK][own.tested]).all())

    @cached_property
    def risks(self) -> np.ndarray:
        return self.column(RISK)

    def column(self, at: int) -> np.ndarray:
        """One of the scores, with 0 where a row was not tested."""
        return np.where(self.predictions.tested, self.predictions.scores[..., at], 0.0)

    @cached_property
    def hazards(self) -> np.ndarray:
        """What rows are ranked by. Unlike scores, the risks of different folds share a scale."""
        own = self.predictions
        if own.scores.shape[2] > SCORE and not (self.has_risks and own.n_folds > 1):
            return self.column(SCORE)
        return log_hazard(self.risks)

    @cached_property
    def cells(self) -> np.ndarray:
        """The set within which each test of a row is ranked, or -1: its fold, and its batch."""
        own = self.predictions
        cells = own.cells // own.n_folds if own.has_thin_batches or self._pools_folds else own.cells
        return np.where(own.tested, own.within_batches(cells), -1)

    def ranked(self, statistic: Callable[[np.ndarray], Estimate]) -> Estimate:
        """A `statistic` of the pairs within cells.

        Each repeat gives a row other partners, which says nothing of how stable the model is. So
        its influence is taken from its pairs with all rows.
        """
        own, estimate = self.predictions, statistic(self.cells)
        if own.n_repeats == 1:
            return estimate
        repeats = own.within_batches(own.cells // own.n_folds)
        return estimate._replace(influence=statistic(np.where(own.tested, repeats, -1)).influence)

    @property
    def _pools_folds(self) -> bool:
        """Also where many of a fold's pairs lie within a group, as what its rows share cancels."""
        own = self.predictions
        folds, rows = own.folds[0][own.tested[0]], np.flatnonzero(own.tested[0])
        n_folds, n_events = len(np.unique(folds)), np.count_nonzero(self.labels[rows, 1] == EVENT)
        if min(n_events / _FEWEST_EVENTS_IN_A_FOLD, len(rows) / _FEWEST_ROWS_IN_A_FOLD) < n_folds:
            return True
        if own.group_numbers is None:
            return False
        related, pairs = (
            np.square(np.unique(sets, return_counts=True)[1]).sum() - len(rows)
            for sets in (folds * len(self.labels) + own.group_numbers[rows], folds)
        )
        return bool(related > _MOST_RELATED_PAIRS * pairs)

    def figure(self, estimate: Estimate, scale: Scale = PLAIN_SCALE) -> Figure:
        """That of a statistic of the predictions."""
        own = self.predictions
        if not own.cross_validated:
            return self.fixed_figure(estimate, scale)
        return _figure(self._blocks, estimate, scale)

    def fixed_figure(self, estimate: Estimate, scale: Scale = PLAIN_SCALE) -> Figure:
        """The textbook's, for a statistic to which the folds make no difference."""
        if scale is LOGIT_SCALE and self.state.is_case.sum() >= _MANY_EVENTS:
            plain = _figure(self._subjects, estimate, PLAIN_SCALE)
            if plain.interval[0] > 0.05 and plain.interval[1] < 0.95:
                return plain
        return _figure(self._subjects, estimate, scale)

    @cached_property
    def _blocks(self) -> Jackknife:
        own = self.predictions
        return Jackknife.of(own.tested, own.group_numbers, cross_validated=True)

    @cached_property
    def _subjects(self) -> Jackknife:
        groups = self.predictions.group_numbers
        each = np.arange(len(self.labels)) if groups is None else groups
        return Jackknife(each, int(each.max()) + 1, cross_validated=False)


def _figure(jackknife: Jackknife, estimate: Estimate, scale: Scale) -> Figure:
    """Leaving out a block of rows moves an estimate by their influence."""
    totals = jackknife.totals(np.atleast_2d(estimate.influence))
    n_blocks = max(len(totals) - 1, 2)
    moves = (totals - totals[0]) * n_blocks / (n_blocks - 1)
    return jackknife.figure(estimate.value + moves, scale)


@lru_cache(maxsize=2)  # every metric of one record asks in turn
def held_out(predictions: Predictions) -> HeldOut:
    return HeldOut(predictions)
