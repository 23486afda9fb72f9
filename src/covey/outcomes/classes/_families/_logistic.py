"""Logistic regression with an L2 penalty."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from covey.fitted import Linear, Scorer
from covey.folds import Options, Prepared, Solver
from covey.learners import COSTS, LogisticPath
from covey.models import Family, ParameterWords, SearchPlan, Shape

# A covariate is stretched so far that its coefficient is too small for the penalty to notice.
_STRETCH = 1000.0
_TUNING_ROWS = 400


class LogisticSolver(Solver):
    name = "logistic"

    def __init__(self, fold: Prepared, seed: int) -> None:
        x_train, x_test, self._stretch = fold.x_train, fold.x_test, np.ones(1)
        if fold.is_covariate is not None:
            self._stretch = np.where(fold.is_covariate, _STRETCH, 1)
            x_train, x_test = x_train * self._stretch, x_test * self._stretch
        self._path = LogisticPath(x_train, fold.labels, fold.n_classes, x_test)

    def divided(self, train: np.ndarray, test: np.ndarray) -> Self:
        part = copy(self)
        part._path = self._path.divided(train, test)
        return part

    def model(self, options: Options) -> Scorer:
        linear = self._path.model(options["C"])
        return Linear(linear.weights * self._stretch[:, None], linear.intercepts)

    def held_out(self, batch: Sequence[Options]) -> list[np.ndarray]:
        return [self._path.held_out(options["C"]) for options in batch]


def _plan(shape: Shape) -> SearchPlan:
    space = {"C": list(COSTS), "scaling": shape.scalings}
    plan = SearchPlan([space], {"C": 1.0, "scaling": "standard"})
    return plan.with_genes(shape, counts=(10, 50, 250, 1000))


def _plan_in_blend(shape: Shape, n_trials: int | None) -> SearchPlan:
    """On wide tables it keeps all the genes, and so sees what the SVM's selection misses."""
    plan = replace(_plan(shape), first_cost=0.25, n_tuning_rows=_TUNING_ROWS)
    if not shape.selects_genes:
        return plan
    most = shape.gene_counts(())
    space = [{**plan.space[0], "n_genes": most}]
    return replace(plan, space=space, default={**plan.default, "n_genes": most[0]})


LOGISTIC_FAMILY = Family(
    name="logistic",
    noun="logistic regression",
    sentence="an L2-penalised logistic regression",
    parameters={"C": ParameterWords("C", "C = {:.5g}")},
    solver=LogisticSolver,
    plan=_plan,
    plan_in_blend=_plan_in_blend,
    frees_covariates=True,
)
