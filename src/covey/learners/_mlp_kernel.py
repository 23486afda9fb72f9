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
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import extending, types

from covey._jit import helper, kernel

LANES = 16
# Net inputs are clipped here, where a sigmoid is within float32's precision of 0 or 1.
SATURATION = 16.0
BEST, MASK = 2, 3
# The fields of a training's `progress`.
EPOCH, POSITION, CURRENT, WAITED, BEST_LOSS, LOSS_TO_BEAT = range(6)
# A smaller fall of the held-out squared error per row does not restart the patience.
_TOLERANCE = 1e-3


class NetworkLayout(NamedTuple):
    """The sizes of a network, and of its padded arrays."""

    n_inputs: int
    n_units: int
    n_layers: int
    n_classes: int
    row_length: int  # the inputs, a constant 1 for the bias, and a 0 if the count would be odd
    width: int  # n_units, rounded up to whole vectors
    size: int  # of one part of `weights`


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
def _later_layers(net: NetworkLayout, weights: np.ndarray, now: int, outputs: np.ndarray) -> None:
    """Carry the first layer's outputs on to the classes, which end up after the last layer's."""
    stride = net.width + LANES
    at = now + net.width * net.row_length
    for layer in range(net.n_layers):
        n_units = net.n_classes if layer == net.n_layers - 1 else net.n_units
        below, above = layer * stride, (layer + 1) * stride
        for unit in range(n_units):
            sums = _zeros()
            for block in range(stride // LANES):
                sums = sums + _load(weights, at) * _load(outputs, below + block * LANES)
                at += LANES
            outputs[above + unit] = _total(sums)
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
            for position in range(n_train - 1, 0, -1):
                other = int(_uniform(random) * (position + 1))
                order[position], order[other] = order[other], order[position]
        last = min(n_train, first + budget)
        _first_layer(net, weights, now, x, order[first], outputs)
        for position in range(first, last):
            rows = order[position], order[min(position + 1, n_train - 1)]
            _later_layers(net, weights, now, outputs)
            for label in range(net.n_classes):
                output = outputs[top + label]
                miss = np.float32(label == labels[rows[0]]) - output
                # The delta rule for squared error; o − o² is the slope of the sigmoid.
                errors[top + label] = np.float32(rate) * miss * (output - output * output)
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
        progress[EPOCH] += 1
        progress[WAITED] += 1
        if loss < progress[LOSS_TO_BEAT] - _TOLERANCE or n_train == len(x):
            progress[LOSS_TO_BEAT], progress[WAITED] = loss, 0
        if loss <= progress[BEST_LOSS]:
            progress[BEST_LOSS] = loss
            for at in range(0, net.size, LANES):
                _store(weights, BEST * net.size + at, _load(weights, now + at))
        if progress[EPOCH] >= max_epochs or progress[WAITED] >= patience:
            return True
    return False
