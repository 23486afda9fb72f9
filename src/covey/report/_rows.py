"""The sections on who was studied: the rows, and in a validation the two populations."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from covey.evaluation import (
    CLINICAL_NAMES,
    Summary,
    capitalised,
    development_words,
    recalibration_words,
    risk_words,
)
from covey.plots import Results
from covey.report._contents import Cell, PageTable, Row, Section, figure_cell
from covey.report._page import number
from covey.report._risks import CALIBRATION_NAMES
from covey.stats import METRICS

Profile = Mapping[str, Any] | None

_MOST_VALUES = 8
_UNFOLDED_LINES = 45


def rows_section(results: Results) -> Section | None:
    summary = results.summary
    if "flow" not in summary:
        return None
    rows: list[Row] = [[_flow(results)]]
    if columns := results.details["characteristics"]:
        header = [f"All ({summary['n_rows']:,})"]
        header += [f"{name} ({count:,})" for name, count in summary["classes"].items()]
        lines = [
            line
            for own in columns
            for line in _lines(own["column"], [own["all"], *own["by_class"]], len(header))
        ]
        note = "Median (lower to upper quartile), or count (percent of the rows with a value)."
        if len(columns) < summary["n_features"]:
            note += f" These are {len(columns)} of the {summary['n_features']:,} features."
        table = PageTable(
            "Characteristics by class",
            ["Column", "Value", *header],
            lines,
            note,
            n_text_columns=2,
            folded=len(lines) > _UNFOLDED_LINES,
            is_wide=True,
            name="characteristics",
        )
        rows.append([table])
    return Section("rows", "The rows studied", "The flow of rows, and a paper's first table.", rows)


def development_section(results: Results) -> Section | None:
    """A validation's figures beside those of development, and after any recalibration."""
    summary = results.summary
    if not summary["procedure"].get("external"):
        return None
    studies = {"Development": summary["development"] or {}, "This validation": summary}
    studies["Recalibrated"] = summary["recalibrated"] or {}
    studies = {name: own for name, own in studies.items() if "metrics" in own}
    words = development_words(summary) or (
        "The model holds no figures of its development. They are in the report that was written "
        "with it, if there was one."
    )
    rows: list[Row] = [[_side_by_side(studies)]] if len(studies) > 1 else []
    if results.details["populations"]:
        rows.append([_populations(summary, results.details["populations"])])
    lead = " ".join(filter(None, [words, recalibration_words(summary)]))
    return Section("development", "Beside development", lead, rows)


def _flow(results: Results) -> PageTable:
    summary = results.summary
    flow, n_groups = summary["flow"], summary["procedure"]["n_groups"]
    lines = [("Read", flow["n_read"]), ("Left out for lack of a label", flow["n_unlabelled"])]
    lines += [("Analysed", flow["n_used"])]
    lines += [(f"Of the class “{name}”", count) for name, count in summary["classes"].items()]
    if flow["n_incomplete"] is not None:
        lines.append(("With a blank in some feature, and kept", flow["n_incomplete"]))
    note = f"The analysed rows belong to {n_groups:,} groups." if n_groups else ""
    rows = [[words, f"{count:,}"] for words, count in lines]
    return PageTable("From rows read to rows used", ["Rows", "Number"], rows, note, name="flow")


def _side_by_side(studies: Mapping[str, Summary]) -> PageTable:
    own = studies["This validation"]
    names = {name: METRICS[name].words for name in own["metrics"]}
    names |= CLINICAL_NAMES if own["positive"] is not None else {}
    rows: list[list[Cell | str]] = [
        [capitalised(words), *(figure_cell(at["metrics"][name], ".3f") for at in studies.values())]
        for name, words in names.items()
    ]
    if all(at["calibration"] for at in studies.values()):
        rows += [
            [words, *(figure_cell(at["calibration"][name]) for at in studies.values())]
            for name, words in CALIBRATION_NAMES.items()
        ]
        rows.append(["Cut-off", *(risk_words(at["threshold"]) for at in studies.values())])
    note = "With 95% intervals beneath."
    if "Development" in studies:
        note += " Those of development are cross-validated on the rows of development."
        if "recalibrated_on" in studies["Development"]:
            note += " The model has been recalibrated since."
    if "Recalibrated" in studies:
        note += " The recalibrated figures are cross-validated on the new rows."
    return PageTable("Performance", ["Figure", *studies], rows, note, name="development")


def _populations(summary: Summary, columns: Sequence[Mapping[str, Any]]) -> PageTable:
    then = summary["development"] or {}
    outcomes = [{"counts": own["classes"]} if "classes" in own else None for own in (then, summary)]
    lines = [[*line, ""] for line in _lines(summary.get("target") or "Class", outcomes, 2)]
    for own in columns:
        first, *others = _lines(own["column"], [own["development"], own["validation"]], 2)
        lines.append([*first, number(own["standardised_difference"], ".2f")])
        lines += [[*line, ""] for line in others]
    if "n_rows" in columns[0]["development"]:
        note = (
            "Median (lower to upper quartile), or count (percent of the rows with a value). The "
            "standardised difference is the change of the mean in standard deviations, or for a "
            "category the largest of any value; 0.5 or more is large. "
        )
    else:
        note = (
            "This model keeps only the 5th and 95th percentiles of its numbers, so those are "
            "compared. One fitted by this release keeps more. "
        )
    header = ["Column", "Value", "Development", "This validation", "Standardised difference"]
    note += "The columns that differ most come first."
    return PageTable(
        "The two populations", header, lines, note, 2, is_wide=True, name="populations"
    )


def _lines(name: str, profiles: Sequence[Profile], width: int) -> Iterator[list[Cell | str]]:
    """A column's lines, with a cell for each of `profiles`, and blanks up to `width`."""
    filled = [*(own or {} for own in profiles), *[{}] * (width - len(profiles))]
    described = [own for own in filled if own.keys() & {"counts", "usual"}]
    lines: dict[str, list[str]] = {}
    if all("counts" in own for own in described):
        lines = _counted([own.get("counts") for own in filled])
    elif all("quartiles" in own for own in described):
        lines[""] = [_spread("{1} ({0} to {2})", own.get("quartiles")) for own in filled]
    else:
        lines[""] = [_spread("{0} to {1}", own.get("usual")) for own in filled]
    if any(own.get("n_missing") for own in filled) or not lines:
        lines["(blank)"] = [_share(own.get("n_missing"), own.get("n_rows")) for own in filled]
    for position, (value, cells) in enumerate(lines.items()):
        yield ["" if position else name, value, *cells]


def _counted(tallies: Sequence[Mapping[str, int] | None]) -> dict[str, list[str]]:
    totals: dict[str, int] = {}
    for tally in filter(None, tallies):
        totals |= {value: totals.get(value, 0) + count for value, count in tally.items()}
    values = [value for value in totals if totals[value]]
    if len(values) > _MOST_VALUES:
        values = sorted(values, key=lambda value: -totals[value])[: _MOST_VALUES - 1]
    sets = {value: [value] for value in values}
    if others := [value for value in totals if totals[value] and value not in sets]:
        sets[f"({len(others):,} others)"] = others
    return {
        words: [
            _share(own and sum(own.get(value, 0) for value in members), own and sum(own.values()))
            for own in tallies
        ]
        for words, members in sets.items()
    }


def _share(count: Any, total: Any) -> str:
    return f"{count:,} ({count / total:.0%})" if total else "–"


def _spread(layout: str, values: Sequence[float | None] | None) -> str:
    known = [value for value in values or () if value is not None and value == value]
    if not known:
        return "–"
    return layout.format(*(number(at, ",.0f" if abs(at) >= 100 else ".3g") for at in known))
