"""How a blend combines its families' probabilities, learned from their held-out ones."""

import numpy as np

from covey.fitted import Weighting, log_mean
from covey.learners import calibrate

_GREEDY_ROUNDS = 20
_PRIOR_ROWS = 300  # equal weights count as much as the evidence of so many held-out rows


def fit_weighting(held_out: np.ndarray, labels: np.ndarray, *, equal: bool = False) -> Weighting:
    """Learn from probabilities of shape (n_families, n_rows, n_classes).

    Half the weight is shared equally, since few rows cannot rank the families reliably, and
    less as the rows grow. The rest goes by greedy selection with replacement on the Brier score
    (Caruana et al. 2004).
    """
    weights = np.full(len(held_out), 1 / len(held_out))
    if len(held_out) == 1:
        return Weighting(weights, None)
    if not equal:
        shared = min(_PRIOR_ROWS / (_PRIOR_ROWS + len(labels)), 0.5)
        weights = shared * weights + (1 - shared) * _greedy_weights(held_out, labels)
    return Weighting(weights, calibrate(log_mean(weights, held_out), labels)[0])


def _greedy_weights(held_out: np.ndarray, labels: np.ndarray) -> np.ndarray:
    errors = (held_out - np.eye(held_out.shape[2])[labels]).reshape(len(held_out), -1)
    products = errors @ errors.T
    counts = np.zeros(len(held_out))
    for _ in range(_GREEDY_ROUNDS):
        # With the errors e of the picks so far, |Σe + eₖ|² grows by 2 Σe·eₖ + eₖ·eₖ.
        counts[(2 * products @ counts + products.diagonal()).argmin()] += 1
    return counts / _GREEDY_ROUNDS
