"""The sections on a two-class model's risks: whether they are right, and acting on them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from covey.evaluation import (
    CLINICAL_NAMES,
    Summary,
    calibration_words,
    capitalised,
    cut_off_words,
    is_external,
    risk_words,
)
from covey.plots import Results, calibration, decision_curve
from covey.report._contents import Cell, PageTable, Row, Section, figure_cell
from covey.report._figures import Chart
from covey.stats import BRIER, LOG_LOSS, RECALL, SPECIFICITY, calibration_curve

CALIBRATION_NAMES = {
    "intercept": "Calibration intercept",
    "slope": "Calibration slope",
    "observed_expected": "Observed over expected",
}
_IDEALS = {"intercept": "0", "slope": "1", "observed_expected": "1"}


def has_risks(summary: Summary) -> bool:
    return bool(summary.get("calibration"))


def calibration_section(results: Results) -> Section | None:
    if not has_risks(summary := results.summary):
        return None
    rows: list[list[Cell | str]] = [
        [words, figure_cell(summary["calibration"][name]), _IDEALS[name]]
        for name, words in CALIBRATION_NAMES.items()
    ]
    for metric in BRIER, LOG_LOSS:
        chance = f"{metric.chance_level(results.predictions):.3f} without features"
        cell = figure_cell(summary["metrics"][metric.name], ".3f")
        rows.append([capitalised(metric.words), cell, Cell("0", chance)])
    note = (
        "With 95% intervals beneath. An intercept below 0, or observed over expected below 1, "
        "means that risks are too high. A slope below 1 means that they are too extreme."
    )
    if not is_external(summary):
        note += " These rows are like the training rows; calibration elsewhere needs a new cohort."
    table = PageTable("Figures", ["Figure", "Estimate", "Ideal"], rows, note, name="calibration")
    lead = calibration_words(summary) or "The figures need rows of both classes."
    return Section("calibration", "Calibration", lead, [[calibration_chart(results), table]])


def calibration_chart(results: Results) -> Chart:
    given, observed, sizes = calibration_curve(results.predictions)
    points = "; ".join(f"{a:.2f} and {b:.2f}" for a, b in zip(given, observed, strict=True))
    caption = (
        "Near the diagonal, probabilities can be taken at face value. A point stands for about "
        f"{np.median(sizes):,.0f} rows, so some scatter is normal."
    )
    if results.positive is not None:
        caption += " The bars at the foot show how the risks are spread."
    return Chart(
        "calibration",
        lambda ax: calibration(results, ax=ax),
        f"Calibration curve. Predicted probability and observed share: {points}.",
        "Calibration curve",
        caption,
        size=(3.4, 3.2),
        margins=(0.7, 0.5, 0.14, 0.06),
        legend_below=True,
    )


def decisions_section(results: Results) -> Section | None:
    if not has_risks(summary := results.summary):
        return None
    lead = cut_off_words(summary) or "The model decides by a rule of its own."
    if (wish := summary["cut_off"]) and len(ends := {*map(risk_words, wish["range"])}) > 1:
        lead += " The folds' own cut-offs ranged from {} to {}.".format(*sorted(ends, key=float))
    useful = _useful_range(summary)
    chart = Chart(
        "decision-curve",
        lambda ax: decision_curve(results, ax=ax),
        f"Decision curve. {useful}",
        "Decision curve",
        "Net benefit is the share of rows that are rightly treated, less those wrongly treated "
        f"weighted by the odds of the cut-off. {useful}",
        margins=(0.86, 0.52, 0.14, 0.1),
        legend_below=True,
    )
    rows: list[Row] = [[_cut_offs(summary)], [chart, _ratios(summary)]]
    return Section("decisions", "Cut-offs and net benefit", lead, rows)


def _cut_offs(summary: Summary) -> PageTable:
    def cells(figures: Mapping[str, Any]) -> list[Cell]:
        return [figure_cell(figures[name]) for name in CLINICAL_NAMES]

    prevalence = summary["mean_risk"]["observed"]
    hits, cleared = (summary["metrics"][own.name]["estimate"] or 0 for own in (RECALL, SPECIFICITY))
    called = prevalence * hits + (1 - prevalence) * (1 - cleared)
    rows: list[list[Cell | str]] = [
        ["The model's own", f"{called:.0%}", *cells(summary["metrics"])]
    ]
    rows += [
        [f"{line['threshold']:.2f}", f"{line['share_positive']:.0%}", *cells(line["metrics"])]
        for line in summary["cut_offs"]
    ]
    note = (
        "With 95% intervals beneath. PPV and NPV, the positive and negative predictive values, "
        "hold only where the outcome is as common as here. Picking the best-looking line flatters "
        "it: fix the cut-off on clinical grounds with --threshold, or let --sensitivity or "
        "--specificity choose it inside each fold."
    )
    header = ["Cut-off", "Called positive", *map(capitalised, CLINICAL_NAMES.values())]
    return PageTable("At several cut-offs", header, rows, note, strong_row=0, name="cut-offs")


def _ratios(summary: Summary) -> PageTable:
    rows: list[list[Cell | str]] = [
        [f"{capitalised(name)} (LR{sign})", figure_cell(summary["likelihood_ratios"][name])]
        for name, sign in [("positive", "+"), ("negative", "−")]
    ]
    note = (
        "At the model's own cut-off, a prediction multiplies the odds of "
        f"“{summary['positive']}” by this much. A dash or ∞ means that no finite bound was found."
    )
    header = ["Prediction", "Ratio"]
    return PageTable("Likelihood ratios", header, rows, note, name="likelihood-ratios")


def _useful_range(summary: Summary) -> str:
    """The longest run of cut-offs at which the model leads by at least one case in 1,000 rows."""
    if not summary["better_than_chance"]:
        return "The model is not shown to beat chance, so any lead here may be luck."
    lines = summary["net_benefit"]
    leads = [line["model"] - max(line["treat_all"], 0) >= 0.001 for line in lines]
    edges = np.flatnonzero(np.diff([0, *leads, 0])).reshape(-1, 2)
    if not len(edges):
        return "At no cut-off does the model beat both treating all and treating none."
    first, end = edges[np.diff(edges).argmax()]
    return (
        f"On these rows the model beats treating all and treating none at cut-offs from "
        f"{lines[first]['threshold']:.2f} to {lines[end - 1]['threshold']:.2f}."
    )
