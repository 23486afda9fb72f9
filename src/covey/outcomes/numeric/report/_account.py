"""The report's account of a number: its words, and where its own tables and charts go."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar

import numpy as np
import pandas as pd

from covey.outcomes.numeric.report import _charts, _methods
from covey.outcomes.numeric.report._records import NumberDetails, NumberSummary
from covey.outcomes.numeric.report._verdicts import RIGHT, calibration_verdict, coverage_verdict
from covey.report import (
    Account,
    Answer,
    Cell,
    Row,
    Section,
    Table,
    capitalised,
    figure_cell,
    figure_words,
    number,
    point_words,
    spaced,
)
from covey.results import SignatureFeature
from covey.stats import UNDEFINED, mean_over_tests


class NumberAccount(Account):
    summary: NumberSummary
    details: NumberDetails

    metric_names: ClassVar = {"r2": "R²", "rmse": "RMSE", "mae": "MAE"}
    in_units: ClassVar = "rmse", "mae"
    ranking: ClassVar = "r2"
    ranking_chance: ClassVar = 0.0
    loss: ClassVar = "mean squared error"
    importance_loss: ClassVar = "mean squared error"
    rankings: ClassVar = {
        "correlation": "their correlation with the outcome",
        "forward": "forward selection by least squares on their ranks",
    }
    references: ClassVar = _methods.REFERENCES

    def outcome_words(self) -> str:
        return f"a number, with {_methods.mean_and_sd(self.summary.observed)}"

    def meaning(self) -> str:
        r2, mae = self.figure("r2"), point_words(self.figure("mae"))
        share = (
            f"removes {min(r2.estimate, 0.99):.0%} of the squared error of"
            if r2.estimate >= 0.01
            else "does no better than"
        )
        return (
            f"The model {share} always guessing the mean, which has an R² of 0. A prediction "
            f"is off by {mae} on average (the MAE), where that guess is off by "
            f"{point_words(self.summary.guessing['mae'])}. The RMSE counts large errors for more."
        )

    def estimate_lines(self) -> list[str]:
        guessed = {"r2": "0"} | {
            name: point_words(own, precise=True) for name, own in self.summary.guessing.items()
        }
        return [
            f"{self.metric_words(name)}; guessing the mean gives {guessed[name]}"
            for name in (self.headline, *self.beside)
        ]

    def lines(self) -> Mapping[str, str]:
        bias = self._calibration_verdict and f"{self._calibration_verdict}: {self._calibration}."
        return {"Bias": bias, "Intervals": self._coverage_words}

    def answers(self) -> Iterator[Answer]:
        if verdict := self._calibration_verdict:
            words = f"The calibration has {self._calibration}."
            is_off = verdict.startswith("Predictions")
            yield Answer("Are its predictions right on average?", verdict, [words], is_off)
        if own := self.summary.prediction_intervals:
            verdict = coverage_verdict(own.coverage)
            question = "Can one prediction's interval be believed?"
            yield Answer(question, verdict, [self._coverage_words], not verdict.startswith(RIGHT))

    def performance(self) -> Iterable[Row]:
        return [[self._beside_guessing()]]

    def metrics_note(self) -> str:
        return (
            "RMSE is the root mean squared error and MAE the mean absolute error, both in the "
            "outcome's units."
        )

    def sections(self) -> Iterator[Section]:
        details, target = self.details, self.summary.target
        name = details.variables.get(target or "", target or "outcome")
        lead = spaced(f"The calibration had {self._calibration}.", self._coverage_words)
        rows: list[Row] = [
            [_charts.observed_against_predicted(details, name), self._calibration_table()],
            [_charts.residuals(details, name), _charts.residual_shape(details)],
        ]
        advice = "No point is a single row. For a scatter of those, plot predictions.csv."
        yield Section("calibration", "Observed and predicted", lead, rows, advice=advice)

    def development_words(self) -> str:
        if not (then := self.summary.development and self.summary.development.observed):
            return ""
        now = _methods.mean_and_sd(self.summary.observed)
        return f", and the outcome had {_methods.mean_and_sd(then)}, against {now} here"

    def direction(self, feature: SignatureFeature) -> str:
        gap = feature.by_class[-1] - feature.by_class[0]
        return self._direction(feature, gap, f"where {self.summary.target or 'it'} is high")

    def formula_words(self) -> str:
        words = f"The sum is the predicted {self.label(self.summary.target or 'outcome')}."
        limits = "A number that lies far beyond all those of the study is first moved nearer."
        return spaced(words, limits * (self.summary.procedure.model == "lasso"))

    def blend_parts(self) -> tuple[str, Row]:
        folds = [record.families for record in self.details.records if record.families]
        if len(folds) < len(self.details.records):
            return "", ()
        sizes, rows = [fold.n_rows for fold in folds], []
        for name in folds[0].errors:
            squares = np.average([fold.errors.get(name, np.nan) for fold in folds], weights=sizes)
            rows.append([capitalised(self.family(name).noun), _methods.amount(squares**0.5)])
        rows.append(["The blend", _methods.amount(self.figure("rmse").estimate)])
        note = "These are held-out errors, but to report the least of them would flatter it."
        title = "Each family alone (descriptive)"
        return "", [Table(title, ["Family", "RMSE"], rows, note, strong_row=len(rows) - 1)]

    def captions(self) -> Mapping[str, str]:
        return {
            "prediction": f"predicted {self.label(self.summary.target or 'outcome')}",
            "low": "95% of such patients lie from",
            "high": "up to",
        }

    def mistakes(self) -> pd.DataFrame | None:
        """The rows that lay outside their prediction interval in most of their tests."""
        observed, scores, tested = self.details.labels, self.details.scores, self.details.folds >= 0
        if scores.shape[2] == 1:
            return None
        n_tests, means = tested.sum(axis=0), mean_over_tests(scores, tested)
        is_outside = tested & ((observed < scores[..., 1]) | (observed > scores[..., 2]))
        table = pd.DataFrame(means, columns=["prediction", "low", "high"])
        table.insert(0, "observed", observed)
        worst = np.argsort(-np.abs(observed - means[:, 0]), kind="stable")
        return table.iloc[worst[(2 * is_outside.sum(axis=0) > n_tests)[worst]]]

    def outcome_methods(self) -> Iterable[str]:
        return _methods.outcome_sentences(self.summary)

    def model_methods(self) -> Iterable[str]:
        return _methods.model_sentences(self.summary, self.details)

    def assessment_methods(self) -> Iterable[str]:
        return _methods.assessment_sentences(self.summary)

    def baseline_methods(self, columns: str) -> str:
        how = "beforehand" if self.is_external else "on the same folds"
        return (
            f"A linear regression on {columns} was fitted {how} as a baseline, and the paired "
            "difference in R² was given an interval by the same rule as the other figures."
        )

    @property
    def _calibration_verdict(self) -> str:
        summary = self.summary
        return calibration_verdict(
            summary.calibration, summary.observed.sd, has_signal=summary.better_than_chance
        )

    @property
    def _calibration(self) -> str:
        intercept, slope = (self.summary.calibration[name] for name in ("intercept", "slope"))
        words = f"an intercept of {figure_words(intercept, 0)}, where 0 is ideal"
        if math.isnan(slope.estimate):
            return f"{words}, and no slope, as the predictions hardly vary"
        return f"{words}, and a slope of {figure_words(slope, 1)}, where 1 is"

    @property
    def _coverage_words(self) -> str:
        if not (own := self.summary.prediction_intervals):
            return ""
        low, high = (number(end, ".1%") for end in own.coverage.interval)
        narrow, usual, wide = map(_methods.amount, own.widths)
        return (
            f"The 95% prediction intervals held {own.coverage.estimate:.1%} ({low} to {high}) of "
            f"the {'new' if self.is_external else 'held-out'} rows. Their median width was {usual}"
            + (f", and most were {narrow} to {wide} wide." if narrow != wide else ".")
        )

    def _beside_guessing(self) -> Table:
        rows: list[list[Cell | str]] = [
            [self.metric_names[name], *(figure_cell(at, precise=True) for at in (own, guessed))]
            for name, guessed in self.summary.guessing.items()
            for own in [self.figure(name)]
        ]
        whose = "these rows" if self.is_external else "the training rows"
        return Table(
            "The errors beside those of guessing the mean",
            ["Error", "The model", "The mean"],
            rows,
            f"With 95% intervals. The mean is that of {whose}.",
            name="errors",
        )

    def _calibration_table(self) -> Table:
        calibration, intervals = self.summary.calibration, self.summary.prediction_intervals
        rows: list[list[Cell | str]] = [
            [words, figure_cell(calibration.get(name, UNDEFINED), ideal), str(ideal)]
            for name, words, ideal in (("intercept", "Intercept", 0), ("slope", "Slope", 1))
        ]
        if intervals:
            rows.append(["Share within their interval", figure_cell(intervals.coverage), "0.95"])
        return Table(
            "Calibration",
            ["Figure", "Estimate", "Ideal"],
            rows,
            "With 95% intervals. The intercept is the mean of observed minus predicted. A slope "
            "below 1 means that predictions are too extreme.",
            name="calibration",
        )
