"""The sections that set the model beside a baseline, and its sites and subgroups side by side."""

import math
from collections.abc import Mapping
from dataclasses import replace

from covey.charts import Axis, Chart, Estimate, forest_chart
from covey.report._account import Account
from covey.report._contents import Cell, Section, Table, figure_cell
from covey.report._sentences import (
    CLINICAL_NAMES,
    baseline_words,
    by_words,
    sites_words,
    subgroups_words,
)
from covey.report._words import capitalised
from covey.results import Part
from covey.stats import UNDEFINED, Figure

_CALIBRATION = {"observed_expected": "Observed over expected", "slope": "Slope"}


def baseline_section(account: Account) -> Section | None:
    if not (own := account.summary.baseline):
        return None
    difference = Figure(own.difference, own.interval)
    rows: list[list[Cell | str]] = [
        ["The model", figure_cell(account.figure(account.ranking), precise=True)],
        ["The baseline", figure_cell(Figure(own.estimate, own.auc_interval), precise=True)],
        ["Difference", figure_cell(difference, 0, sign="+", precise=True)],
    ]
    table = Table(
        "The model beside the baseline",
        ["Model", capitalised(account.ranking_words)],
        rows,
        "With 95% intervals. Both were tested on the same rows.",
        advice="So judge by the interval of the difference, not by whether the other two overlap.",
        strong_row=2,
        name="baseline",
    )
    return Section("baseline", "Added value", baseline_words(account), [[table]])


def sites_section(account: Account) -> Section | None:
    summary, totals = account.summary, []
    if not summary.sites:
        return None
    if pooled := summary.pooled_sites:
        totals.append(Estimate("Pooled", pooled.estimate, pooled.interval, True))
        if pooled.new_site:
            totals.append(Estimate("A new site", math.nan, pooled.new_site, True))
    lead = sites_words(account)
    note = "" if account.is_external else "Each site's model was fitted on the other sites alone. "
    chart = _forest(account, "sites", summary.sites, totals, lead)
    table = _table(account, "sites", summary.sites, str(summary.site), note)
    return Section("sites", "Sites", lead, [[chart], [table]])


def subgroups_section(account: Account) -> Section | None:
    summary, whole = account.summary, account.figure(account.ranking)
    if not summary.subgroups:
        return None
    lead = subgroups_words(account)
    total = Estimate("All rows", whole.estimate, whole.interval, True)
    chart = _forest(account, "subgroups", summary.subgroups, [total], lead)
    note = "One model predicted all subgroups. "
    head = "Subgroup" if all(" = " in name for name in summary.subgroups) else str(summary.by)
    table = _table(account, "subgroups", summary.subgroups, head, note)
    table = replace(table, title=f"Performance by {by_words(account)}")
    advice = "Small subgroups differ by chance alone, so read the intervals."
    return Section("subgroups", "Subgroups", lead, [[chart], [table]], advice=advice)


def _forest(
    account: Account, name: str, parts: Mapping[str, Part], totals: list[Estimate], words: str
) -> Chart:
    lines = []
    for value, part in parts.items():
        figure = part.metrics[account.ranking]
        label = f"{value} ({part.n_rows:,})"
        lines.append(Estimate(label, figure.estimate, figure.interval))
    lines += totals
    chance, metric = account.ranking_chance, capitalised(account.ranking_words)
    lowest = min([chance - 0.02, *(own.interval[0] for own in lines if own.interval[0] < chance)])
    return forest_chart(
        name,
        lines,
        Axis(f"{metric}, with its 95% interval", (max(lowest, -1) - 0.03, 1.02)),
        chance,
        alternative=f"Forest plot. {words}",
        title=f"{metric} by {name[:-1]}",
        caption="The numbers of rows are in brackets.",
    )


def _table(account: Account, name: str, parts: Mapping[str, Part], by: str, note: str) -> Table:
    summary = account.summary
    metrics = {own: account.metric_names[own] for own in (account.ranking, summary.metric)}
    if summary.threshold is not None and "recall" in summary.metrics:
        metrics |= {own: CLINICAL_NAMES[own] for own in ("recall", "specificity")}
    elif account.beside:
        metrics[account.beside[0]] = account.metric_names[account.beside[0]]
    risks = {own: words for own, words in _CALIBRATION.items() if own in summary.calibration}
    rows: list[list[Cell | str]] = [
        [
            value,
            *(f"{count:,}" for count in (own.n_rows, *account.counts(own).values())),
            *(figure_cell(own.metrics.get(metric, UNDEFINED)) for metric in metrics),
            *(figure_cell(own.calibration.get(figure, UNDEFINED)) for figure in risks),
        ]
        for value, own in parts.items()
    ]
    header = [by, "Rows", *account.counts(summary), *map(capitalised, metrics.values())]
    note += "With 95% intervals. A dash marks a figure that these rows do not define."
    title = f"Performance by {by}"
    return Table(title, [*header, *risks.values()], rows, note, is_wide=True, name=name)
