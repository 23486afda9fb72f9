"""How models of a time to an event are tuned, blended and finished, by the partial likelihood."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from covey._errors import CoveyError
from covey.fitted import Formula, Mixture, Model, Published, Results
from covey.models import Calibrator, Inner, Learning, PlainFit, Procedure, TrainingSet
from covey.outcomes.survival import _families
from covey.outcomes.survival._censoring import AtHorizon
from covey.outcomes.survival._cox import CoxLikelihood, RiskSets
from covey.outcomes.survival._link import HazardBlend, Rescaling, SurvivalLink, risk_sets
from covey.outcomes.survival._solvers import RidgeSolver
from covey.outcomes.survival._times import by_words
from covey.stats import CutOff, Likelihood

# Before any row is seen, the first family has this weight, and the others share the rest.
_FIRST_WEIGHT = 0.8
# One over the variance expected of each weight about that, and of the blend's slope about 1.
_WEIGHT_RIDGE, _SLOPE_RIDGE = 30.0, 2.0
_FEWEST_TO_RECALIBRATE = 10


class SurvivalLearning(Learning):
    families: ClassVar = (_families.ADDITIVE, _families.LASSO, _families.FOREST)
    plain: ClassVar = PlainFit(
        RidgeSolver, [{"penalty": own} for own in (16.0, 4.0, 1.0)], {"penalty": 2.0}
    )

    risk_shape = "cloglog"
    estimator_name = "CoveySurvival"

    def estimator_options(self, procedure: Procedure) -> dict[str, Any]:
        return super().estimator_options(procedure) | {"horizon": self.outcome.horizon}

    def check_cut_off(self, cut_off: CutOff, labels: np.ndarray, where: str) -> None:
        state = AtHorizon.of(labels, self.outcome.horizon)
        cut_off.check(state.is_case[~state.is_lost], True, where)

    def calibrator(self, labels: np.ndarray) -> Calibrator:
        """Scores are log hazard ratios already, and rescaling them would shrink the covariates."""
        causes = self._causes(labels)
        unchanged = Rescaling.none(len(causes))

        def judge(scores: np.ndarray) -> tuple[Rescaling, float]:
            if not np.isfinite(scores).all():
                return unchanged, np.nan
            losses = (sets.losses(own).sum() for sets, own in zip(causes, scores.T, strict=True))
            return unchanged, float(sum(losses) / len(labels))

        return judge

    def losses(self, outputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """They add up to the partial likelihood, and each row bears the events expected of it."""
        losses = np.zeros(len(labels))
        for sets, own in zip(self._causes(labels), outputs.T, strict=True):
            losses -= sets.residuals(own)
            losses[sets.rows] += sets.losses(own)
        return losses

    def weighting(self, outputs: np.ndarray, labels: np.ndarray, *, equal: bool) -> HazardBlend:
        weights = np.full(len(outputs), 1 / len(outputs))
        if len(outputs) > 1 and not equal:
            weights = _stacked(outputs, self._causes(labels))
        return HazardBlend(weights)

    def finish(self, model: Model, inner: Inner, rows: TrainingSet, procedure: Procedure) -> Model:
        """Hazard ratios are rescaled to fit the held-out rows, unless some are unpenalised."""
        outputs, mixture = inner.outputs, model.predictor
        if isinstance(mixture, Mixture) and not rows.covariates:
            causes = zip(self._causes(inner.labels), outputs.T, strict=True)
            slopes = np.array([sets.slope(own, _SLOPE_RIDGE) for sets, own in causes])
            line, outputs = Rescaling(0 * slopes, slopes), outputs * slopes
            families = {
                name: [replace(member, calibration=line) for member in members]
                for name, members in mixture.families.items()
            }
            model = replace(model, predictor=replace(mixture, families=families))
        link = SurvivalLink.fit(outputs, inner.labels, self.outcome.horizon)
        return replace(model, link=_with_cut_off(link, procedure.cut_off, outputs, inner.labels))

    def likelihood(self, labels: np.ndarray) -> CoxLikelihood:
        return CoxLikelihood(self._causes(labels)[0])

    def likelihoods(self, labels: np.ndarray) -> list[Likelihood]:
        return [CoxLikelihood(sets) for sets in self._causes(labels)]

    def finish_formula(
        self, model: Model, inner: Inner, rows: TrainingSet, procedure: Procedure
    ) -> Model:
        outputs = model.predictor.outputs(rows.cells())
        link = SurvivalLink.fit(outputs, rows.table.labels, self.outcome.horizon)
        link = _with_cut_off(link, procedure.cut_off, inner.outputs, inner.labels)
        return replace(model, link=link)

    def plain_predictions(self, scores: np.ndarray, labels: np.ndarray) -> Results:
        """A competing event reorders the risks, by as much as it is common."""
        average = np.zeros((len(labels), scores.shape[1]))
        return SurvivalLink.fit(average, labels, self.outcome.horizon).apply(scores, scores)

    def estimator_predictions(self, estimator: Any, X: Any) -> Results:
        """As in scikit-survival, ``predict`` rises with the hazard, and curves are functions."""
        scores = np.asarray(estimator.predict(X), float)
        risks = np.full(len(scores), np.nan)
        if hasattr(estimator, "predict_survival_function"):
            curves, horizon = estimator.predict_survival_function(X), self.outcome.horizon
            risks = 1 - np.array([curve(min(horizon, curve.x[-1])) for curve in curves])
        return {"scores": np.column_stack([risks, scores])}

    def published(self, sums: Formula, paper: Published) -> tuple[Formula, SurvivalLink]:
        """A second sum is a competing event's. Without one, the first gives the risk as it is."""
        horizon, labels = self.outcome.horizon, paper.labels
        if paper.is_column and self.outcome.is_horizon_chosen:
            raise CoveyError("Say with --horizon by which time these are the risks of the event.")
        if len(labels) > self.outcome.n_causes:
            raise CoveyError(
                "The formula allows for a competing event. Name its status with --competing."
            )
        baseline = {"": {horizon: np.exp(-1)}} if paper.is_column else paper.baseline
        known = [baseline.get(label, {}) for label in labels]
        times = sorted(time for time in known[0] if all(time in own for own in known))
        if horizon not in times:
            raise CoveyError(
                f"The formula has no baseline survival at the horizon, {horizon:g}. Add a line "
                "with 'baseline survival' as its column, that time as its level, and the paper's "
                "figure as its coefficient. The time must be in this file's unit."
            )
        hazards = -np.log([[own[time] for own in known] for time in times])
        return sums, SurvivalLink(horizon, np.array(times), hazards, over_time=False)

    def with_horizon(self, model: Model, horizon: float) -> Model:
        link, outcome = model.link, model.outcome
        assert isinstance(link, SurvivalLink)
        if horizon == outcome.horizon:
            return model
        if not 0 < horizon <= link.times[-1]:
            raise CoveyError(
                f"The model gives risks up to {by_words(link.times[-1], outcome.unit)}. Give a "
                "--horizon within that, or fit it again with a later one."
            )
        development = model.development.copy()
        if figures := development.get("metrics"):  # only this one holds for any horizon
            own = {"concordance": figures["concordance"]}
            development |= {"metrics": own, "calibration": {}, "threshold": None}
        of_the_horizon = dict.fromkeys(["threshold", "sensitivity", "specificity"])
        return replace(
            model,
            outcome=replace(outcome, horizon=horizon, is_horizon_chosen=False),
            link=link.by(horizon),
            options=model.options | of_the_horizon | {"horizon": horizon},
            development=development,
            baseline=model.baseline and self.with_horizon(model.baseline, horizon),
        )

    def check_recalibration(self, labels: np.ndarray, groups: np.ndarray | None) -> None:
        super().check_recalibration(labels, groups)
        n_cases = self.outcome.describe(labels)["n_events_by_horizon"]
        if n_cases < _FEWEST_TO_RECALIBRATE:
            raise CoveyError(
                f"--recalibrate needs at least {_FEWEST_TO_RECALIBRATE} events by the horizon, and "
                f"there are {n_cases}. Leave it out, or add rows."
            )

    def recalibrated(self, model: Model, outputs: np.ndarray, labels: np.ndarray) -> Model:
        """The baseline is the new rows' too. The intercept is its shift at the horizon."""
        causes, horizon = self._causes(labels), self.outcome.horizon
        if outputs.shape[1] < len(causes):
            raise CoveyError(
                "--recalibrate needs a model of the competing event too, which this one lacks. "
                "Leave it out."
            )
        slopes = np.array([sets.slope(own) for sets, own in zip(causes, outputs.T, strict=True)])
        old, new = model.link, SurvivalLink.fit(outputs * slopes, labels, horizon)
        assert isinstance(old, SurvivalLink)
        shifts = np.maximum(new.at_horizon, 1e-12) / np.maximum(old.at_horizon, 1e-12)
        link = replace(old, times=new.times, hazards=new.hazards / shifts)
        line = Rescaling(np.log(shifts), slopes)
        link = _with_cut_off(link, CutOff.among(model.options), line.apply(outputs), labels)
        return replace(model, recalibration=line, link=link)

    def _causes(self, labels: np.ndarray) -> list[RiskSets]:
        return risk_sets(labels, self.outcome.n_causes)


def _with_cut_off(
    link: SurvivalLink, wish: CutOff | None, outputs: np.ndarray, labels: np.ndarray
) -> SurvivalLink:
    """Weibull's quantile of the risks, weighted for censoring, meets an aim on new rows."""
    if wish is None or wish.aim == "threshold":
        return replace(link, threshold=wish.value if wish else None)
    state, is_low = AtHorizon.of(labels, link.horizon), wish.aim == "sensitivity"
    rows = np.flatnonzero((state.is_case == is_low) & ~state.is_lost)
    risks = link.risks(outputs[rows], np.array([link.horizon]))[:, 0]
    weights = state.weights[rows[risks.argsort()]] / state.weights[rows].mean()
    levels = (weights.cumsum() - (weights - 1) / 2) / (len(rows) + 1)
    found = np.interp(1 - wish.value if is_low else wish.value, levels, np.sort(risks))
    return replace(link, threshold=float(found if is_low else np.nextafter(found, 2)))


def _stacked(outputs: np.ndarray, causes: list[RiskSets]) -> np.ndarray:
    """A Cox model of the families' held-out outputs, in which no weight is negative."""
    n_others = len(outputs) - 1
    prior = np.append(_FIRST_WEIGHT, np.full(n_others, (1 - _FIRST_WEIGHT) / n_others))
    weights = prior
    for _ in range(3):
        gradient, hessian = _WEIGHT_RIDGE * (weights - prior), _WEIGHT_RIDGE * np.eye(len(prior))
        for sets, x in zip(causes, outputs.T, strict=True):
            own = sets.derivatives(x, x @ weights)
            gradient, hessian = gradient + own.gradient, hessian + own.hessian
        weights = np.maximum(weights - np.linalg.solve(hessian, gradient), 0.0)
    return weights / weights.sum() if weights.any() else prior
