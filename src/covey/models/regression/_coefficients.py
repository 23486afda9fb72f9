"""The regression that a paper reports: unshrunk effects, with intervals."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from covey.data import rounded_to_spread, take_rows
from covey.models._training_set import TrainingSet
from covey.models.regression._imputation import count_imputations, imputed_designs
from covey.models.regression._terms import (
    Predictor,
    batch_terms,
    design_of,
    predictors_of,
    spans_of,
)
from covey.results import Coefficients, Effect, EffectCurve, EffectLine
from covey.stats import Imputed, Regressed, regress

if TYPE_CHECKING:
    from covey.models._procedure import Procedure

_CURVE_POINTS = 40
_MOST_STRATA = 3  # more are bands of the targets, and add nothing to them


class _Contrast(NamedTuple):
    """A difference in a predictor's design. `usual` is one that suits a plot of all predictors."""

    level: str | None
    reference: str | None
    change: np.ndarray
    usual_words: str
    usual: np.ndarray


def coefficients_of(rows: TrainingSet, procedure: "Procedure") -> Coefficients:
    """With blanks, the estimates are multiply imputed, and those of complete rows stand beside."""
    values, outcome, labels = rows.cells(), rows.task.outcome, rows.task.labels
    predictors = predictors_of(rows, values, procedure)
    likelihood, x = outcome.learning.likelihoods(labels)[0], design_of(predictors, values)
    batches = batch_terms(rows)
    complete = np.flatnonzero(~np.isnan(values[:, [own.column for own in predictors]]).any(axis=1))
    count, of_complete = 0, None
    if len(complete) < len(x):
        count = count_imputations(1 - len(complete) / len(x))
        outcomes = np.hstack([outcome.targets(labels), batches, _strata_terms(rows.strata)])
        designs = imputed_designs(predictors, values, outcomes, count, rows.seed)
        fits = [regress(likelihood, np.hstack([own, batches]), rows.groups) for own in designs]
        groups = take_rows(rows.groups, complete)
        if len(complete) >= 2 * x.shape[1] + 2 and outcome.can_learn_from(labels[complete], groups):
            own = outcome.learning.likelihoods(labels[complete])[0]
            of_complete = regress(own, np.hstack([x, batches])[complete], groups)
    else:
        fits = [regress(likelihood, np.hstack([x, batches]), rows.groups)]
    table = _Table(rows, values, fits, of_complete, not likelihood.has_scale)
    parts = list(zip(predictors, spans_of(predictors), strict=True))
    is_separating = np.any([fit.is_separating for fit in fits], axis=0)
    return Coefficients(
        effect=likelihood.effect,
        n_parameters=int(np.count_nonzero(~table.is_redundant[: x.shape[1]])),
        n_complete=len(complete),
        n_imputations=count,
        separating=[table.name(own) for own, span in parts if is_separating[span].any()],
        lines=[line for part in parts for line in table.lines(*part)],
        curves=[table.curve(own, span) for own, span in parts if own.kind in ("log", "spline")],
    )


def _strata_terms(strata: np.ndarray) -> np.ndarray:
    """For a time to an event, these and its targets span the event and the cumulative hazard."""
    indicators = np.eye(strata.max() + 1)[strata, 1:]
    return indicators if strata.max() < _MOST_STRATA else np.zeros_like(indicators)


def _usual_ends(cells: np.ndarray) -> np.ndarray:
    """The rounded quartiles; or if those are one value, that and the median of the others."""
    ends = np.quantile(cells, [0.25, 0.75], method="nearest")
    if ends[0] == ends[1]:
        ends = np.sort([ends[0], np.quantile(cells[cells != ends[0]], 0.5, method="nearest")])
    rounded = rounded_to_spread(ends, cells)
    keeps_sign = rounded[0] > 0 or ends[0] <= 0  # which a logarithm needs
    return rounded if rounded[0] < rounded[1] and keeps_sign else ends


class _Table:
    """Turns fits into the lines and curves of their predictors."""

    def __init__(
        self,
        rows: TrainingSet,
        values: np.ndarray,
        fits: list[Regressed],
        of_complete: Regressed | None,
        is_ratio: bool,
    ) -> None:
        self._rows, self._values, self._is_ratio = rows, values, is_ratio
        self._pooled, self._of_complete = Imputed.of(fits), of_complete
        self.is_redundant = np.any([fit.is_redundant for fit in fits], axis=0)

    def name(self, predictor: Predictor) -> str:
        return str(self._rows.name_of(predictor.column))

    def lines(self, predictor: Predictor, span: np.ndarray) -> Iterator[EffectLine]:
        for own in self._contrasts(predictor):
            yield EffectLine(
                column=self.name(predictor),
                level=own.level,
                reference=own.reference,
                effect=self._effect(self._pooled, self.is_redundant, span, own.change),
                complete=self._complete_effect(span, own.change),
                usual_change=own.usual_words,
                usual=self._effect(self._pooled, self.is_redundant, span, own.usual),
            )

    def curve(self, predictor: Predictor, span: np.ndarray) -> EffectCurve:
        cells = self._cells(predictor)
        low, high = np.quantile(cells, [0.025, 0.975])
        points = np.linspace(low, high, _CURVE_POINTS)
        median = float(f"{np.median(cells):.3g}")
        changes = predictor.design(points) - predictor.design(np.array([median]))
        *figures, _ = self._pooled.effects(self._padded(span, changes))
        estimates, lows, highs = (self._reported(own).tolist() for own in figures)
        return EffectCurve(
            column=self.name(predictor),
            reference=median,
            points=points.tolist(),
            estimates=estimates,
            lows=lows,
            highs=highs,
            knots=predictor.knots,
            p=self._pooled.joint_p(span),
            p_of_bend=self._pooled.joint_p(span[1:]) if len(span) > 1 else None,
        )

    def _contrasts(self, predictor: Predictor) -> Iterator[_Contrast]:
        if predictor.kind == "category":
            names = list(map(str, self._rows.schema.categories[predictor.column]))
            reference = names[predictor.reference]
            for term, change in zip(predictor.terms, np.eye(predictor.width), strict=True):
                level = names[int(term.number)]
                yield _Contrast(level, reference, change, f"{level} against {reference}", change)
            return
        ends = _usual_ends(self._cells(predictor))
        usual, words = np.diff(predictor.design(ends), axis=0)[0], [f"{end:.6g}" for end in ends]
        plotted = f"{words[1]} against {words[0]}", usual
        if predictor.kind == "log":
            yield _Contrast("per doubling", None, np.array([math.log(2)]), *plotted)
        elif predictor.kind == "spline":
            yield _Contrast(words[1], words[0], usual, *plotted)
        else:
            yield _Contrast(None, None, np.ones(1), *plotted)

    def _complete_effect(self, span: np.ndarray, change: np.ndarray) -> Effect | None:
        if (fit := self._of_complete) is None:
            return None
        return self._effect(Imputed.of([fit]), fit.is_redundant, span, change)

    def _effect(
        self, fit: Imputed, is_redundant: np.ndarray, span: np.ndarray, change: np.ndarray
    ) -> Effect | None:
        if is_redundant[span[change != 0]].all():
            return None
        *figures, p = np.ravel(fit.effects(self._padded(span, change[None])))
        estimate, low, high = self._reported(np.array(figures)).tolist()
        return Effect(estimate=estimate, low=low, high=high, p=float(p))

    def _padded(self, span: np.ndarray, changes: np.ndarray) -> np.ndarray:
        contrasts = np.zeros((len(changes), len(self.is_redundant)))
        contrasts[:, span] = changes
        return contrasts

    def _reported(self, linear: Any) -> np.ndarray:
        return np.exp(np.clip(linear, -700, 700)) if self._is_ratio else linear

    def _cells(self, predictor: Predictor) -> np.ndarray:
        cells = self._values[:, predictor.column]
        return cells[~np.isnan(cells)]
