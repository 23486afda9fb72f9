"""Many SVM settings on one set of training rows, with all possible work shared.

Each kernel has a ladder of costs, whose rungs are each solved from their neighbour towards the
root. A setting is finished from the rung beside it, and it alone decides the kind of ladder, so a
result never depends on which settings were asked for before.
"""

import math
import warnings
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, combinations
from typing import Any, NamedTuple

import numpy as np

from covey._errors import CoveyError
from covey.fitted import Machine, base_blocks, pair_classes
from covey.learners import _svm_solver as solver

# The distances and one kernel of this many rows take 1.8 GB.
MAX_ROWS = 15_000
# C times the rows' variance in feature space, at the root. Lower, nearly all rows are support
# vectors; higher, a start from zero takes many iterations.
_ROOT = 4.0
_MOST_DOUBLINGS = 60  # on each side of the root
_TIGHT = 1e-3
# With more columns or fewer rows, one matrix product beats computing distances as they are needed.
_MOST_COLUMNS_ON_DEMAND = 40
_FEWEST_ROWS_ON_DEMAND = 400
# What one fold may keep between calls. Beyond it work is repeated, with the same results.
_KEPT_BYTES = 48 * 2**20


class Spacing(NamedTuple):
    """A kind of ladder: the doublings of C from rung to rung, and the rungs' tolerance."""

    stride: int
    tolerance: float


# Grids ask for every power of 2, and these rungs need no finishing.
_FOR_GRIDS = Spacing(1, _TIGHT)
# A tenth of the margin is enough to tell good settings from bad.
_FOR_CHOOSING = Spacing(2, 0.1)
# Rungs that only lead to a start may be few and rough.
_FOR_STARTS = Spacing(4, 0.5)


class SVMSetting(NamedTuple):
    """Checked, resolved options. `class_weight` multiplies C, for each class number.

    A `tol` of None solves no more tightly than the rung beside it.
    """

    C: float
    gamma: float
    kernel: str = "rbf"
    degree: int = 3
    coef0: float = 0.0
    tol: float | None = 1e-3
    class_weight: tuple[float, ...] | None = None

    @property
    def spacing(self) -> Spacing:
        if self.tol is None:
            return _FOR_CHOOSING
        is_power_of_2 = math.frexp(self.C)[0] == 0.5
        return _FOR_GRIDS if is_power_of_2 and self.tol <= _TIGHT else _FOR_STARTS


class Ladder:
    """The rungs that one kernel has solved, by log₂ C.

    `variance` is that of the rows in the kernel's feature space.
    """

    def __init__(
        self,
        pairs: np.ndarray,
        weights: np.ndarray,
        variance: float,
        spacing: Spacing = _FOR_CHOOSING,
    ) -> None:
        self._pairs, self._weights = pairs, weights
        self._stride, self._loosest = spacing
        self._root = 2 * round(math.log(_ROOT / min(max(variance, 1e-12), 1e30), 4))
        self._n_variables = int(pairs[-1, solver.END]) if len(pairs) else 0
        self._rungs: dict[int, np.ndarray] = {}

    @property
    def n_bytes(self) -> int:
        return 16 * self._n_variables * len(self._rungs)

    def solve(
        self,
        source: solver.Kernel,
        wanted: Sequence[tuple[float, float | None]],
        n_held_out: int = 0,
    ) -> tuple[solver.Solved, np.ndarray]:
        """Solve for each (C, tolerance). Also return the last one's variables, pair after pair."""
        slots: dict[int, int] = {}
        plan: list[tuple] = []
        for output, (cost, tolerance) in enumerate(wanted):
            # The rung at the cost, or the next one towards the root.
            height = min(max(math.log2(cost) - self._root, -_MOST_DOUBLINGS), _MOST_DOUBLINGS)
            rung = self._root + self._stride * math.trunc(height / self._stride)
            slot = self._reach(rung, slots, plan)
            plan.append((cost, tolerance or self._looseness(rung), slot, 2.0**rung, 0, output))
        solutions = np.empty((len(slots) + 1, 2, self._n_variables))
        for rung in slots.keys() & self._rungs.keys():
            solutions[slots[rung]] = self._rungs[rung]
        steps = np.array(plan, np.float64)
        solved = solver.solve(source, self._pairs, self._weights, steps, solutions, n_held_out)
        for rung in slots.keys() - self._rungs.keys():
            self._rungs[rung] = solutions[slots[rung]].copy()
        if not solved.converged:
            from sklearn.exceptions import ConvergenceWarning

            message = "The SVM solver stopped before converging. Scale the columns, or lower C."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return solved, solutions[0, 0]

    def _reach(self, rung: int, slots: dict[int, int], plan: list[tuple]) -> int:
        """Give a rung a slot, and add to the `plan` the unsolved steps that lead to it."""
        if rung not in slots:
            slots[rung] = len(slots) + 1
            if rung not in self._rungs:
                above = rung - self._root
                before = rung - self._stride if above > 0 else rung + self._stride
                source = self._reach(before, slots, plan) if above else -1
                plan.append(
                    (2.0**rung, self._looseness(rung), source, 2.0**before, slots[rung], -1)
                )
        return slots[rung]

    def _looseness(self, rung: int) -> float:
        """Below the root, the decision values vary less in proportion to the cost."""
        return max(self._loosest * 2.0 ** min(rung - self._root, 0), _TIGHT)


def pair_table(counts: Sequence[int]) -> np.ndarray:
    """The solver's table of all pairs of classes, for rows that are sorted by class."""
    ends = list(accumulate(counts))
    spans = [(end - count, end) for count, end in zip(counts, ends, strict=True)]
    rows, offset = [], 0
    for first, second in combinations(spans, 2):
        end = offset + solver.padded(first[1] - first[0] + second[1] - second[0])
        rows.append((*first, *second, offset, end))
        offset = end
    return np.array(rows, np.int64).reshape(-1, 6)


class SVMFold:
    """One-against-one SVMs on finite training rows, and their decisions on held-out rows.

    Class pairs are ordered as by ``combinations(range(n_classes), 2)``, and a positive value
    favours the first of a pair, as in LIBSVM. A class without rows loses to any other.
    """

    def __init__(
        self, x_train: np.ndarray, labels: np.ndarray, n_classes: int, x_test: np.ndarray | None
    ) -> None:
        if len(labels) > MAX_ROWS:
            raise CoveyError(
                f"covey's SVM holds its kernel in memory, so it takes at most {MAX_ROWS:,} "
                f"training rows, not {len(labels):,}. Use the default model, or fewer rows."
            )
        self._order = np.argsort(labels, kind="stable")
        rows = x_train[self._order]
        self._rows = np.asarray(rows if x_test is None else np.vstack([rows, x_test]), np.float64)
        self._n_train, self._n_classes = len(labels), n_classes
        self._n_test = len(self._rows) - self._n_train
        self._counts = np.bincount(labels, minlength=n_classes)
        self._pairs = pair_table(self._counts[self._counts > 0].tolist())
        present = np.sign(self._counts)[pair_classes(n_classes)]
        self._is_solved, self._walkovers = present.all(axis=0), present[0] - present[1]
        self._bases: dict[str, tuple[solver.Base, float]] = {}
        self._ladders: dict[tuple, Ladder] = {}
        self._kept_bytes = 0

    def decisions(self, settings: Sequence[SVMSetting]) -> list[np.ndarray]:
        """For each setting, the held-out decision values, of shape (n_test, n_pairs)."""
        by_kernel = defaultdict(list)
        for position, setting in enumerate(settings):
            by_kernel[_ladder_key(setting)].append(position)
        found: dict[int, np.ndarray] = {}
        for positions in by_kernel.values():
            solved = self._solve([settings[position] for position in positions])[0]
            found.update(
                zip(positions, self._all_pairs(solved.decisions.swapaxes(1, 2)), strict=True)
            )
        self._bases = {
            kernel: (base, variance)
            for kernel, (base, variance) in self._bases.items()
            if base.cells.nbytes < _KEPT_BYTES
        }
        return [found[position] for position in range(len(settings))]

    def machine(self, setting: SVMSetting) -> Machine:
        """The fitted model of one setting."""
        solved, beta = self._solve([setting])
        coefficients = np.zeros((self._n_train, self._n_classes - 1))
        used = np.flatnonzero(beta)
        pair = self._pairs[:, solver.END].searchsorted(used, side="right")
        start, end, second_start, _, offset, _ = self._pairs[pair].T
        first, second = pair_classes(self._n_classes)[:, self._is_solved][:, pair]
        beyond = start + used - offset - end
        rows = beyond + np.where(beyond < 0, end, second_start)
        coefficients[rows, np.where(beyond < 0, second - 1, first)] = beta[used]
        support = np.flatnonzero(coefficients.any(axis=1))
        return Machine(
            setting.kernel,
            float(setting.gamma),
            int(setting.degree),
            float(setting.coef0),
            self._centre(setting.kernel),
            self._order[support],
            self._rows[support],
            coefficients[support],
            self._all_pairs(solved.biases[0]),
            support.searchsorted(np.cumsum(self._counts)),
        )

    def _solve(self, settings: Sequence[SVMSetting]) -> tuple[solver.Solved, np.ndarray]:
        """Solve settings that share a ladder, forgetting the ladders least recently used."""
        first, key = settings[0], _ladder_key(settings[0])
        source, variance = self._kernel(first)
        ladder = self._forget(key)
        if ladder is None:
            weights = np.repeat(first.class_weight or (1.0,) * self._n_classes, self._counts)
            ladder = Ladder(self._pairs, weights, variance, first.spacing)
        result = ladder.solve(source, [(each.C, each.tol) for each in settings], self._n_test)
        self._ladders[key] = ladder
        self._kept_bytes += ladder.n_bytes
        while self._kept_bytes > _KEPT_BYTES:
            self._forget(next(iter(self._ladders)))
        return result

    def _forget(self, key: tuple) -> Ladder | None:
        ladder = self._ladders.pop(key, None)
        self._kept_bytes -= ladder.n_bytes if ladder else 0
        return ladder

    def _all_pairs(self, values: np.ndarray) -> np.ndarray:
        """Add, along the last axis, the pairs in which a class has no rows."""
        if len(self._pairs) == len(self._walkovers):
            return values
        full = np.empty((*values.shape[:-1], len(self._walkovers)))
        full[...] = self._walkovers
        full[..., self._is_solved] = values
        return full

    def _kernel(self, setting: SVMSetting) -> tuple[solver.Kernel, float]:
        """The setting's kernel, and about the variance of the rows in its feature space."""
        base, variance = self._base(setting.kernel)
        if setting.kernel == "linear":
            return solver.Kernel(base, -1.0, 0.0), variance
        if setting.kernel == "poly":
            with np.errstate(over="ignore"):
                powers = (setting.gamma * base.cells + setting.coef0) ** int(setting.degree)
            powers = _finite(powers.astype(np.float32, copy=False))
            variance = powers.diagonal().mean() - powers[:, : self._n_train].mean()
            return solver.Kernel(solver.Base(powers), -1.0, 0.0), float(variance)
        typical = setting.gamma * 2 * variance  # the mean squared distance is twice the variance
        # Near 1, float32 would round away the differences that matter; K − 1 keeps them.
        return solver.Kernel(base, float(setting.gamma), float(typical < 1)), -math.expm1(-typical)

    def _base(self, kernel: str) -> tuple[solver.Base, float]:
        """Distances or products of the training rows with all rows, and their total variance."""
        if kernel not in self._bases:
            rows, n = self._rows - self._centre(kernel), self._n_train
            with np.errstate(over="ignore", invalid="ignore"):
                squares = _finite(np.float32(4 * np.vdot(rows[:n], rows[:n])))
                base = (
                    self._on_demand() if kernel == "rbf" and n >= _FEWEST_ROWS_ON_DEMAND else None
                )
                base = base or solver.Base(_whole_base(kernel, rows, n))
            self._bases[kernel] = base, float(squares) / (4 * n)
        return self._bases[kernel]

    def _on_demand(self) -> solver.Base | None:
        """The columns from which to compute distances, unless that would take too many passes."""
        train = self._rows[: self._n_train]
        is_indicator = (train * train == train).all(axis=0)
        indicators = self._rows[:, is_indicator]
        indicators -= indicators[: len(train)].mean(axis=0).round()
        n_passes = np.count_nonzero(indicators[: len(train)]) / len(train) + (~is_indicator).sum()
        if n_passes > _MOST_COLUMNS_ON_DEMAND:
            return None
        # An outlier would drag the mean so far that float32 would round the other rows.
        measured = self._rows[:, ~is_indicator]
        some = np.sort(measured[: len(train) : len(train) // 15 + 1], axis=0)
        return solver.Base.on_demand(measured - some[len(some) // 2], indicators)

    def _centre(self, kernel: str) -> np.ndarray:
        """Centring avoids cancellation, and changes no kernel's solution but the polynomial's."""
        centre = self._rows[: self._n_train].mean(axis=0)
        return np.zeros_like(centre) if kernel == "poly" else centre


def _whole_base(kernel: str, rows: np.ndarray, n_train: int) -> np.ndarray:
    cells = np.empty((n_train, len(rows)), np.float32)
    # Apart, so that held-out rows cannot change the rounding of the others.
    for part in slice(n_train), slice(n_train, None):
        for block, values in base_blocks(kernel, rows[:n_train], rows[part]):
            cells[block, part] = values
    if kernel == "rbf":
        np.fill_diagonal(cells, 0.0)
    return cells


def _ladder_key(setting: SVMSetting) -> tuple:
    gamma = None if setting.kernel == "linear" else setting.gamma
    kernel = gamma, setting.kernel, setting.degree, setting.coef0
    return *kernel, setting.class_weight, setting.spacing


def _finite(kernel_values: Any) -> Any:
    if not np.isfinite(kernel_values).all():
        raise CoveyError("The SVM's kernel overflowed. Scale the columns, or lower the degree.")
    return kernel_values
