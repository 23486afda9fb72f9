"""Many SVM settings on one set of training rows, with all possible work shared.

Distances are computed once, and the kernel once per γ. Every solve starts from the rung below
it on the one ladder C = 2ᵏ, so a result never depends on which settings were asked for before.
"""

import math
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from covey._errors import CoveyError
from covey.learners import _svm_solver as solver
from covey.learners._svm_machine import Machine, base_matrix

LOWEST_RUNG = 2.0**-5
# The distances and one kernel of this many rows take 1.8 GB.
MAX_ROWS = 15_000
# What one fold may keep between calls. Beyond it work is repeated, with the same results.
_KEPT_BYTES = 48 * 2**20
_BLOCK_ROWS = 128


class SVMSetting(NamedTuple):
    """Checked, resolved options. `class_weight` multiplies C, for each class number."""

    C: float
    gamma: float
    kernel: str = "rbf"
    degree: int = 3
    coef0: float = 0.0
    tol: float = 1e-3
    class_weight: tuple[float, ...] | None = None


class _Pair(NamedTuple):
    """Two classes that both have rows: their column of decisions, and their rows."""

    column: int
    first: int
    second: int
    rows: np.ndarray
    spans: np.ndarray


@dataclass
class _Ladder:
    """How far the class pairs of one kernel have climbed, and what they predicted on the way."""

    states: list[np.ndarray]
    progress: np.ndarray
    rung_sums: np.ndarray
    top: float = 0.0
    decisions: dict[float, np.ndarray] = field(default_factory=dict)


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
        ends = np.cumsum(self._counts)
        spans = np.column_stack([ends - self._counts, ends])
        self._pairs = list(combinations(range(n_classes), 2))
        members = [np.arange(*span) for span in spans.tolist()]
        self._solved = [
            _Pair(column, a, b, np.concatenate([members[a], members[b]]), spans[[a, b]])
            for column, (a, b) in enumerate(self._pairs)
            if self._counts[a] and self._counts[b]
        ]
        self._held_out = np.arange(self._n_train), np.array([[self._n_train, len(self._rows)]])
        present = np.sign(self._counts)
        self._walkovers = np.array([present[a] - present[b] for a, b in self._pairs], np.float64)
        self._bases: dict[str, tuple[np.ndarray, float]] = {}
        self._ladders: dict[tuple, _Ladder] = {}

    def decisions(self, settings: Sequence[SVMSetting]) -> list[np.ndarray]:
        """For each setting, the held-out decision values, of shape (n_test, n_pairs)."""
        by_kernel = defaultdict(list)
        for position, setting in enumerate(settings):
            by_kernel[_ladder_key(setting)].append(position)
        found: dict[int, np.ndarray] = {}
        for key, positions in by_kernel.items():
            ladder = self._ladders.pop(key, None)
            known = ladder.decisions if ladder else {}
            costs = {settings[position].C for position in positions} - known.keys()
            if ladder is None or (costs and min(costs) < ladder.top):
                ladder = self._new_ladder(settings[positions[0]], known)
            if costs:
                self._climb(ladder, settings[positions[0]], costs)
            found |= {position: known[settings[position].C] for position in positions}
            self._keep(key, ladder)
        self._bases = {k: base for k, base in self._bases.items() if base[0].nbytes < _KEPT_BYTES}
        return [found[position] for position in range(len(settings))]

    def machine(self, setting: SVMSetting) -> Machine:
        """The fitted model of one setting."""
        ladder = self._new_ladder(setting, {})
        self._climb(ladder, setting, {setting.C})
        coefficients = np.zeros((self._n_train, len(self._pairs)))
        intercepts = self._walkovers.copy()
        for pair, state, progress in zip(self._solved, ladder.states, ladder.progress, strict=True):
            coefficients[pair.rows, pair.column] = state[solver.BETA]
            intercepts[pair.column] = progress[solver.BIAS]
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
            intercepts,
        )

    def _new_ladder(self, setting: SVMSetting, known: dict[float, np.ndarray]) -> _Ladder:
        weights = setting.class_weight or (1.0,) * self._n_classes
        states = []
        for _, a, b, _, _ in self._solved:
            state = np.zeros((solver.STATE_ROWS, self._counts[a] + self._counts[b]))
            state[solver.LIMIT, : self._counts[a]] = weights[a]
            state[solver.LIMIT, self._counts[a] :] = -weights[b]
            states.append(state)
        progress = np.zeros((len(states), solver.PROGRESS_ENTRIES))
        return _Ladder(states, progress, np.zeros((len(states), self._n_test)), decisions=known)

    def _climb(self, ladder: _Ladder, setting: SVMSetting, wanted: set[float]) -> None:
        first = 2 * ladder.top or LOWEST_RUNG
        rungs = {first * 2.0**k for k in range(math.frexp(max(wanted) / first)[1])}
        steps = sorted(wanted | rungs)
        costs, is_rung = np.array(steps, np.float64), np.array([cost in rungs for cost in steps])
        base, gamma, shift = self._kernel_source(setting)
        decisions = np.zeros((len(self._pairs), len(steps), self._n_test))
        ladder.progress[:, solver.STEP] = 0
        held_out = np.empty((self._n_train, self._n_test), np.float32)
        solver.gather(base, *self._held_out, gamma, shift, held_out)
        memory = np.empty(max([len(pair.rows) for pair in self._solved] + [0]) ** 2, np.float32)
        plan = costs, is_rung, float(setting.tol)
        for at, (column, _, _, rows, spans) in enumerate(self._solved):
            K = memory[: len(rows) ** 2].reshape(len(rows), -1)
            solver.gather(base, rows, spans, gamma, shift, K)
            state = ladder.states[at], ladder.progress[at], ladder.rung_sums[at]
            while not solver.climb(K, held_out, rows, *state, *plan, decisions[column]):
                pass
            if ladder.progress[at, solver.UNCONVERGED]:
                message = "The SVM solver stopped before converging. Scale the columns, or lower C."
                warnings.warn(message, ConvergenceWarning, stacklevel=2)
        ladder.top = max(rungs, default=ladder.top)
        by_step = decisions.transpose(1, 2, 0) + self._walkovers
        ladder.decisions.update(zip(steps, by_step, strict=True))

    def _kernel_source(self, setting: SVMSetting) -> tuple[np.ndarray, float, float]:
        """The arguments with which `gather` gives this setting's kernel."""
        base, mean = self._base(setting.kernel)
        if setting.kernel == "linear":
            return base, -1.0, 0.0
        if setting.kernel == "poly":
            with np.errstate(over="ignore"):
                powers = (setting.gamma * base + setting.coef0) ** int(setting.degree)
            return _finite(powers.astype(np.float32, copy=False)), -1.0, 0.0
        # Near 1, float32 would round away the differences that matter; K − 1 keeps them.
        return base, float(setting.gamma), float(setting.gamma * mean < 1)

    def _base(self, kernel: str) -> tuple[np.ndarray, float]:
        """Distances or products of the training rows with all rows, and their training mean."""
        if kernel not in self._bases:
            rows = self._rows - self._centre(kernel)
            train, n = rows[: self._n_train], self._n_train
            base = np.empty((n, len(rows)), np.float32)
            with np.errstate(over="ignore", invalid="ignore"):
                for start in range(0, n, _BLOCK_ROWS):
                    block = slice(start, start + _BLOCK_ROWS)
                    # Apart, so that held-out rows cannot change the rounding of the others.
                    base[block, :n] = base_matrix(kernel, train[block], train)
                    base[block, n:] = base_matrix(kernel, train[block], rows[n:])
            if kernel == "rbf":
                np.fill_diagonal(base, 0.0)
            self._bases[kernel] = base, float(_finite(base[:, :n].mean()))
        return self._bases[kernel]

    def _centre(self, kernel: str) -> np.ndarray:
        """Centring avoids cancellation, and changes no kernel's solution but the polynomial's."""
        centre = self._rows[: self._n_train].mean(axis=0)
        return np.zeros_like(centre) if kernel == "poly" else centre

    def _keep(self, key: tuple, ladder: _Ladder) -> None:
        """Remember a ladder, forgetting those least recently used."""
        self._ladders[key] = ladder
        numbers = solver.STATE_ROWS * self._n_train * (self._n_classes - 1)
        numbers += len(ladder.decisions) * self._n_test * len(self._pairs)
        while self._ladders and 8 * numbers * len(self._ladders) > _KEPT_BYTES:
            del self._ladders[next(iter(self._ladders))]


def _ladder_key(setting: SVMSetting) -> tuple:
    return setting[2:] if setting.kernel == "linear" else setting[1:]


def _finite(kernel_values: np.ndarray) -> np.ndarray:
    if not np.isfinite(kernel_values).all():
        raise CoveyError("The SVM's kernel overflowed. Scale the columns, or lower the degree.")
    return kernel_values
