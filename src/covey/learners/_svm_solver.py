"""The two-class SVM solver: SMO with Newton steps, climbing a ladder of costs.

The variables are signed, β = y·α, so the dual is: minimise ½ βᵀKβ − yᵀβ with Σβ = 0 and each β
between 0 and y·C·weight. Its negative gradient r = y − Kβ is the *residual*. At the optimum no
variable that can rise has a larger residual than one that can fall. Adding a constant to K
changes nothing, because Σβ = 0.

Loops index with unsigned integers, since numba's test for a negative index stops vectorisation.
"""

import numpy as np
from numpy import float32, int32, uint64

from covey._jit import REORDER, helper, kernel

# The rows of a problem's state.
BETA, RESIDUAL, RUNG_BETA, RUNG_RESIDUAL, LIMIT, LOW, HIGH = range(7)
STATE_ROWS = 7
# The entries of its progress, which let `climb` return to Python and go on where it stopped.
STEP, COST, STARTED, RUNG_COST, SETTLED, RATIO, SMO_CYCLES, ITERATIONS, BIAS, UNCONVERGED = range(
    10
)
PROGRESS_ENTRIES = 10

_SLICE_CYCLES = 5e8
_MAX_NEWTON_SIZE = 1500
_BURST = 16
_PLACE_BITS = 2**16 - 1
_NOBODY = 2**63 - 2**16
_BARRED = float32(1e30)


@kernel(fastmath={"contract"})
def gather(
    base: np.ndarray,
    rows: np.ndarray,
    spans: np.ndarray,
    gamma: float,
    shift: float,
    out: np.ndarray,
) -> None:
    """Fill `out` with exp(−γ·base) − shift, or with `base` itself if γ is negative.

    Only `rows` are read, and the columns in `spans`, each a (start, stop).
    """
    scale, minus = float32(-gamma), float32(shift)
    for row, source in enumerate(rows):
        column = uint64(0)
        for span in range(len(spans)):
            start, length = uint64(spans[span, 0]), uint64(spans[span, 1] - spans[span, 0])
            if gamma < 0:
                for k in range(length):
                    out[row, column + k] = base[source, start + k]
            else:
                for k in range(length):
                    # exp(x) = 2ⁿ·(1 + p(f)) with x = n·ln 2 + f; libm's would not vectorise.
                    x = max(scale * base[source, start + k], float32(-80.0))
                    n = np.rint(x * float32(1.442695041))
                    # ln 2 in two parts keeps f exact (Cody and Waite 1980); p is Taylor's series.
                    f = x - n * float32(0.693359375) + n * float32(2.12194440e-4)
                    p = float32(1 / 720) + f * float32(1 / 5040)
                    p = float32(1 / 24) + f * (float32(1 / 120) + f * p)
                    p = f + f * f * (float32(1 / 2) + f * (float32(1 / 6) + f * p))
                    power = int32((int32(n) + 127) << 23).view(float32)
                    out[row, column + k] = power * p + (power - minus)
            column += length


@kernel(fastmath=REORDER)
def climb(
    K: np.ndarray,
    K_held_out: np.ndarray,
    rows: np.ndarray,
    state: np.ndarray,
    progress: np.ndarray,
    rung_sums: np.ndarray,
    costs: np.ndarray,
    is_rung: np.ndarray,
    tolerance: float,
    decisions: np.ndarray,
) -> bool:
    """Solve for each of the ascending `costs`, each from the last rung solved before it.

    `K` is square, and `rows` are its rows in `K_held_out`. Row i of `decisions` receives the
    held-out decision values at ``costs[i]``. `state`, `progress` and `rung_sums` (the last rung's
    decisions without the bias) start as zeros but for the limits, and end with the last solution.
    Returns False, to be called again, when a slice of time is used up.
    """
    n = uint64(K.shape[0])
    beta, residual, low, high = state[BETA], state[RESIDUAL], state[LOW], state[HIGH]
    scratch = np.empty((3, K.shape[0]), float32)
    free = np.empty(K.shape[0], uint64)
    for k in range(n):
        scratch[0, k] = K[k, k]
    cycles = 0.0
    while progress[STEP] < len(costs):
        step = int(progress[STEP])
        if not progress[STARTED]:
            _start(state, progress, costs[step])
        while True:
            if cycles > _SLICE_CYCLES:
                return False
            rising, top, bottom, n_free, free_total = _survey(beta, residual, low, high, scratch)
            if not top - bottom > tolerance:
                break
            if progress[ITERATIONS] > 1e6 + 1000 * n:
                progress[UNCONVERGED] = 1
                break
            # Each method gets about as much time as the other, so neither can waste much. The
            # counts are rough fits to timings: SMO is linear in the rows, and Cholesky cubic.
            iteration_cycles = 150 + 0.6 * n
            newton_cycles = 1000 + n_free * (n_free * (5 + n_free / 30) + 0.3 * n)
            if 2 <= n_free <= _MAX_NEWTON_SIZE and progress[SMO_CYCLES] >= newton_cycles:
                found = uint64(0)
                for k in range(n):
                    free[found] = k
                    found += uint64((beta[k] < high[k]) & (beta[k] > low[k]))
                _newton(K, beta, residual, low, high, free[:n_free])
                progress[SMO_CYCLES] = 0
                cycles += 3 * newton_cycles
            else:
                burst = _BURST + min(int(newton_cycles / iteration_cycles / 4), 2000)
                _smo(K, beta, residual, low, high, scratch, rising, tolerance, burst)
                progress[SMO_CYCLES] += burst * iteration_cycles
                progress[ITERATIONS] += burst
                cycles += burst * iteration_cycles
        # Free variables lie on the margin, where the residual is the bias, as in LIBSVM.
        progress[BIAS] = free_total / n_free if n_free else (top + bottom) / 2
        _finish(K_held_out, rows, state, progress, rung_sums, decisions[step], is_rung[step])
    return True


@helper
def _start(state: np.ndarray, progress: np.ndarray, cost: float) -> None:
    """Scale the rung's solution to `cost`, unless no variable was at its limit there.

    Scaling keeps Σβ = 0 and every variable within its limits (DeCoste and Wagstaff 2000).
    """
    rung_cost = progress[RUNG_COST]
    ratio = progress[RATIO] = cost / rung_cost if rung_cost and not progress[SETTLED] else 1.0
    for k in range(uint64(state.shape[1])):
        limit, beta = state[LIMIT, k], state[RUNG_BETA, k]
        y = 1.0 if limit > 0 else -1.0
        state[LOW, k], state[HIGH, k] = min(limit * cost, 0.0), max(limit * cost, 0.0)
        state[BETA, k] = limit * cost if beta and beta == limit * rung_cost else beta * ratio
        state[RESIDUAL, k] = y + ratio * (state[RUNG_RESIDUAL, k] - y) if rung_cost else y
    progress[COST], progress[STARTED], progress[SMO_CYCLES], progress[ITERATIONS] = cost, 1, 0, 0


@helper(fastmath={"reassoc"})
def _survey(
    beta: np.ndarray, residual: np.ndarray, low: np.ndarray, high: np.ndarray, scratch: np.ndarray
) -> tuple[uint64, float, float, int, float]:
    """Note in `scratch` which variables cannot rise or fall, and sum up the others.

    Returns the place and value of the top residual that can rise, the bottom one that can fall,
    and the number of free variables with the sum of their residuals.
    """
    highest, lowest, n_free, free_total = np.int64(-_NOBODY), np.int64(_NOBODY), 0, 0.0
    for k in range(uint64(len(beta))):
        can_rise, can_fall, value = beta[k] < high[k], beta[k] > low[k], residual[k]
        scratch[1, k] = float32(0) if can_rise else _BARRED
        scratch[2, k] = float32(0) if can_fall else _BARRED
        # An integer that sorts as the value does, with the place in its lowest bits.
        bits = np.float64(value).view(np.int64)
        key = (bits ^ ((bits >> 63) & (2**63 - 1))) & ~_PLACE_BITS | np.int64(k)
        highest = max(highest, key if can_rise else np.int64(-_NOBODY))
        lowest = min(lowest, key if can_fall else np.int64(_NOBODY))
        n_free += can_rise & can_fall
        free_total += value if can_rise & can_fall else 0.0
    rising, falling = uint64(highest & _PLACE_BITS), uint64(lowest & _PLACE_BITS)
    return rising, residual[rising], residual[falling], n_free, free_total


@helper(fastmath={"contract"})
def _finish(
    K_held_out: np.ndarray,
    rows: np.ndarray,
    state: np.ndarray,
    progress: np.ndarray,
    rung_sums: np.ndarray,
    decisions: np.ndarray,
    is_rung: bool,
) -> None:
    """Get the held-out decisions from the rung's, adding only the variables that moved."""
    n, n_held_out = uint64(len(rows)), uint64(len(decisions))
    cost, ratio = progress[COST], progress[RATIO]
    for k in range(n_held_out):
        decisions[k] = ratio * rung_sums[k]
    at_limit = False
    for i in range(n):
        at_limit |= state[BETA, i] == state[LIMIT, i] * cost
        change = state[BETA, i] - ratio * state[RUNG_BETA, i]
        if change:
            row = uint64(rows[i])
            for k in range(n_held_out):
                decisions[k] += change * K_held_out[row, k]
    if is_rung:
        for k in range(n):
            state[RUNG_BETA, k], state[RUNG_RESIDUAL, k] = state[BETA, k], state[RESIDUAL, k]
        for k in range(n_held_out):
            rung_sums[k] = decisions[k]
        progress[RUNG_COST], progress[SETTLED] = cost, not at_limit
    for k in range(n_held_out):
        decisions[k] += progress[BIAS]
    progress[STEP] += 1
    progress[STARTED] = 0


@helper(fastmath=REORDER)
def _smo(
    K: np.ndarray,
    beta: np.ndarray,
    residual: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    scratch: np.ndarray,
    i: uint64,
    tolerance: float,
    n_iterations: int,
) -> None:
    """Move pairs of variables, chosen by second-order gain (Fan, Chen and Lin 2005).

    Positive floats sort as their bits do, so with the index written over the lowest bits, an
    argmax is a maximum of integers, which vectorises.
    """
    n = uint64(K.shape[0])
    diagonal, cannot_rise, cannot_fall = scratch[0], scratch[1], scratch[2]
    index_bits = 1
    while index_bits < n:
        index_bits = 2 * index_bits + 1
    value_bits = int32(~index_bits)
    for iteration in range(n_iterations):
        top, own = residual[i], diagonal[i]
        best, gap = int32(0), int32(0)
        for k in range(n):
            drop = max(float32(top - residual[k]) - cannot_fall[k], float32(0))
            curvature = max(own + diagonal[k] - float32(2) * K[i, k], float32(1e-12))
            gain = float32(drop * drop / curvature).view(int32)  # twice the fall of the dual
            best = max(best, int32((gain & value_bits) | int32(k)))
            gap = max(gap, float32(drop).view(int32))
        if iteration and int32(gap).view(float32) <= tolerance:
            return
        j = uint64(best & index_bits)
        # In float32, near twins' curvature could round to 0; the step would overshoot, and cycle.
        exact_curvature = np.float64(own) + diagonal[j] - 2.0 * K[i, j]
        wanted = (top - residual[j]) / max(exact_curvature, 1e-12)
        room_i, room_j = high[i] - beta[i], beta[j] - low[j]
        step = min(wanted, room_i, room_j)
        if not step > 0:
            return
        # Left just short of its bound by rounding, a variable would count as free and set the bias.
        beta[i] = high[i] if room_i - step <= 1e-12 * step else beta[i] + step
        beta[j] = low[j] if room_j - step <= 1e-12 * step else beta[j] - step
        cannot_rise[i] = float32(0) if beta[i] < high[i] else _BARRED
        cannot_fall[j] = float32(0) if beta[j] > low[j] else _BARRED
        cannot_fall[i] = cannot_rise[j] = float32(0)
        # j can now rise, so the largest residual among those that can is at least its own.
        floor = residual[j] - step * (K[i, j] - K[j, j])
        best = int32(j)
        for k in range(n):
            moved = residual[k] - step * (K[i, k] - K[j, k])
            residual[k] = moved
            height = float32(float32(moved - floor) - cannot_rise[k]).view(int32)
            best = max(best, int32((height & value_bits) | int32(k)))
        i = uint64(best & index_bits)


@helper(fastmath=REORDER)
def _newton(
    K: np.ndarray,
    beta: np.ndarray,
    residual: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    free: np.ndarray,
) -> None:
    """Move the free variables to their joint optimum, fixing each one that meets a bound.

    With K = UᵀU on these variables, the step is U⁻¹ times the part of U⁻ᵀr that is orthogonal to
    the constraints. A fixed variable is one more constraint, so one factorisation serves all.
    """
    m = uint64(len(free))
    U = np.empty((len(free), len(free)))
    if not _factorise(K, free, U):
        return
    constraints = np.empty((min(len(free), 100), len(free)))
    work = np.empty((4, len(free)))
    gradient, direction, position, movable = work[0], work[1], work[2], work[3]
    for a in range(m):
        gradient[a] = residual[free[a]] - residual[free[0]]
        position[a], movable[a], constraints[0, a] = beta[free[a]], 1.0, 1.0
    blocked = uint64(0)
    _solve_transposed(U, gradient, blocked)
    for count in range(min(len(free) - 1, len(constraints))):
        normal = constraints[count]
        if count:
            for a in range(m):
                normal[a] = a == blocked
        _solve_transposed(U, normal, blocked)
        for earlier in range(count):
            _remove_component(normal, constraints[earlier])
        _remove_component(gradient, normal)
        drift = 0.0
        for back in range(m):
            row = m - uint64(1) - back
            total = gradient[row]
            for b in range(row + uint64(1), m):
                total -= U[row, b] * direction[b]
            direction[row] = total * U[row, row]
            drift += direction[row] * movable[row]
        step, bound = 1.0, 0.0
        for a in range(m):
            direction[a] = (direction[a] - drift / (m - count)) * movable[a]
            wall = high[free[a]] if direction[a] > 0 else low[free[a]]
            if abs(wall - position[a]) < step * abs(direction[a]):
                step, bound, blocked = (wall - position[a]) / direction[a], wall, uint64(a)
        if not abs(drift) < np.inf:
            break
        for a in range(m):
            position[a] = min(max(position[a] + step * direction[a], low[free[a]]), high[free[a]])
            gradient[a] *= 1.0 - step
        if step == 1.0:
            break
        position[blocked], movable[blocked] = bound, 0.0
    for a in range(m):
        i = free[a]
        change, beta[i] = position[a] - beta[i], position[a]
        for k in range(uint64(K.shape[0])):
            residual[k] -= change * K[i, k]


@helper(fastmath=REORDER)
def _factorise(K: np.ndarray, free: np.ndarray, U: np.ndarray) -> bool:
    """Cholesky factor of K on `free`, in U's upper triangle with the diagonal inverted.

    A ridge above float32's rounding keeps it definite; it shortens steps but moves no optimum.
    """
    m, one = uint64(len(free)), uint64(1)
    largest = 0.0
    for a in range(m):
        largest = max(largest, abs(K[free[0], free[a]]), K[free[a], free[a]])
    ridge = largest * 2e-7 * np.sqrt(m)
    for a in range(m):
        for b in range(a, m):
            U[a, b] = K[free[a], free[b]] + 1e5 * largest  # K − 1 alone is not definite
        U[a, a] += ridge
        c = uint64(0)
        while c + uint64(4) <= a:
            d, e, f = c + one, c + uint64(2), c + uint64(3)
            uc, ud, ue, uf = U[c, a], U[d, a], U[e, a], U[f, a]
            for b in range(a, m):
                U[a, b] -= uc * U[c, b] + ud * U[d, b] + ue * U[e, b] + uf * U[f, b]
            c += uint64(4)
        for rest in range(c, a):
            factor = U[rest, a]
            for b in range(a, m):
                U[a, b] -= factor * U[rest, b]
        if not U[a, a] > ridge / 10:
            return False
        inverse = 1.0 / np.sqrt(U[a, a])
        for b in range(a, m):
            U[a, b] *= inverse
        U[a, a] = inverse
    return True


@helper(fastmath=REORDER)
def _solve_transposed(U: np.ndarray, vector: np.ndarray, first: uint64) -> None:
    """Overwrite `vector`, which is zero before `first`, by U⁻ᵀ times it."""
    m = uint64(len(vector))
    for a in range(first, m):
        value = vector[a] = vector[a] * U[a, a]
        for b in range(a + uint64(1), m):
            vector[b] -= value * U[a, b]


@helper(fastmath=REORDER)
def _remove_component(vector: np.ndarray, along: np.ndarray) -> None:
    product, norm = 0.0, 0.0
    for a in range(uint64(len(vector))):
        product += vector[a] * along[a]
        norm += along[a] * along[a]
    for a in range(uint64(len(vector))):
        vector[a] -= product / norm * along[a]
