"""The range of one parameter, and how coordinates in [0, 1] stand for its values."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from covey._errors import CoveyError

# Quantiles stop short of 0 and 1, where a distribution may be infinite, zero or out of range.
TAIL = 1e-6
# The share of a distribution, at either end, that counts as its edge.
EDGE = 0.02
# The share of a distribution, on either side of a value, that counts as its neighbourhood.
NEARBY = 0.05
LONGEST_LISTING = 100_000
ABSENT: Any = object()


class Unordered:
    """A list of values with no order. Each has a coordinate, and the largest one wins."""

    is_uniform = True

    def __init__(self, values: Iterable[Any]) -> None:
        self.values = list({token(value): value for value in values}.values())
        self.size: float = len(self.values)
        self.n_coordinates = len(self.values) if len(self.values) > 2 else len(self.values) - 1

    def decode(self, coordinates: np.ndarray) -> list[Any]:
        if self.n_coordinates == 0:
            return self.values * len(coordinates)
        chosen = coordinates.argmax(axis=1) if self.size > 2 else coordinates[:, 0] >= 0.5
        return [self.values[index] for index in chosen.tolist()]

    def snap(self, coordinates: np.ndarray) -> np.ndarray:
        """One point for all those that decode to the same value, well inside their region."""
        if self.size > 2:
            return 0.25 + 0.5 * (coordinates.argmax(axis=1)[:, None] == np.arange(self.size))
        return 0.25 + 0.5 * (coordinates >= 0.5)

    def find(self, value: Any) -> Any:
        """The range's own version of `value`, or ABSENT."""
        wanted = token(value)
        return next((own for own in self.values if token(own) == wanted), ABSENT)

    def edge(self, value: Any) -> str | None:
        """Whether `value` is the "lowest" or the "highest" of a range that has an inside."""
        return None

    def around(self, value: Any) -> "Parameter":
        """A finer range near `value`."""
        return Unordered([value])


class Ordered(Unordered):
    """A list of numbers, which share one coordinate in ascending order."""

    def __init__(self, values: Iterable[Any], weights: np.ndarray | None = None) -> None:
        super().__init__(values)
        self.n_coordinates = min(len(self.values) - 1, 1)
        self.ascending = sorted(self.values)
        self.is_uniform = weights is None or bool(np.ptp(weights) == 0)
        shares = np.cumsum(np.ones(len(self.values)) if weights is None else weights)
        self._boundaries = shares[:-1] / shares[-1]
        self._centres = (shares - np.diff(shares, prepend=0) / 2) / shares[-1]

    def decode(self, coordinates: np.ndarray) -> list[Any]:
        if self.n_coordinates == 0:
            return super().decode(coordinates)
        return [
            self.ascending[i] for i in self._boundaries.searchsorted(coordinates[:, 0]).tolist()
        ]

    def snap(self, coordinates: np.ndarray) -> np.ndarray:
        return self._centres[self._boundaries.searchsorted(coordinates)]

    def find(self, value: Any) -> Any:
        if not is_number(value):
            return ABSENT
        # 1 and 1.0 are one value, unless the list has both.
        index = bisect_left(self.ascending, value)
        equal = [own for own in self.ascending[index : index + 2] if own == value]
        return value if len(equal) == 2 else equal[0] if equal else ABSENT

    def edge(self, value: Any) -> str | None:
        if self.size < 3 or not is_number(value):
            return None
        return {self.ascending[0]: "lowest", self.ascending[-1]: "highest"}.get(value)

    def around(self, value: Any) -> "Parameter":
        values = [own for own in self.ascending if math.isfinite(own)]
        if len(values) < 2 or not is_number(value) or not math.isfinite(value):
            return super().around(value)
        low = min(values[max(bisect_left(values, value) - 1, 0)], value)
        high = max(values[min(bisect_right(values, value), len(values) - 1)], value)
        whole = all(isinstance(own, int | np.integer) for own in [*values, value])
        if whole and high - low < LONGEST_LISTING:
            between = np.arange(low, high + 1)
            geometric = low > 0 and _is_geometric(values)
            # Weights of 1/value are uniform in the logarithm.
            return Ordered(between.tolist(), 1 / between if geometric else None)
        if low > 0 and _is_geometric(values):
            return Continuous(lambda share: low * (high / low) ** share, whole=whole)
        return Continuous(lambda share: low + (high - low) * share, whole=whole)


class Continuous:
    """A distribution with too many values to list. Its coordinate is the quantile."""

    size = math.inf
    n_coordinates = 1
    is_uniform = False
    values: Sequence[Any] = ()

    def __init__(self, quantile: Any, cdf: Any = None, *, whole: bool = False) -> None:
        self._quantile, self._cdf, self._whole = quantile, cdf, whole

    def decode(self, coordinates: np.ndarray) -> list[Any]:
        values = self._quantile(coordinates[:, 0].clip(TAIL, 1 - TAIL))
        return (np.rint(values).astype(np.int64) if self._whole else values).tolist()

    def snap(self, coordinates: np.ndarray) -> np.ndarray:
        if not self._whole or self._cdf is None:
            return coordinates
        values = self._quantile(coordinates.clip(TAIL, 1 - TAIL))
        return (self._cdf(values - 1) + self._cdf(values)) / 2

    def find(self, value: Any) -> Any:
        if self._cdf is None or not is_number(value) or (self._whole and value % 1):
            return ABSENT
        # The ends of a range such as loguniform(1, 100) come back with a rounding error.
        low, high = self._quantile(np.array([0.0, 1.0]))
        inside = (
            low + self._whole <= value <= high or np.isclose([low, high], value, 1e-12, 0).any()
        )
        return (int if self._whole else float)(value) if inside else ABSENT

    def edge(self, value: Any) -> str | None:
        share = self._cdf(value) if is_number(value) else 0.5
        return "lowest" if share <= EDGE else "highest" if share >= 1 - EDGE else None

    def around(self, value: Any) -> "Parameter":
        if not is_number(value):
            return Unordered([value])
        low, high = np.clip(self._cdf(value) + np.array([-NEARBY, NEARBY]), 0, 1)
        return Continuous(lambda u: self._quantile(low + (high - low) * u), whole=self._whole)


Parameter = Unordered | Continuous


def read_parameter(name: str, given: Any) -> Parameter:
    """The range that a list or a distribution describes."""
    if isinstance(given, Parameter):
        return given
    if hasattr(given, "ppf"):
        return _read_distribution(name, given)
    if hasattr(given, "rvs"):
        # Without quantiles, a fixed sample stands for the distribution.
        rng = np.random.RandomState(0)
        given = [given.rvs(random_state=rng) for _ in range(1000)]
    if isinstance(given, np.ndarray) and given.ndim == 1:
        given = given.tolist()
    if isinstance(given, str) or not isinstance(given, Sequence) or not len(given):
        raise CoveyError(
            f"The values of {name!r} must be a non-empty list or a SciPy distribution, not "
            f"{given!r}. Put a single value in a list."
        )
    return Ordered(given) if all(map(is_number, given)) else Unordered(given)


def _read_distribution(name: str, distribution: Any) -> Parameter:
    try:
        low, high = distribution.support()
    except TypeError:
        low = high = math.nan
    if not low <= high:
        raise CoveyError(
            f"The distribution of {name!r} has missing or invalid arguments. "
            "Give one such as scipy.stats.loguniform(0.01, 100)."
        )
    whole = hasattr(distribution, "pmf")
    if whole and high - low < LONGEST_LISTING:
        values = np.asarray(getattr(distribution, "xk", np.arange(int(low), int(high) + 1)))
        weights = distribution.pmf(values)
        return Ordered(values[weights > 0].tolist(), weights[weights > 0])
    return Continuous(distribution.ppf, distribution.cdf, whole=whole)


def is_number(value: Any) -> bool:
    numeric = isinstance(value, int | float | np.integer | np.floating)
    return numeric and not isinstance(value, bool) and value == value


def token(value: Any) -> Any:
    """A hashable identity. 1, 1.0 and True differ, as they do for `max_features`."""
    if (kind := type(value)) is float or kind is int or kind is str:  # most are, in a hot loop
        return kind, value
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float | int | str):
        return type(value), value
    if isinstance(value, list | tuple):
        return type(value), *map(token, value)
    if isinstance(value, Mapping):
        return frozenset((key, token(item)) for key, item in value.items())
    return value if isinstance(value, Hashable) else id(value)


def _is_geometric(ascending: list[Any]) -> bool:
    """Whether the positive values are spaced more evenly in their logarithms than as they are."""
    positive = np.array([value for value in ascending if value > 0], dtype=float)
    if len(positive) < 3:
        return len(positive) == 2 and positive[1] >= 10 * positive[0]
    steps, log_steps = np.diff(positive), np.diff(np.log(positive))
    return bool(log_steps.std() / log_steps.mean() < steps.std() / steps.mean())
