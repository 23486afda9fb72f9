"""The report's account of classes: its words, and where its own tables and charts go."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from covey.charts import Chart
from covey.outcomes.classes.report import _charts, _methods, _tables, _votes
from covey.outcomes.classes.report._records import ClassDetails, ClassSummary
from covey.report import Account, Row, cut_off_words, decision_words, spaced
from covey.results import FitRecord, SignatureFeature
from covey.stats import ACCURACY, AUC, BRIER, LOG_LOSS, METRICS, ClassPredictions, shown_beside

_RARE = 0.2
_BARE_ANSWER = re.compile(r"yes|no|true|false|[-+]?[\d.]+|.", re.IGNORECASE)


class ClassAccount(Account):
    summary: ClassSummary
    details: ClassDetails

    metric_names: ClassVar = {name: metric.words for name, metric in METRICS.items()}
    ranking: ClassVar = AUC.name
    loss: ClassVar = "log-loss"
    importance_loss: ClassVar = "Brier score"
    paired_interval: ClassVar = (
        "a corrected resampled t interval (Nadeau and Bengio 2003), widened for the limited number "
        "of rows"
    )
    ratio: ClassVar = "odds ratio"
    events_note: ClassVar = "Events are the rows of the rarest class."
    rankings: ClassVar = _methods.RANKINGS

    @cached_property
    def predictions(self) -> ClassPredictions:
        summary, details, samples = self.summary, self.details, self.details.samples
        return ClassPredictions(
            labels=details.labels,
            predicted=details.predicted,
            scores=details.scores.astype(float),
            folds=details.folds,
            positive=None if summary.positive is None else summary.scored_classes[0],
            groups=details.groups,
            batches=samples.batches if samples and not samples.are_batches_held_out else None,
            cross_validated=not summary.procedure.external,
            has_probabilities=summary.procedure.probabilities,
        )

    def outcome_words(self) -> str:
        summary = self.summary
        text = ", ".join(f"{name} ({count:,})" for name, count in summary.classes.items())
        return text + f". The positive class is {summary.positive}" * (summary.positive is not None)

    @property
    def headline(self) -> str:
        return AUC.name if self._accuracy_caveat else self.summary.metric

    @property
    def headline_chance(self) -> float:
        return 0.5 if self._accuracy_caveat else self.summary.chance

    @property
    def beside(self) -> list[str]:
        names = dict.fromkeys([*shown_beside(self.headline), self.summary.metric])
        return [name for name in names if name != self.headline]

    def meaning(self) -> str:
        summary, figure = self.summary, self.figure(self.headline)
        text = METRICS[self.headline].meaning.format(
            low=figure.interval[0],
            high=figure.interval[1],
            chance=self.headline_chance,
            percent=_percent(figure.estimate),
            chance_percent=_percent(self.headline_chance),
            commonest=max(summary.classes, key=summary.classes.__getitem__),
            subject="a class" if summary.positive is None else f"“{summary.positive}”",
            averaged=", averaged over the classes" if summary.positive is None else "",
        )
        return spaced(text, self._cut_off_words("recall", "specificity"))

    def headline_remark(self) -> str:
        return self._accuracy_caveat and (
            f"Accuracy says little here, as {self._accuracy_caveat}: always giving the commoner "
            f"class scores {self.summary.chance:.3f}."
        )

    def more_rows_words(self) -> str:
        if not (needed := self.summary.rows_needed):
            return ""
        groups = f", in about {needed.groups:,} groups," if needed.groups else ""
        text = (
            f"By extrapolation, roughly {needed.rows:,} rows in all{groups} would narrow the "
            f"interval of the {self.metric_names[needed.metric]} to ±{needed.half_width:g}."
        )
        if (name := needed.rare_class) is not None:
            text += (
                f" The rare class “{name}” is what limits it: that needs about "
                f"{needed.rare_rows:,} rows, and has {self.strata[name]:,}."
            )
        return text

    def estimate_lines(self) -> list[str]:
        if not self._accuracy_caveat:
            return super().estimate_lines()
        caveat = f"; chance is {self.summary.chance:.3f}; {self._accuracy_caveat}"
        return [
            self.metric_words(AUC.name),
            decision_words(self, "recall", "specificity"),
            self.metric_words(ACCURACY.name) + caveat,
            *(self.metric_words(name) for name in self.beside if name != ACCURACY.name),
        ]

    def lines(self) -> Mapping[str, str]:
        not_said = [] if self._accuracy_caveat else ["recall", "specificity"]
        return {"Cut-off": self._cut_off_words(*not_said, "precision", "npv")}

    def metric_words(self, metric: str) -> str:
        words, rule = super().metric_words(metric), self.summary.procedure.intervals
        is_pooled = metric == AUC.name and rule and rule.pooled_auc and "undefined" not in words
        return words.replace("AUC", "AUC of the pooled folds") if is_pooled else words

    def counts(self, part: Any) -> Mapping[str, int]:
        return {name: n for name, n in part.classes.items() if name == self.summary.positive}

    @property
    def strata(self) -> Mapping[str, int]:
        return self.summary.classes

    def performance(self) -> Iterable[Row]:
        has_own_section = self.summary.mean_risk is not None
        return [
            [_tables.confusion(self)],
            [_tables.each_class(self)],
            [
                _charts.roc(self),
                _charts.precision_recall(self),
                None if has_own_section else self.calibration_chart(),
            ],
        ]

    def metrics_note(self) -> str:
        return "Precision (PPV), recall (sensitivity), specificity and the like are " + (
            "means over the classes, each against the rest, as is the AUC."
            if self.summary.positive is None
            else f"those of the positive class, “{self.summary.positive}”."
        )

    @property
    def page_only(self) -> Collection[str]:
        return ["precision-recall", *["classes"] * (self.summary.positive is not None)]

    @property
    def event_words(self) -> str:
        return str(self.summary.positive)

    def calibration_chart(self) -> Chart | None:
        return _charts.calibration(self) if self.summary.procedure.probabilities else None

    def calibration_metrics(self) -> Mapping[str, float]:
        return {own.name: own.chance_level(self.predictions) for own in (BRIER, LOG_LOSS)}

    def decision_parts(self) -> Row:
        return [_tables.likelihood_ratios(self)]

    def development_words(self) -> str:
        summary, then = self.summary, self.summary.development
        if summary.positive is None or not (then and then.n_rows):
            return ""
        before = then.classes[summary.positive] / then.n_rows
        now = summary.classes[summary.positive] / summary.n_rows
        return f", and {before:.0%} of rows were {summary.positive} against {now:.0%} here"

    def blend_parts(self) -> tuple[str, Row]:
        return _tables.families_alone(self)

    def vote_parts(self) -> tuple[str, Row]:
        return _votes.parts(self.details)

    def inner_metric(self) -> str | None:
        record = self.details.records[0]
        if record.ensemble and "best_fitness" in record.ensemble.history:
            return ACCURACY.name
        if record.trials:
            namesake = METRICS.get(record.trials.scoring or "")
            return namesake.name if namesake and namesake.is_scorer else None
        return self.summary.procedure.decision_rule

    def by_fold(self, metric: str) -> np.ndarray:
        return METRICS[metric].by_fold(self.predictions)

    def importance_of(self, record: FitRecord) -> np.ndarray:
        """The record sums over the classes, but with two the Brier score is that of one risk."""
        return np.array(record.importance) / (1 if self.summary.positive is None else 2)

    def direction(self, feature: SignatureFeature) -> str:
        """How it differs in the positive class, or else in the class that stands out most."""
        summary, gaps = self.summary, np.array(feature.by_class) - np.mean(feature.by_class)
        own = max(summary.scored_classes, key=lambda label: abs(gaps[label]))
        name = list(summary.classes)[own]
        is_bare = summary.target and _BARE_ANSWER.fullmatch(name)
        where = f"where {summary.target} is {name}" if is_bare else f"in {name}"
        return self._direction(feature, gaps[own], where)

    def formula_words(self) -> str:
        if self.summary.positive is not None:
            return f"The probability of {self.summary.positive} is 1 / (1 + exp(−sum))."
        return (
            "Each class has its own sum. Its probability is exp(its sum), divided by the total of "
            "those over all classes."
        )

    def captions(self) -> Mapping[str, str]:
        target, positive = self.label(self.summary.target or "the class"), self.summary.positive
        shown = self.summary.classes if positive is None else [positive]
        return {f"probability_{own}": f"probability that {target} is {own}" for own in shown}

    def mistakes(self) -> pd.DataFrame:
        return _tables.mistakes(self)

    def outcome_methods(self) -> Iterable[str]:
        return _methods.outcome_sentences(self.summary, self.label(self.summary.target or ""))

    def calibration_step(self) -> str:
        return "Platt calibration (Platt 1999)" * self.summary.procedure.calibrated

    def own_model_methods(self) -> Iterable[str]:
        return _votes.model_sentences(self.summary.procedure.model, self.details)

    def model_methods(self) -> Iterable[str]:
        return _methods.model_sentences(self.summary, self.details)

    def assessment_methods(self) -> Iterable[str]:
        return _methods.assessment_sentences(self.summary)

    def baseline_methods(self, columns: str) -> str:
        return _methods.baseline_sentence(self.summary, columns)

    @property
    def _accuracy_caveat(self) -> str:
        """Why a headline of accuracy would mislead, if it would."""
        summary = self.summary
        is_auc_known = not math.isnan(self.figure(AUC.name).estimate)
        if summary.metric != ACCURACY.name or summary.positive is None or not is_auc_known:
            return ""
        if summary.cut_off:
            return "it is not the aim"
        return "a class is rare" if min(summary.classes.values()) < _RARE * summary.n_rows else ""

    def _cut_off_words(self, *metrics: str) -> str:
        if not (text := cut_off_words(self, *metrics)):
            return ""
        is_default = self._accuracy_caveat and not self.summary.cut_off and not self.is_external
        if is_default and not self.figure("recall").estimate >= 0.5:
            text += " To miss fewer, set the cut-off with --sensitivity or --threshold."
        return text


def _percent(share: float) -> str:
    """Rounding never makes a perfect score."""
    return f"{share:.0%}" if share < 0.99 or share == 1 else f"{int(share * 1000) / 1000:.1%}"
