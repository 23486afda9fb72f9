"""The curves of held-out scores, and the confusion matrix as a picture."""

import math
from typing import TYPE_CHECKING

import numpy as np

from covey.charts import GREY, Axis, Boxes, Chart, Guide, Line, Mark, Text, shade, thinned
from covey.outcomes.classes._smooth_calibration import smooth_calibration
from covey.report import calibration_chart, figure_words
from covey.stats import AUC, UNDEFINED, Figure, calibration_curve, precision_recall_curve, roc_curve

if TYPE_CHECKING:
    from covey.outcomes.classes.report._account import ClassAccount

_SQUARE = (3.8, 3.6)


def roc(account: "ClassAccount") -> Chart | None:
    summary, predictions = account.summary, account.predictions
    if math.isnan(account.figure(AUC.name).estimate):
        return None
    marks: list[Mark] = [Line([0, 1], [0, 1], "Chance", GREY, "dotted", 1)]
    for position, label in enumerate(summary.scored_classes):
        name, area = "Model", account.figure(AUC.name)
        if summary.positive is None:
            name = list(summary.classes)[label]
            area = account.details.per_class[label].get(AUC.name, UNDEFINED)
        x, y = thinned(*roc_curve(predictions.against_rest(label)))
        if len(x):
            said = name if math.isnan(area.estimate) else f"{name}: AUC {figure_words(area)}"
            marks.append(Line.nth(position, x, y, said))
    if summary.baseline and account.details.baseline_roc is not None:
        area = Figure(summary.baseline.estimate, summary.baseline.auc_interval)
        x, y = account.details.baseline_roc
        marks.append(Line.nth(len(marks) - 1, x, y, f"Baseline: AUC {figure_words(area)}"))
    how = "All folds together. " if predictions.pools_folds else "The mean of the folds' curves. "
    how *= predictions.cross_validated
    how += "Only rows of one batch are compared. " * (predictions.batches is not None)
    return Chart(
        "roc",
        marks,
        Axis.of_shares("1 − specificity"),
        Axis.of_shares("Sensitivity"),
        alternative=f"ROC curve of {_subject(account)}: {account.metric_words(AUC.name)}.",
        title="ROC curve",
        caption=f"{how}The area is the AUC, with its 95% interval.",
        size=_SQUARE,
    )


def precision_recall(account: "ClassAccount") -> Chart:
    summary, predictions = account.summary, account.predictions
    marks: list[Mark] = []
    if summary.positive is not None:
        marks.append(Guide(y=summary.classes[summary.positive] / summary.n_rows, label="Chance"))
    for position, label in enumerate(summary.scored_classes):
        recall, precision = precision_recall_curve(predictions.against_rest(label))
        if len(recall):
            # A straight line between two thresholds would promise a precision that none has.
            rises = np.diff(recall, prepend=0) > 0
            x, y = np.append(0, np.repeat(recall[rises], 2)[:-1]), np.repeat(precision[rises], 2)
            marks.append(Line.nth(position, *thinned(x, y), list(summary.classes)[label]))
    own = " and ".join(map(account.metric_words, ["precision", "recall"]))
    return Chart(
        "precision-recall",
        marks,
        Axis.of_shares("Recall (sensitivity)"),
        Axis.of_shares("Precision (PPV)"),
        alternative=f"Precision against recall of {_subject(account)}. The model's own decisions "
        f"give {own}.",
        title="Precision and recall",
        caption="All folds together. " * predictions.cross_validated
        + "Precision holds only where classes are as common as here.",
        size=_SQUARE,
    )


def calibration(account: "ClassAccount") -> Chart:
    predictions = account.predictions
    given, observed, sizes = calibration_curve(predictions)
    size = float(np.median(sizes))
    if account.summary.positive is None:
        labels = "Probability of the most probable class", "Share where it is right"
        return calibration_chart(given, observed, size, labels=labels)
    smooth, risks = smooth_calibration(predictions), predictions.positive_scores()[1]
    return calibration_chart(given, observed, size, smooth=smooth, risks=risks)


def confusion(names: list[str], texts: list[list[str]], shares: np.ndarray, note: str) -> Chart:
    ys, xs = np.indices(shares.shape).reshape(2, -1)
    colours = [shade(0.75 * share) for share in shares.flat]
    side = max(3.0, 0.8 + 0.45 * len(names))
    return Chart(
        "confusion",
        [
            Boxes(xs - 0.49, xs + 0.49, ys - 0.49, ys + 0.49, colour=colours),
            *(Text(x, y, texts[y][x]) for x, y in zip(xs, ys, strict=True)),
        ],
        Axis.of_names(names, "Predicted class", downwards=False),
        Axis.of_names(names, "True class"),
        alternative=note,
        title="Confusion matrix",
        size=(side, side),
    )


def _subject(account: "ClassAccount") -> str:
    return "each class" if account.summary.positive is None else f"“{account.summary.positive}”"
