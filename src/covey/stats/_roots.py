"""Where a function is zero. SciPy's solvers would add a tenth to a short run, by their import."""

from collections.abc import Callable

_HALVINGS = 55


def root(function: Callable[[float], float], one_end: float, other_end: float) -> float:
    """The point between the two ends at which `function` changes its sign."""
    is_positive = function(one_end) > 0
    for _ in range(_HALVINGS):
        middle = (one_end + other_end) / 2
        if (function(middle) > 0) == is_positive:
            one_end = middle
        else:
            other_end = middle
    return middle
