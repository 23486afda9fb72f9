"""Logistic regression with an L1 or elastic-net penalty, which leaves most columns out."""

from collections.abc import Sequence

import numpy as np

from covey.fitted import Scorer
from covey.folds import Options, Prepared, Solver
from covey.learners import LassoPath, Loss, ladder, reference_inputs
from covey.models import Family, ParameterWords, SearchPlan, Shape

_L1_RATIOS = (1.0, 0.5)


def _alphas(l1_ratio: float) -> np.ndarray:
    return ladder(2.0**-12 / l1_ratio, l1_ratio, per_halving=2)


class LassoSolver(Solver):
    name = "lasso"

    def __init__(self, fold: Prepared, seed: int) -> None:
        super().__init__(fold, seed)
        self._barred = reference_inputs(fold.transform.preprocessor, fold.x_train)
        self._paths: dict[float, LassoPath] = {}

    def model(self, options: Options) -> Scorer:
        [step] = self._steps([options])
        return self._path(options["l1_ratio"]).model(step)

    def held_out(self, batch: Sequence[Options]) -> list[np.ndarray]:
        scores = np.empty((len(batch), len(self.fold.x_test), self.fold.n_classes))
        ratios, steps = np.array([options["l1_ratio"] for options in batch]), self._steps(batch)
        for ratio in set(ratios):
            own = ratios == ratio
            scores[own] = self._path(ratio).scores(self.fold.x_test, steps[own].tolist())
        return list(scores)

    def _path(self, l1_ratio: float) -> LassoPath:
        fold = self.fold
        if l1_ratio not in self._paths:
            self._paths[l1_ratio] = LassoPath(
                fold.x_train,
                Loss.logistic(fold.labels, fold.n_classes),
                _alphas(l1_ratio),
                l1_ratio,
                free=fold.is_covariate,
                barred=self._barred,
            )
        return self._paths[l1_ratio]

    @staticmethod
    def _steps(batch: Sequence[Options]) -> np.ndarray:
        return np.array([np.abs(_alphas(own["l1_ratio"]) - own["alpha"]).argmin() for own in batch])


def _plan(shape: Shape) -> SearchPlan:
    """It chooses among all columns itself, if memory allows. Only z-scores make a formula."""
    most = shape.gene_counts(())[0] if shape.selects_genes else shape.n_columns
    view = {"n_genes": most} if most < shape.n_columns else {}
    # With more columns than rows, the weakest penalties only separate the classes further.
    weakest = 2.0**-8 if most > shape.n_rows else 0.0
    space = [
        {
            "alpha": [alpha for alpha in _alphas(ratio).tolist() if alpha * ratio >= weakest],
            "l1_ratio": [ratio],
            **{name: [value] for name, value in view.items()},
        }
        for ratio in _L1_RATIOS
    ]
    return SearchPlan(space, {"alpha": 2.0**-5, "l1_ratio": 1.0, **view})


LASSO_FAMILY = Family(
    name="lasso",
    noun="lasso",
    sentence=(
        "a logistic regression with a lasso or elastic-net penalty (Friedman et al. 2010), in "
        "which each category was contrasted with its commonest value"
    ),
    references={
        "Friedman et al. 2010": (
            "Friedman J, Hastie T, Tibshirani R (2010). Regularization paths for generalized "
            "linear models via coordinate descent. Journal of Statistical Software 33(1):1–22."
        )
    },
    parameters={
        "alpha": ParameterWords("penalty", "a penalty of {:.3g}"),
        "l1_ratio": ParameterWords("L1 share", "an L1 share of {:g}"),
    },
    solver=LassoSolver,
    plan=_plan,
    is_cheap_in_bulk=True,
    has_formula=True,
)
