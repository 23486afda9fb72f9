"""Array arithmetic that several learners share, mostly on cells that may be missing."""

from functools import lru_cache

import numpy as np


class Slots:
    """Numbers every declared value of some nominal columns. One more slot means missing."""

    def __init__(self, sizes: np.ndarray) -> None:
        self.sizes = sizes
        self.starts = np.cumsum(sizes) - sizes
        self.missing = int(sizes.sum())

    def of(self, codes: np.ndarray) -> np.ndarray:
        """The slot of each cell."""
        return np.fmin(codes + self.starts, self.missing).astype(np.intp)

    def counts(self, slots: np.ndarray, groups: np.ndarray, n_groups: int) -> np.ndarray:
        """How many rows of each group have each declared value: (n_groups, n_values)."""
        width = self.missing + 1
        cells = slots + (groups * width)[:, None]
        return np.bincount(cells.ravel(), minlength=n_groups * width).reshape(-1, width)[:, :-1]

    def log_frequencies(self, counts: np.ndarray, smoothing: float) -> np.ndarray:
        """Smoothed shares within each column: (n_values + 1, n_groups), 0 for missing."""
        smoothed = counts.T + smoothing
        logarithms = np.zeros((self.missing + 1, len(counts)))
        if self.missing:
            totals = np.add.reduceat(smoothed, self.starts)
            logarithms[:-1] = np.log(smoothed / totals.repeat(self.sizes, axis=0))
        return logarithms

    def modes(self, counts: np.ndarray) -> np.ndarray:
        """Each group's commonest value in each column, the first declared on ties."""
        if not self.missing:
            return np.zeros((len(counts), 0))
        codes = np.arange(self.missing) - self.starts.repeat(self.sizes)
        return np.minimum.reduceat(codes - counts * self.missing, self.starts, 1) % self.missing


def membership(groups: np.ndarray, n_groups: int) -> np.ndarray:
    """A (n_groups, n_rows) matrix whose product with a table sums each group's rows."""
    return (groups == np.arange(n_groups)[:, None]).astype(np.float64)


def typical_values(
    values: np.ndarray, sizes: np.ndarray, groups: np.ndarray, n_groups: int
) -> np.ndarray:
    """Each group's mean or mode in each column, or 0 where it has no known value."""
    nominal, known = sizes > 0, values == values
    members = membership(groups, n_groups)
    typical = members @ np.where(known, values, 0.0) / np.maximum(members @ known, 1)
    if nominal.any():
        slots = Slots(sizes[nominal])
        counts = slots.counts(slots.of(values[:, nominal]), groups, n_groups)
        typical[:, nominal] = slots.modes(counts)
    return typical


def known_range(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest known value of each column and the distance to its highest; 0 if none."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return np.where(low == low, low, 0.0), np.where(high > low, high - low, 0.0)


def softmax(scores: np.ndarray) -> np.ndarray:
    """Turn log-scores of shape (n_choices, n_rows) into shares, in place."""
    scores -= scores.max(axis=0)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=0)
    return scores


def row_keys(rows: np.ndarray) -> np.ndarray:
    """One byte string per row, so that whole rows can be sorted and looked up."""
    return np.ascontiguousarray(rows).view(f"S{rows.shape[1] * rows.itemsize}").ravel()


def midpoints(inclusive: np.ndarray, exclusive: np.ndarray) -> np.ndarray:
    """Halfway between the two, but never rounded onto `exclusive`."""
    halfway = inclusive / 2 + exclusive / 2
    return np.where(halfway == exclusive, inclusive, halfway)


@lru_cache(maxsize=16)
def count_logs(bits: int) -> np.ndarray:
    """n·log₂ n for the counts up to 2 ** bits, which spares most logarithms."""
    counts = np.arange(2**bits + 1.0)
    return counts * np.log2(np.maximum(counts, 1))
