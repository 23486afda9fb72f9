"""The section on the search: what it tried, what it chose, and how its own score flatters."""

from collections import Counter
from typing import Any

import numpy as np

from covey.report._account import Account
from covey.report._contents import Row, Section, Table
from covey.report._words import capitalised, number, value_words
from covey.report.sections._search_charts import (
    evolutions,
    landscape_chart,
    progress_chart,
    searches,
)
from covey.results import FitRecord

_SCALINGS = {"standard": "z-scores", "rank": "normal scores"}


def search_section(account: Account) -> Section | None:
    records = account.details.records
    choices = [_choices(account, record) for record in records]
    if not any(choices) and not evolutions(account):
        return None
    lead = (
        "The search was run afresh in each outer fold, on its training rows alone. Its inner "
        "scores chose the winner, so they are optimistic: report only the held-out ones."
    )
    metric = account.inner_metric()
    inner = [_inner_score(record) if metric else np.nan for record in records]
    rows: list[Row] = [
        [_optimism(account, metric, inner), _settings(account, choices)],
        [progress_chart(account), landscape_chart(account)],
        [_folds(account, metric or account.summary.metric, choices, inner)],
    ]
    return Section("search", "The search", lead, rows, place=None)


def _choices(account: Account, record: FitRecord) -> dict[str, Any]:
    """The chosen value of each parameter that had more than one on offer."""
    if not record.searches:
        return record.chosen
    choices = {}
    for family_name, own in searches(account, record).items():
        family = account.family(family_name)
        labels = {name: words.label for name, words in family.parameters.items()}
        labels["n_genes"] = "features kept"
        prefix = f"{family.noun}: " if len(record.searches) > 1 else ""
        for name, value in own.settings[own.best].items():
            if any(setting.get(name) != value for setting in own.settings):
                choices[capitalised(prefix) + labels.get(name, name)] = _SCALINGS.get(value, value)
    return choices


def _inner_score(record: FitRecord) -> float:
    if errors := record.ensemble and record.ensemble.history.get("inner_error"):
        return 1 - errors[-1]
    return record.trials.scores[record.trials.best] if record.trials else record.inner.score


def _optimism(account: Account, metric: str | None, inner: list[float]) -> Table | None:
    if metric is None or np.isnan(inner).all():
        return None
    rows = [
        ["Inner folds (optimistic)", number(float(np.nanmean(inner)))],
        ["Held-out rows (honest)", number(account.figure(metric).estimate)],
    ]
    note = (
        "The inner score is the winner's, averaged over the outer folds. On few rows it can also "
        "fall below the honest one, as inner models have fewer rows to learn from."
    )
    header = ["Measured on", capitalised(account.metric_names[metric])]
    return Table("The inner score beside the honest one", header, rows, note, strong_row=1)


def _settings(account: Account, choices: list[dict[str, Any]]) -> Table | None:
    final = account.details.final and _choices(account, account.details.final)
    rows = []
    for name in _parameters(choices):
        values = [choice[name] for choice in choices if name in choice]
        if all(type(value) in (int, float) for value in values):
            spread = " to ".join(dict.fromkeys(map(value_words, (min(values), max(values)))))
        else:
            counts = Counter(map(value_words, values)).most_common(3)
            spread = ", ".join(f"{value} ({count})" for value, count in counts)
            spread += ", …" * (sum(count for _, count in counts) < len(values))
        rows.append([name, *([value_words(final.get(name, "–"))] if final else []), spread])
    if not rows:
        return None
    header = ["Parameter", *(["Final model"] if final else []), f"In the {len(choices)} folds"]
    note = "A wide range usually means that many settings do about equally well."
    return Table("The settings chosen", header, rows, note, n_text_columns=len(header))


def _folds(
    account: Account, metric: str, choices: list[dict[str, Any]], inner: list[float]
) -> Table:
    records, held_out = account.details.records, account.by_fold(metric)
    is_repeated = account.summary.procedure.n_repeats > 1
    columns = {
        "Repeat.fold" if is_repeated else "Fold": [
            f"{own.repeat + 1}." * is_repeated + str(own.fold + 1) for own in records
        ]
    }
    if not np.isnan(inner).all():
        columns["Inner (optimistic)"] = [number(score, ".2f") for score in inner]
    note = ""
    if held_out is not None:
        columns["Held out"] = [number(held_out[own.repeat, own.fold], ".2f") for own in records]
        note = f"Scores are {account.metric_names[metric]}. A single fold's score is noisy."
    for name in _parameters(choices):
        columns[name] = [value_words(choice.get(name, "–")) for choice in choices]
    rows = list(zip(*columns.values(), strict=True))
    return Table("Each fold in turn", list(columns), rows, note, folded=True)


def _parameters(choices: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(name for choice in choices for name in choice))
