"""The sections on a model's risks of an event: whether they are right, and acting on them."""

from collections.abc import Mapping

import numpy as np

from covey.charts import GREY, Axis, Band, Boxes, Chart, Guide, Line, Mark, Points
from covey.report._account import Account
from covey.report._contents import Cell, Row, Section, Table, figure_cell
from covey.report._sentences import (
    CLINICAL_NAMES,
    calibration_words,
    cut_off_words,
)
from covey.report._words import capitalised, number, risk_words
from covey.results import MeanRisk
from covey.stats import UNDEFINED, Figure

CALIBRATION_NAMES = {
    "intercept": "Calibration intercept",
    "slope": "Calibration slope",
    "observed_expected": "Observed over expected",
}
_IDEALS = {"intercept": 0, "slope": 1, "observed_expected": 1}


def calibration_section(account: Account) -> Section | None:
    if account.summary.mean_risk is None:
        return None
    rows: list[list[Cell | str]] = [
        [CALIBRATION_NAMES[name], figure_cell(figure, _IDEALS[name]), str(_IDEALS[name])]
        for name, figure in account.summary.calibration.items()
    ]
    for metric, chance in account.calibration_metrics().items():
        cell = figure_cell(account.figure(metric), precise=True)
        ideal = Cell("0", f"{number(chance)} without features")
        rows.append([capitalised(account.metric_names[metric]), cell, ideal])
    table = Table(
        "Measures of calibration",
        ["Figure", "Estimate", "Ideal"],
        rows,
        "With 95% intervals. An intercept below 0, or observed over expected below 1, means that "
        "risks are too high. A slope below 1 means that they are too extreme.",
        advice="These rows are like the training rows; calibration elsewhere needs a new cohort."
        * (not account.is_external),
        name="calibration",
    )
    lead = calibration_words(account) or "The figures need rows with and without the outcome."
    return Section("calibration", "Calibration", lead, [[account.calibration_chart(), table]])


def calibration_chart(
    given: np.ndarray,
    observed: np.ndarray,
    size: float,
    *,
    intervals: np.ndarray | None = None,
    smooth: np.ndarray | None = None,
    risks: np.ndarray | None = None,
    labels: tuple[str, str] = ("Predicted risk", "Observed risk"),
) -> Chart:
    """The mean risk `given` to groups of about `size` rows, against the share `observed`.

    `intervals` has two rows, the ends of each share's. `smooth` has risks, a curve, and the ends of
    any band. Every row's `risks` make a histogram at the foot.
    """
    # Against the whole square, a rare outcome's curve would be a speck in its corner.
    highest = 1 if risks is None else max(np.quantile(risks, 0.99), *observed)
    if intervals is not None:
        highest = max(*given, *intervals[1])
    end = next(own for own in (0.05, 0.1, 0.2, 0.5, 1.0) if highest <= own or own == 1)
    marks: list[Mark] = [
        Points(given, observed, "Observed, in groups"),
        Line([0, end], [0, end], "Perfect calibration", GREY, "dotted", 1),
    ]
    if smooth is None:
        marks.append(Line(given, observed))
    elif len(smooth) == 2:
        marks.append(Line.nth(1, smooth[0], smooth[1], "Smoothed"))
    else:
        marks += [
            Band(smooth[0], *smooth[2:]),
            Line(smooth[0], smooth[1], "Smoothed, with 95% band"),
        ]
    caption, foot = f"A point stands for about {size:,.0f} rows.", -0.02 * end
    if intervals is not None:
        marks.append(
            Line(given.repeat(3), np.vstack([intervals, given * np.nan]).T.ravel(), width=1)
        )
        caption += " Its bar is a 95% interval."
    if risks is not None:
        counts, edges = np.histogram(risks, 40, (0, end))
        foot = -0.13 * end
        tops = foot + 0.1 * end * counts / max(counts.max(), 1)
        marks.append(Boxes(edges[:-1], edges[1:], foot, tops, colour="#999999"))
        caption += " The bars at the foot show how the risks are spread."
    ticks = {at: f"{at:g}" for at in np.linspace(0, end, 6).round(2).tolist()}
    points = "; ".join(f"{a:.2f} and {b:.2f}" for a, b in zip(given, observed, strict=True))
    return Chart(
        "calibration",
        marks,
        Axis(labels[0], (-0.02 * end, 1.02 * end), ticks),
        Axis(labels[1], (foot, 1.02 * end), ticks),
        alternative=f"Calibration curve. Predicted probability and observed share: {points}.",
        title="Calibration curve",
        caption=f"Near the diagonal, risks can be taken at face value. {caption}",
        size=(3.8, 3.6),
    )


def decisions_section(account: Account) -> Section | None:
    summary = account.summary
    if summary.mean_risk is None or not summary.net_benefit:
        return None
    decided = [name for name in CLINICAL_NAMES if name in summary.metrics]
    lead, wish = cut_off_words(account, *decided), summary.cut_off
    if wish and wish.range and len(ends := {*map(risk_words, wish.range)}) > 1:
        lead += " The folds' own cut-offs ranged from {} to {}.".format(*sorted(ends, key=float))
    rows: list[Row] = [
        [_cut_offs(account, summary.mean_risk)],
        [_decision_curve(account, summary.mean_risk), *account.decision_parts()],
    ]
    lead = f"{lead} {_useful_range(account)}".lstrip()
    return Section("decisions", "Cut-offs and net benefit", lead, rows)


def _cut_offs(account: Account, risk: MeanRisk) -> Table | None:
    def line(name: str, called: float, figures: Mapping[str, Figure]) -> list[Cell | str]:
        cells = (figure_cell(figures.get(own, UNDEFINED)) for own in CLINICAL_NAMES)
        return [name, number(called, ".0%"), *cells]

    summary, rows = account.summary, []
    if has_own := CLINICAL_NAMES.keys() <= summary.metrics.keys():
        hits, cleared = np.nan_to_num(
            [account.figure(n).estimate for n in ("recall", "specificity")]
        )
        called = risk.observed * hits + (1 - risk.observed) * (1 - cleared)
        rows.append(line("The model's own", called, summary.metrics))
    rows += [line(f"{at.threshold:.2f}", at.share_positive, at.metrics) for at in summary.cut_offs]
    if not rows:
        return None
    return Table(
        "Performance at several cut-offs",
        ["Cut-off", "Called positive", *map(capitalised, CLINICAL_NAMES.values())],
        rows,
        "With 95% intervals. PPV and NPV, the positive and negative predictive values, hold only "
        "where the outcome is as common as here.",
        advice="Picking the best-looking line flatters it: fix the cut-off on clinical grounds "
        "with --threshold, or let --sensitivity or --specificity choose it inside each fold."
        * has_own,
        strong_row=0 if has_own else None,
        name="cut-offs",
    )


def _decision_curve(account: Account, risk: MeanRisk) -> Chart:
    # Hardly anyone is treated above the highest risks, where the curve is only noise.
    reached = [own.threshold for own in account.summary.cut_offs if own.share_positive >= 0.02]
    last = float(np.clip(max(1.2 * max(reached, default=0), 1.5 * risk.observed), 0.1, 0.95))
    lines = [own for own in account.summary.net_benefit if own.threshold <= last]
    x = [own.threshold for own in lines]
    marks: list[Mark] = [Line(x, [own.model for own in lines], "Model")]
    if lines[0].baseline is not None:
        marks.append(Line.nth(1, x, np.array([own.baseline for own in lines], float), "Baseline"))
    marks.append(Line(x, [own.treat_all for own in lines], "Treat all", GREY, "dash-dot", 1.2))
    most = max(risk.observed, 0.001)  # what a perfect model would gain
    return Chart(
        "decision-curve",
        [*marks, Guide(y=0, label="Treat none", width=1.2)],
        Axis("Risk from which one would treat", (0, last)),
        Axis("Net benefit", (-0.2 * most, 1.1 * most)),
        alternative=f"Decision curve. {_useful_range(account)}",
        title="Decision curve",
        caption="Net benefit is the share of rows that are rightly treated, less those wrongly "
        "treated weighted by the odds of the cut-off.",
    )


def _useful_range(account: Account) -> str:
    """The longest run of cut-offs at which the model leads by at least one case in 1,000 rows."""
    if not account.summary.better_than_chance:
        return "The model is not shown to beat chance, so any lead in net benefit may be luck."
    lines = account.summary.net_benefit
    leads = [line.model - max(line.treat_all, 0) >= 0.001 for line in lines]
    edges = np.flatnonzero(np.diff([0, *leads, 0])).reshape(-1, 2)
    if not len(edges):
        return "At no cut-off does the model beat both treating all and treating none."
    first, end = edges[np.diff(edges).argmax()]
    return (
        f"In net benefit the model beats treating all and treating none at cut-offs from "
        f"{lines[first].threshold:.2f} to {lines[end - 1].threshold:.2f}."
    )
