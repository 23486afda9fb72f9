"""The tables that only classes have."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from covey.data import counted
from covey.outcomes.classes.report import _charts
from covey.report import Cell, Row, Table, capitalised, figure_cell, number
from covey.stats import UNDEFINED, mean_over_tests, q_statistic

if TYPE_CHECKING:
    from covey.outcomes.classes.report._account import ClassAccount

_OF_A_CLASS = "recall", "precision", "specificity", "f1", "roc_auc"
_OF_A_FAMILY = "accuracy", "balanced_accuracy", "roc_auc"


def confusion(account: "ClassAccount") -> Table:
    counts = account.predictions.confusion()
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1e-9)
    texts = [[f"{count:,.1f}".removesuffix(".0") for count in line] for line in counts]
    names = heads = list(account.summary.classes)
    note = "True classes run down, and predicted ones across"
    if sum(map(len, names)) > 30 and max(map(len, names)) > 3:
        heads = [str(position) for position in range(1, len(names) + 1)]
        names = [f"{head}. {name}" for head, name in zip(heads, names, strict=True)]
        note += ", by number"
    if (n_repeats := account.predictions.n_repeats) > 1:
        note += f". Counts are means over the {n_repeats} repeats"
    rows: list[list[Cell | str]] = [[name] for name in names]
    for (true, predicted), share in np.ndenumerate(shares):
        rows[true].append(Cell(texts[true][predicted], shade=float(share)))
    chart = _charts.confusion(list(account.summary.classes), texts, shares, note)
    header = ["True ↓ predicted →", *heads]
    return Table("Confusion matrix", header, rows, f"{note}.", chart=chart, name="confusion")


def each_class(account: "ClassAccount") -> Table:
    rows = [
        [
            Cell(name, counted(count, "row")),
            *(figure_cell(figures.get(metric, UNDEFINED)) for metric in _OF_A_CLASS),
        ]
        for (name, count), figures in zip(
            account.summary.classes.items(), account.details.per_class, strict=True
        )
    ]
    header = ["Class", *(capitalised(account.metric_names[metric]) for metric in _OF_A_CLASS)]
    return Table("Each class against the rest", header, rows, "With 95% intervals.", name="classes")


def likelihood_ratios(account: "ClassAccount") -> Table:
    ratios = account.summary.likelihood_ratios
    rows: list[list[Cell | str]] = [
        [f"{capitalised(name)} (LR{sign})", figure_cell(ratios[name])]
        for name, sign in [("positive", "+"), ("negative", "−")]
    ]
    note = (
        "At the model's own cut-off, a prediction multiplies the odds of "
        f"“{account.summary.positive}” by this much. A dash or ∞ means that no finite bound was "
        "found."
    )
    header = ["Prediction", "Ratio"]
    return Table("Likelihood ratios", header, rows, note, name="likelihood-ratios")


def families_alone(account: "ClassAccount") -> tuple[str, Row]:
    """How much a blend's families disagree, and each one's scores."""
    folds = [record.families for record in account.details.records if record.families]
    if len(folds) < len(account.details.records):
        return "", ()
    # A family that failed in some fold has no score to set beside the others.
    shared = [name for name in folds[0].aucs if all(name in fold.aucs for fold in folds)]
    labels = np.concatenate([fold.labels for fold in folds])
    predicted = np.array([np.concatenate([own.predicted[n] for own in folds]) for n in shared])
    # A family's AUC is the plain mean over folds, which would flatter it beside any stricter one.
    is_plain = account.predictions.batches is None and not account.predictions.pools_folds
    metrics, rows = _OF_A_FAMILY if is_plain else _OF_A_FAMILY[:-1], []
    for name, hits in zip(shared, predicted == labels, strict=True):
        recalls = [hits[labels == label].mean() for label in np.unique(labels)]
        areas = np.array([fold.aucs[name] for fold in folds]).T[account.summary.scored_classes]
        means = [np.nanmean(own) for own in areas if np.isfinite(own).any()]
        scores = (hits.mean(), np.mean(recalls), np.mean(means or np.nan))[: len(metrics)]
        noun = account.family(name).noun
        rows.append(
            [name if noun == name else capitalised(noun), *(number(float(own)) for own in scores)]
        )
    rows.append(["The blend", *(number(account.figure(own).estimate) for own in metrics)])
    table = Table(
        "Each family alone (descriptive)",
        ["Family", *(capitalised(account.metric_names[metric]) for metric in metrics)],
        rows,
        "These are held-out scores, but picking the best family from this table and reporting its "
        "score would flatter it.",
        strong_row=len(shared),
    )
    if len(shared) < 2:
        return "", [table]
    q, split = q_statistic(predicted == labels), (predicted != predicted[0]).any(axis=0)
    words = (
        f"The families disagree on {split.mean():.0%} of held-out predictions, and their mean "
        f"pairwise Q statistic there is {number(q, '.2f')}. Q is 1 if they err on the same rows "
        "and 0 if independently."
    )
    return words, [table]


def mistakes(account: "ClassAccount") -> pd.DataFrame:
    """The rows that were wrong in most of their tests, the most confident first."""
    details, classes = account.details, np.array(list(account.summary.classes))
    tested = details.folds >= 0
    wrong = tested & (details.predicted != details.labels)
    n_tests, n_wrong = tested.sum(axis=0), wrong.sum(axis=0)
    means = mean_over_tests(details.scores, tested)
    calls = details.predicted[..., None] == np.arange(len(classes))
    answers = (calls & wrong[..., None]).sum(axis=0).argmax(axis=1)
    confidence = "probability" if account.summary.procedure.probabilities else "score"
    table = pd.DataFrame(
        {
            "label": classes[details.labels],
            "prediction": classes[answers],
            confidence: means[np.arange(len(answers)), answers].round(6),
            "times_wrong": n_wrong,
            "times_tested": n_tests,
        }
    )
    return table[2 * n_wrong > n_tests].sort_values(confidence, ascending=False, kind="stable")
