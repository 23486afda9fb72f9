"""Logistic regression with an L1 or elastic-net penalty, which leaves most columns out."""

from covey.learners import Loss
from covey.models import SearchPlan, Shape
from covey.outcomes._path_solver import PathSolver
from covey.outcomes._shared_families import lasso_family

_L1_RATIOS = (1.0, 0.5)


class LassoSolver(PathSolver):
    name = "lasso"
    top = 0.5

    def loss(self) -> Loss:
        return Loss.logistic(self.fold.labels, self.fold.n_classes)


def _plan(shape: Shape) -> SearchPlan:
    """It chooses among all columns itself, if memory allows. Only z-scores make a formula."""
    # With more columns than rows, the weakest penalties only separate the classes further.
    weakest = 2.0**-8 if shape.n_inputs() > shape.n_rows else 0.0
    space = [{"alpha": LassoSolver.alphas(own, weakest), "l1_ratio": [own]} for own in _L1_RATIOS]
    return shape.plan(space, alpha=2.0**-5, l1_ratio=1.0)


LASSO_FAMILY = lasso_family(
    "a logistic regression", solver=LassoSolver, plan=_plan, frees_covariates=True
)
