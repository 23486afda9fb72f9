"""A network of sigmoid units."""

from dataclasses import dataclass

import numpy as np

from covey._storable import storable

# Net inputs are clipped here, as in training, where a sigmoid is within float32's precision of 1.
_SATURATION = 16.0
# Training rows lie in [0, 1]. A new row far outside must not overflow float32.
INPUT_LIMIT = 1e6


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
        outputs = np.clip(x, -INPUT_LIMIT, INPUT_LIMIT, dtype=np.float64)
        for weights, biases in zip(self.weights, self.biases, strict=True):
            net = np.clip(outputs @ weights + biases, -_SATURATION, _SATURATION)
            outputs = 1 / (1 + np.exp(-net))
        return as_shares(outputs, self.known)


def as_shares(outputs: np.ndarray, known: np.ndarray) -> np.ndarray:
    outputs = outputs * known
    return outputs / outputs.sum(axis=-1, keepdims=True)
