"""The documents of formats 1 and 2, as those of today. Nothing else knows of older formats."""

import re

import numpy as np

from covey._privacy import FEWEST_ROWS
from covey.results._parsing import Document
from covey.results._privacy import shareable_details, shareable_summary
from covey.results._reliance import ranks_first

FORMAT_VERSION = 3
_QUOTED = r"""(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")"""
# What a warning said of single rows, and what it says now.
_PRIVATE = {
    rf"row \S+ has {_QUOTED}": "one row has text",
    r"^(The value .* lies apart from all others|Far from the rest of its column).*": "Some cells "
    "lie apart from all others, like typos or codes for missing. covey check says which.",
    r"^(The sample sheet|The data) lacks .*": "Some samples are in only one of the data and the "
    "sample sheet. covey check says which.",
    rf"Here {_QUOTED} runs from \S+ to \S+, and in training from \S+ to \S+ ": "",
    r"(?<=which are treated as missing): .*": ".",
    rf"(?<=, ){_QUOTED}(, {_QUOTED})*( and \S+ more)?(?= differ only in case)": "some values",
}


def migrated(summary: Document, details: Document) -> tuple[Document, Document]:
    """Their figures and intervals stay as they were saved."""
    if summary["format_version"] == 1:
        details = details | {"per_class": _per_class(summary, details)}
    warnings = summary["warnings"]
    for pattern, words in _PRIVATE.items():
        warnings = [re.sub(pattern, words, warning, flags=re.DOTALL) for warning in warnings]
    summary = summary | {"outcome": "classes", "warnings": warnings}
    fits = details["features"], details["records"], details["final"]
    if (found := summary.get("rests_on")) and not ranks_first(found["column"], *fits):
        summary["rests_on"] = None
    details = details | {"show_ids": False}
    for document in summary, details:
        document["format_version"] = FORMAT_VERSION
    return shareable_summary(summary), shareable_details(_without_rare_levels(details))


def are_one_run(summary: Document, details: Document) -> bool:
    """Format 1 left no mark, so its counts, accuracy and weights must be those of the details."""
    if "run" in summary or "run" in details or summary["format_version"] > 1:
        return summary.get("run") == details.get("run")
    labels, folds, procedure = details["labels"], np.array(details["folds"]), summary["procedure"]
    searches = (details["final"] or {}).get("searches", {})
    return (
        np.bincount(labels).tolist() == list(summary["classes"].values())
        and (len(folds), folds.max() + 1) == (procedure["n_repeats"], procedure["n_folds"])
        and np.isclose(
            np.equal(details["predicted"], labels)[folds >= 0].mean(),
            summary["metrics"]["accuracy"]["estimate"],
        )
        and summary["weights"] == {family: own["weight"] for family, own in searches.items()}
    )


def _per_class(summary: Document, details: Document) -> list[Document]:
    """Format 1 saved the figures of the positive class only. The others get bare estimates."""
    tested, figures = np.array(details["folds"]) >= 0, []
    for label, name in enumerate(summary["classes"]):
        actual = np.broadcast_to(np.equal(details["labels"], label), tested.shape)[tested]
        called = np.equal(details["predicted"], label)[tested]
        shares = {
            "recall": (actual & called, actual.sum()),
            "precision": (actual & called, called.sum()),
            "specificity": (~actual & ~called, (~actual).sum()),
            "f1": (actual & called, (actual.sum() + called.sum()) / 2),
        }
        own = {
            key: {"estimate": float(hits.sum() / total) if total else None, "interval": [None] * 2}
            for key, (hits, total) in shares.items()
        }
        if summary["positive"] is not None:  # two classes share one AUC
            own["roc_auc"] = summary["metrics"]["roc_auc"]
        figures.append(summary["metrics"] if name == summary["positive"] else own)
    return figures


def _without_rare_levels(details: Document) -> Document:
    """These models had a term for every category, however rare."""
    rare = {
        (own["column"], value)
        for own in details.get("characteristics") or ()
        for value, count in own["all"].get("counts", {}).items()
        if count < FEWEST_ROWS
    }
    final = details["final"] or {}
    terms = [(line["column"], line) for line in final.get("formula", ())]
    features = final.get("signature", {}).get("features", ())
    terms += [(details["features"][own["column"]], own) for own in features]
    for number, (column, term) in enumerate(terms, 1):
        if (column, term["level"]) in rare:
            term["level"] = f"(rare value {number})"
    return details
