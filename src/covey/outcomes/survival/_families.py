"""The kinds of model that predict a time to an event, and the settings that each tries."""

import math

from covey.models import Family, SearchPlan, Shape
from covey.outcomes._shared_families import PENALTY_WORDS, forest_family, lasso_family, untuned_plan
from covey.outcomes.survival import _solvers

# The default adds a lasso from so many columns, of which only a few may matter, and a forest from
# so many rows, which can show an interaction.
_COLUMNS_FOR_A_LASSO, _ROWS_FOR_A_FOREST = 200, 400


def _additive_plan(shape: Shape, n_trials: int | None = None) -> SearchPlan:
    return shape.plan([{"penalty": _solvers.PENALTIES}], penalty=2.0)


def _lasso_plan(shape: Shape, l1_ratios: tuple[float, ...] = (1.0, 0.5)) -> SearchPlan:
    """Noise has gradients of about 1/√rows, and among many columns it enters soon after that."""
    n_inputs = min(shape.n_columns, shape.max_features or shape.n_columns)
    weakest = min(2 * n_inputs / shape.n_rows, 0.5) / math.sqrt(shape.n_rows) / 2
    alphas = {ratio: _solvers.CauseLasso.alphas(ratio, weakest) for ratio in l1_ratios}
    branches = [{"alpha": own, "l1_ratio": [ratio]} for ratio, own in alphas.items()]
    default = min(alphas[1.0], key=lambda alpha: abs(alpha - 0.5 / math.sqrt(shape.n_rows)))
    return shape.plan(branches, alpha=default, l1_ratio=1.0)


def _lasso_in_blend(shape: Shape, n_trials: int | None) -> SearchPlan | None:
    is_wide = min(shape.n_columns, shape.max_features or shape.n_columns) > _COLUMNS_FOR_A_LASSO
    return _lasso_plan(shape, (1.0,)) if is_wide else None


def _forest_in_blend(shape: Shape, n_trials: int | None) -> SearchPlan | None:
    return untuned_plan(shape, n_trees=60) if shape.n_rows >= _ROWS_FOR_A_FOREST else None


ADDITIVE = Family(
    name="additive",
    noun="additive Cox model",
    sentence=(
        "an additive Cox model with a ridge penalty (Verweij and van Houwelingen 1994), in which "
        "numbers also entered as ranks and small cubic splines (unless there were over 200 terms)"
    ),
    references={
        "Verweij and van Houwelingen 1994": (
            "Verweij PJM, van Houwelingen HC (1994). Penalized likelihood in Cox regression. "
            "Statistics in Medicine 13:2427–2436."
        )
    },
    parameters={"penalty": PENALTY_WORDS},
    solver=_solvers.AdditiveSolver,
    plan=_additive_plan,
    plan_in_blend=_additive_plan,
    n_inner_folds=5,
    is_cheap_in_bulk=True,
)
LASSO = lasso_family(
    "a Cox model",
    "Cox lasso",
    solver=_solvers.LassoSolver,
    plan=_lasso_plan,
    plan_in_blend=_lasso_in_blend,
)
FOREST = forest_family(
    sentence=(
        "a random forest of {n_trees} regression trees, grown on martingale residuals (Therneau "
        "et al. 1990) and scaled to log hazard ratios by a Cox model"
    ),
    references={
        "Therneau et al. 1990": (
            "Therneau TM, Grambsch PM, Fleming TR (1990). Martingale-based residuals for survival "
            "models. Biometrika 77:147–160."
        )
    },
    solver=_solvers.ForestSolver,
    plan=lambda shape: untuned_plan(shape, n_trees=300),
    plan_in_blend=_forest_in_blend,
)
