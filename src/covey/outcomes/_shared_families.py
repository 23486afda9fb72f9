"""What the lassos and the forests of all outcomes have in common. Each adds a solver and a plan."""

from functools import partial
from typing import Any

from covey.models import Family, ParameterWords, SearchPlan, Shape

PENALTY_WORDS = ParameterWords("penalty", "a penalty of {:.3g}")
PATH_WORDS = {"alpha": PENALTY_WORDS, "l1_ratio": ParameterWords("L1 share", "an L1 share of {:g}")}

forest_family = partial(
    Family,
    name="forest",
    noun="random forest",
    parameters={"n_trees": ParameterWords("trees", "{} trees")},
    is_tuned=False,
    n_inner_folds=5,
)


def lasso_family(regression: str, noun: str = "lasso", **own: Any) -> Family:
    return Family(
        name="lasso",
        noun=noun,
        sentence=f"{regression} with a lasso or elastic-net penalty (Friedman et al. 2010), in "
        "which each category was contrasted with its commonest value",
        parameters=PATH_WORDS,
        is_cheap_in_bulk=True,
        has_formula=True,
        **own,
    )


def untuned_plan(shape: Shape, **setting: Any) -> SearchPlan:
    return shape.plan([{option: [value] for option, value in setting.items()}], **setting)
