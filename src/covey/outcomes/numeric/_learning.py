"""How models of a number are tuned, blended and finished. The loss is the squared error."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from covey._errors import CoveyError
from covey.fitted import Formula, Mixture, Model, Published, Results
from covey.models import Calibrator, Inner, Learning, PlainFit, Procedure, TrainingSet
from covey.outcomes.numeric import _families
from covey.outcomes.numeric._link import Line, NumberBlend, NumberLink
from covey.outcomes.numeric._prediction_intervals import fit_link, is_non_negative
from covey.stats import LeastSquares

# The blend's weights are drawn towards those of unrelated errors, and its slope towards 1, by as
# much as the evidence of so many held-out rows.
_PRIOR_ROWS = 40


class NumberLearning(Learning):
    families: ClassVar = (
        _families.ADDITIVE,
        _families.KERNEL_RIDGE,
        _families.EXTRA_TREES,
        _families.LASSO,
        _families.FOREST,
    )
    estimator_name: ClassVar = "CoveyRegressor"
    plain: ClassVar = PlainFit(
        _families.RidgeSolver, [{"penalty": own} for own in (0.1, 3.0, 30.0)], {"penalty": 3.0}
    )

    def calibrator(self, labels: np.ndarray) -> Calibrator:
        def judge(scores: np.ndarray) -> tuple[Line, float]:
            errors = labels - scores[:, 0]
            loss = float(errors @ errors / len(errors))
            return Line(), loss if loss < np.inf else np.nan

        return judge

    def losses(self, outputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return (labels - outputs[:, 0]) ** 2

    def weighting(self, outputs: np.ndarray, labels: np.ndarray, *, equal: bool) -> NumberBlend:
        weights = np.full(len(outputs), 1 / len(outputs))
        if len(outputs) == 1:  # which may be a formula
            return NumberBlend(weights)
        if not equal:
            weights = _least_squares_weights(outputs[..., 0] - labels)
        line = _line(weights @ outputs[..., 0], labels, _PRIOR_ROWS)
        return NumberBlend(weights, line, is_non_negative(labels))

    def finish(self, model: Model, inner: Inner, rows: TrainingSet, procedure: Procedure) -> Model:
        groups = None if rows.groups is None else rows.groups[inner.rows]
        values = rows.table.values[inner.rows]
        link = fit_link(inner.outputs, inner.labels, values, model.used_columns, groups, rows.seed)
        return replace(_bounded(model, rows), link=link)

    def finish_twin(
        self, model: Model, inner: Inner, rows: TrainingSet, procedure: Procedure
    ) -> Model:
        return replace(_bounded(model, rows), link=NumberLink())

    def likelihood(self, labels: np.ndarray) -> LeastSquares:
        return LeastSquares(labels)

    def finish_formula(
        self, model: Model, inner: Inner, rows: TrainingSet, procedure: Procedure
    ) -> Model:
        return self.finish(model, inner, rows, procedure)

    def estimator_predictions(self, estimator: Any, X: Any) -> Results:
        predicted = np.asarray(estimator.predict(X), float)
        if not np.isfinite(predicted).all():
            raise CoveyError(f"{type(estimator).__name__} predicted NaN or infinity for some rows.")
        return {"scores": predicted.reshape(len(predicted), 1)}

    def published(self, sums: Formula, paper: Published) -> tuple[Formula, NumberLink]:
        paper.check_plain("a number")
        return sums, NumberLink()

    def recalibrated(self, model: Model, outputs: np.ndarray, labels: np.ndarray) -> Model:
        """The intervals are those of the new rows' errors too."""
        line, no_cells = _line(outputs[:, 0], labels, 0), np.empty((len(labels), 0))
        link = fit_link(line.apply(outputs), labels, no_cells, np.empty(0, int), None, seed=0)
        return replace(model, recalibration=line, link=link)


def _bounded(model: Model, rows: TrainingSet) -> Model:
    """With closer fences than a risk needs, as the error that a wild cell makes has no bound.

    They lie half a column's range beyond its ends, and much further beyond a long tail. A lasso
    has them too.
    """
    if not isinstance(model.predictor, Mixture):
        return model
    fences = rows.fences.copy()
    fenced = np.flatnonzero(np.isfinite(fences[0]))
    values = rows.table.values.take(fenced, axis=1)
    low, high, mean = np.fmin.reduce(values), np.fmax.reduce(values), np.nanmean(values, axis=0)
    tails = np.array([mean - low, high - mean]) / (high - low)
    below, above = (high - low) * np.maximum(16 * tails**5, 0.5)
    fences[:, fenced] = np.clip([low - below, high + above], *fences[:, fenced])
    return replace(model, predictor=model.formula or model.predictor, fences=fences)


def _least_squares_weights(errors: np.ndarray) -> np.ndarray:
    """Weights that sum to 1 and leave the least squared error, without any that are negative."""
    products = errors @ errors.T
    products /= products.trace() or 1.0
    products += np.diag(_PRIOR_ROWS / errors.shape[1] * products.diagonal() + 1e-12)
    weights, kept = np.zeros(len(errors)), np.arange(len(errors))
    while (found := np.linalg.solve(products[np.ix_(kept, kept)], np.ones(len(kept)))).min() < 0:
        kept = np.delete(kept, found.argmin())
    weights[kept] = found / found.sum()
    return weights


def _line(predicted: np.ndarray, observed: np.ndarray, prior_rows: float) -> Line:
    """The least-squares line, which never turns the predictions round."""
    centred, prior = predicted - predicted.mean(), prior_rows * (observed - predicted).var()
    squares = centred @ centred + prior
    slope = max(float((centred @ observed + prior) / squares), 0.0) if squares > 0 else 1.0
    return Line(float(observed.mean() - slope * predicted.mean()), slope)
