"""The section on a short list of features: what is in it, how firm it is, and what it is worth."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from covey.charts import BLUE, ORANGE, Axis, Band, Boxes, Chart, Guide, Line, Points, Text, shade
from covey.models import STAND_IN_CORRELATION
from covey.report._account import Account
from covey.report._contents import Cell, Row, Section, Table
from covey.report._words import capitalised, joined, number, range_words, spaced
from covey.report.sections._features import frequency_chart, labelled, selections
from covey.results import Panel
from covey.stats import selection_stability

_MOST_LISTED, _MOST_MAPPED = 50, 30


def signature_section(account: Account) -> Section | None:
    if not (panels := _panels(account)):
        return None
    lead = [_size_words(account, panels), _stability_words(account, panels)]
    if not account.summary.better_than_chance:
        lead.insert(0, "The model is not shown to beat chance, so this list may all be noise.")
    table, selected = _features(account), selections(account)
    frequency = (
        frequency_chart(account, selected) if selected is not None and selected.any() else None
    )
    rows: list[Row] = [
        [replace(table, chart=frequency) if table else frequency],
        [_sizes(account, panels), _heat_map(account)],
    ]
    section = Section("signature", "The signature", spaced(*lead), rows)
    # Among a few dozen columns, a lasso's formula says all that a paper needs.
    is_short = account.summary.procedure.max_features or account.summary.n_features > _MOST_LISTED
    return section if is_short else replace(section, place=None)


def signature_frame(account: Account) -> pd.DataFrame | None:
    """``signature.csv``: the final model's features, strongest first, and then its covariates."""
    final, names = account.details.final, account.details.features
    if not (final and final.signature and final.panel):
        return None
    lists = [{*own.chosen, *own.covariates} for own in _panels(account)]
    lines = [
        (
            names[feature.column],
            np.mean([feature.column in own for own in lists]),
            account.direction(feature),
            "; ".join(f"{names[other]} ({r:.2f})" for other, r in feature.stand_ins),
            "covariate" if feature.column in final.panel.covariates else "chosen",
        )
        for feature in final.signature.features
    ]
    columns = ["feature", "share_of_folds", "direction", "stand_ins", "role"]
    return labelled(account, pd.DataFrame(lines, columns=columns))


def _panels(account: Account) -> list[Panel]:
    return [record.panel for record in account.details.records if record.panel]


def _size_words(account: Account, panels: list[Panel]) -> str:
    names, final = account.details.features, account.details.final
    covariates = [names[column] for column in panels[0].covariates]
    words = (
        f"Each outer fold chose its own list from its training rows: "
        f"{range_words([len(own.chosen) for own in panels], ',d')} of the "
        f"{len(names) - len(covariates):,} features"
    )
    words += f", besides {joined(covariates)}." if covariates else "."
    if final and final.panel:
        words += f" The final model, fitted on all rows, chose {len(final.panel.chosen):,}."
    return words


def _stability_words(account: Account, panels: list[Panel]) -> str:
    if (selected := selections(account)) is None:
        return ""
    selected = np.delete(selected, panels[0].covariates, 1)
    if np.isnan(index := selection_stability(selected)):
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


def _features(account: Account) -> Table | None:
    table = signature_frame(account)
    if table is None or table.empty:
        return None
    rows = [
        [
            account.label(line.feature),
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
    if account.details.log_cpm:
        note += (
            " The model takes counts per million, and a sample's total needs every gene. So it "
            "cannot be used on an assay of these genes alone."
        )
    if (final := account.details.final) and final.abundances and final.abundances.n_references:
        note += (
            f" Each sample is normalised by {final.abundances.n_references:,} features, so the "
            "model cannot be used on an assay of its signature alone."
        )
    header = ["Feature", "Direction", "Could stand in", "Folds that chose it"]
    return Table("The final model's features", header, rows, note, n_text_columns=3, is_wide=True)


def _sizes(account: Account, panels: list[Panel]) -> Chart | None:
    """Each size's figure, up to the longest list of any fold."""
    longest, points = max(len(own.chosen) for own in panels), []
    for own in account.details.panel_sizes:
        if not math.isnan(own.estimate):
            points.append((min(own.size, longest), own.estimate, *own.interval))
        if own.size >= longest:
            break
    if not points:
        return None
    sizes, values, lows, highs = np.array(points).T
    places, name, chance = np.log1p(sizes), account.ranking_words, account.ranking_chance
    # The last size is the user's own, and may lie too close to the one before it for two labels.
    is_labelled = np.append(np.diff(places) > 0.045 * np.ptp(places), True)
    ticks = {at: f"{np.expm1(at):.0f}" for at in places[is_labelled].tolist()}
    whole = account.figure(account.ranking).estimate
    said = ", ".join(f"{value:.2f} with {size}" for size, value, _, _ in points)
    return Chart(
        "panel-sizes",
        [
            Band(places, lows, highs),
            Line(places, values, "The first features"),
            Points(places, values, size=4),
            Guide(None, whole, "The model itself", ORANGE, "dashed", 1.8),
            Guide(y=chance, label="Chance"),
        ],
        Axis("Number of features" + " besides the covariates" * bool(sizes[0] == 0), None, ticks),
        Axis(capitalised(f"held-out {name}"), (max(min(chance - 0.03, *lows), -1) - 0.02, 1.01)),
        alternative=f"The held-out {name} against the number of features: {said}.",
        title="What a shorter panel costs",
        caption="In each outer fold, a regression on the first features of that fold's own list, "
        "with its 95% interval. A size picked from this curve is flattered a little by it.",
    )


def _heat_map(account: Account) -> Chart | None:
    final, strata = account.details.final, list(account.strata)
    features = final.signature.features[:_MOST_MAPPED] if final and final.signature else []
    if not features or len(features[0].by_class) != len(strata):
        return None
    means = np.array([own.by_class for own in features])
    ys, xs = np.indices(means.shape).reshape(2, -1)
    colours = [
        shade(min(abs(own - 50) / 45, 1), ORANGE if own > 50 else BLUE) for own in means.flat
    ]
    names = account.details.features
    rows = [" = ".join(filter(None, [names[own.column], own.level])) for own in features]
    return Chart(
        "signature",
        [
            Boxes(xs - 0.49, xs + 0.49, ys - 0.47, ys + 0.47, colour=colours),
            *(Text(x, y, f"{means[y, x]:.0f}", size=8.5) for x, y in zip(xs, ys, strict=True)),
        ],
        Axis.of_names(strata, downwards=False),
        Axis.of_names(rows),
        alternative=f"Heat map of {len(rows)} features by outcome. The table has the directions.",
        title="The signature by outcome",
        caption="Each cell is a mean percentile, where 50 is the middle of all rows. These rows "
        "chose the features, so even noise would show a pattern here.",
        size=(4.4, max(2.2, 1.1 + 0.18 * len(rows))),
    )
