"""The weights of a blend's families, learned from their held-out errors."""

import numpy as np

from covey.fitted import Weighting, log_mean
from covey.learners import calibrate

_GREEDY_ROUNDS = 20
_PRIOR_ROWS = 300  # equal weights count as much as the evidence of so many held-out rows
# Jeffreys' prior. With Platt's whole error, a blend that seldom errs would stay too modest.
_PRIOR_ERRORS = 0.5


def blend_weights(errors: np.ndarray, *, equal: bool = False) -> np.ndarray:
    """From signed errors of shape (n_families, n_rows, ...), whose squares are to be small.

    Half the weight is shared equally, since few rows cannot rank the families reliably, and
    less as the rows grow. The rest goes by greedy selection with replacement (Caruana et al. 2004).
    """
    weights = np.full(len(errors), 1 / len(errors))
    if equal or len(errors) == 1:
        return weights
    shared = min(_PRIOR_ROWS / (_PRIOR_ROWS + errors.shape[1]), 0.5)
    flat = errors.reshape(len(errors), -1)
    products, counts = flat @ flat.T, np.zeros(len(errors))
    for _ in range(_GREEDY_ROUNDS):
        # With the errors e of the picks so far, |Σe + eₖ|² grows by 2 Σe·eₖ + eₖ·eₖ.
        counts[(2 * products @ counts + products.diagonal()).argmin()] += 1
    return shared * weights + (1 - shared) * (counts / _GREEDY_ROUNDS)


def class_weighting(held_out: np.ndarray, labels: np.ndarray, *, equal: bool = False) -> Weighting:
    """For probabilities of shape (n_families, n_rows, n_classes), by their Brier score."""
    weights = blend_weights(held_out - np.eye(held_out.shape[2])[labels], equal=equal)
    if len(weights) == 1:
        return Weighting(weights, None)
    return Weighting(weights, calibrate(log_mean(weights, held_out), labels, _PRIOR_ERRORS)[0])
