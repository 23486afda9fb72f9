"""The sections on the main figures, and on what shuffled labels give."""

import math

import numpy as np

from covey.charts import ORANGE, Axis, Boxes, Chart, Guide
from covey.report._account import Account
from covey.report._contents import Cell, Section, Table, figure_cell
from covey.report._sentences import design_words, main_figures, shuffled_metric
from covey.report._words import capitalised


def performance_section(account: Account) -> Section:
    lead = f"By {design_words(account)}, the model had {main_figures(account)}."
    advice = "Every figure here comes from rows that the model predicting them had never seen."
    if account.summary.procedure.seen_before:
        advice = "The model seems to have seen these rows, so every figure here flatters."
    elif account.summary.procedure.overlap_unchecked:
        advice = (
            "This model came without its run's folder, by which its own patients are recognised. "
            "Make sure that none is among these rows, or every figure here flatters."
        )
    beside, *others = [*account.performance()] or [()]
    rows = [[_metrics(account), *beside], *others]
    return Section("performance", "Performance", lead, rows, advice=advice)


def shuffles_section(account: Account) -> Section | None:
    summary, metric = account.summary, shuffled_metric(account)
    observed = account.figure(metric).estimate
    if not (test := summary.permutations) or math.isnan(observed):
        return None
    shuffled = np.array(summary.shuffled_aucs or test.estimates)
    if not len(shuffled := shuffled[np.isfinite(shuffled)]):
        return None
    count, name = len(test.estimates), account.metric_names[metric]
    n_as_good = round(test.p_value * (count + 1)) - 1
    outcome = (
        f"{n_as_good:,} of {count:,} did as well as the real labels or better, so "
        f"p = (1 + {n_as_good:,})/(1 + {count:,}) = {test.p_value:.3g}."
    )
    lead = f"The whole procedure, with any tuning, was run again on shuffled labels. {outcome}"
    if not n_as_good:
        lead += " That is the smallest p that so many shuffles can give."
    # A whole number of rows wide, or else some bins would hold more possible values than others.
    step = 1 / np.count_nonzero(account.details.folds >= 0)
    width = step * np.ceil(max(np.ptp([*shuffled, observed]), 0.1) / 20 / step)
    edges = np.arange(shuffled.min() - step / 2, shuffled.max() + width, width)
    heights = np.histogram(shuffled, edges)[0]
    chart = Chart(
        "shuffled-labels",
        [
            Boxes(edges[:-1], edges[1:], 0, heights, "Shuffled labels", "#9DB4C6"),
            Guide(observed, None, f"Real labels (p = {test.p_value:.3g})", ORANGE, "solid", 2),
        ],
        Axis(capitalised(name)),
        Axis("Shuffles", (0, 1.05 * heights.max()), is_whole=True),
        alternative=f"Histogram of the {name} on shuffled labels, from {shuffled.min():.2f} to "
        f"{shuffled.max():.2f}, against {observed:.2f} on the real ones. {outcome}",
        title="Performance on shuffled labels",
        size=(4.4, 2.6),
    )
    return Section("shuffles", "Shuffled labels", lead, [[chart]], place="supplement")


def _metrics(account: Account) -> Table:
    metrics, rows = account.summary.metrics, []
    for name, figure in metrics.items():
        cell = figure_cell(figure, precise=True)
        ends = Cell(cell.below, values=figure.interval)
        words = capitalised(account.metric_names[name])
        rows.append([Cell(words), Cell(cell.text, values=(figure.estimate,)), ends])
    return Table(
        "Metrics",
        ["Metric", "Estimate", "95% interval"],
        rows,
        account.metrics_note(),
        strong_row=list(metrics).index(account.summary.metric),
        name="metrics",
    )
