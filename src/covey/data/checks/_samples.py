"""The samples of a wide table seen as a whole: how they lie, and which of them failed."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from covey.data.columns._numeric import is_numeric, numbers_at, row_quantiles

_MOST_FEATURES = 1000
_MOST_ROWS = 400
_SHUFFLES = 50
_FAR = 5  # robust deviations
_MOST_FOLD_CHANGE = 8


class Failure(NamedTuple):
    row: int
    reason: str


@dataclass(frozen=True, eq=False)
class Matrix:
    """Evenly spaced features, enough to stand for all."""

    values: np.ndarray

    @classmethod
    def of(cls, X: pd.DataFrame) -> Self:
        numeric = np.flatnonzero(is_numeric(X))
        return cls(numbers_at(X, numeric[:: len(numeric) // (_MOST_FEATURES + 1) + 1]))

    @cached_property
    def is_raw(self) -> bool:
        """Whether these are amounts, which span orders of magnitude, and not their logarithms."""
        positive = self.values[self.values > 0]
        is_spread = len(positive) and positive.max() > 30 * np.median(positive[::7])
        return bool(is_spread and not (self.values < 0).any())

    @cached_property
    def logs(self) -> np.ndarray:
        """NaN where nothing was detected."""
        return (
            np.log2(np.where(self.values > 0, self.values, np.nan)) if self.is_raw else self.values
        )

    @cached_property
    def standardised(self) -> np.ndarray:
        filled = np.nan_to_num(np.where(np.isnan(self.logs), np.fmin.reduce(self.logs), self.logs))
        centred = filled - filled.mean(axis=0)
        return (centred / centred.std(axis=0).clip(1e-12)).clip(-4, 4).astype(np.float32)

    def components(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's place on the first two, and their shares of the variance."""
        x = np.pad(self.standardised, [(0, 0), (0, 2)])  # there may be fewer than two
        basis = x @ np.random.default_rng(0).normal(size=(x.shape[1], 12)).astype(np.float32)
        for _ in range(4):  # subspace iteration (Halko et al. 2011)
            basis = np.linalg.qr(x @ (x.T @ basis))[0]
        left, sizes, _ = np.linalg.svd(basis.T @ x, full_matrices=False)
        return (basis @ left * sizes)[:, :2], sizes[:2] ** 2 / max(np.square(x).sum(), 1e-12)

    def differs_by(self, codes: np.ndarray, targets: np.ndarray) -> bool:
        """Whether rows of different `codes` differ by more than their outcomes explain."""
        rng = np.random.default_rng(0)
        rows = rng.permutation(len(codes))[:_MOST_ROWS]
        known = _basis(np.column_stack([np.ones(len(rows)), targets[rows]]))
        indicators, x = np.eye(codes.max() + 1)[codes[rows]], self.standardised[rows]
        contrasts = _basis(indicators - known @ (known.T @ indicators)).T.astype(np.float32)
        x = (x - known @ (known.T @ x)).astype(np.float32)
        x /= np.linalg.norm(x, axis=0).clip(1e-6)

        def effect(order: np.ndarray) -> float:
            # Squared again, so that a few large shifts count as well as many small ones.
            return float(np.square(np.square(contrasts[:, order] @ x).sum(axis=0)).sum())

        seen, shuffled = effect(np.arange(len(rows))), list[float]()
        while len(shuffled) < _SHUFFLES:
            shuffled.append(effect(rng.permutation(len(rows))))
            if shuffled[-1] >= seen:
                return False
        # A shuffled contrast is not orthogonal to the outcome, and so explains a little less.
        seen *= (1 - known.shape[1] / len(rows)) ** 2
        return bool(seen > np.mean(shuffled) + 4 * np.std(shuffled))

    def failures(self) -> list[Failure]:
        """Samples in which little was detected, or all is far too low or too high."""
        is_detected, found = ~np.isnan(self.logs), {}
        detected, common = is_detected.mean(axis=1), self.logs[:, is_detected.mean(axis=0) > 0.5]
        if common.shape[1] >= 10:
            shifts = np.nan_to_num(row_quantiles(common - row_quantiles(common.T, 0.5), 0.5))
            is_off = _is_far(shifts) & (np.abs(shifts) > np.log2(_MOST_FOLD_CHANGE))
            # Beyond this they are no logarithms.
            for row in np.flatnonzero(is_off & (np.abs(shifts) < 30)):
                way = "low" if shifts[row] < 0 else "high"
                found[row] = f"{2 ** abs(shifts[row]):,.0f} times too {way}"
        for row in np.flatnonzero(_is_far(detected) & (detected < 0.5 * np.median(detected))):
            has_zeros = self.is_raw and (self.values[row] == 0).any()
            found[row] = f"{1 - detected[row]:.0%} blank{' or zero' * bool(has_zeros)}"
        return [Failure(int(row), found[row]) for row in sorted(found)]


@dataclass(frozen=True, eq=False)
class Samples:
    """What the report shows of them. `batches` has each row's place among `batch_names`."""

    components: np.ndarray
    shares: np.ndarray
    failures: list[Failure]
    batch: str | None = None
    batch_names: tuple[str, ...] = ()
    batches: np.ndarray | None = None
    are_batches_held_out: bool = False


def _basis(columns: np.ndarray) -> np.ndarray:
    left, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return left[:, sizes > 1e-6]


def _is_far(values: np.ndarray) -> np.ndarray:
    deviations = np.abs(values - np.median(values))
    return deviations > _FAR * 1.48 * np.median(deviations)
