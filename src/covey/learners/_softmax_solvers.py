"""The two solvers of a softmax's log-loss: Newton's for a calibration, L-BFGS for a regression.

They share the loss, and so this file. Arrays have one row per class or feature, so that every
inner loop runs along the table's rows and vectorises.
"""

from typing import Any

import numpy as np
from numpy import float32, uint64

from covey.runtime import REORDER, helper, kernel

MEMORY = 8
FEATURES_PER_PASS = 4


@helper(fastmath=REORDER, _nrt=False)
def _softmax(logits: np.ndarray, targets: np.ndarray, tops: np.ndarray, sums: np.ndarray) -> float:
    """Turn `logits` into probabilities, and return their summed cross-entropy with `targets`.

    `tops` and `sums` are left with each row's largest logit and the share of that class.
    """
    n, loss = uint64(len(tops)), 0.0
    for i in range(n):
        tops[i], sums[i] = logits[0, i], 0.0
    for c in range(1, len(logits)):
        for i in range(n):
            tops[i] = logits[c, i] if logits[c, i] > tops[i] else tops[i]
    for c in range(len(logits)):
        for i in range(n):
            below = tops[i] - logits[c, i]
            loss += targets[c, i] * below
            # exp(−x) = 1/(1 + e) where e = expm1(x/16), doubled four times; libm's would not
            # vectorise. Taylor's series falls short only where the result is too small to matter.
            x = (below if below < float32(40) else float32(40)) * float32(1 / 16)
            e = float32(1 / 24) + x * (float32(1 / 120) + x * float32(1 / 720))
            e = x + x * x * (float32(1 / 2) + x * (float32(1 / 6) + x * e))
            for _ in range(4):
                e = e * e + (e + e)
            logits[c, i] = float32(1) / (float32(1) + e)
            sums[i] += logits[c, i]
    # One logarithm serves a product of many sums, each at most the number of classes.
    for start in range(0, len(tops), 64):
        product = 1.0
        for i in range(uint64(start), uint64(min(start + 64, len(tops)))):
            product *= sums[i]
            sums[i] = 1 / sums[i]
        loss += np.log(product)
    for c in range(len(logits)):
        for i in range(n):
            logits[c, i] *= float32(sums[i])
    return loss


@kernel(fastmath=REORDER)
def fit_calibration(
    scores: np.ndarray, targets: np.ndarray, labels: np.ndarray, point: np.ndarray
) -> float:
    """Damped Newton on `point` (the intercepts, then the slope), from the best with slope 0.

    `scores` are centred. Return the summed log-loss of the `labels` themselves.
    """
    size, n = len(point), len(labels)
    system, direction = np.empty((size + 1, size + 1)), np.empty(size)
    shares, tops, sums = np.empty(scores.shape, float32), np.empty(n, float32), np.empty(n)
    before, step, gain = np.inf, 1.0, np.inf
    for iteration in range(100):
        for c in range(size - 1):
            slope, intercept = float32(point[size - 1]), float32(point[c])
            for i in range(uint64(n)):
                shares[c, i] = slope * scores[c, i] + intercept
        loss = _softmax(shares, targets, tops, sums)
        # Newton's error squares with each step, so a step that promised little was the last.
        is_last = gain < 1e-4 * loss
        if not (point[size - 1] >= 0 and (is_last or loss <= before)):
            step /= 2
            for a in range(size):
                point[a] -= step * direction[a]
            continue
        if is_last or step < 1e-6:
            break
        _expand(scores, targets, shares, tops, system)
        if iteration == 0 and not system[size - 1, size] > 1e-6 * np.sqrt(n):
            break  # the loss is convex, so no positive slope helps
        before, step, gain = loss, 1.0, _solve(system, direction)
        for a in range(size):
            point[a] += direction[a]
    plain = 0.0
    for start in range(0, len(labels), 8):
        product = 1.0
        for i in range(start, min(start + 8, len(labels))):
            product *= shares[labels[i], i]
        plain -= np.log(product)
    return plain


@helper(fastmath=REORDER, _nrt=False)
def _expand(
    scores: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
    means: np.ndarray,
    system: np.ndarray,
) -> None:
    """Fill `system` with the upper half of the Hessian, and then the negative gradient."""
    k, n = len(scores), uint64(len(means))
    for i in range(n):
        means[i] = 0.0
    for a in range(k):
        system[a, a] = 0.0
        for i in range(n):
            means[i] += shares[a, i] * scores[a, i]
    system[k, k] = system[k, k + 1] = 0.0
    for a in range(k):
        missed = pull = mixed = spread = float32(0)
        for i in range(n):
            offset, miss = scores[a, i] - means[i], targets[a, i] - shares[a, i]
            missed, pull = missed + miss, pull + miss * offset
            mixed, spread = mixed + shares[a, i] * offset, spread + shares[a, i] * offset * offset
        system[a, k], system[a, k + 1] = mixed, missed
        system[k, k] += spread
        system[k, k + 1] += pull
        for b in range(a + 1, k):
            both = float32(0)
            for i in range(n):
                both += shares[a, i] * shares[b, i]
            # p(1 − p) is p times the other classes' shares, and does not cancel in that form.
            system[a, b] = -both
            system[a, a] += both
            system[b, b] += both


@helper(fastmath=False, forceinline=False, _nrt=False)
def _solve(system: np.ndarray, direction: np.ndarray) -> float:
    """Gaussian elimination. Return gᵀH⁻¹g, which is twice the fall that Newton's step promises."""
    size, gain = len(direction), 0.0
    for a in range(size):  # a shift of all intercepts changes nothing, so H is singular
        system[a, a] = system[a, a] * (1 + 1e-4) + 1e-12
    for a in range(size):
        gain += system[a, size] * system[a, size] / system[a, a]
        for b in range(a + 1, size):
            factor = system[a, b] / system[a, a]
            for c in range(b, size + 1):
                system[b, c] -= factor * system[a, c]
    for a in range(size - 1, -1, -1):
        total = system[a, size]
        for b in range(a + 1, size):
            total -= system[a, b] * direction[b]
        direction[a] = total / system[a, a]
    return gain


@kernel(fastmath=REORDER)
def fit_regression(
    features: np.ndarray,
    targets: np.ndarray,
    penalties: np.ndarray,
    scales: np.ndarray,
    point: np.ndarray,
    n_iterations: int,
) -> bool:
    """Improve `point` in place by L-BFGS (Nocedal 1980), and say whether it converged.

    It holds each class's weights in turn, as do `penalties` and the preconditioner `scales`.
    Two classes have opposite weights, so it then holds only the first's.
    """
    size, n = len(point), targets.shape[1]
    logits, tops, sums = np.empty(targets.shape, float32), np.empty(n, float32), np.empty(n)
    vectors, numbers = np.empty((2 * MEMORY + 2, size)), np.empty((2, MEMORY))
    gradient, direction = vectors[2 * MEMORY], vectors[2 * MEMORY + 1]
    curvatures, alphas = numbers[0], numbers[1]
    iteration: Any = np.int64(0)
    before, step, slope, stretch = np.inf, 1.0, 0.0, 1.0
    while True:
        _multiply(point, features, logits)
        loss = _softmax(logits, targets, tops, sums)
        for k in range(size):
            loss += penalties[k] * point[k] * point[k] / 2
        if not loss <= before + 1e-4 * step * slope:  # Armijo's rule
            if step < 1e-6:
                return True
            _add(point, -0.75 * step, direction)
            step *= 0.25
            continue
        _correlate(features, targets, logits, gradient)
        for k in range(size):
            gradient[k] += penalties[k] * point[k]
        if iteration:
            slot, spread = (iteration - 1) % MEMORY, 0.0
            moved, change = vectors[slot], vectors[MEMORY + slot]
            for k in range(size):
                moved[k], change[k] = step * direction[k], gradient[k] - change[k]
                spread += change[k] * change[k] * scales[k]
            curvatures[slot] = _dot(moved, change)
            if not curvatures[slot] > 0:
                return True
            stretch = curvatures[slot] / spread  # Nocedal and Wright (2006), equation 7.20
        oldest = max(iteration - MEMORY, 0)
        for k in range(size):
            direction[k] = -gradient[k]
        for past in range(iteration - 1, oldest - 1, -1):
            slot = past % MEMORY
            alphas[slot] = _dot(vectors[slot], direction) / curvatures[slot]
            _add(direction, -alphas[slot], vectors[MEMORY + slot])
        for k in range(size):
            direction[k] *= stretch * scales[k]
        for past in range(oldest, iteration):
            slot = past % MEMORY
            beta = _dot(vectors[MEMORY + slot], direction) / curvatures[slot]
            _add(direction, alphas[slot] - beta, vectors[slot])
        slope = _dot(gradient, direction)
        has_converged = not -slope > 3e-5 * loss
        if has_converged or iteration == n_iterations:
            return has_converged
        for k in range(size):
            vectors[MEMORY + iteration % MEMORY, k] = gradient[k]
        _add(point, 1.0, direction)
        iteration, before, step = iteration + 1, loss, 1.0


@helper(fastmath=REORDER, _nrt=False)
def _multiply(point: np.ndarray, features: np.ndarray, logits: np.ndarray) -> None:
    width, n = len(features), uint64(logits.shape[1])
    n_free = len(point) // width
    for c in range(n_free):
        for i in range(n):
            logits[c, i] = 0.0
    for j in range(0, width, FEATURES_PER_PASS):
        p, q, r, s = features[j], features[j + 1], features[j + 2], features[j + 3]
        for c in range(n_free):
            at = c * width + j
            w, x = float32(point[at]), float32(point[at + 1])
            y, z = float32(point[at + 2]), float32(point[at + 3])
            for i in range(n):
                logits[c, i] += w * p[i] + x * q[i] + y * r[i] + z * s[i]
    for c in range(n_free, len(logits)):
        for i in range(n):
            logits[c, i] = -logits[0, i]


@helper(fastmath=REORDER, _nrt=False)
def _correlate(
    features: np.ndarray, targets: np.ndarray, shares: np.ndarray, gradient: np.ndarray
) -> None:
    """The log-loss's gradient: the features times the misses, which overwrite `shares`."""
    width, n = len(features), uint64(shares.shape[1])
    n_free = len(gradient) // width
    uses = float32(len(shares) / n_free)  # a weight of one of two classes moves both logits
    for c in range(n_free):
        for i in range(n):
            shares[c, i] = uses * (shares[c, i] - targets[c, i])
    for j in range(0, width, FEATURES_PER_PASS):
        p, q, r, s = features[j], features[j + 1], features[j + 2], features[j + 3]
        for c in range(n_free):
            w = x = y = z = float32(0)
            for i in range(n):
                miss = shares[c, i]
                w, x, y, z = w + miss * p[i], x + miss * q[i], y + miss * r[i], z + miss * s[i]
            at = c * width + j
            gradient[at], gradient[at + 1], gradient[at + 2], gradient[at + 3] = w, x, y, z


@helper(fastmath=REORDER, _nrt=False)
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for k in range(len(left)):
        total += left[k] * right[k]
    return total


@helper(fastmath=REORDER, _nrt=False)
def _add(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for k in range(len(target)):
        target[k] += factor * source[k]
