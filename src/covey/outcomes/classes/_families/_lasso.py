"""Logistic regression with an L1 or elastic-net penalty, which leaves most columns out."""

from covey.learners import Loss
from covey.models import Family, ParameterWords, SearchPlan, Shape
from covey.outcomes._paths import FRIEDMAN_2010, PathSolver

_L1_RATIOS = (1.0, 0.5)


class LassoSolver(PathSolver):
    name = "lasso"
    top = 0.5

    def loss(self) -> Loss:
        return Loss.logistic(self.fold.labels, self.fold.n_classes)


def _plan(shape: Shape) -> SearchPlan:
    """It chooses among all columns itself, if memory allows. Only z-scores make a formula."""
    most = shape.gene_counts(())[0] if shape.selects_genes else shape.n_columns
    view = {"n_genes": most} if most < shape.n_columns else {}
    # With more columns than rows, the weakest penalties only separate the classes further.
    weakest = 2.0**-8 if most > shape.n_rows else 0.0
    space = [
        {
            "alpha": LassoSolver.alphas(ratio, weakest),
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
    references=FRIEDMAN_2010,
    parameters={
        "alpha": ParameterWords("penalty", "a penalty of {:.3g}"),
        "l1_ratio": ParameterWords("L1 share", "an L1 share of {:g}"),
    },
    solver=LassoSolver,
    plan=_plan,
    is_cheap_in_bulk=True,
    has_formula=True,
)
