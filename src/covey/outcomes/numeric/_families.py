"""The kinds of model that predict a number. A score is the prediction itself."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from covey.fitted import Additive, AdditiveBasis, Linear, Scorer
from covey.folds import Options, OutOfBagSolver, Prepared, Solver
from covey.learners import KernelRidge, Loss, grow_regression_forest
from covey.models import Family, ParameterWords, SearchPlan, Shape
from covey.outcomes._path_solver import PathSolver, free_terms
from covey.outcomes._shared_families import (
    PATH_WORDS,
    PENALTY_WORDS,
    forest_family,
    lasso_family,
    untuned_plan,
)

_ADDITIVE_L1_RATIO = 0.2
# The sizes expected of a curved number's terms: itself, its rank and its two splines.
_SPREADS = (1.0, 0.7, 0.5, 0.35)
# Each column has four terms in the additive model, so a wide table offers it only its best.
_MOST_ADDITIVE_COLUMNS = 2000


class LassoSolver(PathSolver):
    name = "linear-lasso"
    tolerance = 1e-6  # a tighter one predicts no better, and takes six times as long on a spectrum

    def loss(self) -> Loss:
        return Loss.squared(self.fold.labels)


class AdditiveSolver(LassoSolver):
    """Each number also enters as its rank and as a spline, penalised the more the more it bends."""

    name = "linear-additive"
    per_halving = 1
    tolerance = 1e-4

    def __init__(self, fold: Prepared, seed: int) -> None:
        super().__init__(fold, seed)
        self._basis = AdditiveBasis.fit(fold.x_train)

    def model(self, options: Options) -> Scorer:
        return Additive(self._basis, self._linear(options))

    def _terms(self, x: np.ndarray) -> np.ndarray:
        return self._basis.transform(x)

    def _penalties(self) -> dict[str, Any]:
        spreads = self._basis.spreads(self.fold.x_train.shape[1], _SPREADS)
        return {"free": free_terms(self.fold, len(spreads)), "spreads": spreads}


class RidgeSolver(Solver):
    name = "linear-ridge"

    def model(self, options: Options) -> Scorer:
        x, numbers, is_free = self.fold.x_train, self.fold.labels, self.fold.is_covariate
        means, penalties = x.mean(axis=0), np.full(x.shape[1], options["penalty"])
        if is_free is not None:
            penalties[is_free] = 1e-6
        x = x - means
        weights = np.linalg.solve(x.T @ x + np.diag(penalties), x.T @ numbers)[:, None]
        return Linear(weights, numbers.mean() - means @ weights)


class KernelRidgeSolver(OutOfBagSolver):
    """``gamma`` is in units of the inputs' total variance, so it means the same in any table."""

    name = "kernel-ridge"

    def __init__(self, fold: Prepared, seed: int) -> None:
        super().__init__(fold, seed)
        self._ridges: dict[float, KernelRidge] = {}

    def model(self, options: Options) -> Scorer:
        return self._ridge(options["gamma"]).model(np.array([options["penalty"]]))

    def held_out(self, batch: Sequence[Options]) -> list[np.ndarray]:
        return self._each(batch, lambda fit, own: fit.model(own).scores(self.fold.x_test))

    def out_of_bag(self, batch: Sequence[Options]) -> list[np.ndarray]:
        return self._each(batch, KernelRidge.left_out)

    def _each(self, batch: Sequence[Options], predict: Any) -> list[np.ndarray]:
        gammas, penalties = np.array([[own["gamma"], own["penalty"]] for own in batch]).T
        scores: dict[int, np.ndarray] = {}
        for gamma in np.unique(gammas).tolist():
            own = np.flatnonzero(gammas == gamma)
            scores.update(zip(own, predict(self._ridge(gamma), penalties[own]).T, strict=True))
        return [scores[at][:, None] for at in range(len(batch))]

    def _ridge(self, gamma: float) -> KernelRidge:
        if gamma not in self._ridges:
            x = self.fold.x_train
            scaled = gamma / (x.var(axis=0).sum() or 1.0)
            self._ridges[gamma] = KernelRidge(x, self.fold.labels, scaled, self.seed)
        return self._ridges[gamma]


class TreeSolver(OutOfBagSolver):
    name = "regression-trees"

    def with_out_of_bag(self, options: Options) -> tuple[Scorer, np.ndarray]:
        (n_rows, n_columns), randomised = self.fold.x_train.shape, options["random_thresholds"]
        # Most columns of a narrow table, and a third of some dozens. Random thresholds need more.
        tried = round((2.5 if randomised else 2) * n_columns**0.5)
        trees, out_of_bag = grow_regression_forest(
            self.fold.x_train,
            self.fold.labels,
            n_trees=options["n_trees"],
            randomised=randomised,
            max_features=tried,
            min_leaf=2 if n_rows <= 10_000 else 5,
            seed=self.seed,
        )
        return trees, out_of_bag[:, None]


def _lasso_plan(shape: Shape) -> SearchPlan:
    # With more columns than rows, the weakest penalties only fit the noise more closely.
    weakest = 2.0**-7 if shape.n_inputs() > shape.n_rows else 0.0
    branches = [
        {"alpha": LassoSolver.alphas(ratio, weakest), "l1_ratio": [ratio]} for ratio in (1.0, 0.5)
    ]
    return shape.plan(branches, alpha=2.0**-4, l1_ratio=1.0)


def _additive_plan(shape: Shape, n_trials: int | None = None) -> SearchPlan:
    ratio, most = _ADDITIVE_L1_RATIO, _MOST_ADDITIVE_COLUMNS
    weakest = 2.0**-7 if shape.n_inputs(most) > shape.n_rows else 2.0**-10
    alphas = AdditiveSolver.alphas(ratio, weakest)
    return shape.plan(
        [{"alpha": alphas, "l1_ratio": [ratio]}], most, alpha=alphas[5], l1_ratio=ratio
    )


def _kernel_plan(shape: Shape, n_trials: int | None = None) -> SearchPlan:
    """A nearly linear kernel, which suits spectra, and narrower ones on z-scores and on ranks.

    Few columns leave room for more bends.
    """
    narrowing = 1 / shape.n_inputs()
    penalties = [10 ** (power / 2) for power in range(-12, 5)]
    kernels = [("standard", 0.02, penalties[:-2]), ("standard", 0.2 + narrowing, penalties[6:])]
    if "rank" in shape.scalings:
        kernels.append(("rank", 0.1 + narrowing, penalties[6:]))
    branches = [
        {"scaling": [scaling], "gamma": [gamma], "penalty": own} for scaling, gamma, own in kernels
    ]
    return shape.plan(branches, scaling="standard", gamma=0.2 + narrowing, penalty=1.0)


ADDITIVE = Family(
    name="additive",
    noun="additive model",
    sentence=(
        "an additive elastic net (on each number, its rank and a small spline of that rank; "
        "Friedman et al. 2010)"
    ),
    parameters=PATH_WORDS,
    solver=AdditiveSolver,
    plan=_additive_plan,
    plan_in_blend=_additive_plan,
    is_cheap_in_bulk=True,
)
KERNEL_RIDGE = Family(
    name="kernel_ridge",
    noun="kernel ridge",
    sentence=(
        "a kernel ridge regression (with a radial basis on at most 400 centres; Williams and "
        "Seeger 2001)"
    ),
    references={
        "Williams and Seeger 2001": (
            "Williams CKI, Seeger M (2001). Using the Nyström method to speed up kernel machines. "
            "Advances in Neural Information Processing Systems 13:682–688."
        )
    },
    parameters={
        "penalty": PENALTY_WORDS,
        "gamma": ParameterWords("γ × total variance", "gamma = {:.3g} over the total variance"),
    },
    solver=KernelRidgeSolver,
    plan=_kernel_plan,
    plan_in_blend=_kernel_plan,
    n_inner_folds=5,
    is_cheap_in_bulk=True,
)
EXTRA_TREES = forest_family(
    name="extra_trees",
    noun="extra trees",
    sentence="{n_trees} extremely randomised regression trees (Geurts et al. 2006)",
    solver=TreeSolver,
    plan=lambda shape: untuned_plan(shape, n_trees=300, random_thresholds=True),
    plan_in_blend=lambda shape, _: untuned_plan(shape, n_trees=50, random_thresholds=True),
)
FOREST = forest_family(
    sentence="a random forest of {n_trees} regression trees (Breiman 2001)",
    solver=TreeSolver,
    plan=lambda shape: untuned_plan(
        shape, n_trees=300 if shape.n_rows <= 5000 else 100, random_thresholds=False
    ),
)
LASSO = lasso_family("a linear regression", solver=LassoSolver, plan=_lasso_plan)
