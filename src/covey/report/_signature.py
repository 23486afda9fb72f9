"""The section on a short list of features: what is in it, how firm it is, and what it is worth."""

import numpy as np

from covey.evaluation import signature_table
from covey.models import STAND_IN_CORRELATION
from covey.plots import (
    Results,
    heat_map_features,
    panel_points,
    panel_sizes,
    selections,
    signature_heat_map,
)
from covey.report._contents import Cell, PageTable, Row, Section, joined, range_text
from covey.report._figures import Chart
from covey.report._page import number
from covey.stats import selection_stability

_MOST_LISTED = 50


def signature_section(results: Results, *, by_row: bool) -> Section | None:
    """Unless `by_row`, the heat map shows nothing of any one row."""
    if "panel" not in results.records[0]:
        return None
    lead = [_size_words(results), _stability_words(results)]
    if not results.summary["better_than_chance"]:
        lead.insert(0, "The model is not shown to beat chance, so this list may all be noise.")
    rows: list[Row] = [[table] for table in [_features(results)] if table]
    rows.append([chart for chart in (_sizes(results), _heat_map(results, by_row)) if chart])
    return Section("signature", "The signature", " ".join(filter(None, lead)), rows)


def _size_words(results: Results) -> str:
    names, panels = results.details["features"], [record["panel"] for record in results.records]
    covariates = [names[column] for column in panels[0]["covariates"]]
    words = (
        f"Each outer fold chose its own list from its training rows: "
        f"{range_text([len(own['chosen']) for own in panels], ',d')} of the "
        f"{len(names) - len(covariates):,} features"
    )
    words += f", besides {joined(covariates)}." if covariates else "."
    if final := results.details["final"]:
        words += f" The final model, fitted on all rows, chose {len(final['panel']['chosen']):,}."
    return words


def _stability_words(results: Results) -> str:
    selected = selections(results)
    if selected is None:
        return ""
    selected = np.delete(selected, results.records[0]["panel"]["covariates"], 1)
    index = selection_stability(selected)
    if np.isnan(index):
        return ""
    # The bands are those of Nogueira et al. (2018).
    if index > 0.75:
        meaning = "the folds mostly agree"
    elif selected.mean() > 0.8:
        meaning = "as nearly all were chosen, it reflects only the few that some folds left out"
    elif index >= 0.4:
        meaning = "part of the list changes with the rows, so trust the features that most chose"
    else:
        meaning = "the list depends much on the rows, and another study would find another"
    return (
        f"The stability of the list (Nogueira et al. 2018) is {number(index, '.2f')}, where 1 "
        f"means the same features in every fold and 0 a random choice: {meaning}. Folds share "
        "most of their rows, so even noise scores well above 0, and being chosen often does not "
        "validate a feature."
    )


def _features(results: Results) -> PageTable | None:
    table = signature_table(results.summary, results.details)
    if table is None or table.empty:
        return None
    rows = [
        [
            line.feature,
            line.direction,
            Cell(line.stand_ins or "–", is_long=True),
            "covariate"
            if line.role == "covariate"
            else Cell(f"{line.share_of_folds:.0%}", bar=line.share_of_folds),
        ]
        for place, line in enumerate(table.itertuples())
        if place < _MOST_LISTED or line.role == "covariate"
    ]
    note = (
        "Strongest first. A direction is that of the feature on its own. A stand-in is a column "
        f"outside the model whose rank correlation with it is at least {STAND_IN_CORRELATION} "
        "either way; a model that uses it must be fitted anew."
    )
    if len(rows) < len(table):
        note = f"The first {_MOST_LISTED} are shown, and signature.csv has all. {note}"
    if results.details.get("log_cpm"):
        note += (
            " The model takes counts per million, and a sample's total needs every gene. So it "
            "cannot be used on an assay of these genes alone."
        )
    header = ["Feature", "Direction", "Could stand in", "Folds that chose it"]
    return PageTable(
        "The final model's features", header, rows, note, n_text_columns=3, is_wide=True
    )


def _sizes(results: Results) -> Chart | None:
    points = panel_points(results)
    if len(points) < 2:
        return None
    areas = ", ".join(f"{area:.2f} with {size}" for size, area, _, _ in points)
    return Chart(
        "panel-sizes",
        lambda ax: panel_sizes(results, ax=ax),
        f"The held-out AUC against the number of features: {areas}.",
        "What a shorter panel costs",
        "In each outer fold, a logistic regression on the first features of that fold's own list, "
        "with its 95% interval. A size picked from this curve is flattered a little by it.",
        legend_below=True,
    )


def _heat_map(results: Results, by_row: bool) -> Chart | None:
    if not results.details["final"] or not (count := len(heat_map_features(results))):
        return None
    n_shown = sum(results.details["final"]["signature"]["n_shown"])
    sampled = f", for a sample of {n_shown}" * (n_shown < results.summary["n_rows"])
    what = f"Each stripe is one row{sampled}." if by_row else "Each cell is the mean of a class."
    return Chart(
        "signature",
        lambda ax: signature_heat_map(results, by_row=by_row, ax=ax),
        f"Heat map of the percentiles of {count} features by class. The table has the directions.",
        "The signature by class",
        f"{what} These rows chose the features, so even noise would show a pattern here.",
        size=(4.8, max(3.3, 1.2 + 0.15 * count)),
        margins=None,
    )
