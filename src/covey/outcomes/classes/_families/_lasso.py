"""Logistic regression with an L1 or elastic-net penalty, which leaves most columns out."""

from covey.learners import Loss
from covey.models import Family, SearchPlan, Shape
from covey.outcomes._path_solver import PATH_WORDS, PathSolver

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


LASSO_FAMILY = Family(
    name="lasso",
    noun="lasso",
    sentence=(
        "a logistic regression with a lasso or elastic-net penalty (Friedman et al. 2010), in "
        "which each category was contrasted with its commonest value"
    ),
    parameters=PATH_WORDS,
    solver=LassoSolver,
    plan=_plan,
    is_cheap_in_bulk=True,
    has_formula=True,
    frees_covariates=True,
)
