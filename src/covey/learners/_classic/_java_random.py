"""The random numbers of ``java.util.Random``, from the algorithm that its specification fixes."""

import numpy as np

from covey.runtime import kernel

_MULTIPLIER = 0x5DEECE66D
_MASK = (1 << 48) - 1


def java_draws(seed: int, bounds: np.ndarray) -> np.ndarray:
    """Return ``nextInt(bound)`` for each bound in turn, from a fresh ``Random(seed)``.

    Bounds lie between 1 and 2**31 - 1.
    """
    return _draw((int(seed) ^ _MULTIPLIER) & _MASK, np.array(bounds, np.int64))


@kernel
def _draw(state: int, bounds: np.ndarray) -> np.ndarray:
    """Overwrite each bound with a draw below it."""
    position = 0
    while position < len(bounds):
        bound = bounds[position]
        state = (state * _MULTIPLIER + 11) & _MASK
        bits = state >> 17
        if bound & (bound - 1) == 0:
            bounds[position] = (bound * bits) >> 31
            position += 1
        # A draw from the last, partial multiple of the bound would favour small values.
        elif bits - bits % bound + bound - 1 < 1 << 31:
            bounds[position] = bits % bound
            position += 1
    return bounds
