"""The report's account of a time to an event: its words, and where its tables and charts go."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from covey.charts import Chart
from covey.data import counted, listing
from covey.outcomes.survival._metrics import METRICS
from covey.outcomes.survival.report import _charts, _methods, _sections
from covey.outcomes.survival.report._records import SurvivalSummary
from covey.report import (
    CLINICAL_NAMES,
    Account,
    Answer,
    Row,
    Section,
    cut_off_words,
    decision_words,
    spaced,
)
from covey.results import SignatureFeature


class SurvivalAccount(Account):
    summary: SurvivalSummary

    metric_names: ClassVar = {name: own.words for name, own in METRICS.items()} | CLINICAL_NAMES
    ranking: ClassVar = "concordance"
    loss: ClassVar = "partial likelihood loss"
    importance_loss: ClassVar = "Brier score"
    ratio: ClassVar = "hazard ratio"
    rankings: ClassVar = {
        "correlation": "their correlation with the martingale residuals",
        "forward": "forward selection by least squares on the martingale residuals",
    }
    references: ClassVar = _methods.REFERENCES

    def outcome_words(self) -> str:
        summary = self.summary
        rivals = f", {summary.n_competing:,} competing" * bool(summary.competing)
        value = f" ({listing(summary.event)})" * bool(summary.time)
        return (
            f"{counted(summary.n_events, 'event')}{value}{rivals} and {summary.n_censored:,} "
            f"censored. Risks are of the event {summary.by_horizon_in_full}"
        )

    def meaning(self) -> str:
        low, high = self.figure(self.headline).interval
        return METRICS[self.headline].meaning.format(low=low, high=high, chance=0.5)

    @property
    def beside(self) -> list[str]:
        names = ["concordance", "roc_auc", "scaled_brier"]
        return [name for name in names if name != self.headline and name in self.summary.metrics]

    def answers(self) -> Iterable[Answer]:
        return filter(None, [_sections.proportional_hazards(self.summary)])

    def lines(self) -> Mapping[str, str]:
        cut_off = self.summary.threshold is not None and spaced(
            cut_off_words(self), f"That gives {decision_words(self, *CLINICAL_NAMES)}."
        )
        summary = self.summary
        follow_up = spaced(_sections.follow_up_words(summary), _sections.observed_words(summary))
        return {"Follow-up": follow_up, "Cut-off": cut_off or ""}

    def counts(self, part: Any) -> Mapping[str, int]:
        return {"Events": part.n_events}

    @property
    def strata(self) -> Mapping[str, int]:
        summary = self.summary
        rivals = {"Competing event": summary.n_competing} if summary.competing else {}
        return {"Censored": summary.n_censored, "Event": summary.n_events} | rivals

    def performance(self) -> Iterable[Row]:
        return [[_charts.roc(self.summary)]]

    def metrics_note(self) -> str:
        return (
            "Harrell's C is that of the whole follow-up, and the others are for the event "
            f"{self.summary.by_horizon}. All allow for censoring."
        )

    def sections(self) -> Iterable[Section | None]:
        return _sections.risk_groups(self.summary), _sections.over_time(self.summary)

    def calibration_chart(self) -> Chart | None:
        return _charts.calibration(self.summary)

    def calibration_metrics(self) -> Mapping[str, float]:
        risk = self.summary.follow_up.observed.estimate
        return {"brier": risk * (1 - risk)}

    def development_words(self) -> str:
        then = self.summary.development
        return f", with {counted(then.n_events, 'event')}" if then and then.n_events else ""

    def direction(self, feature: SignatureFeature) -> str:
        censored, event = feature.by_class[:2]
        return self._direction(feature, event - censored, "in those with the event")

    def formula_words(self) -> str:
        if self.summary.n_competing:
            return (
                "Each cause has its own sum, and its baseline hazard is multiplied by exp(sum). "
                f"The risk {self.summary.by_horizon} is the cumulative incidence under both."
            )
        return (
            f"The risk of the event {self.summary.by_horizon} is 1 − S^exp(sum), where S is the "
            "baseline survival by then."
        )

    def captions(self) -> Mapping[str, str]:
        event = self.label(self.summary.target or "the event")
        return {"risk": f"risk of the event ({event}) {self.summary.by_horizon}"}

    def outcome_methods(self) -> Iterable[str]:
        return _methods.outcome_sentences(self.summary)

    def model_methods(self) -> Iterable[str]:
        return _methods.model_sentences(self.summary, self.details.records[0])

    def assessment_methods(self) -> Iterable[str]:
        return _methods.assessment_sentences(self.summary)

    def baseline_methods(self, columns: str) -> str:
        return _methods.baseline_sentence(self.summary, columns)
