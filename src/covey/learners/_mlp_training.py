"""Training networks on one set of rows, for any number of settings and without validation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covey.fitted import INPUT_LIMIT, Network, as_shares
from covey.learners import _mlp_kernel as kernels
from covey.learners._mlp_kernel import AHEAD, BEST, EPOCH, LANES, NetworkLayout
from covey.learners._partition import assign_folds

# On thousands of columns the published default would have millions of weights.
MAX_DEFAULT_UNITS = 100
_WEIGHT_UPDATES_PER_CALL = 500_000_000
# Up to so many training rows for each input, it is faster to keep multiples of the rows.
_ROWS_PER_INPUT = 1
# The most networks that train side by side, and the most weights that they may have in all.
_MOST_TOGETHER, _MOST_WEIGHTS_TOGETHER = 10, 1_000_000

_Rule = tuple[float, float, bool, int, int]


@dataclass(frozen=True)
class MLPSetting:
    """The parameters of :class:`MLP` that shape one training."""

    hidden_units: int | None = None
    n_layers: int = 1
    density: float = 1.0
    learning_rate: float = 0.3
    momentum: float = 0.2
    max_epochs: int = 500
    patience: int = 20


class MLPFold:
    """Preprocessed rows, split once into those that train and those that stop the training.

    A result depends on these arguments, the setting and the repeat's number, and on nothing else.
    Threads may share an instance. The kernels check no bounds, so settings must be valid.

    Parameters
    ----------
    x_train, x_test : finite arrays of shape (n_rows, n_inputs)
        `x_test` is needed only by :meth:`probabilities`.
    labels : int array of shape (n_rows,)
        Class numbers below `n_classes`.
    seed : int
        Not negative.
    """

    def __init__(
        self,
        x_train: np.ndarray,
        labels: np.ndarray,
        n_classes: int,
        x_test: np.ndarray | None = None,
        groups: np.ndarray | None = None,
        seed: int = 0,
        validation_fraction: float = 0.1,
    ) -> None:
        rng = np.random.default_rng(seed)
        self._key = int(rng.integers(2**63))
        self.held_out = _stopping_rows(labels, validation_fraction, rng, groups)
        rows = np.argsort(self.held_out, kind="stable")
        self._n_train = len(rows) - int(self.held_out.sum())
        self._n_inputs = x_train.shape[1]
        self._x, self._labels = _with_bias(x_train[rows]), labels[rows].astype(np.int64)
        self._x_test = _with_bias(x_train[:0] if x_test is None else x_test)
        self._known = np.bincount(labels, minlength=n_classes) > 0

    def probabilities(self, setting: MLPSetting, n_repeats: int = 1) -> np.ndarray:
        """Train from fresh weights and predict, with shape (n_repeats, n_test, n_classes)."""
        net = self._layout(setting)
        results = np.empty((n_repeats, len(self._x_test), net.n_classes))
        for repeat, (weights, outputs, _) in enumerate(self._trained(setting, n_repeats, net)):
            kernels.predict(net, weights, self._x_test, outputs, results[repeat])
        return as_shares(results, self._known)

    def train(self, setting: MLPSetting, n_repeats: int = 1) -> list[Network]:
        """The networks that :meth:`probabilities` predicts with."""
        net = self._layout(setting)
        return [
            Network(*_unpack(net, weights.reshape(4, -1)[BEST]), self._known, int(n_epochs))
            for weights, _, n_epochs in self._trained(setting, n_repeats, net)
        ]

    def _layout(self, setting: MLPSetting) -> NetworkLayout:
        n_classes, n_layers = len(self._known), int(setting.n_layers)
        n_units = int(setting.hidden_units or default_units(self._n_inputs, n_classes))
        row_length, width = self._x.shape[1], _whole_vectors(n_units)
        size = width * row_length + ((n_layers - 1) * n_units + n_classes) * (width + LANES)
        return NetworkLayout(self._n_inputs, n_units, n_layers, n_classes, row_length, width, size)

    def _trained(
        self, setting: MLPSetting, n_repeats: int, net: NetworkLayout
    ) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
        """Each network's weights, room for its units' outputs, and its number of epochs."""
        is_plain = net.n_layers == 1 and setting.density == 1
        by_rows = is_plain and self._n_train <= _ROWS_PER_INPUT * net.row_length
        together = min(_MOST_TOGETHER, 1 + _MOST_WEIGHTS_TOGETHER // net.size)
        rule = (
            float(setting.learning_rate),
            float(setting.momentum),
            bool(setting.density < 1),
            int(setting.max_epochs),
            int(setting.patience),
        )
        for first in range(0, n_repeats, together):
            count = min(together, n_repeats - first)
            random = np.arange(count, dtype=np.uint64)[:, None] + np.uint64(self._key + first)
            weights, outputs = _aligned(count, 4 * net.size), _outputs(net, count)
            progress = np.zeros((count, kernels.N_FIELDS))
            progress[:, kernels.BEST_LOSS] = progress[:, kernels.LOSS_TO_BEAT] = np.inf
            for own in range(count):
                kernels.initialise(net, weights[own], float(setting.density), random[own])
            train = self._train_by_rows if by_rows else self._train_by_weights
            train(net, rule, weights, outputs, random, progress)
            yield from zip(weights, outputs, progress[:, EPOCH], strict=True)

    def _train_by_weights(self, net: NetworkLayout, rule: _Rule, *arrays: np.ndarray) -> None:
        budget = 1 + _WEIGHT_UPDATES_PER_CALL // net.size
        for weights, outputs, random, progress in zip(*arrays, strict=True):
            rows, errors = (self._x, self._labels, np.arange(self._n_train)), _aligned(len(outputs))
            # Python sees Ctrl-C between the calls.
            while not kernels.advance(
                net, weights, *rows, rule, outputs, errors, random, progress, budget
            ):
                pass

    def _train_by_rows(self, net: NetworkLayout, rule: _Rule, *arrays: np.ndarray) -> None:
        weights, outputs, random, progress = arrays
        shares = _row_shares(net, len(outputs), outputs.shape[1], len(self._x), self._n_train)
        parts = weights.reshape(len(weights), 4, -1)[:, :, : net.width * net.row_length]
        layers = parts.reshape(len(weights), 4, -1, net.row_length, LANES)
        layers[:, BEST] = layers[:, 0]
        for layer, initial in zip(layers[:, BEST], shares.initial, strict=True):
            kernels.add_product(self._x, layer, initial, shares.counting)
        n_epochs = 1 + _WEIGHT_UPDATES_PER_CALL // (self._n_train * shares.initial.size)
        while not kernels.advance_by_rows(
            net,
            weights,
            self._gram,
            self._labels,
            shares,
            rule,
            outputs,
            random,
            progress,
            n_epochs,
        ):
            pass
        for layer, best in zip(layers[:, BEST], shares.best, strict=True):
            kernels.add_product(self._columns, best, layer, shares.counting)

    @cached_property
    def _columns(self) -> np.ndarray:
        return self._x[: self._n_train].T.copy()

    @cached_property
    def _gram(self) -> np.ndarray:
        gram = _aligned(len(self._x), _whole_vectors(self._n_train))
        gram[:, : self._n_train] = self._x.astype(float) @ self._columns.astype(float)
        return gram


def default_units(n_inputs: int, n_classes: int) -> int:
    """The published default, (inputs + classes)/2, up to the largest published setting."""
    return min(max((n_inputs + n_classes) // 2, 1), MAX_DEFAULT_UNITS)


def _stopping_rows(
    labels: np.ndarray, fraction: float, rng: np.random.Generator, groups: np.ndarray | None
) -> np.ndarray:
    """Mark the fold nearest in size to `fraction` that leaves every class some training rows."""
    if fraction == 0:
        return np.zeros(len(labels), bool)
    n_folds = round(min(1 / fraction, len(labels)))
    folds = assign_folds(labels, n_folds, rng, groups)
    counts = np.zeros((n_folds, labels.max() + 1))
    np.add.at(counts, (folds, labels), 1)
    sizes = counts.sum(axis=1)
    takes_a_class = ((counts > 0) & (counts == counts.sum(axis=0))).any(axis=1)
    usable = np.flatnonzero((sizes > 0) & ~takes_a_class)
    if not len(usable):
        return np.zeros(len(labels), bool)
    return folds == usable[np.abs(sizes[usable] - fraction * len(labels)).argmin()]


def _with_bias(x: np.ndarray) -> np.ndarray:
    n_rows, n_inputs = x.shape
    padded = np.zeros((n_rows, n_inputs // 2 * 2 + 2), np.float32)
    padded[:, :n_inputs] = np.clip(x, -INPUT_LIMIT, INPUT_LIMIT)
    padded[:, n_inputs] = 1
    return padded


def _whole_vectors(count: int) -> int:
    return -(-count // LANES) * LANES


def _aligned(*shape: int) -> np.ndarray:
    """Zeros that start on a cache line."""
    size = math.prod(shape)
    memory = np.zeros(size + LANES, np.float32)
    return memory[-memory.ctypes.data // memory.itemsize % LANES :][:size].reshape(shape)


def _outputs(net: NetworkLayout, count: int) -> np.ndarray:
    stride = net.width + LANES
    outputs = _aligned(count, net.n_layers * stride + _whole_vectors(net.n_classes))
    outputs[:, net.width : net.n_layers * stride : stride] = 1  # what the biases multiply
    return outputs


def _row_shares(
    net: NetworkLayout, count: int, n_values: int, n_rows: int, n_train: int
) -> kernels.RowShares:
    n_blocks, length = net.width // LANES, _whole_vectors(n_train)
    settled, velocity, best = _aligned(3, count, n_blocks, n_train, LANES)
    reach, decay = _aligned(2, count, length)
    return kernels.RowShares(
        initial=_aligned(count, n_blocks, n_rows, LANES),
        settled=settled,
        velocity=velocity,
        best=best,
        reach=reach,
        decay=decay,
        moving=np.zeros((count, n_train + 1), np.uint32),
        order=np.arange(n_rows, dtype=np.uint32)[None].repeat(count, axis=0),
        ahead=_aligned(count, n_blocks, AHEAD, LANES),
        errors=_aligned(count, AHEAD, n_values),
        factors=_aligned(AHEAD, length),
        answers=_aligned(_whole_vectors(count * net.n_classes)),
        active=np.zeros(count, np.uint32),
        counting=np.arange(max(n_rows, net.row_length)),
    )


def _unpack(net: NetworkLayout, packed: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Each layer's weights and biases, from the kernels' layout."""
    first, later = np.split(np.nan_to_num(packed), [net.width * net.row_length])
    first = np.hstack(list(first.reshape(-1, net.row_length, LANES)))[:, : net.n_units]
    weights, biases = [first[: net.n_inputs].copy()], [first[net.n_inputs].copy()]
    ends = net.n_units * np.arange(1, net.n_layers)
    for layer in np.split(later.reshape(-1, net.width + LANES), ends):
        weights.append(layer[:, : net.n_units].T.copy())
        biases.append(layer[:, net.width].copy())
    return weights, biases
