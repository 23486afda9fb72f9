"""Cut-offs on a risk: choosing one, and what each would be worth."""

import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from covey._errors import CoveyError
from covey.stats._intervals import Figure
from covey.stats.classes._decisions import InnerPredictions

AIMS = ("threshold", "sensitivity", "specificity")
DECISION_THRESHOLDS = np.arange(1, 100) / 100
_ROUND_RISKS = np.array([1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90]) / 100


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


def decide_at(probabilities: np.ndarray, positive: int, threshold: float) -> np.ndarray:
    return np.where(probabilities[..., positive] >= threshold, positive, 1 - positive)


def cut_off_lines(
    risks: np.ndarray, figures_at: Callable[[float], Mapping[str, Figure]]
) -> list[dict[str, Any]]:
    """The figures at those round cut-offs that leave some of the `risks` on either side."""
    shares = (risks >= _ROUND_RISKS[:, None]).mean(axis=1)
    return [
        {"threshold": threshold, "share_positive": share, "metrics": figures_at(threshold)}
        for threshold, share in zip(_ROUND_RISKS.tolist(), shares.tolist(), strict=True)
        if 0.01 <= share <= 0.95
    ]


def benefit_lines(benefits: Mapping[str, np.ndarray]) -> list[dict[str, float]]:
    """A line for each of the `DECISION_THRESHOLDS`, with the net benefit of each policy."""
    lines = np.column_stack([DECISION_THRESHOLDS, *benefits.values()]).tolist()
    return [dict(zip(["threshold", *benefits], line, strict=True)) for line in lines]
