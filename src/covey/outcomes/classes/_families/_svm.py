"""The support vector machine with a radial basis kernel."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from covey.fitted import Scorer, class_scores, votes
from covey.folds import Options, Prepared, Solver
from covey.learners import MAX_ROWS, SVMFold, SVMSetting
from covey.models import Family, ParameterWords, PublishedRules, SearchPlan, Shape
from covey.outcomes.classes._families._plenty import PLENTY_OF_ROWS

_MAX_BLENDED_ROWS = 8_000
# A tenth of the held-out solutions' tolerance, and a hundredth of the margin.
_REFIT_TOLERANCE = 0.01
# Each pair of classes is a problem of its own, and 190 of them can speak for the rest.
_MOST_TUNING_CLASSES = 20
# The best three settings are averaged, so their exact order matters little.
_TUNING_ROWS = 250


class SVMSolver(Solver):
    name = "svm"

    def __init__(self, fold: Prepared, seed: int) -> None:
        super().__init__(fold, seed)
        self._ladders = SVMFold(fold.x_train, fold.labels, fold.n_classes, fold.x_test)

    def model(self, options: Options) -> Scorer:
        return self._ladders.machine(SVMSetting(**options, tol=_REFIT_TOLERANCE))

    def held_out(self, batch: Sequence[Options]) -> list[np.ndarray]:
        """Loose solutions rank the settings, and are calibrated, as well as tight ones."""
        decisions = self._ladders.decisions([SVMSetting(**own, tol=None) for own in batch])
        return [class_scores(pairwise, self.fold.n_classes) for pairwise in decisions]


class SVMVotes(SVMSolver):
    """1 for the class that LIBSVM's vote predicts."""

    name = "svm-votes"

    def model(self, options: Options) -> Scorer:
        return self._ladders.machine(SVMSetting(**options))

    def held_out(self, batch: Sequence[Options]) -> list[np.ndarray]:
        decisions = self._ladders.decisions([SVMSetting(**options) for options in batch])
        winners = votes(np.array(decisions), self.fold.n_classes).argmax(axis=-1)
        return list(np.eye(self.fold.n_classes, dtype=np.float32)[winners])


def _plan(shape: Shape) -> SearchPlan:
    """The 399 settings of Rossi (2009), and LIBSVM's default."""
    space = {"C": [2.0**k for k in range(-5, 16)], "gamma": [2.0**k for k in range(-15, 4)]}
    default = {"C": 1.0, "gamma": 1 / shape.n_default_inputs}
    return SearchPlan([space], default, n_trials=50, ladder="C").with_genes(shape)


def _plan_in_blend(shape: Shape, n_trials: int | None) -> SearchPlan:
    """A coarse grid around γ = 1/columns, which is walked. A larger budget gets a finer one."""
    step = 1 if n_trials and n_trials > 100 else 2
    if shape.selects_genes:
        counts = shape.gene_counts((50, 250, 1000))[:3]
        views = [({"n_genes": [count]}, count) for count in counts]
        costs, widths = range(0, 9, step), range(-4, 1, step)
    else:
        views = [({}, shape.n_columns)]
        costs, widths = range(-2, 11, step), range(-6, 3, step)
    space: list[dict[str, Any]] = [
        {
            "C": [2.0**k for k in costs],
            "scaling": ["standard"] if shape.n_rows > PLENTY_OF_ROWS else shape.scalings,
            "gamma": [2.0**k / n_inputs for k in widths],
            **view,
        }
        for view, n_inputs in views
    ]
    default = {**_plan(shape).default, "scaling": "standard"}
    plan = SearchPlan(
        space,
        default,
        n_averaged=3,
        n_fitted_rows=_MAX_BLENDED_ROWS,
        first_cost=4.0,
        n_tuning_rows=_TUNING_ROWS,
    )
    # The genes that part some classes say little about how many all of them need.
    if shape.n_classes <= _MOST_TUNING_CLASSES or shape.selects_genes:
        return plan
    return replace(plan, n_averaged=1, n_tuning_classes=_MOST_TUNING_CLASSES)


SVM_FAMILY = Family(
    name="svm",
    noun="SVM",
    sentence="a support vector machine (SVM) with a radial basis kernel (Cortes and Vapnik 1995)",
    references={
        "Cortes and Vapnik 1995": (
            "Cortes C, Vapnik V (1995). Support-vector networks. Machine Learning 20:273–297."
        )
    },
    parameters={
        "C": ParameterWords("C", "C = {:.5g}"),
        "gamma": ParameterWords("γ", "gamma = {:.3g}"),
    },
    solver=SVMSolver,
    plan=_plan,
    plan_in_blend=_plan_in_blend,
    max_rows=MAX_ROWS,
    is_cheap_in_bulk=True,
    published=PublishedRules(SVMVotes, {"C": (-2, 12), "gamma": (-10, 4)}, swarm=(5, 20)),
)
