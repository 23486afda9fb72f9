"""The charts of a time to an event."""

import numpy as np

from covey.charts import GREY, Axis, Band, Chart, Guide, Line, Mark, Points
from covey.outcomes.survival._times import DAYS_IN
from covey.outcomes.survival.report._records import SurvivalSummary
from covey.report import calibration_chart, figure_words


def group_names(summary: SurvivalSummary) -> list[str]:
    names = [["All rows"], ["Lower risk", "Higher risk"], ["Low risk", "Medium risk", "High risk"]]
    return names[max(len(summary.risk_groups.groups) - 1, 0)]


def curves_by_risk(summary: SurvivalSummary) -> Chart:
    """Survival, as Kaplan–Meier curves are drawn; with a competing event, the incidence."""
    curves, names = summary.risk_groups, group_names(summary)
    marks: list[Mark] = []
    for at, (name, group) in enumerate(zip(names, curves.groups, strict=False)):
        risks = np.vstack([group.incidence, *(() if group.band is None else group.band)])
        heights, *band = (risks if summary.competing else 1 - risks).repeat(2, axis=1)[:, :-1]
        times = curves.times[: len(group.incidence)].repeat(2)[1:]
        line = Line.nth(-at % len(names), times, heights, name)  # the highest risk is orange
        marks += [Band(times, band[0], band[1], colour=line.colour), line] if band else [line]
    highest = max((own.incidence.max(initial=0) for own in curves.groups), default=1)
    y = Axis("Cumulative incidence", (0, min(1.3 * highest, 1) or 1))
    if not summary.competing:
        y = Axis("Share without the event", (0 if highest > 0.3 else 0.6, 1.01))
    kind = "Cumulative incidence" if summary.competing else "Kaplan–Meier curves"
    observed = [figure_words(own.observed) for own in curves.groups]
    return Chart(
        "risk-groups",
        [*marks, Guide(x=summary.horizon, label="Horizon")],
        _time_axis(summary, curves.ticks, curves.times[-1]),
        y,
        alternative=f"{kind} by risk group. The observed risks {summary.by_horizon} were "
        f"{'; '.join(observed)}.",
        title=f"{kind} by predicted risk",
        caption="Below are the numbers at risk. A curve ends where fewer than five rows remain."
        + " The bands are pointwise 95% intervals." * (not summary.procedure.n_groups),
        size=(5.2, 4.0),
        footer={
            name: [f"{count:,}" for count in own.at_risk]
            for name, own in zip(names, curves.groups, strict=False)
        },
    )


def _time_axis(summary: SurvivalSummary, ticks: list[float], last: float) -> Axis:
    unit, per = summary.unit, 1.0
    if unit == "days" and ticks[1] >= DAYS_IN["years"]:
        unit, per = "years", DAYS_IN["years"]
    label = f"Time ({unit})" if unit else f"Time ({', '.join(summary.time)})".removesuffix(" ()")
    return Axis(label, (0, last), {tick: f"{tick / per:,g}" for tick in ticks})


def auc_over_time(summary: SurvivalSummary) -> Chart | None:
    if len(lines := summary.over_time) < 2:
        return None
    times, values = [own.time for own in lines], [own.roc_auc.estimate for own in lines]
    low, high = np.transpose([own.roc_auc.interval for own in lines])
    last = max(1.05 * times[-1], summary.risk_groups.ticks[1])
    listed = (f"{own.roc_auc.estimate:.2f} at {summary.time_words(own.time)}" for own in lines)
    return Chart(
        "auc-over-time",
        [
            Band(times, low, high),
            Line(times, values, "AUC, with 95% interval"),
            Points(times, values),
            Guide(y=0.5, label="Chance"),
        ],
        _time_axis(summary, [own for own in summary.risk_groups.ticks if own <= last], last),
        Axis("AUC for the event by that time", (min(0.4, np.nanmin([*low, 1])), 1)),
        alternative=f"The AUC over time: {', '.join(listed)}.",
        title="Discrimination over time",
    )


def roc(summary: SurvivalSummary) -> Chart:
    auc = f"AUC {figure_words(summary.metrics['roc_auc'])}"
    marks: list[Mark] = []
    for at, (name, curve) in enumerate(summary.roc_curves.items()):
        rates = np.linspace(0, 1, len(curve))
        marks.append(Line.nth(at, [0, *rates], [0, *curve], name if at else f"{name}: {auc}"))
    return Chart(
        "roc",
        [*marks, Line([0, 1], [0, 1], "Chance", GREY, "dotted", 1)],
        Axis.of_shares("1 − specificity"),
        Axis.of_shares("Sensitivity"),
        alternative=f"ROC curve for the event {summary.by_horizon}: {auc}.",
        title=f"ROC curve for the event {summary.by_horizon}",
        caption="Rows are weighted to make up for those that were censored sooner. The "
        "curve compares the same rows as the AUC does.",
        size=(3.8, 3.6),
    )


def calibration(summary: SurvivalSummary) -> Chart | None:
    curve = summary.calibration_curve
    bins = [own for own in curve.bins if np.isfinite(own.observed.estimate)] if curve else []
    if not (curve and bins):
        return None
    return calibration_chart(
        np.array([own.predicted for own in bins]),
        np.array([own.observed.estimate for own in bins]),
        float(np.mean([own.n_rows for own in bins])),
        intervals=np.transpose([own.observed.interval for own in bins]),
        smooth=np.array([curve.predicted, curve.observed]),
        labels=(f"Predicted risk {summary.by_horizon}", f"Observed risk ({summary.estimator})"),
    )
