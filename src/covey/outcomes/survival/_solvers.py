"""Solvers of log hazard ratios: a column for the event, and one for any competing event."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from covey._privacy import FEWEST_ROWS
from covey.fitted import Additive, AdditiveBasis, Linear, Scorer
from covey.folds import Options, OutOfBagSolver, Prepared, Solver
from covey.learners import LassoPath, Loss, grow_regression_forest
from covey.outcomes._path_solver import PathSolver, free_terms
from covey.outcomes.survival._censoring import EVENT
from covey.outcomes.survival._link import HazardForest, risk_sets

# One over the variance that the log hazard ratio is expected to have, before any row is seen.
PENALTIES = [2.0**power for power in range(6, -4, -1)]
# The sizes expected of a curved number's terms: itself, its rank and its two splines.
_SPREADS = (0.7, 0.7, 0.35, 0.2)
# Among more inputs than this, no study has events enough to learn a shape for each.
_MOST_CURVED = 200
_MOST_ROWS_PER_TREE = 5000
# Beyond this, finding the principal components takes less time than it saves.
_TERMS_PER_ROW = 1.0


def _cox_loss(labels: np.ndarray, cause: int) -> Loss:
    return Loss.cox(labels[:, 0], labels[:, 1] == EVENT + cause)


def _side_by_side(models: Sequence[Any]) -> Linear:
    weights = np.hstack([own.weights for own in models])
    return Linear(weights, np.concatenate([own.intercepts for own in models]))


class _Components:
    """A wide table as its principal components, for which the ridge penalty is the same.

    The free terms stay as they are, and come first. The largest component has a standard deviation
    of `stretch`, by whose square a penalty must be divided.
    """

    def __init__(self, terms: np.ndarray, spreads: np.ndarray, is_free: np.ndarray) -> None:
        self._free, self._means, deviations = np.flatnonzero(is_free), terms.mean(0), terms.std(0)
        scales = spreads * ~is_free / np.where(deviations > 1e-9, deviations, np.inf)
        standard = (terms - self._means) * scales
        squares, rows = np.linalg.eigh(standard @ standard.T)
        rows, squares = (own[..., squares > 1e-9 * squares[-1]] for own in (rows, squares))
        self._scaled, self._to_rows = standard * scales, rows / squares
        lengths, n_free = np.sqrt(squares), len(self._free)
        self.terms = np.hstack([terms[:, is_free], rows])
        self.spreads = np.r_[np.ones(n_free), lengths / lengths[-1]]
        self.is_free = np.arange(len(self.spreads)) < n_free
        self.stretch = lengths[-1] / math.sqrt(len(terms))

    def of_the_table(self, linear: Linear) -> Linear:
        """A model of the components, as one of the table's own terms."""
        weights = self._scaled.T @ (self._to_rows @ linear.weights[~self.is_free])
        weights[self._free] = linear.weights[self.is_free]
        return Linear(weights, -self._means @ weights)


class RidgeSolver(Solver):
    """Cox's model with a ridge ``penalty`` on all but the covariates."""

    name = "cox-ridge"

    def __init__(self, fold: Prepared, seed: int) -> None:
        super().__init__(fold, seed)
        terms, spreads = self._terms()
        is_free = free_terms(fold, len(spreads))
        spreads[is_free] = 1.0
        alphas = np.array(PENALTIES) * max(np.square(spreads[~is_free]).sum(), 1) / len(terms)
        self._components: _Components | None = None
        if np.count_nonzero(~is_free) > _TERMS_PER_ROW * len(terms):
            self._components = own = _Components(terms, spreads, is_free)
            terms, spreads, is_free = own.terms, own.spreads, own.is_free
            alphas /= own.stretch**2
        self._paths = [
            LassoPath(terms, loss, alphas, 0.0, free=is_free, spreads=spreads, tolerance=1e-6)
            for loss in (_cox_loss(fold.labels, cause) for cause in range(fold.outcome.n_causes))
        ]

    def model(self, options: Options) -> Scorer:
        return self._linear([PENALTIES.index(options["penalty"])])

    def held_out(self, batch: Sequence[Options]) -> list[np.ndarray]:
        steps = [PENALTIES.index(options["penalty"]) for options in batch]
        scores = self._linear(steps).scores(self._expanded(self.fold.x_test))
        return [scores[:, at :: len(steps)] for at in range(len(steps))]

    def _terms(self) -> tuple[np.ndarray, np.ndarray]:
        return self.fold.x_train, np.ones(self.fold.x_train.shape[1])

    def _expanded(self, x: np.ndarray) -> np.ndarray:
        return x

    def _linear(self, steps: list[int]) -> Linear:
        """A score for each cause and step."""
        linear = _side_by_side([path.models(steps) for path in self._paths])
        return self._components.of_the_table(linear) if self._components else linear


class AdditiveSolver(RidgeSolver):
    """Each number also enters as its rank and as a spline, penalised the more the more it bends."""

    name = "cox-additive"

    def model(self, options: Options) -> Scorer:
        return Additive(self._basis, self._linear([PENALTIES.index(options["penalty"])]))

    @cached_property
    def _basis(self) -> AdditiveBasis:
        x = self.fold.x_train
        return AdditiveBasis.fit(x if x.shape[1] <= _MOST_CURVED else x[:, :0])

    def _terms(self) -> tuple[np.ndarray, np.ndarray]:
        x = self.fold.x_train
        return self._basis.transform(x), self._basis.spreads(x.shape[1], _SPREADS)

    def _expanded(self, x: np.ndarray) -> np.ndarray:
        return self._basis.transform(x)


class CauseLasso(PathSolver):
    """The elastic net of one cause.

    Noise in a gradient grows as the root of the events, and so does a competing event's penalty.
    """

    tolerance: ClassVar = 1e-7

    def __init__(self, fold: Prepared, seed: int, cause: int) -> None:
        super().__init__(fold, seed)
        counts = np.bincount(fold.labels[:, 1].astype(int), minlength=3)
        self._cause, self._factor = cause, math.sqrt(counts[EVENT + cause] / max(counts[EVENT], 1))

    def _steps(self, batch: Sequence[Options], l1_ratio: float) -> list[int]:
        return super()._steps([{"alpha": self._factor * own["alpha"]} for own in batch], l1_ratio)

    def loss(self) -> Loss:
        return _cox_loss(self.fold.labels, self._cause)


class LassoSolver(Solver):
    name = "cox-lasso"

    def __init__(self, fold: Prepared, seed: int) -> None:
        super().__init__(fold, seed)
        self._causes = [CauseLasso(fold, seed, cause) for cause in range(fold.outcome.n_causes)]

    def model(self, options: Options) -> Scorer:
        return _side_by_side([own.model(options) for own in self._causes])

    def held_out(self, batch: Sequence[Options]) -> list[np.ndarray]:
        return list(np.concatenate([own.held_out(batch) for own in self._causes], axis=2))


class ForestSolver(OutOfBagSolver):
    """Regression trees on martingale residuals, which a Cox model turns into log hazard ratios."""

    name = "martingale-forest"

    def with_out_of_bag(self, options: Options) -> tuple[Scorer, np.ndarray]:
        x, forests, slopes, held_out = self.fold.x_train, [], [], []
        for sets in risk_sets(self.fold.labels, self.fold.outcome.n_causes):
            trees, left_out = grow_regression_forest(
                x,
                sets.residuals(np.zeros(len(x))),
                n_trees=options["n_trees"],
                randomised=False,
                max_features=math.ceil(math.sqrt(x.shape[1])),
                min_leaf=int(np.clip(len(x) // 20, FEWEST_ROWS, 10)),
                share=min(0.7, _MOST_ROWS_PER_TREE / len(x)),
                seed=self.seed,
            )
            forests.append(trees)
            slopes.append(sets.slope(left_out, 0.1))
            held_out.append(slopes[-1] * left_out)
        return HazardForest(forests, np.array(slopes)), np.column_stack(held_out)
