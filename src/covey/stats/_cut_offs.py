"""Cut-offs on the risk of the positive class: choosing one, and what each would be worth."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from covey._errors import CoveyError
from covey.stats._class_predictions import ClassPredictions
from covey.stats._decisions import InnerPredictions

AIMS = ("threshold", "sensitivity", "specificity")
DECISION_THRESHOLDS = np.arange(1, 100) / 100


class CutOff(NamedTuple):
    """A user's wish: the "threshold" itself, or the "sensitivity" or "specificity" to aim at."""

    aim: str
    value: float

    @classmethod
    def of(cls, **wishes: Any) -> Self | None:
        """The one among `wishes` that is not None, checked."""
        given = {aim: value for aim, value in wishes.items() if value is not None}
        if len(given) > 1:
            options = " and ".join(f"--{aim}" for aim in given)
            raise CoveyError(f"{options} each set the cut-off, and there is one. Give one of them.")
        for aim, value in given.items():
            if not (isinstance(value, Real) and 0 < float(value) < 1):
                raise CoveyError(
                    f"--{aim} must lie between 0 and 1, and be neither, but is {value!r}. "
                    "Write 90% as 0.9."
                )
            return cls(aim, float(value))
        return None

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> Self | None:
        """The one that an estimator's options hold."""
        return cls.of(**{aim: options.get(aim) for aim in AIMS})

    def check(self, labels: np.ndarray, positive: int | None, where: str = "the table") -> None:
        """Refuse what the training rows with these `labels` cannot give."""
        if positive is None:
            raise CoveyError(
                f"--{self.aim} needs two classes, as a cut-off divides one from the other. Leave "
                "it out, or merge the classes into two."
            )
        if self.aim == "threshold":
            return
        n_rows = np.count_nonzero((labels == positive) == (self.aim == "sensitivity"))
        # A new row is the most extreme of n + 1 once in n + 1 times, and no cut-off foresees it.
        if self.value > n_rows / (n_rows + 1) + 1e-12:
            kind = "positive" if self.aim == "sensitivity" else "negative"
            raise CoveyError(
                f"--{self.aim} {self.value:g} is out of reach: that takes "
                f"{math.ceil(self.value / (1 - self.value) - 1e-9):,} {kind} rows to choose the "
                f"cut-off from, and {where} has {n_rows:,}. Ask for at most "
                f"{math.floor(100 * n_rows / (n_rows + 1)) / 100:g}, or set --threshold."
            )

    def choose(self, positive: int, inner: InnerPredictions) -> float:
        """The risk from which a row is called positive.

        Weibull's (n + 1) quantile of the held-out risks meets the aim on average over new rows.
        """
        if self.aim == "threshold":
            return self.value
        probabilities, labels = inner()
        risks, is_positive = probabilities[:, positive].astype(float), labels == positive
        if is_positive.all() or not is_positive.any():  # a user's inner splits may test one class
            raise CoveyError(f"--{self.aim} needs inner folds that test rows of both classes.")
        if self.aim == "sensitivity":
            return float(np.quantile(risks[is_positive], 1 - self.value, method="weibull"))
        highest = np.quantile(risks[~is_positive], self.value, method="weibull")
        return float(np.nextafter(highest, 2))  # rows that tie with it stay negative


def at_cut_off(predictions: ClassPredictions, threshold: float) -> ClassPredictions:
    """The same risks of two classes, with each row called positive from `threshold` up."""
    assert predictions.positive is not None
    predicted = decide_at(predictions.scores, predictions.positive, threshold)
    return replace(predictions, predicted=predicted)


def decide_at(probabilities: np.ndarray, positive: int, threshold: float) -> np.ndarray:
    return np.where(probabilities[..., positive] >= threshold, positive, 1 - positive)


def net_benefit(
    predictions: ClassPredictions, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """That of treating from each threshold up, and that of treating all (Vickers and Elkin 2006).

    It is the share of true positives, less that of false ones times the threshold's odds.
    """
    is_positive, risks = predictions.positive_scores()
    hits, alarms = (
        (np.count_nonzero(rows) - np.searchsorted(np.sort(risks[rows]), thresholds)) / len(risks)
        for rows in (is_positive, ~is_positive)
    )
    odds, share = thresholds / (1 - thresholds), is_positive.mean()
    return hits - alarms * odds, share - (1 - share) * odds
