"""The sections on held-out predictions: metrics, curves, shuffled labels and the worst mistakes."""

from functools import partial

import numpy as np

from covey.evaluation import capitalised, metric_words, shuffled_metric
from covey.plots import (
    Results,
    confusion_counts,
    confusion_matrix,
    count_text,
    null_distribution,
    precision_recall,
    roc,
    shuffled_estimates,
)
from covey.report._contents import Cell, PageTable, Row, Section, figure_cell, interval_text
from covey.report._figures import Chart
from covey.report._page import number
from covey.report._risks import calibration_chart, has_risks
from covey.stats import AUC, F_MEASURE, METRICS, PRECISION, RECALL, SPECIFICITY

MOST_MISTAKES = 10
_CLASS_METRICS = RECALL, PRECISION, SPECIFICITY, F_MEASURE, AUC
_Square = partial(Chart, size=(3.4, 3.2), margins=(0.6, 0.5, 0.08, 0.06), legend_below=True)


def performance_section(results: Results) -> Section:
    lead = "Every figure here comes from rows that the model predicting them had never seen."
    if results.summary["procedure"].get("seen_before"):
        lead = "The model seems to have seen these rows, so every figure here flatters."
    rows: list[Row] = [
        [_metrics(results), _confusion(results)],
        [_classes(results)],
        _curves(results),
    ]
    return Section("performance", "Performance", lead, rows)


def shuffles_section(results: Results) -> Section | None:
    summary, shuffled = results.summary, shuffled_estimates(results)
    metric = shuffled_metric(summary)
    observed = summary["metrics"][metric.name]["estimate"]
    if not len(shuffled) or observed is None:
        return None
    count, p_value = len(summary["permutations"]["estimates"]), summary["permutations"]["p_value"]
    n_as_good, name = round(p_value * (count + 1)) - 1, metric.words
    outcome = (
        f"{n_as_good:,} of {count:,} did as well as the real labels or better, so "
        f"p = (1 + {n_as_good:,})/(1 + {count:,}) = {p_value:.3g}."
    )
    lead = f"The whole procedure, with any tuning, was run again on shuffled labels. {outcome}"
    if not n_as_good:
        lead += " That is the smallest p that so many shuffles can give."
    chart = Chart(
        "shuffled-labels",
        lambda ax: null_distribution(results, ax=ax),
        f"Histogram of the {name} on shuffled labels, from {shuffled.min():.2f} to "
        f"{shuffled.max():.2f}, against {observed:.2f} on the real ones. {outcome}",
        size=(4.4, 2.6),
        legend_below=True,
    )
    return Section("shuffles", "Shuffled labels", lead, [[chart]])


def mistakes_section(results: Results) -> Section | None:
    """The rows that were wrong in most of their tests, the most confident first."""
    predictions = results.predictions
    tested, labels = predictions.tested, predictions.labels
    wrong = tested & (predictions.predicted != labels)
    n_tests, n_wrong = tested.sum(axis=0), wrong.sum(axis=0)
    mostly_wrong = np.flatnonzero(2 * n_wrong > n_tests)
    if not len(mostly_wrong):
        return None
    means = np.where(tested[..., None], predictions.scores, 0).sum(axis=0)
    means /= np.maximum(n_tests, 1)[:, None]
    calls = predictions.predicted[..., None] == np.arange(means.shape[1])
    answers = (calls & wrong[..., None]).sum(axis=0).argmax(axis=1)
    confidence = means[np.arange(len(labels)), answers]
    worst = mostly_wrong[np.argsort(-confidence[mostly_wrong], kind="stable")[:MOST_MISTAKES]]

    keys = {"Id": results.details.get("ids"), "Row": results.details.get("rows")}
    columns = {name: [str(key[row]) for row in worst] for name, key in keys.items() if key}
    columns["Label"] = [results.classes[labels[row]] for row in worst]
    columns["Predicted"] = [results.classes[answer] for answer in answers[worst]]
    n_text_columns = len(columns)
    head = "With probability" if predictions.has_probabilities else "With score"
    columns[head] = [number(value, ".2f") for value in confidence[worst]]
    if len(tested) > 1:
        columns["Wrong in"] = [f"{n_wrong[row]} of {n_tests[row]}" for row in worst]
    advice = (
        "A confident mistake can be a wrong label or a mixed-up sample, so check these against "
        "their records."
        if results.summary["better_than_chance"]
        else "The model is not shown to beat chance, so this casts no doubt on their labels."
    )
    lead = (
        f"Misclassified{' in most repeats' * (len(tested) > 1)}: {len(mostly_wrong):,} of "
        f"{np.count_nonzero(n_tests):,} rows. {advice} Removing rows only because they are hard "
        "would flatter the estimate."
    )
    note = (
        "Rows are numbered from 1 in the order of the file, as in predictions.csv."
        if keys["Row"]
        else ""
    )
    rows = list(zip(*columns.values(), strict=True))
    table = PageTable("The most confident mistakes", list(columns), rows, note, n_text_columns)
    return Section("mistakes", "Misclassified rows", lead, [[table]])


def _metrics(results: Results) -> PageTable:
    summary = results.summary
    rows: list[list[Cell | str]] = [
        [
            capitalised(METRICS[name].words),
            Cell(number(own["estimate"]), values=(own["estimate"],)),
            Cell(interval_text(own["interval"]), values=tuple(own["interval"])),
        ]
        for name, own in summary["metrics"].items()
    ]
    note = "Precision (PPV), recall (sensitivity), specificity and the like are " + (
        "means over the classes, each against the rest, as is the AUC."
        if summary["positive"] is None
        else f"those of the positive class, “{summary['positive']}”."
    )
    headline = list(summary["metrics"]).index(summary["metric"])
    return PageTable(
        "Metrics",
        ["Metric", "Estimate", "95% interval"],
        rows,
        note,
        strong_row=headline,
        name="metrics",
    )


def _confusion(results: Results) -> PageTable:
    counts, shares = confusion_counts(results)
    names = heads = results.classes
    note = "Each line is a true class, and each column a predicted one"
    if sum(map(len, names)) > 30 and max(map(len, names)) > 3:
        heads = [str(position) for position in range(1, len(names) + 1)]
        names = [f"{head}. {name}" for head, name in zip(heads, names, strict=True)]
        note += ", by number"
    if (n_repeats := results.predictions.n_repeats) > 1:
        note += f". Counts are means over the {n_repeats} repeats"
    rows: list[list[Cell | str]] = [[name] for name in names]
    for at, count in np.ndenumerate(counts):
        rows[at[0]].append(Cell(count_text(count), shade=float(shares[at])))
    side = max(3.0, 0.8 + 0.45 * len(names))
    chart = Chart("confusion", lambda ax: confusion_matrix(results, ax=ax), note, size=(side, side))
    return PageTable(
        "Confusion matrix",
        ["True ↓ predicted →", *heads],
        rows,
        f"{note}.",
        chart=chart,
        name="confusion",
    )


def _classes(results: Results) -> PageTable:
    rows: list[list[Cell | str]] = []
    for label, (name, count) in enumerate(results.summary["classes"].items()):
        own = (results.per_class[label][metric.name] for metric in _CLASS_METRICS)
        cells = [figure_cell(m)._replace(below=interval_text(m["interval"], "–")) for m in own]
        rows.append([Cell(name, f"{count:,} row{'s' * (count != 1)}"), *cells])
    header = ["Class", *(capitalised(metric.words) for metric in _CLASS_METRICS)]
    note = "With 95% intervals beneath."
    return PageTable("Each class against the rest", header, rows, note, name="classes")


def _curves(results: Results) -> list[Chart]:
    summary, charts = results.summary, []
    has_folds = results.predictions.cross_validated
    pooled, averaged = (
        "All folds together. " * has_folds,
        "The mean of the folds' curves. " * has_folds,
    )
    subject = "each class" if summary["positive"] is None else f"“{summary['positive']}”"
    if summary["metrics"][AUC.name]["estimate"] is not None:
        charts.append(
            _Square(
                "roc",
                lambda ax: roc(results, ax=ax),
                f"ROC curve of {subject}: {metric_words(summary, AUC.name)}.",
                "ROC curve",
                f"{pooled if results.predictions.pools_ranks else averaged}The area is the AUC.",
            )
        )
    charts.append(
        _Square(
            "precision-recall",
            lambda ax: precision_recall(results, ax=ax),
            f"Precision against recall of {subject}. The model's own decisions give "
            f"{metric_words(summary, PRECISION.name)} and {metric_words(summary, RECALL.name)}.",
            "Precision and recall",
            f"{pooled}Precision holds only where classes are as common as here.",
        )
    )
    if summary["procedure"]["probabilities"] and not has_risks(summary):
        charts.append(calibration_chart(results))
    return charts
