"""Platt's calibration for any number of classes: softmax(slope · scores + intercepts)."""

from dataclasses import dataclass

import numpy as np

from covey._jit import REORDER, helper, kernel
from covey._storable import storable


@storable("calibration")
@dataclass(frozen=True)
class Calibration:
    slope: float
    intercepts: np.ndarray

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        logits = self.slope * scores.astype(np.float64) + self.intercepts
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


def calibrate(scores: np.ndarray, labels: np.ndarray) -> tuple[Calibration, float]:
    """Fit to held-out `scores` of shape (n_rows, n_classes). Also return the mean log-loss.

    Targets are smoothed as by Platt (1999), so separable scores get a finite slope. The slope is
    never negative: scores that point the wrong way give the class shares. The loss is NaN if any
    score is not finite.
    """
    n_classes = scores.shape[1]
    counts = np.bincount(labels, minlength=n_classes)
    # Laplace's rule of succession: the chance that the next row like these has another class.
    doubt = 1 / (counts + 2.0)
    targets = np.repeat(doubt[:, None] / max(n_classes - 1, 1), n_classes, axis=1)
    np.fill_diagonal(targets, 1 - doubt)
    fitted = np.append(np.log(counts @ targets), 0.0)
    means = scores.mean(axis=0, dtype=np.float64)
    loss = _fit(np.ascontiguousarray(scores - means), labels, targets, fitted)
    return Calibration(float(fitted[-1]), fitted[:-1] - fitted[-1] * means), loss / len(labels)


@kernel(fastmath=REORDER)
def _fit(scores: np.ndarray, labels: np.ndarray, targets: np.ndarray, point: np.ndarray) -> float:
    """Damped Newton on `point` (the intercepts, then the slope), from the best with slope 0."""
    size = len(point)
    system, direction = np.empty((size, size + 1)), np.empty(size)
    smoothed, plain = _expand(scores, labels, targets, point, system)
    if not system[size - 1, size] > 1e-12:  # the loss is convex, so no positive slope helps
        return plain
    for _ in range(50):
        gain = 0.0
        for a in range(size):  # a shift of all intercepts changes nothing, so H is singular
            system[a, a] = system[a, a] * (1 + 1e-9) + 1e-30
        for a in range(size):
            # Gaussian elimination. `gain` ends as gᵀH⁻¹g, twice the fall that Newton promises.
            gain += system[a, size] ** 2 / system[a, a]
            for b in range(a + 1, size):
                factor = system[a, b] / system[a, a]
                for c in range(b, size + 1):
                    system[b, c] -= factor * system[a, c]
        if not gain > 1e-8 * smoothed:
            break
        for a in range(size - 1, -1, -1):
            total = system[a, size]
            for b in range(a + 1, size):
                total -= system[a, b] * direction[b]
            direction[a] = total / system[a, a]
        before, step, move = smoothed, 1.0, 1.0
        while True:
            for a in range(size):
                point[a] += move * direction[a]
            smoothed, plain = _expand(scores, labels, targets, point, system)
            if (smoothed <= before and point[size - 1] >= 0) or step < 1e-9:
                break
            step /= 2
            move = -step
    return plain


@helper(fastmath=REORDER)
def _expand(
    scores: np.ndarray,
    labels: np.ndarray,
    targets: np.ndarray,
    point: np.ndarray,
    system: np.ndarray,
) -> tuple[float, float]:
    """Return the smoothed and the plain log-loss. Fill `system`: upper Hessian | −gradient."""
    n_classes = scores.shape[1]
    slope, shares = point[n_classes], np.empty(n_classes)
    for a in range(n_classes + 1):
        for b in range(n_classes + 2):
            system[a, b] = 0.0
    smoothed = plain = 0.0
    for i in range(len(labels)):
        label, top, total, mean = labels[i], -np.inf, 0.0, 0.0
        for a in range(n_classes):
            shares[a] = slope * scores[i, a] + point[a]
            top = max(top, shares[a])
        plain -= shares[label]
        for a in range(n_classes):
            smoothed -= targets[label, a] * shares[a]
            shares[a] = 1.0 if shares[a] == top else np.exp(shares[a] - top)
            total += shares[a]
            mean += shares[a] * scores[i, a]
        normaliser, inverse = top + np.log(total), 1 / total
        plain, smoothed, mean = plain + normaliser, smoothed + normaliser, mean * inverse
        for a in range(n_classes):
            share, offset = shares[a] * inverse, scores[i, a] - mean
            system[a, a] += share
            for b in range(a, n_classes):
                system[a, b] -= share * shares[b] * inverse
            system[a, n_classes] += share * offset
            system[n_classes, n_classes] += share * offset * offset
            system[a, n_classes + 1] += targets[label, a] - share
            system[n_classes, n_classes + 1] += (targets[label, a] - share) * offset
    return smoothed, plain
