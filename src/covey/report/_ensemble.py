"""The section on an ensemble: its parts, how each does alone, and how alike they are."""

from typing import Any

import numpy as np

from covey._model_names import FAMILIES
from covey.evaluation import capitalised
from covey.models import family_named
from covey.plots import Results
from covey.report._contents import Cell, PageTable, Section, range_text
from covey.report._page import number
from covey.stats import ACCURACY, AUC, BALANCED_ACCURACY, q_statistic

_Q_MEANING = "Q is 1 if they err on the same rows and 0 if independently; lower is more diverse."
_SCORES = ACCURACY, BALANCED_ACCURACY, AUC


def ensemble_section(results: Results) -> Section | None:
    if any("weights" in record for record in results.records):
        return _blend(results)
    if "ensemble" in results.records[0]:
        return _committee(results)
    return None


def _blend(results: Results) -> Section:
    lead = "The model is a weighted mean of its parts' probabilities."
    tables = [_weights(results)]
    folds = [record["families"] for record in results.records if "families" in record]
    # A family that failed in some fold has no score to set beside the others.
    if len(folds) == len(results.records):
        shared = [name for name in folds[0]["aucs"] if all(name in own["aucs"] for own in folds)]
        labels = np.concatenate([fold["labels"] for fold in folds])
        predicted = np.array(
            [np.concatenate([fold["predicted"][name] for fold in folds]) for name in shared]
        )
        tables.append(_family_scores(results, shared, labels, predicted))
        if len(shared) > 1:
            q, split = q_statistic(predicted == labels), (predicted != predicted[0]).any(axis=0)
            lead += (
                f" The families disagree on {split.mean():.0%} of held-out predictions, and their "
                f"mean pairwise Q statistic there is {number(q, '.2f')}. {_Q_MEANING}"
            )
    return Section("ensemble", "The ensemble", lead, [tables])


def _weights(results: Results) -> PageTable:
    weights = [record.get("weights", {}) for record in results.records]
    final = (results.details["final"] or {}).get("weights")
    rows: list[list[Cell | str]] = []
    for name in dict.fromkeys(name for own in weights for name in own):
        shares = [own.get(name, 0.0) for own in weights]
        share = final.get(name, 0.0) if final else float(np.mean(shares))
        rows.append([_family(name), Cell(f"{share:.1%}", bar=share), range_text(shares, ".1%")])
    header = ["Part", "Final weight" if final else "Mean weight", f"In the {len(weights)} folds"]
    note = "Up to half the weight is shared equally, and the rest follows the inner predictions."
    return PageTable("Composition", header, rows, note)


def _family_scores(
    results: Results, families: list[str], labels: np.ndarray, predicted: np.ndarray
) -> PageTable:
    rows = []
    for name, own in zip(families, predicted, strict=True):
        hits = own == labels
        recalls = [hits[labels == label].mean() for label in np.unique(labels)]
        scores = hits.mean(), np.mean(recalls), _mean_auc(results, name)
        rows.append([_family(name), *(number(float(score)) for score in scores)])
    whole = (results.summary["metrics"][metric.name]["estimate"] for metric in _SCORES)
    rows.append(["The blend", *map(number, whole)])
    note = (
        "Descriptive only. These are held-out scores, but picking the best family from this table "
        "and reporting its score would flatter it."
    )
    header = ["Family", *(capitalised(metric.words) for metric in _SCORES)]
    return PageTable(
        "Each family alone (descriptive)", header, rows, note, strong_row=len(families)
    )


def _mean_auc(results: Results, family: str) -> float:
    """As the blend's: over the folds that define it, and then over the classes."""
    areas = np.array([record["families"]["aucs"][family] for record in results.records], float)
    means = [np.nanmean(own) for own in areas.T[results.curve_classes] if np.isfinite(own).any()]
    return float(np.mean(means)) if means else np.nan


def _committee(results: Results) -> Section:
    ensembles: list[dict[str, Any]] = [record["ensemble"] for record in results.records]
    final = (results.details["final"] or {}).get("ensemble")
    compositions = [own["composition"] for own in ensembles]
    names = dict.fromkeys(name for own in [*ensembles, final] if own for name in own["composition"])
    means = {name: float(np.mean([own.get(name, 0) for own in compositions])) for name in names}
    rows: list[list[Cell | str]] = [
        [
            name,
            *([str(final["composition"].get(name, 0))] if final else []),
            Cell(f"{means[name]:.1f}", bar=means[name] / max(means.values())),
        ]
        for name in sorted(means, key=lambda name: -means[name])
    ]
    header = ["Learner", *(["Final model"] if final else []), f"Mean of {len(ensembles)} folds"]
    sizes = [sum(own.values()) for own in compositions]
    lead = "The model is a vote. In the outer folds its number of members was "
    lead += f"{range_text(sizes, 'd')}."
    if qs := [own["q_statistic"] for own in ensembles if own["q_statistic"] is not None]:
        rows_used = "inner folds" if "best_fitness" in ensembles[0]["history"] else "training rows"
        lead += (
            f" Their mean pairwise Q statistic, on the {rows_used}, averaged "
            f"{number(float(np.mean(qs)), '.2f')}. {_Q_MEANING}"
        )
    table = PageTable("Members of each kind", header, rows)
    return Section("ensemble", "The ensemble", lead, [[table]])


def _family(name: str) -> str:
    return capitalised(family_named(name).noun) if name in FAMILIES else name
