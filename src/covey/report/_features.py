"""The section on features: how steadily genes were selected, or how much columns matter."""

import numpy as np

from covey.models import family_named
from covey.plots import (
    Results,
    gene_frequency,
    importance,
    importances,
    largest,
    selections,
)
from covey.report._contents import Cell, PageTable, Section, range_text
from covey.report._figures import Chart
from covey.report._page import number
from covey.stats import selection_stability

_MOST_NAMED = 100


def features_section(results: Results) -> Section | None:
    selected, rises = selections(results), importances(results)
    leads, tables = [], []
    if selected is not None and "panel" not in results.records[0]:  # which has its own section
        leads.append(_stability_words(results, selected))
        tables.append(_genes(results, selected))
    if len(rises):
        leads.append(
            "Importance is how much worse the held-out probabilities get when one column's values "
            "are replaced by those of random training rows. It shows what this model leans on, not "
            "what causes the outcome; columns that carry the same information can all look small."
        )
        tables.append(_importance(results, rises))
    if not results.summary["better_than_chance"]:
        leads.insert(0, "The model is not shown to beat chance, so what follows may all be noise.")
    return Section("features", "Features", " ".join(leads), [tables]) if tables else None


def _stability_words(results: Results, selected: np.ndarray) -> str:
    counts, record = selected.sum(axis=0), next(r for r in results.records if "genes" in r)
    family = record["genes"]["family"]
    in_blend = len(record["searches"]) > 1
    chooser = f"the blend's best {family_named(family).noun}" if in_blend else "the model"
    return (
        f"In each outer fold {chooser} kept {range_text(selected.sum(axis=1).tolist(), ',d')} of "
        f"the {selected.shape[1]:,} features. Of these, {np.count_nonzero(counts):,} were kept at "
        f"least once and {np.count_nonzero(counts == len(selected)):,} every time. The stability "
        f"index is {number(selection_stability(selected), '.2f')}, where 1 means the same features "
        "every time and 0 a random choice. Folds share most of their training rows, so even noise "
        "scores well above 0, and being selected often does not validate a feature."
    )


def _genes(results: Results, selected: np.ndarray) -> PageTable:
    """A line for each frequency, since many features tie."""
    counts, names = selected.sum(axis=0), results.details["features"]
    rows: list[list[Cell | str]] = []
    shown: list[int] = []
    for count in np.unique(counts[counts > 0])[::-1]:
        tied = np.flatnonzero(counts == count).tolist()
        listed = tied[: _MOST_NAMED - len(shown)]
        shown += listed
        text = ", ".join(names[column] for column in listed)
        if len(listed) < len(tied):
            text += f" and {len(tied) - len(listed):,} more"
        rows.append([f"{count} of {len(selected)}", Cell(text, is_long=True)])
        if len(shown) == _MOST_NAMED:
            break
    note = "Within a line, features stand in the order of the table."
    if final := (results.details["final"] or {}).get("genes"):
        n_kept = len(set(shown) & set(final["columns"]))
        note += (
            f" The final model kept {len(final['columns']):,}, among them {n_kept} of the "
            f"{len(shown)} named here."
        )
    title = "Selected most often"
    chart = Chart("gene-frequency", lambda ax: gene_frequency(results, ax=ax), title, size=(4.4, 5))
    return PageTable(title, ["Folds", "Features"], rows, note, n_text_columns=2, chart=chart)


def _importance(results: Results, rises: np.ndarray) -> PageTable:
    means = rises.mean(axis=0)
    order = largest(means)
    # Bars of noise must not look as long as bars of signal.
    full_bar = max(means.max(), 0.05)
    rows: list[list[Cell | str]] = [
        [
            results.details["features"][column],
            Cell(number(means[column]), bar=max(means[column], 0) / full_bar),
            f"{np.count_nonzero(rises[:, column] > 0)} of {len(rises)}",
        ]
        for column in order
    ]
    note = "A column that rose in only about half of the folds may not matter at all."
    if len(order) < len(means):
        note = f"The first {len(order)} of {len(means)} columns. {note}"
    title = "Held-out permutation importance"
    chart = Chart("importance", lambda ax: importance(results, ax=ax), title, size=(4.4, 3.8))
    header = ["Column", "Rise in Brier score", "Folds where it rose"]
    return PageTable(title, header, rows, note, chart=chart)
