"""Training networks on one set of rows, for any number of settings and without validation."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from covey._storable import storable
from covey.learners import _mlp_kernel as kernels
from covey.learners._mlp_kernel import BEST, EPOCH, LANES, SATURATION, NetworkLayout
from covey.learners._partition import assign_folds

# On thousands of columns the published default would have millions of weights.
MAX_DEFAULT_UNITS = 100
_WEIGHT_UPDATES_PER_CALL = 500_000_000
# Training rows lie in [0, 1]. A new row far outside must not overflow float32.
_INPUT_LIMIT = 1e6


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


@storable("mlp_network")
@dataclass(frozen=True)
class Network:
    """A trained network of sigmoid units.

    Attributes
    ----------
    weights, biases : lists of float32 arrays of shapes (n_inputs, n_units) and (n_units,)
    known : boolean array of shape (n_classes,)
        The classes that had training rows. The others get probability 0.
    n_epochs : int
        How long training went on, the epochs after the best one included.
    """

    weights: list[np.ndarray]
    biases: list[np.ndarray]
    known: np.ndarray
    n_epochs: int

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        """The output units' values for each preprocessed row, scaled to sum to 1."""
        outputs = np.clip(x, -_INPUT_LIMIT, _INPUT_LIMIT, dtype=np.float64)
        for weights, biases in zip(self.weights, self.biases, strict=True):
            outputs = special.expit(np.clip(outputs @ weights + biases, -SATURATION, SATURATION))
        return _as_shares(outputs, self.known)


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
        weights, outputs, errors = _allocate(net)
        results = np.empty((n_repeats, len(self._x_test), net.n_classes))
        for repeat in range(n_repeats):
            self._train(setting, repeat, net, weights, outputs, errors)
            kernels.predict(net, weights, self._x_test, outputs, results[repeat])
        return _as_shares(results, self._known)

    def train(self, setting: MLPSetting, n_repeats: int = 1) -> list[Network]:
        """The networks that :meth:`probabilities` predicts with."""
        net = self._layout(setting)
        weights, outputs, errors = _allocate(net)
        networks = []
        for repeat in range(n_repeats):
            n_epochs = self._train(setting, repeat, net, weights, outputs, errors)
            layers = _unpack(net, weights.reshape(4, -1)[BEST])
            networks.append(Network(*layers, self._known, n_epochs))
        return networks

    def _layout(self, setting: MLPSetting) -> NetworkLayout:
        n_classes, n_layers = len(self._known), int(setting.n_layers)
        n_units = int(setting.hidden_units or default_units(self._n_inputs, n_classes))
        row_length, width = self._x.shape[1], _whole_vectors(n_units)
        size = width * row_length + ((n_layers - 1) * n_units + n_classes) * (width + LANES)
        return NetworkLayout(self._n_inputs, n_units, n_layers, n_classes, row_length, width, size)

    def _train(
        self,
        setting: MLPSetting,
        repeat: int,
        net: NetworkLayout,
        weights: np.ndarray,
        outputs: np.ndarray,
        errors: np.ndarray,
    ) -> int:
        """Leave the best weights in `weights`, and return the number of epochs."""
        random = np.array([self._key + repeat], np.uint64)
        weights.fill(0)
        kernels.initialise(net, weights, float(setting.density), random)
        rule = (
            float(setting.learning_rate),
            float(setting.momentum),
            bool(setting.density < 1),
            int(setting.max_epochs),
            int(setting.patience),
        )
        rows = self._x, self._labels, np.arange(self._n_train)
        progress = np.array([0, 0, 0, 0, np.inf, np.inf])
        budget = 1 + _WEIGHT_UPDATES_PER_CALL // net.size
        finished = False
        while not finished:  # Python sees Ctrl-C between the calls.
            finished = kernels.advance(
                net, weights, *rows, rule, outputs, errors, random, progress, budget
            )
        return int(progress[EPOCH])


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
    padded[:, :n_inputs] = np.clip(x, -_INPUT_LIMIT, _INPUT_LIMIT)
    padded[:, n_inputs] = 1
    return padded


def _whole_vectors(count: int) -> int:
    return -(-count // LANES) * LANES


def _allocate(net: NetworkLayout) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The kernels' weights, units' outputs and units' errors, each starting on a cache line."""
    stride = net.width + LANES
    n_weights, n_values = 4 * net.size, net.n_layers * stride + _whole_vectors(net.n_classes)
    memory = np.zeros(n_weights + 2 * n_values + LANES, np.float32)
    memory = memory[-memory.ctypes.data // memory.itemsize % LANES :]
    outputs = memory[n_weights : n_weights + n_values]
    outputs[net.width : net.n_layers * stride : stride] = 1  # what the biases multiply
    return memory[:n_weights], outputs, memory[n_weights + n_values :]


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


def _as_shares(outputs: np.ndarray, known: np.ndarray) -> np.ndarray:
    outputs = outputs * known
    return outputs / outputs.sum(axis=-1, keepdims=True)
