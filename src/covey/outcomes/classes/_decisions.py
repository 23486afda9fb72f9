"""Choosing how a model turns its probabilities into classes."""

import numpy as np

from covey.fitted import ClassLink
from covey.outcomes.classes._outcome import Classes
from covey.stats import ACCURACY, CutOff, InnerPredictions, decision_rule


def class_link(
    outcome: Classes,
    labels: np.ndarray,
    inner: InnerPredictions,
    metric: str | None,
    cut_off: CutOff | None,
) -> ClassLink:
    """From the training rows' `labels` and, only if the rule needs them, inner predictions."""
    positive, shares = outcome.positive, np.bincount(labels) / len(labels)
    chosen = cut_off.choose(positive, inner) if cut_off and positive is not None else None
    divisors = decision_rule(metric or ACCURACY.name).divisors(shares, positive, inner)
    return ClassLink(outcome.classes, positive, divisors, chosen)
