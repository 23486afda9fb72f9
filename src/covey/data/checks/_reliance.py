"""The one column on which a result mostly rests, if there is one.

No rule can know whether a column is filled in only after the outcome, but its owner can, if asked.
This needs no further fit: it sets what each column alone says of the class against what the
held-out predictions say, and so it serves for any estimator.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from covey.data._in_memory import as_read
from covey.data.checks._distinct_values import Tally, tallies_of
from covey.data.checks._examination import strongest_genes
from covey.data.columns._abundances import kind_of
from covey.data.columns._numeric import is_numeric, numbers_at

if TYPE_CHECKING:
    from covey.stats import Predictions

_MIN_ROWS = 20
_MOSTLY = 0.6
# A model that uses a column follows it in this share of its predictions' variance: in all, or
# within the classes, where a column that it never saw explains nothing.
_USED, _USED_WITHIN = 0.25, 0.025
_TWINS = 0.97  # the rank correlation of two columns that are one, in other units


class Reliance(NamedTuple):
    """`blank` is true if what counts is whether the column is filled in."""

    column: str
    blank: bool


def find_reliance(X: Any, predictions: "Predictions") -> Reliance | None:
    """`predictions` are of the rows of `X`. Their first repeat is enough."""
    truth = predictions.outcome.targets(predictions.labels)
    scores = predictions.scores[0, :, : truth.shape[1]]  # which rise with the targets
    is_tested = (predictions.folds[0] >= 0) & ~np.isnan(scores).any(axis=1)
    is_array = isinstance(X, np.ndarray) and X.ndim == 2
    frame = as_read(pd.DataFrame(X, copy=False) if is_array else X)
    if frame is None or frame.shape[1] < 2 or is_tested.sum() < _MIN_ROWS:
        return None
    if not is_tested.all():
        frame, truth, scores = frame[is_tested], truth[is_tested], scores[is_tested]
    by_class = [Tally.of(None, own) for own in scores.T.astype(np.float64)]
    predicted = np.column_stack([own.ranks for own in by_class])
    by_model = sum(_explained(_bins(own), truth[:, [at]]) for at, own in enumerate(by_class))
    known = np.column_stack([truth, np.ones(len(truth))])
    within_class = predicted - known @ np.linalg.lstsq(known, predicted, rcond=1e-9)[0]
    columns = tallies_of(frame, strongest_genes(frame, truth))

    def carries(bins: np.ndarray) -> bool:
        is_used = _explained(bins, predicted) >= _USED * predicted.var(axis=0).sum()
        is_used |= _explained(bins, within_class) >= _USED_WITHIN * within_class.var(axis=0).sum()
        return is_used and _explained(bins, truth) >= _MOSTLY * by_model > 0

    strengths = np.array([_explained(_bins(column), truth) for column in columns])
    best, *others = (columns[at] for at in np.argsort(-strengths, kind="stable"))
    # Columns that are blank together are no rivals, so the blanks are judged on their own.
    is_blank = (best.codes < 0).astype(np.intp)
    if carries(is_blank) and _explained(is_blank, truth) >= 0.75 * strengths.max():
        # Among abundances a blank is a measurement: too little to detect.
        numbers = numbers_at(frame, np.flatnonzero(is_numeric(frame)))
        return None if best.is_numeric and kind_of(numbers) else Reliance(str(best.name), True)
    # If another column would do nearly as well, the result does not hang on this one.
    n_rivals = np.count_nonzero(strengths > _MOSTLY * strengths.max()) - 1
    stands_out = n_rivals <= 2 and all(_are_twins(best, other) for other in others[:n_rivals])
    return Reliance(str(best.name), False) if stands_out and carries(_bins(best)) else None


def _bins(column: Tally) -> np.ndarray:
    """A few classes of cells, from 0 for the blanks."""
    n_bins = int(np.clip(np.sqrt(len(column.codes)) / 1.5, 4, 12))
    if column.is_numeric and len(column.values) > n_bins:
        return np.nan_to_num(column.ranks * n_bins + 1).astype(np.intp)
    return column.codes + 1


def _explained(bins: np.ndarray, outcomes: np.ndarray) -> float:
    """The variance of `outcomes` between the bins, less what chance gives (Kelley 1935)."""
    sizes = np.bincount(bins)
    sums = np.array([np.bincount(bins, own) for own in outcomes.T])
    within = (outcomes**2).sum() - (sums**2 / np.maximum(sizes, 1)).sum()
    n_free = len(bins) - np.count_nonzero(sizes)
    if n_free < len(bins) / 2:  # an id explains all, and predicts nothing
        return 0.0
    return float(outcomes.var(axis=0, ddof=1).sum() - within / n_free)


def _are_twins(one: Tally, other: Tally) -> bool:
    both = (one.codes >= 0) & (other.codes >= 0)
    if both.sum() < 3 or not (np.ptp(one.codes[both]) and np.ptp(other.codes[both])):
        return False
    return bool(abs(np.corrcoef(one.ranks[both], other.ranks[both])[0, 1]) > _TWINS)
