"""The regression that predicts: maximum likelihood, shrunk by one factor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from covey._errors import CoveyError
from covey.data import Task, take_rows, tamed
from covey.fitted import Formula, Model, Unchanged
from covey.folds import Results
from covey.models._training_set import Inner, TrainingSet, as_table, training_set
from covey.models.regression._terms import (
    Predictor,
    batch_terms,
    blank_predictors,
    check_terms,
    design_of,
    predictors_of,
    spans_of,
)
from covey.stats import level_of, regress

if TYPE_CHECKING:
    from covey.models._procedure import Procedure

_MOST_PARAMETERS, _MOST_IN_A_RIVAL = 500, 100


@dataclass(frozen=True)
class Regression:
    """The method for ``--model regression``."""

    procedure: "Procedure"

    def check(self, task: Task, n_rows: int) -> None:
        if self.procedure.max_features is not None:
            raise CoveyError(
                "--model regression selects nothing, so it takes no --max-features. Leave columns "
                "out with --drop, or use --model lasso."
            )
        task.outcome.learning.likelihoods(task.labels)  # which refuses an outcome that has none
        check_terms(training_set(task), self.procedure)
        count, most = self._count_parameters(task), min(len(task) // 2, _MOST_PARAMETERS)
        if count > most:
            raise CoveyError(
                f"A regression of these columns has {count:,} parameters, and {len(task):,} rows "
                f"allow at most {most:,}. Leave columns out with --drop, or use --model lasso."
            )

    def is_a_fair_rival(self, task: Task) -> bool:
        """Whether anyone would fit it to this task, and it costs little beside a blend."""
        try:
            task.outcome.learning.likelihoods(task.labels)
        except CoveyError:
            return False
        return self._count_parameters(task) <= min(len(task) // 3, _MOST_IN_A_RIVAL)

    def _count_parameters(self, task: Task) -> int:
        if len(task.feature_names) > _MOST_PARAMETERS:  # which spares a wide table the work
            return len(task.feature_names)
        rows = training_set(task)
        return sum(own.width for own in predictors_of(rows, rows.cells(), self.procedure))

    def describe(self, rows: TrainingSet) -> dict[str, Any]:
        return {}

    def fit(self, rows: TrainingSet, *, with_untuned: bool) -> tuple[Model, None]:
        predictors, x = self._design(rows)
        intercepts, coefficients, shrinkage = _shrunk(rows, x, np.arange(len(x)))
        splits, outputs = rows.inner_splits(self.procedure.cv), []
        for train, test in splits:
            levels, slopes, _ = _shrunk(rows, x, train)
            outputs.append(levels + x[test] @ slopes)
        tested = np.concatenate([split.test for split in splits])
        design = {"n_folds": len(splits), "shrinkage": shrinkage}
        model = rows.model(_formula(predictors, intercepts, coefficients), inner=design)
        inner = Inner(np.vstack(outputs), rows.table.labels[tested], tested)
        return rows.outcome.learning.finish_formula(model, inner, rows, self.procedure), None

    def ranking_of(self, training: Task, X: Any) -> Results:
        """Predictions for `X` that are fit to judge discrimination by. They need no inner folds."""
        rows = training_set(training)
        predictors, x = self._design(rows)
        formula = _formula(predictors, *_shrunk(rows, x, np.arange(len(x)))[:2])
        sums = formula.sums(tamed(rows.schema.encode(as_table(X)), rows.fences))
        return rows.outcome.learning.plain_predictions(sums, rows.table.labels)

    def _design(self, rows: TrainingSet) -> tuple[list[Predictor], np.ndarray]:
        values = rows.cells()
        predictors = predictors_of(rows, values, self.procedure) + blank_predictors(values)
        predictors.sort(key=lambda own: own.column)
        return predictors, design_of(predictors, values)


def _shrunk(
    rows: TrainingSet, x: np.ndarray, train: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Intercepts and coefficients, with a column for each likelihood; and the first's factor."""
    likelihoods = rows.outcome.learning.likelihoods(rows.table.labels[train])
    x, groups = x[train], take_rows(rows.groups, train)
    design = np.hstack([x, batch_terms(rows)[train]])
    fits = [regress(likelihood, design, groups) for likelihood in likelihoods]
    coefficients = np.column_stack([fit.shrinkage * fit.coefficients[: x.shape[1]] for fit in fits])
    intercepts = np.array(list(map(level_of, likelihoods, (x @ coefficients).T)))
    return intercepts, coefficients, fits[0].shrinkage


def _formula(
    predictors: Sequence[Predictor], intercepts: np.ndarray, coefficients: np.ndarray
) -> Formula:
    parts = zip(predictors, spans_of(predictors), strict=True)
    terms = [term for own, span in parts for term in own.fitted_terms(coefficients[span])]
    return Formula(intercepts, terms, Unchanged())
