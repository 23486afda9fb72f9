"""The sections that set the model beside a baseline, and its sites and subgroups side by side."""

from collections.abc import Callable, Mapping
from typing import Any

from covey.evaluation import (
    CLINICAL_NAMES,
    Summary,
    baseline_words,
    capitalised,
    is_external,
    sites_words,
    subgroups_words,
)
from covey.plots import Results, sites, subgroups
from covey.report._contents import Cell, PageTable, Section, figure_cell
from covey.report._figures import Chart
from covey.report._risks import has_risks
from covey.stats import AUC, METRICS, RECALL, SPECIFICITY


def baseline_section(results: Results) -> Section | None:
    summary = results.summary
    if (lead := baseline_words(summary)) is None:
        return None
    own = summary["baseline"]
    figures = {
        "The model": (summary["metrics"][AUC.name], ".3f"),
        "The baseline": ({"estimate": own["estimate"], "interval": own["auc_interval"]}, ".3f"),
        "Difference": ({"estimate": own["difference"], "interval": own["interval"]}, "+.3f"),
    }
    rows: list[list[Cell | str]] = [[name, figure_cell(*at)] for name, at in figures.items()]
    note = (
        "With 95% intervals beneath. Both are tested on the same rows, so judge by the interval of "
        "the difference, not by whether the other two overlap."
    )
    table = PageTable(
        "Beside the baseline", ["Model", "AUC"], rows, note, strong_row=2, name="baseline"
    )
    return Section("baseline", "Added value", lead, [[table]])


def sites_section(results: Results) -> Section | None:
    summary = results.summary
    if (lead := sites_words(summary)) is None:
        return None
    note = "" if is_external(summary) else "Each site's model was fitted on the other sites alone. "
    table = _table(summary, summary["sites"], summary["site"], "sites", note)
    n_totals = 0 if not (pooled := summary["pooled_sites"]) else 1 + bool(pooled["new_site"])
    chart = _chart(results, "sites", sites, lead, len(summary["sites"]) + n_totals)
    return Section("sites", "Sites", lead, [[chart], [table]])


def subgroups_section(results: Results) -> Section | None:
    summary = results.summary
    if (words := subgroups_words(summary)) is None:
        return None
    lead = f"{words} Small subgroups differ by chance alone, so read the intervals."
    note = "One model predicted all subgroups. "
    table = _table(summary, summary["subgroups"], summary["by"], "subgroups", note)
    chart = _chart(results, "subgroups", subgroups, words, len(summary["subgroups"]) + 1)
    return Section("subgroups", "Subgroups", lead, [[chart], [table]])


def _chart(results: Results, name: str, plot: Callable[..., Any], words: str, lines: int) -> Chart:
    size = 5.2, 0.8 + 0.3 * lines
    return Chart(
        name,
        lambda ax: plot(results, ax=ax),
        f"Forest plot. {words}",
        caption="The numbers of rows are in brackets.",
        size=size,
        margins=None,
    )


def _table(summary: Summary, parts: Mapping[str, Any], by: str, name: str, note: str) -> PageTable:
    positive = summary["positive"]
    metrics = {own: METRICS[own].words for own in (AUC.name, summary["metric"])}
    if positive is not None:
        metrics |= {own: CLINICAL_NAMES[own] for own in (RECALL.name, SPECIFICITY.name)}
    risks = {"observed_expected": "Observed over expected", "slope": "Slope"}
    risks = risks if has_risks(summary) else {}
    rows: list[list[Cell | str]] = [
        [
            value,
            f"{own['n_rows']:,}",
            *([] if positive is None else [f"{own['classes'][positive]:,}"]),
            *(figure_cell(own["metrics"][metric]) for metric in metrics),
            *(figure_cell(own["calibration"][figure]) for figure in risks),
        ]
        for value, own in parts.items()
    ]
    counts = ["Rows"] if positive is None else ["Rows", f"“{positive}”"]
    header = [by, *counts, *map(capitalised, metrics.values()), *risks.values()]
    note += "With 95% intervals beneath. A dash marks a figure that these rows do not define."
    return PageTable(f"Each value of {by}", header, rows, note, is_wide=True, name=name)
