"""The SVM solver: SMO with Newton steps, for each pair of classes and each step of a plan.

The variables are signed, β = y·α, so the dual is: minimise ½ βᵀKβ − yᵀβ with Σβ = 0 and each β
between 0 and y·C·weight. Its negative gradient r = y − Kβ is the *residual*. At the optimum no
variable that can rise has a larger residual than one that can fall. Adding a constant to K
changes nothing, because Σβ = 0.

Rows of the kernel are computed when they are first needed, which for most that are no support
vectors is never. A pair is padded to whole vectors with variables that cannot move, and loops index
with unsigned integers, since numba's test for a negative index stops vectorisation.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy import float32, int32, int64, uint64

from covey.runtime import REORDER, helper, kernel

# The columns of a plan. A step scales the solution in slot SOURCE, or starts from zero if that is
# negative, and solves in slot TARGET. Its results go to the row OUTPUT, unless that is negative.
COST, TOLERANCE, SOURCE, SOURCE_COST, TARGET, OUTPUT = range(6)
# The columns of a table of pairs: the rows of each class, and the pair's stretch of a solution.
FIRST, FIRST_END, SECOND, SECOND_END, OFFSET, END = range(6)
# The entries of the progress, which let `_advance` return to Python and go on where it stopped.
_PAIR, _STEP, _STARTED, _SMO_CYCLES, _ITERATIONS, _UNCONVERGED = range(6)

_LANES = 16
_PASS = 4
_SLICE_CYCLES = 5e8
_MAX_NEWTON_SIZE = 1500
_MAX_CONSTRAINTS = 100
_BURST = 16
_PLACE_BITS = 2**16 - 1
_NOBODY = 2**63 - 2**16
_BARRED = float32(1e30)


class Base(NamedTuple):
    """What the kernel is made from. Rows are numbered with the training ones first.

    If `n_measured` is negative, `cells` has each training row's squared distances, or kernel
    values, with all rows. Otherwise distances are computed when needed, which is quicker than
    fetching them from memory, and `cells` has the table's columns: `n_measured` of any kind, then
    indicators of 0, 1 or −1, and last each row's sum of squared indicators.
    """

    cells: np.ndarray
    n_measured: int = -1

    @classmethod
    def on_demand(cls, measured: np.ndarray, indicators: np.ndarray) -> Self:
        n_rows, n_measured = len(measured), -(-measured.shape[1] // 4) * 4
        cells = np.zeros((n_measured + indicators.shape[1] + 1, padded(n_rows) + _LANES), float32)
        cells[: measured.shape[1], :n_rows], cells[n_measured:-1, :n_rows] = (
            measured.T,
            indicators.T,
        )
        cells[-1] = np.square(cells[n_measured:-1]).sum(axis=0)
        return cls(cells, n_measured)


class Kernel(NamedTuple):
    """exp(−γ·base) − shift, or the base itself if γ is negative."""

    base: Base
    gamma: float
    shift: float


class _KernelRows(NamedTuple):
    """The kernel of the training rows `members` with two `spans` of rows.

    A member's row is ``cells[slots[member]]`` once that slot is not negative. The last entry of
    `slots` counts the rows computed.
    """

    cells: np.ndarray
    slots: np.ndarray
    members: np.ndarray
    spans: np.ndarray


class Solved(NamedTuple):
    decisions: np.ndarray  # (n_outputs, n_pairs, n_held_out)
    biases: np.ndarray  # (n_outputs, n_pairs)
    converged: bool


def solve(
    source: Kernel,
    pairs: np.ndarray,
    weights: np.ndarray,
    plan: np.ndarray,
    solutions: np.ndarray,
    n_held_out: int = 0,
) -> Solved:
    """Carry out the `plan` for all `pairs`. `weights` multiply the cost of each training row.

    `solutions` has shape (n_slots, 2, all pairs' variables), for β and the residual.
    """
    n_train, widest = len(weights), int((pairs[:, END] - pairs[:, OFFSET]).max(initial=0))
    own = _KernelRows(
        np.empty((widest, widest + _LANES), float32),
        _no_slots(widest),
        np.empty(widest, int64),
        np.empty(4, int64),
    )
    held_out = _KernelRows(
        # With one pair, each row is needed in one pass only.
        np.empty((n_train if len(pairs) > 1 else _PASS, padded(n_held_out) + _LANES), float32),
        _no_slots(n_train),
        np.arange(n_train),
        np.array([n_train, n_train + n_held_out, 0, 0]),
    )
    biases = np.empty((int(plan[-1, OUTPUT]) + 1, len(pairs)))
    decisions = np.empty((*biases.shape, padded(n_held_out)))
    progress, most_free = np.zeros(6), min(widest, _MAX_NEWTON_SIZE)
    limits, scratch = np.empty((3 + len(biases), widest)), np.empty((3, widest), float32)
    free, room = np.empty(widest, uint64), np.empty((4 + most_free + _MAX_CONSTRAINTS) * most_free)
    work = own, held_out, limits, scratch, free, room, progress
    while not _advance(source, pairs, weights, plan, solutions, *work, decisions, biases):
        pass  # Python sees Ctrl-C between the calls.
    return Solved(decisions[..., :n_held_out], biases, not progress[_UNCONVERGED])


def padded(count: int) -> int:
    return -(-count // _LANES) * _LANES


def _no_slots(n_rows: int) -> np.ndarray:
    slots = np.empty(n_rows + 1, int64)
    slots[:-1], slots[-1] = -1, 0
    return slots


@kernel(fastmath=REORDER, _nrt=False)
def _advance(
    source: Kernel,
    pairs: np.ndarray,
    weights: np.ndarray,
    plan: np.ndarray,
    solutions: np.ndarray,
    own: _KernelRows,
    held_out: _KernelRows,
    limits: np.ndarray,
    scratch: np.ndarray,
    free: np.ndarray,
    room: np.ndarray,
    progress: np.ndarray,
    decisions: np.ndarray,
    biases: np.ndarray,
) -> bool:
    """Go on solving. Return False, to be called again, when a slice of time is used up.

    `limits` holds the pair's signed weights, its two bounds, and then β for each output.
    `scratch` is for SMO, and `free` and `room` are for Newton's steps.
    """
    signed_weights, low, high = limits[0], limits[1], limits[2]
    cycles, entered = 0.0, int64(-1)
    while progress[_PAIR] < len(pairs):
        pair, step = int64(progress[_PAIR]), int64(progress[_STEP])
        start, end = pairs[pair, OFFSET], pairs[pair, END]
        n, tolerance, target = uint64(end - start), plan[step, TOLERANCE], int64(plan[step, TARGET])
        beta, residual = solutions[target, 0, start:end], solutions[target, 1, start:end]
        if entered != pair:
            is_new = step == 0 and not progress[_STARTED]
            _enter(source, pairs[pair], weights, is_new, own, signed_weights, scratch[0])
            entered = pair
        if not progress[_STARTED]:
            _start(solutions, plan[step], uint64(start), limits, beta, residual)
            progress[_STARTED], progress[_SMO_CYCLES], progress[_ITERATIONS] = 1, 0, 0
        while True:
            if cycles > _SLICE_CYCLES:
                return False
            rising, top, bottom, n_free, free_total = _survey(beta, residual, low, high, scratch)
            if not top - bottom > tolerance:
                break
            if progress[_ITERATIONS] > 1e6 + 1000 * n:
                progress[_UNCONVERGED] = 1
                break
            # Each method gets about as much time as the other, so neither can waste much. The
            # counts are rough fits to timings: SMO is linear in the rows, and Cholesky cubic.
            iteration_cycles = 150 + 0.6 * n
            newton_cycles = 1000 + n_free * (n_free * (5 + n_free / 30) + 0.3 * n)
            if 2 <= n_free <= _MAX_NEWTON_SIZE and progress[_SMO_CYCLES] >= newton_cycles:
                found = uint64(0)
                for k in range(n):
                    if low[k] < beta[k] < high[k]:
                        free[found] = k
                        found += uint64(1)
                        if own.slots[k] < 0:
                            _compute_row(source, own, k, n)
                _newton(own.cells, own.slots, beta, residual, low, high, free[:n_free], room)
                progress[_SMO_CYCLES] = 0
                cycles += 3 * newton_cycles
            else:
                burst = _BURST + min(int(newton_cycles / iteration_cycles / 4), 2000)
                _smo(source, own, beta, residual, low, high, scratch, rising, tolerance, burst)
                progress[_SMO_CYCLES] += burst * iteration_cycles
                progress[_ITERATIONS] += burst
                cycles += burst * iteration_cycles
        output = int64(plan[step, OUTPUT])
        if output >= 0:
            # Free variables lie on the margin, where the residual is the bias, as in LIBSVM.
            biases[output, pair] = free_total / n_free if n_free else (top + bottom) / 2
            for k in range(n):
                limits[3 + output, k] = beta[k]
        progress[_STARTED], progress[_STEP] = 0, step + 1
        if step + 1 == len(plan):
            _decide(source, held_out, own.members, limits, n, pair, biases, decisions)
            cycles += 0.3 * n * len(biases) * decisions.shape[2]
            progress[_PAIR], progress[_STEP] = pair + 1, 0
    return True


@helper(_nrt=False)
def _enter(
    source: Kernel,
    pair: np.ndarray,
    weights: np.ndarray,
    is_new: bool,
    own: _KernelRows,
    signed_weights: np.ndarray,
    diagonal: np.ndarray,
) -> None:
    """Point `own` at a pair's rows, and note their weights and the kernel's diagonal."""
    n_first = pair[FIRST_END] - pair[FIRST]
    n_rows = n_first + pair[SECOND_END] - pair[SECOND]
    for k in range(pair[END] - pair[OFFSET]):
        row = pair[FIRST] + k if k < n_first else pair[SECOND] + min(k, n_rows - 1) - n_first
        own.members[k] = row
        signed_weights[k] = weights[row] if k < n_first else -weights[row] if k < n_rows else 0.0
        diagonal[k] = source.base.cells[row, row] if source.gamma < 0 else 1 - source.shift
        if is_new:
            own.slots[k], own.slots[-1] = -1, 0
    for edge in range(4):
        own.spans[edge] = pair[edge]


# Left as calls, these compile quickly. Each sum takes one product, so every copy fuses them alike.
_called = helper(_nrt=False, fastmath={"contract"}, forceinline=False)


@_called
def _compute_row(source: Kernel, rows: _KernelRows, at: uint64, width: uint64) -> None:
    """Fill the next slot of `rows` with the kernel values of its member `at`."""
    base, member = source.base, rows.members[at]
    rows.slots[at] = rows.slots[-1] % len(rows.cells)
    rows.slots[-1] += 1
    out, filled = rows.cells[rows.slots[at]], uint64(0)
    for edge in range(0, 4, 2):
        start, length = uint64(rows.spans[edge]), uint64(rows.spans[edge + 1] - rows.spans[edge])
        if base.n_measured < 0:
            for k in range(length):
                out[filled + k] = base.cells[member, start + k]
        else:
            _distances(base, member, start, length, out[filled:])
        filled += length
    for k in range(filled, width):
        out[k] = 0.0
    if source.gamma < 0:
        return
    scale, shift = float32(-source.gamma), float32(source.shift)
    for k in range(width):
        # exp(x) = 2ⁿ·(1 + p(f)) with x = n·ln 2 + f; libm's would not vectorise.
        x = max(scale * out[k], float32(-80.0))
        n = np.rint(x * float32(1.442695041))
        # ln 2 in two parts keeps f exact (Cody and Waite 1980); p is Taylor's series.
        f = x - n * float32(0.693359375) + n * float32(2.12194440e-4)
        p = float32(1 / 720) + f * float32(1 / 5040)
        p = float32(1 / 24) + f * (float32(1 / 120) + f * p)
        p = f + f * f * (float32(1 / 2) + f * (float32(1 / 6) + f * p))
        power = int32((int32(n) + 127) << 23).view(float32)
        out[k] = power * p + (power - shift)


@_called
def _distances(base: Base, row: int, start: uint64, length: uint64, out: np.ndarray) -> None:
    """The squared distances of `row` to a span of rows, run on to a whole number of vectors."""
    cells, last = base.cells, len(base.cells) - 1
    length = (length + uint64(_LANES - 1)) & ~uint64(_LANES - 1)
    # Among indicators |a − b|² = |a|² + |b|² − 2a·b is exact, and needs only those that are not 0.
    both = cells[last, row]
    for k in range(length):
        out[k] = cells[last, start + k] + both
    for column in range(base.n_measured, last):
        twice = float32(2) * cells[column, row]
        for k in range(length if twice else uint64(0)):
            out[k] -= twice * cells[column, start + k]
    # In other columns that form would cancel in float32.
    for a in range(0, base.n_measured, 4):
        w, x, y, z = cells[a, row], cells[a + 1, row], cells[a + 2, row], cells[a + 3, row]
        for k in range(length):
            p, q = cells[a, start + k] - w, cells[a + 1, start + k] - x
            r, s = cells[a + 2, start + k] - y, cells[a + 3, start + k] - z
            out[k] = out[k] + p * p + q * q + r * r + s * s


@_called
def _start(
    solutions: np.ndarray,
    step: np.ndarray,
    start: uint64,
    limits: np.ndarray,
    beta: np.ndarray,
    residual: np.ndarray,
) -> None:
    """Set the bounds, and scale the step's source so that its variables at a bound stay there.

    Scaling keeps Σβ = 0 and every variable within its bounds (DeCoste and Wagstaff 2000). A
    solution with no variable at its bound holds for every larger cost, and is left as it is.
    """
    n, cost, ratio, source = uint64(len(beta)), step[COST], 0.0, uint64(max(step[SOURCE], 0.0))
    if step[SOURCE] >= 0:
        peak, bound = 0.0, step[SOURCE_COST] * (1 - 1e-12)
        for k in range(n if cost != step[SOURCE_COST] else uint64(0)):
            if limits[0, k]:
                peak = max(peak, solutions[source, 0, start + k] / limits[0, k])
                if peak > bound:
                    break
        ratio = cost / peak if peak > min(cost, bound) else 1.0
    for k in range(n):
        limit, y = limits[0, k] * cost, 1.0 if limits[0, k] > 0 else -1.0
        limits[1, k], limits[2, k] = min(limit, 0.0), max(limit, 0.0)
        scaled = solutions[source, 0, start + k] * ratio if ratio else 0.0
        beta[k] = limit if abs(scaled) > abs(limit) * (1 - 1e-12) else scaled
        residual[k] = y + ratio * (solutions[source, 1, start + k] - y) if ratio else y


@helper(fastmath={"reassoc"}, _nrt=False)
def _survey(
    beta: np.ndarray, residual: np.ndarray, low: np.ndarray, high: np.ndarray, scratch: np.ndarray
) -> tuple[uint64, float, float, int64, float]:
    """Note in `scratch` which variables cannot rise or fall, and sum up the others.

    Returns the place and value of the top residual that can rise, the bottom one that can fall,
    and the number of free variables with the sum of their residuals.
    """
    highest, lowest, n_free, free_total = int64(-_NOBODY), int64(_NOBODY), int64(0), 0.0
    for k in range(uint64(len(beta))):
        can_rise, can_fall, value = beta[k] < high[k], beta[k] > low[k], residual[k]
        scratch[1, k] = float32(0) if can_rise else _BARRED
        scratch[2, k] = float32(0) if can_fall else _BARRED
        # An integer that sorts as the value does, with the place in its lowest bits.
        bits = np.float64(value).view(int64)
        key = (bits ^ ((bits >> 63) & (2**63 - 1))) & ~_PLACE_BITS | int64(k)
        highest = max(highest, key if can_rise else int64(-_NOBODY))
        lowest = min(lowest, key if can_fall else int64(_NOBODY))
        n_free += can_rise & can_fall
        free_total += value if can_rise & can_fall else 0.0
    rising, falling = uint64(highest & _PLACE_BITS), uint64(lowest & _PLACE_BITS)
    return rising, residual[rising], residual[falling], n_free, free_total


@_called
def _decide(
    source: Kernel,
    held_out: _KernelRows,
    members: np.ndarray,
    limits: np.ndarray,
    n: uint64,
    pair: int,
    biases: np.ndarray,
    decisions: np.ndarray,
) -> None:
    """A pair's decision values for the held-out rows, at every output."""
    width, cells, slots = uint64(decisions.shape[2]), held_out.cells, held_out.slots
    for output in range(len(biases)):
        bias = biases[output, pair]
        for k in range(width):
            decisions[output, pair, k] = bias
    # Four neighbours a pass. A β of 0 adds exactly nothing, so no output depends on the others.
    for i in range(0, int64(n) if width else 0, _PASS):
        for output in range(len(biases)):
            beta, used = limits[3 + output], int64(-1)
            for j in range(_PASS):
                row = members[i + j]
                if beta[i + j]:
                    if held_out.slots[row] < 0:
                        _compute_row(source, held_out, uint64(row), width)
                    used = held_out.slots[row]
            if used < 0:
                continue
            w, x, y, z = beta[i], beta[i + 1], beta[i + 2], beta[i + 3]
            p = cells[slots[members[i]] if w else used]
            q = cells[slots[members[i + 1]] if x else used]
            r = cells[slots[members[i + 2]] if y else used]
            s, sums = cells[slots[members[i + 3]] if z else used], decisions[output, pair]
            for k in range(width):
                sums[k] = sums[k] + w * p[k] + x * q[k] + y * r[k] + z * s[k]


@helper(fastmath=REORDER, _nrt=False)
def _smo(
    source: Kernel,
    own: _KernelRows,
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
    n, K, slots = uint64(len(beta)), own.cells, own.slots
    diagonal, cannot_rise, cannot_fall = scratch[0], scratch[1], scratch[2]
    index_bits = int64(1)
    while index_bits < n:
        index_bits = 2 * index_bits + 1
    value_bits = int32(~index_bits)
    for iteration in range(n_iterations):
        if slots[i] < 0:
            _compute_row(source, own, i, n)
        top, at_i, row_i = residual[i], diagonal[i], uint64(slots[i])
        best, gap = int32(0), int32(0)
        for k in range(n):
            drop = max(float32(top - residual[k]) - cannot_fall[k], float32(0))
            curvature = max(at_i + diagonal[k] - float32(2) * K[row_i, k], float32(1e-12))
            gain = float32(drop * drop / curvature).view(int32)  # twice the fall of the dual
            best = max(best, int32((gain & value_bits) | int32(k)))
            gap = max(gap, float32(drop).view(int32))
        if iteration and int32(gap).view(float32) <= tolerance:
            return
        j = uint64(best & index_bits)
        if slots[j] < 0:
            _compute_row(source, own, j, n)
        row_j = uint64(slots[j])
        # In float32, near twins' curvature could round to 0; the step would overshoot, and cycle.
        exact_curvature = np.float64(at_i) + diagonal[j] - 2.0 * K[row_i, j]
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
        floor = residual[j] - step * (K[row_i, j] - K[row_j, j])
        best = int32(j)
        for k in range(n):
            moved = residual[k] - step * (K[row_i, k] - K[row_j, k])
            residual[k] = moved
            height = float32(float32(moved - floor) - cannot_rise[k]).view(int32)
            best = max(best, int32((height & value_bits) | int32(k)))
        i = uint64(best & index_bits)


@helper(fastmath=REORDER, _nrt=False)
def _newton(
    K: np.ndarray,
    slots: np.ndarray,
    beta: np.ndarray,
    residual: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    free: np.ndarray,
    room: np.ndarray,
) -> None:
    """Move the free variables to their joint optimum, fixing each one that meets a bound.

    With K = UᵀU on these variables, the step is U⁻¹ times the part of U⁻ᵀr that is orthogonal to
    the constraints. A fixed variable is one more constraint, so one factorisation serves all.
    """
    m, n_rows = uint64(len(free)), len(free) + 4 + _MAX_CONSTRAINTS
    work = room[: n_rows * len(free)].reshape(n_rows, len(free))
    gradient, direction, position, movable = work[0], work[1], work[2], work[3]
    U, constraints = work[4:-_MAX_CONSTRAINTS], work[-_MAX_CONSTRAINTS:]
    if not _factorise(K, slots, free, U):
        return
    for a in range(m):
        gradient[a] = residual[free[a]] - residual[free[0]]
        position[a], movable[a], constraints[0, a] = beta[free[a]], 1.0, 1.0
    blocked = uint64(0)
    _solve_transposed(U, gradient, blocked)
    for count in range(min(len(free) - 1, _MAX_CONSTRAINTS)):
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
        i, slot = free[a], uint64(slots[free[a]])
        # As in `_smo`, a variable left a rounding error short of its bound would set the bias.
        wall = high[i] if position[a] > beta[i] else low[i]
        if abs(wall - position[a]) <= 1e-10 * abs(position[a] - beta[i]):
            position[a] = wall
        change, beta[i] = position[a] - beta[i], position[a]
        for k in range(uint64(len(beta))):
            residual[k] -= change * K[slot, k]


@helper(fastmath=REORDER, _nrt=False)
def _factorise(K: np.ndarray, slots: np.ndarray, free: np.ndarray, U: np.ndarray) -> bool:
    """Cholesky factor of K on `free`, in U's upper triangle with the diagonal inverted.

    A ridge above float32's rounding keeps it definite; it shortens steps but moves no optimum.
    """
    m, one = uint64(len(free)), uint64(1)
    largest = 0.0
    for a in range(m):
        largest = max(largest, abs(K[slots[free[0]], free[a]]), K[slots[free[a]], free[a]])
    ridge = largest * 2e-7 * np.sqrt(m)
    for a in range(m):
        slot = uint64(slots[free[a]])
        for b in range(a, m):
            U[a, b] = K[slot, free[b]] + 1e5 * largest  # K − 1 alone is not definite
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


@helper(fastmath=REORDER, _nrt=False)
def _solve_transposed(U: np.ndarray, vector: np.ndarray, first: uint64) -> None:
    """Overwrite `vector`, which is zero before `first`, by U⁻ᵀ times it."""
    m = uint64(len(vector))
    for a in range(first, m):
        value = vector[a] = vector[a] * U[a, a]
        for b in range(a + uint64(1), m):
            vector[b] -= value * U[a, b]


@helper(fastmath=REORDER, _nrt=False)
def _remove_component(vector: np.ndarray, along: np.ndarray) -> None:
    product, norm = 0.0, 0.0
    for a in range(uint64(len(vector))):
        product += vector[a] * along[a]
        norm += along[a] * along[a]
    for a in range(uint64(len(vector))):
        vector[a] -= product / norm * along[a]
