"""Per-row back-propagation with momentum (Rumelhart et al. 1986), on sixteen lanes at a time.

Layers of 2 to 100 units are too short for the compiler's loop vectoriser, so the vectors are
spelled out. LLVM maps them to the registers of whatever CPU it runs on.

`weights` is one flat array of four equal parts: two take turns as the current and the previous
weights, then come the best weights so far, and a mask with 1 for each connection that exists.
Momentum is the difference of the first two. That saves one store in two, and leaves no velocity
to decay into the slow denormal numbers.

Within a part, the first layer is laid out as [block of 16 units][input][unit], so that its update
and the next row's forward pass are one sweep. Each later unit is a row of `width + 16` weights,
with its bias at `width`, so that errors flow back without gathering.

`advance_by_rows` gives the same networks as `advance`, to rounding, and is faster where rows are
few. Each step adds a multiple of its row to a first-layer unit's weights, so it keeps those
multiples, and reads the rows only through their products with one another, as a kernel method does.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import extending, types

from covey.runtime import helper, kernel

_LANE_BITS = 4
LANES = 1 << _LANE_BITS
# Net inputs are clipped here, where a sigmoid is within float32's precision of 0 or 1.
SATURATION = 16.0
BEST, MASK = 2, 3
# The fields of a training's `progress`.
EPOCH, POSITION, CURRENT, WAITED, BEST_LOSS, LOSS_TO_BEAT, LOSS, N_MOVING = range(8)
N_FIELDS = 8
# The rows whose net inputs are summed in one sweep. Their sums fill ten of AVX2's 16 registers.
AHEAD = 5
# A smaller fall of the held-out squared error per row does not restart the patience.
_TOLERANCE = 1e-3
# A velocity that has decayed to this share is below float32's precision.
_AT_REST = 1e-7


class NetworkLayout(NamedTuple):
    """The sizes of a network, and of its padded arrays."""

    n_inputs: int
    n_units: int
    n_layers: int
    n_classes: int
    row_length: int  # the inputs, a constant 1 for the bias, and a 0 if the count would be odd
    width: int  # n_units, rounded up to whole vectors
    size: int  # of one part of `weights`


class RowShares(NamedTuple):
    """First layers as their initial weights plus a multiple of each row, for several networks.

    A row's multiple is ``settled + reach * velocity`` and its momentum ``decay * velocity``, so
    that a step changes two numbers for each other row, and no vector.
    """

    initial: np.ndarray  # [network, block, row, unit]: net inputs under the initial weights
    settled: np.ndarray  # [network, block, training row, unit], as are the next two
    velocity: np.ndarray
    best: np.ndarray
    reach: np.ndarray  # [network, training row]
    decay: np.ndarray
    moving: np.ndarray  # LANES times each of the N_MOVING rows whose decay is not 0
    order: np.ndarray  # [network, row]
    # The rest is working space.
    ahead: np.ndarray  # [network, block, AHEAD, unit]: net inputs
    errors: np.ndarray  # [network, AHEAD, unit of any layer]
    factors: np.ndarray  # [AHEAD, training row]
    answers: np.ndarray  # the output units of all active networks, side by side
    active: np.ndarray
    counting: np.ndarray  # 0, 1, 2, …


class _Lanes(types.Type):
    """To numba, the type of a vector of float32."""


_lanes = _Lanes("covey.lanes")
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
# Callers leave out the first argument, which a type checker cannot know.
_intrinsic: Any = extending.intrinsic
extending.register_model(_Lanes)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _VECTOR)
)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), LANES)(order))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.float32)
    vector = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return _shuffle(builder, vector, [0] * LANES)


def _define(operation: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Teach numba an operation on two vectors, or on a vector and a number."""
    extending.type_callable(operation)(lambda _: lambda a, b: _lanes if _lanes in (a, b) else None)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    for kinds in (_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes):
        extending.lower_builtin(operation, *kinds)(lower)


def _at_most(vector: Any, limit: float) -> Any:
    """Each lane or `limit`, whichever is less; `limit` for NaN. Only kernels can call this."""


def _at_least(vector: Any, limit: float) -> Any:
    """Each lane or `limit`, whichever is more; `limit` for NaN. Only kernels can call this."""


_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(_at_most, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(_at_least, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def _address(context: Any, builder: Any, signature: Any, values: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), kind.as_pointer())


@_intrinsic
def _load(_: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, _VECTOR), align=4)

    return _lanes(array, types.intp), emit


@_intrinsic
def _spread(_: Any, array: Any, at: Any) -> Any:
    """One element of the flattened array, in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number = builder.load(_address(context, builder, signature, values, ir.FloatType()))
        return _as_vector(context, builder, number, types.float32)

    return _lanes(array, types.intp), emit


@_intrinsic
def _store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, _VECTOR), align=4)

    return types.void(array, types.intp, _lanes), emit


@_intrinsic
def _zeros(_: Any) -> Any:
    return _lanes(), lambda *_: _VECTOR(None)


@_intrinsic
def _total(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = values[0]
        for gap in 8, 4, 2, 1:
            sums = builder.fadd(sums, _shuffle(builder, sums, [i ^ gap for i in range(LANES)]))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(_lanes), emit


# Nothing here allocates, so numba's reference counting is switched off.
_inlined = helper(forceinline=True, _nrt=False)


@_inlined
def _sigmoid(net: Any) -> Any:
    """1/(1 + exp(−net)) to 1e-6, from the 16th power of a Padé approximant of exp(net/16)."""
    y = _at_most(_at_least(net, -SATURATION), SATURATION) * (1 / 16)
    even, odd = 1 + y * y * (1 / 10), y * (1 / 2 + y * y * (1 / 120))
    up, down = even + odd, even - odd
    for _ in range(4):
        up, down = up * up, down * down
    return up / (up + down)


@_inlined
def _uniform(random: np.ndarray) -> float:
    """The next number in [0, 1) of a SplitMix64 stream."""
    random[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = random[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@_inlined
def _first_layer(
    net: NetworkLayout, weights: np.ndarray, now: int, x: np.ndarray, row: int, outputs: np.ndarray
) -> None:
    for block in range(net.width // LANES):
        even, odd = _zeros(), _zeros()
        for pair in range(net.row_length // 2):
            at, cell = now + (block * net.row_length + 2 * pair) * LANES, row * net.row_length
            even = even + _load(weights, at) * _spread(x, cell + 2 * pair)
            odd = odd + _load(weights, at + LANES) * _spread(x, cell + 2 * pair + 1)
        _store(outputs, block * LANES, _sigmoid(even + odd))


@_inlined
def _dot(weights: np.ndarray, at: int, outputs: np.ndarray, below: int, length: int) -> Any:
    sums = _zeros()
    for block in range(length // LANES):
        sums = sums + _load(weights, at + block * LANES) * _load(outputs, below + block * LANES)
    return _total(sums)


@_inlined
def _later_layers(net: NetworkLayout, weights: np.ndarray, now: int, outputs: np.ndarray) -> None:
    """Carry the first layer's outputs on to the classes, which end up after the last layer's."""
    stride = net.width + LANES
    at = now + net.width * net.row_length
    for layer in range(net.n_layers):
        n_units = net.n_classes if layer == net.n_layers - 1 else net.n_units
        below, above = layer * stride, (layer + 1) * stride
        for unit in range(n_units):
            outputs[above + unit] = _dot(weights, at, outputs, below, stride)
            at += stride
        for start in range(above, above + n_units, LANES):
            _store(outputs, start, _sigmoid(_load(outputs, start)))


@_inlined
def _move(weights: np.ndarray, now: int, then: int, momentum: float, step: Any) -> Any:
    """Write the next weights over the previous ones, which are at `then`, and return them."""
    current = _load(weights, now)
    moved = step + (current + momentum * (current - _load(weights, then)))
    _store(weights, then, moved)
    return moved


@_inlined
def _update_later_layers(
    net: NetworkLayout,
    weights: np.ndarray,
    now: int,
    momentum: float,
    outputs: np.ndarray,
    errors: np.ndarray,
) -> None:
    """Pass the classes' errors down to the first layer, moving the weights on the way."""
    stride, then = net.width + LANES, net.size - now
    for layer in range(net.n_layers - 1, -1, -1):
        n_units = net.n_classes if layer == net.n_layers - 1 else net.n_units
        start = net.width * net.row_length + layer * net.n_units * stride
        for block in range(stride // LANES):
            below = _load(outputs, layer * stride + block * LANES)
            blame = _zeros()
            for unit in range(n_units):
                at = start + unit * stride + block * LANES
                error = _spread(errors, (layer + 1) * stride + unit)
                blame = blame + error * _load(weights, now + at)
                step = error * (below * _load(weights, MASK * net.size + at))
                _move(weights, now + at, then + at, momentum, step)
            # Adding and removing a small number rounds a denormal to zero.
            blame = blame * (below * (1 - below)) + 1e-20 - 1e-20
            _store(errors, layer * stride + block * LANES, blame)


@_inlined
def _update_first_layer(
    net: NetworkLayout,
    weights: np.ndarray,
    now: int,
    momentum: float,
    sparse: bool,
    x: np.ndarray,
    rows: tuple[int, int],
    outputs: np.ndarray,
    errors: np.ndarray,
) -> None:
    """Learn from the first of `rows` and, in the same sweep, compute the outputs for the second."""
    then, mask = net.size - now, MASK * net.size
    done, coming = rows[0] * net.row_length, rows[1] * net.row_length
    for block in range(net.width // LANES):
        error = _load(errors, block * LANES)
        # Two sums, so that neither waits for its own last addition.
        sums, other = _zeros(), _zeros()
        for pair in range(net.row_length // 2):
            for half in range(2):
                column = 2 * pair + half
                at = (block * net.row_length + column) * LANES
                allowed = error * _load(weights, mask + at) if sparse else error
                step = allowed * _spread(x, done + column)
                moved = _move(weights, now + at, then + at, momentum, step)
                sums, other = other, sums + moved * _spread(x, coming + column)
        _store(outputs, block * LANES, _sigmoid(sums + other))


@_inlined
def _reorder(order: np.ndarray, n_train: int, random: np.ndarray) -> None:
    for position in range(n_train - 1, 0, -1):
        other = int(_uniform(random) * (position + 1))
        order[position], order[other] = order[other], order[position]


@_inlined
def _delta(rate: float, is_label: bool, output: Any) -> Any:
    """The delta rule for squared error; o − o² is the slope of the sigmoid."""
    return np.float32(rate) * (np.float32(is_label) - output) * (output - output * output)


@_inlined
def _close_epoch(progress: np.ndarray, loss: float, never_stops: bool) -> bool:
    """Count an epoch, and return whether it is the best so far."""
    progress[EPOCH] += 1
    progress[WAITED] += 1
    if loss < progress[LOSS_TO_BEAT] - _TOLERANCE or never_stops:
        progress[LOSS_TO_BEAT], progress[WAITED] = loss, 0
    if loss <= progress[BEST_LOSS]:
        progress[BEST_LOSS] = loss
        return True
    return False


@kernel(_nrt=False)
def initialise(net: NetworkLayout, weights: np.ndarray, density: float, random: np.ndarray) -> None:
    """Draw the connections and their weights. `weights` must be all zeros."""
    start = net.width * net.row_length
    for layer in range(net.n_layers + 1):
        n_inputs = net.n_units if layer else net.n_inputs
        n_units = net.n_units if layer < net.n_layers else net.n_classes
        n_kept = max(1, int(density * n_inputs + 0.5)) if layer < net.n_layers else n_inputs
        # Glorot and Bengio's (2010) range. Between hidden layers it makes up for the sigmoid's
        # slope of 1/4, or deep networks would hardly start to learn.
        bound = np.sqrt(6 / (n_kept + n_units)) * (4 if 0 < layer < net.n_layers else 1)
        for unit in range(n_units):
            if layer:
                first, step, bias = start, 1, start + net.width
                start += net.width + LANES
            else:
                first, step = unit // LANES * LANES * net.row_length + unit % LANES, LANES
                bias = first + n_inputs * step
            wanted = n_kept
            for source in range(n_inputs):
                # Selection sampling: every set of n_kept inputs is equally likely.
                left = n_inputs - source
                kept = wanted == left or _uniform(random) * left < wanted
                wanted -= kept
                at = first + source * step
                weights[at] = weights[net.size + at] = kept * bound * (2 * _uniform(random) - 1)
                weights[MASK * net.size + at] = kept
            weights[MASK * net.size + bias] = 1


@kernel(_nrt=False)
def predict(
    net: NetworkLayout, weights: np.ndarray, x: np.ndarray, outputs: np.ndarray, results: np.ndarray
) -> None:
    """Write the output units' values for each row of `x`, under the best weights, to `results`."""
    for row in range(len(x)):
        _first_layer(net, weights, BEST * net.size, x, row, outputs)
        _later_layers(net, weights, BEST * net.size, outputs)
        for label in range(net.n_classes):
            results[row, label] = outputs[net.n_layers * (net.width + LANES) + label]


@kernel(_nrt=False)
def advance(
    net: NetworkLayout,
    weights: np.ndarray,
    x: np.ndarray,
    labels: np.ndarray,
    order: np.ndarray,
    rule: tuple[float, float, bool, int, int],
    outputs: np.ndarray,
    errors: np.ndarray,
    random: np.ndarray,
    progress: np.ndarray,
    budget: int,
) -> bool:
    """Train on at most `budget` rows, and return whether training has ended.

    The rows in `order` come first in `x`, and those after them decide when to stop. All arrays
    but `x` and `labels` are changed, and hold what the next call needs to go on.
    """
    rate, momentum, sparse, max_epochs, patience = rule
    n_train, top = len(order), net.n_layers * (net.width + LANES)
    while budget > 0:
        first, now = int(progress[POSITION]), int(progress[CURRENT])
        if first == 0:
            _reorder(order, n_train, random)
        last = min(n_train, first + budget)
        _first_layer(net, weights, now, x, order[first], outputs)
        for position in range(first, last):
            rows = order[position], order[min(position + 1, n_train - 1)]
            _later_layers(net, weights, now, outputs)
            for label in range(net.n_classes):
                errors[top + label] = _delta(rate, label == labels[rows[0]], outputs[top + label])
            _update_later_layers(net, weights, now, momentum, outputs, errors)
            _update_first_layer(net, weights, now, momentum, sparse, x, rows, outputs, errors)
            now = net.size - now
        budget -= last - first
        progress[POSITION], progress[CURRENT] = last % n_train, now
        if last < n_train:
            break

        loss = 0.0
        for row in range(n_train, len(x)):
            _first_layer(net, weights, now, x, row, outputs)
            _later_layers(net, weights, now, outputs)
            for label in range(net.n_classes):
                loss += ((label == labels[row]) - outputs[top + label]) ** 2 / (len(x) - n_train)
        if _close_epoch(progress, loss, n_train == len(x)):
            for at in range(0, net.size, LANES):
                _store(weights, BEST * net.size + at, _load(weights, now + at))
        if progress[EPOCH] >= max_epochs or progress[WAITED] >= patience:
            return True
    return False


@_inlined
def _add_products(
    sums: Any, factors: np.ndarray, starts: Any, places: Any, vectors: np.ndarray
) -> Any:
    """To each of AHEAD sums, add the vectors at `places`, times the factors from its start on."""
    a, b, c, d, e = sums
    for place in places:
        # Loading the vector first keeps the compiler from spilling a sum.
        vector, term = _load(vectors, place), place >> _LANE_BITS
        a = a + vector * _spread(factors, starts[0] + term)
        b = b + vector * _spread(factors, starts[1] + term)
        c = c + vector * _spread(factors, starts[2] + term)
        d = d + vector * _spread(factors, starts[3] + term)
        e = e + vector * _spread(factors, starts[4] + term)
    return a, b, c, d, e


@_inlined
def _starts(rows: np.ndarray, first: int, last: int, step: int) -> Any:
    """Where AHEAD rows start in a flat array. The last is repeated if they are too few."""
    return (
        step * rows[first],
        step * rows[min(first + 1, last)],
        step * rows[min(first + 2, last)],
        step * rows[min(first + 3, last)],
        step * rows[min(first + 4, last)],
    )


@_inlined
def _load_each(array: np.ndarray, starts: Any) -> Any:
    a, b, c, d, e = starts
    return _load(array, a), _load(array, b), _load(array, c), _load(array, d), _load(array, e)


@_inlined
def _store_each(array: np.ndarray, starts: Any, vectors: Any) -> None:
    for at in range(AHEAD):
        _store(array, starts[at], vectors[at])


@kernel(_nrt=False)
def add_product(
    left: np.ndarray, right: np.ndarray, results: np.ndarray, counting: np.ndarray
) -> None:
    """Add ``left @ right[block]`` to ``results[block]``, for blocks of LANES columns."""
    n_rows, n_terms = left.shape
    for block in range(len(right)):
        for first in range(0, n_rows, AHEAD):
            places = _starts(counting, first, n_rows - 1, LANES)
            starts = _starts(counting, first, n_rows - 1, n_terms)
            sums = _load_each(results[block], places)
            sums = _add_products(sums, left, starts, range(0, n_terms * LANES, LANES), right[block])
            _store_each(results[block], places, sums)


@_inlined
def _look_ahead(
    shares: RowShares,
    own: int,
    n_moving: int,
    gram: np.ndarray,
    first: int,
    last: int,
    momentum: Any,
) -> None:
    """The net inputs of the next rows, as they will be if no row is learned from meanwhile."""
    n_blocks, n_train = shares.settled.shape[1:3]
    length, order = gram.shape[1], shares.order[own]
    coasted = np.float32(0)
    for step in range(AHEAD if n_moving else 0):
        start = order[min(first + step, last)] * length
        for at in range(0, length, LANES):
            reach = _load(shares.reach[own], at) + coasted * _load(shares.decay[own], at)
            _store(shares.factors, step * length + at, reach * _load(gram, start + at))
        coasted = momentum * (np.float32(1) + coasted)
    in_gram, in_initial = _starts(order, first, last, length), _starts(order, first, last, LANES)
    in_factors = 0, length, 2 * length, 3 * length, 4 * length
    moving = shares.moving[own, :n_moving]
    for block in range(n_blocks):
        sums = _load_each(shares.initial[own, block], in_initial)
        sums = _add_products(
            sums, gram, in_gram, range(0, n_train * LANES, LANES), shares.settled[own, block]
        )
        sums = _add_products(sums, shares.factors, in_factors, moving, shares.velocity[own, block])
        _store_each(shares.ahead[own, block], (0, LANES, 2 * LANES, 3 * LANES, 4 * LANES), sums)


@_inlined
def _catch_up(
    shares: RowShares,
    own: int,
    gram: np.ndarray,
    first: int,
    step: int,
    n_learned: int,
    momentum: Any,
    outputs: np.ndarray,
) -> None:
    """The first layer's outputs for a row, after the steps taken since `_look_ahead`."""
    order, errors, length = shares.order[own], shares.errors[own], shares.errors.shape[2]
    coasted = np.float32(1)
    for earlier in range(n_learned - 1, -1, -1):
        shares.factors[0, earlier] = coasted * gram[order[first + step], order[first + earlier]]
        coasted = np.float32(1) + momentum * coasted
    for block in range(shares.ahead.shape[1]):
        sums = _load(shares.ahead[own], (block * AHEAD + step) * LANES)
        for earlier in range(n_learned):
            error = _load(errors, earlier * length + block * LANES)
            sums = sums + error * _spread(shares.factors, earlier)
        _store(outputs, block * LANES, _sigmoid(sums))


@_inlined
def _absorb(
    shares: RowShares, own: int, n_moving: int, first: int, last: int, momentum: Any
) -> int:
    """Let the steps since `_look_ahead` take effect, and return how many rows are moving."""
    n_blocks, n_train = shares.settled.shape[1:3]
    settled, velocity, moving = shares.settled[own], shares.velocity[own], shares.moving[own]
    reach, decay = shares.reach[own], shares.decay[own]
    coasted, left = np.float32(0), np.float32(1)
    for _ in range(first, last + 1):
        left *= momentum
        coasted += left
    for at in range(0, len(reach), LANES):
        _store(reach, at, _load(reach, at) + coasted * _load(decay, at))
        _store(decay, at, left * _load(decay, at))

    coasted, left = np.float32(1), np.float32(1)
    for step in range(last - first, -1, -1):
        row = shares.order[own, first + step]
        own_reach, own_decay = reach[row], decay[row]
        for block in range(n_blocks):
            at = (block * n_train + row) * LANES
            error, old = _load(shares.errors[own, step], block * LANES), _load(velocity, at)
            _store(settled, at, _load(settled, at) + own_reach * old + coasted * error)
            # Adding and removing a small number rounds a denormal to zero.
            _store(velocity, at, own_decay * old + left * error + 1e-20 - 1e-20)
        moving[n_moving] = row * LANES
        n_moving += own_decay == 0
        reach[row], decay[row] = 0, 1
        left *= momentum
        coasted += left

    n_kept = 0
    for place in range(n_moving):
        row = moving[place] >> _LANE_BITS
        # This also keeps a moving row's decay from underflowing to 0 within AHEAD steps.
        if decay[row] * momentum >= _AT_REST:
            moving[n_kept] = row * LANES
            n_kept += 1
            continue
        for block in range(n_blocks):
            at = (block * n_train + row) * LANES
            _store(settled, at, _load(settled, at) + reach[row] * _load(velocity, at))
        reach[row] = decay[row] = 0
    return n_kept


@_inlined
def _keep_best(
    net: NetworkLayout, shares: RowShares, own: int, weights: np.ndarray, now: int
) -> None:
    n_blocks, n_train = shares.settled.shape[1:3]
    for block in range(n_blocks):
        for row in range(n_train):
            at = (block * n_train + row) * LANES
            coasted = _spread(shares.reach[own], row) * _load(shares.velocity[own], at)
            _store(shares.best[own], at, _load(shares.settled[own], at) + coasted)
    for at in range(net.width * net.row_length, net.size, LANES):
        _store(weights, BEST * net.size + at, _load(weights, now + at))


@kernel(_nrt=False)
def advance_by_rows(
    layout: NetworkLayout,
    weights: np.ndarray,
    gram: np.ndarray,
    labels: np.ndarray,
    shares: RowShares,
    rule: tuple[float, float, bool, int, int],
    outputs: np.ndarray,
    random: np.ndarray,
    progress: np.ndarray,
    n_epochs: int,
) -> bool:
    """As `advance`, for at most `n_epochs`, with one hidden layer that is fully connected.

    `gram` holds each row's products with the training rows. Other arrays have a row for each
    network. A step waits on the one before it, so several networks take turns, and none affects
    another. The best first layers are left in ``shares.best``.
    """
    n_inputs, n_units, _, n_classes, row_length, width, size = layout
    # With a constant number of layers, the loop over them disappears.
    net = NetworkLayout(n_inputs, n_units, 1, n_classes, row_length, width, size)
    rate, momentum, max_epochs, patience = rule[0], np.float32(rule[1]), rule[3], rule[4]
    n_rows, n_train, stride = len(gram), shares.settled.shape[2], net.width + LANES
    for _ in range(n_epochs):
        n_active = 0
        for own in range(len(weights)):
            if progress[own, EPOCH] < max_epochs and progress[own, WAITED] < patience:
                _reorder(shares.order[own], n_train, random[own])
                shares.active[n_active], progress[own, LOSS] = own, 0
                n_active += 1
        if n_active == 0:
            return True
        active, first = shares.active[:n_active], 0
        now = int(progress[active[0], CURRENT])
        while first < n_rows:
            learns = first < n_train
            last = min(first + AHEAD, n_train if learns else n_rows) - 1
            for own in active:
                n_moving = int(progress[own, N_MOVING])
                _look_ahead(shares, own, n_moving, gram, first, last, momentum * np.float32(learns))
            for step in range(last + 1 - first):
                for own in active:
                    _catch_up(shares, own, gram, first, step, step * learns, momentum, outputs[own])
                for place, own in enumerate(active):
                    for label in range(net.n_classes):
                        at = now + net.width * net.row_length + label * stride
                        answer = _dot(weights[own], at, outputs[own], 0, stride)
                        shares.answers[place * net.n_classes + label] = answer
                for at in range(0, n_active * net.n_classes, LANES):
                    _store(shares.answers, at, _sigmoid(_load(shares.answers, at)))
                for place, own in enumerate(active):
                    errors, wanted = (
                        shares.errors[own, step],
                        labels[shares.order[own, first + step]],
                    )
                    for label in range(net.n_classes):
                        answer = shares.answers[place * net.n_classes + label]
                        if learns:
                            errors[stride + label] = _delta(rate, label == wanted, answer)
                        else:
                            miss = (label == wanted) - answer
                            progress[own, LOSS] += miss**2 / (n_rows - n_train)
                    if learns:
                        _update_later_layers(net, weights[own], now, momentum, outputs[own], errors)
                now = net.size - now if learns else now
            if learns:
                for own in active:
                    n_moving = int(progress[own, N_MOVING])
                    progress[own, N_MOVING] = _absorb(shares, own, n_moving, first, last, momentum)
            first = last + 1
        for own in active:
            progress[own, CURRENT] = now
            if _close_epoch(progress[own], progress[own, LOSS], n_train == n_rows):
                _keep_best(net, shares, own, weights[own], now)
    return False
