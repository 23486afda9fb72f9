"""Likelihood ratios: by how much a prediction multiplies the odds of the positive class."""

import math

from covey.stats import RECALL, SPECIFICITY, UNDEFINED, ClassPredictions, Figure


def likelihood_ratios(predictions: ClassPredictions) -> dict[str, Figure] | None:
    """Those of a ``positive`` and of a ``negative`` prediction; None without a positive class.

    An estimate or an upper end is infinite where the denominator is, or may be, 0.
    """
    if predictions.positive is None:
        return None
    recall, specificity = RECALL.figure(predictions), SPECIFICITY.figure(predictions)
    return {
        "positive": _ratio(recall, _complement(specificity)),
        "negative": _ratio(_complement(recall), specificity),
    }


def _complement(share: Figure) -> Figure:
    return Figure(1 - share.estimate, (1 - share.interval[1], 1 - share.interval[0]))


def _ratio(top: Figure, bottom: Figure) -> Figure:
    if not top.estimate + bottom.estimate > 0:
        return UNDEFINED
    inverse = _lowest_ratio(bottom, top)
    return Figure(
        top.estimate / bottom.estimate if bottom.estimate else math.inf,
        (_lowest_ratio(top, bottom), 1 / inverse if inverse else math.inf),
    )


def _lowest_ratio(top: Figure, bottom: Figure) -> float:
    """The lower r with (p − r·q)² = (p − p's lower end)² + r²·(q's upper end − q)².

    This is Fieller's argument, with each side's variance recovered from its own interval.
    """
    p, q, low, high = top.estimate, bottom.estimate, top.interval[0], bottom.interval[1]
    constant, square = low * (2 * p - low), high * (2 * q - high)
    if not constant > 0:
        return 0.0
    return constant / (p * q + math.sqrt(max((p * q) ** 2 - constant * square, 0)))
