"""The section on the search: what it tried, what it chose, and how its own score flatters."""

from collections import Counter
from typing import Any

import numpy as np

from covey.evaluation import capitalised
from covey.models import family_named
from covey.plots import (
    Results,
    best_so_far,
    evolutions,
    landscape,
    landscape_search,
    search_progress,
    searches,
)
from covey.report._contents import PageTable, Row, Section, value_text
from covey.report._figures import Chart
from covey.report._page import number
from covey.stats import ACCURACY, METRICS, Metric

_SCALINGS = {"standard": "z-scores", "rank": "normal scores"}


def search_section(results: Results) -> Section | None:
    choices = [_choices(record) for record in results.records]
    if not any(choices) and not evolutions(results):
        return None
    lead = (
        "The search was run afresh in each outer fold, on its training rows alone. Its inner "
        "scores chose the winner, so they are optimistic: report only the held-out ones."
    )
    inner = [_inner_score(record, results) for record in results.records]
    tables = [_optimism(results, inner), _settings(results, choices)]
    charts = [_progress(results), _landscape(results)]
    rows: list[Row] = [[table for table in tables if table], [chart for chart in charts if chart]]
    return Section("search", "The search", lead, [*rows, [_folds(results, choices, inner)]])


def _choices(record: dict[str, Any]) -> dict[str, Any]:
    """The chosen value of each parameter that had more than one on offer."""
    if "searches" not in record:
        return record.get("chosen", {})
    choices = {}
    for family_name, own in searches(record).items():
        family = family_named(family_name)
        labels = {name: words.label for name, words in family.parameters.items()}
        labels["n_genes"] = "features kept"
        prefix = f"{family.noun}: " if len(record["searches"]) > 1 else ""
        for name, value in own.settings[own.best].items():
            if any(setting.get(name) != value for setting in own.settings):
                label = labels.get(name, name)
                choices[capitalised(prefix) + label] = _SCALINGS.get(value, value)
    return choices


def _inner_metric(results: Results) -> Metric | None:
    """The metric of the inner score, if covey reports the same one on held-out rows."""
    if evolutions(results):
        return ACCURACY
    if trials := results.records[0].get("trials"):
        namesake = METRICS.get(trials["scoring"])
        return namesake if namesake and namesake.is_scorer else None
    return METRICS.get(results.summary["procedure"].get("decision_rule"))


def _inner_score(record: dict[str, Any], results: Results) -> float:
    if _inner_metric(results) is None:
        return np.nan
    if errors := record.get("ensemble", {}).get("history", {}).get("inner_error"):
        return 1 - errors[-1]
    trials = record.get("trials")
    score = trials["scores"][trials["best"]] if trials else record["inner"]["score"]
    return np.nan if score is None else score


def _optimism(results: Results, inner: list[float]) -> PageTable | None:
    metric = _inner_metric(results)
    if metric is None or np.isnan(inner).all():
        return None
    rows = [
        ["Inner folds (optimistic)", number(float(np.nanmean(inner)))],
        ["Held-out rows (honest)", number(results.summary["metrics"][metric.name]["estimate"])],
    ]
    note = (
        "The inner score is the winner's, averaged over the outer folds. On few rows it can also "
        "fall below the honest one, as inner models have fewer rows to learn from."
    )
    header = ["Measured on", capitalised(metric.words)]
    return PageTable("The inner score beside the honest one", header, rows, note, strong_row=1)


def _settings(results: Results, choices: list[dict[str, Any]]) -> PageTable | None:
    final = results.details["final"] and _choices(results.details["final"])
    rows = []
    for name in _parameters(choices):
        values = [choice[name] for choice in choices if name in choice]
        if all(type(value) in (int, float) for value in values):
            spread = " to ".join(dict.fromkeys(map(value_text, (min(values), max(values)))))
        else:
            counts = Counter(map(value_text, values)).most_common(3)
            spread = ", ".join(f"{value} ({count})" for value, count in counts)
            spread += ", …" * (sum(count for _, count in counts) < len(values))
        rows.append([name, *([value_text(final.get(name, "–"))] if final else []), spread])
    if not rows:
        return None
    header = ["Parameter", *(["Final model"] if final else []), f"In the {len(choices)} folds"]
    note = "A wide range usually means that many settings do about equally well."
    return PageTable("The settings chosen", header, rows, note, n_text_columns=len(header))


def _folds(results: Results, choices: list[dict[str, Any]], inner: list[float]) -> PageTable:
    metric = _inner_metric(results) or results.metric
    held_out = metric.by_fold(results.predictions)
    names, is_repeated = _parameters(choices), results.predictions.n_repeats > 1
    rows = [
        [
            f"{record['repeat'] + 1}." * is_repeated + str(record["fold"] + 1),
            number(score, ".2f"),
            number(held_out[record["repeat"], record["fold"]], ".2f"),
            *(value_text(choice.get(name, "–")) for name in names),
        ]
        for record, choice, score in zip(results.records, choices, inner, strict=True)
    ]
    header = ["Repeat.fold" if is_repeated else "Fold", "Inner (optimistic)", "Held out", *names]
    note = f"Scores are {metric.words}. A single fold has few rows, so its score is noisy."
    return PageTable("Each fold in turn", header, rows, note, folded=True)


def _progress(results: Results) -> Chart | None:
    caption = "The median over the outer folds, between its quartiles. These values are optimistic."
    if evolved := evolutions(results):
        histories = {"Fitness": np.array([history["best_fitness"] for history in evolved])}
        caption += " Fitness combines the inner error with the number of members; lower is better."
    else:
        histories, measure = best_so_far(results)
        caption += " Lower is better." * (measure == "log-loss")
    if not histories:
        return None
    changes = "; ".join(
        f"{name} from {np.median(runs[:, 0]):.3f} to {np.median(runs[:, -1]):.3f}"
        for name, runs in histories.items()
    )
    return Chart(
        "search-progress",
        lambda ax: search_progress(results, ax=ax),
        f"The best inner value as the search went on: {changes}.",
        "Convergence",
        caption,
        margins=(0.78, 0.52, 0.14, 0.1),
        legend_below=True,
    )


def _landscape(results: Results) -> Chart | None:
    search = landscape_search(results)
    if search is None:
        return None
    where = "on all rows" if results.details["final"] else "in the first outer fold"
    best = search.settings[search.best]
    caption = f"The settings visited {where}, shaded by their optimistic inner {search.measure}."
    if len({(own.get("C"), own.get("gamma")) for own in search.settings}) < len(search.settings):
        caption += " A square shows the best over the other parameters."
    return Chart(
        "landscape",
        lambda ax: landscape(results, ax=ax),
        f"Map of the {len(search.settings)} settings of C and gamma visited {where}. The best was "
        f"C = {value_text(best['C'])} and gamma = {value_text(best['gamma'])}.",
        "The C × γ landscape",
        caption,
        legend_below=True,
    )


def _parameters(choices: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(name for choice in choices for name in choice))
