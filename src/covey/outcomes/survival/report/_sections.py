"""The sections on follow-up, risk groups, and what changes over time."""

import math

from covey.data import counted, listing
from covey.outcomes.survival._times import DAYS_IN
from covey.outcomes.survival.report import _charts
from covey.outcomes.survival.report._records import SurvivalSummary
from covey.report import (
    Answer,
    Cell,
    Row,
    Section,
    Table,
    figure_cell,
    figure_words,
    number,
    spaced,
)
from covey.stats import Figure


def follow_up_words(summary: SurvivalSummary) -> str:
    first, median, third = summary.follow_up.quartiles
    if math.isnan(median):
        return "Too few rows were censored to give a median follow-up."
    quartiles = f" (quartiles {first:,g} to {third:,g})" * math.isfinite(third)
    return f"Median follow-up was {summary.time_words(median)}{quartiles}."


def observed_words(summary: SurvivalSummary) -> str:
    return (
        f"The risk of the event {summary.by_horizon} was "
        f"{_percent_words(summary.follow_up.observed)}, with "
        f"{counted(summary.n_events_by_horizon, 'event')} by then and "
        f"{counted(summary.follow_up.n_followed, 'row')} still followed."
    )


def _percent_words(risk: Figure) -> str:
    if math.isnan(risk.estimate + risk.interval[0]):
        return "unknown"
    form = ".0%" if 0.1 <= risk.estimate <= 0.9 else ".1%"
    low, high = (format(end, form) for end in risk.interval)
    return f"{risk.estimate:{form}} (95% interval {low} to {high})"


def risk_groups(summary: SurvivalSummary) -> Section:
    groups, names = summary.risk_groups.groups, _charts.group_names(summary)
    source = "the model's risks"
    if not summary.procedure.external:
        source = "held-out risks" + ", in the first repeat" * (summary.procedure.n_repeats > 1)
    table = Table(
        f"Risk of the event {summary.by_horizon}, by predicted risk",
        ["Group", "Rows", "Events", "Predicted", "Observed"],
        [
            [
                name,
                f"{own.n_rows:,}",
                f"{own.n_events:,}",
                Cell(number(own.predicted, ".2f"), values=(own.predicted,)),
                figure_cell(own.observed),
            ]
            for name, own in zip(names, groups, strict=False)
        ],
        f"The groups are equal parts of {source}. Observed risks are {summary.estimator} "
        "estimates, with 95% intervals. Events are those of the whole follow-up.",
        name="risk-groups",
    )
    contrast = len(groups) > 1 and (
        f"It was {_percent_words(groups[0].observed)} in the group of lowest predicted risk, and "
        f"{_percent_words(groups[-1].observed)} in that of highest."
    )
    lead = spaced(follow_up_words(summary), observed_words(summary), contrast or "")
    rows: list[Row] = [[_charts.curves_by_risk(summary)], [table, _follow_up(summary)]]
    return Section("follow-up", "Follow-up and risk groups", lead, rows)


def _follow_up(summary: SurvivalSummary) -> Table:
    own, unit = summary.follow_up, f", {summary.unit}" * bool(summary.unit)
    counts = {
        "Rows": summary.n_rows,
        "Events": summary.n_events,
        **({"Competing events": summary.n_competing} if summary.competing else {}),
        "Censored": summary.n_censored,
        f"Events {summary.by_horizon}": summary.n_events_by_horizon,
        "Still followed then": own.n_followed,
    }
    rows: list[list[Cell | str]] = [[name, f"{count:,}"] for name, count in counts.items()]
    rows.append([f"Median follow-up{unit}", number(own.quartiles[1], ",g")])
    years = own.total * DAYS_IN.get(summary.unit, 0) / DAYS_IN["years"]
    total = "Person-years" if years else "Total follow-up"
    rows.append([total, number(years or own.total, ",.0f")])
    note = "The median is that of the reverse Kaplan–Meier method, in which events are censored."
    return Table("Follow-up and events", ["Figure", "Value"], rows, note, name="follow-up")


def over_time(summary: SurvivalSummary) -> Section:
    times = [own.time for own in summary.over_time]
    table = Table(
        "Performance over time",
        ["Event by", "AUC", "Scaled Brier score"],
        [
            [summary.time_words(own.time), figure_cell(own.roc_auc), figure_cell(own.scaled_brier)]
            for own in summary.over_time
        ],
        "With 95% intervals. Only times that the follow-up supports are shown.",
        advice="Picking the best-looking time flatters it: report the horizon.",
        strong_row=times.index(summary.horizon) if summary.horizon in times else None,
        name="over-time",
    )
    answer = proportional_hazards(summary)
    lead = " ".join(answer.sentences) if answer else "There were too few events to test for change."
    rows: list[Row] = [[_charts.auc_over_time(summary), table], [_drifts(summary)]]
    return Section("over-time", "Over time", lead, rows)


def _drifts(summary: SurvivalSummary) -> Table | None:
    if not (own := summary.proportional_hazards) or not own.columns:
        return None
    return Table(
        "Tests of proportional hazards",
        ["Column", "p"],
        [[name, Cell(_p_words(p), values=(p,))] for name, p in own.columns.items()],
        "From a plain Cox model of these columns, with numbers as they are. A small p means that "
        "the column's hazard ratio changes over time, or that its effect is no straight line.",
        name="proportional-hazards",
        folded=not own.changing,
    )


def _p_words(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p, ".2g")


def proportional_hazards(summary: SurvivalSummary) -> Answer | None:
    own = summary.proportional_hazards
    if own is None or math.isnan(own.p_value):
        return None
    p = f"p {'= ' * (own.p_value >= 0.001)}{_p_words(own.p_value)}"
    text = (
        f"The hazard ratio for one standard deviation of the model's score was "
        f"{figure_words(own.early)} for events up to {summary.time_words(own.middle)}, and "
        f"{figure_words(own.late)} for later ones (test of proportional hazards, {p})."
    )
    question = "Are hazards proportional?"
    if own.p_value >= 0.05 and not own.changing:
        return Answer(question, "No change over time is shown", [text])
    rest = spaced(
        f"The effect of {listing(own.changing)} changed over time." * bool(own.changing),
        "So a hazard ratio is an average over the follow-up. The figures at the horizon are "
        "measured without that assumption, and still hold.",
    )
    has_ratios = summary.procedure.model in ("regression", "lasso")
    return Answer(question, "No, effects change over time", [text, rest], has_ratios)
