"""The sections on who was studied: the rows, and in a validation the two populations."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from covey._privacy import FEWEST_ROWS
from covey.charts import GREY, Axis, Chart, Line, Mark, Text, shortened
from covey.data import counted
from covey.report._account import Account
from covey.report._contents import Cell, Row, Section, Table, figure_cell
from covey.report._sentences import (
    CLINICAL_NAMES,
    development_words,
    recalibration_words,
    selection_words,
)
from covey.report._words import capitalised, number, risk_words, spaced, value_words
from covey.report.sections._risks import CALIBRATION_NAMES
from covey.results import Figures, Flow, Profile
from covey.stats import UNDEFINED

_MOST_VALUES = 8
_UNFOLDED_LINES = 45
_REASONS = {
    "where": "Not eligible",
    "copies": "Copy of a record",
    "not-predicted": "No prediction",
    "own-patients": "In development",
}
_KEY = (
    "Median (lower to upper quartile), or count (percent of the rows with a value). Values that "
    f"fewer than {FEWEST_ROWS} rows have are pooled."
)


def rows_section(account: Account) -> Section | None:
    summary = account.summary
    if not (flow := summary.flow):
        return None
    lead = f"We analysed {counted(flow.n_used, 'row')}"
    if flow.n_used < flow.n_read:
        lead = f"Of {flow.n_read:,} rows, {flow.n_used:,} were analysed"
    if summary.procedure.n_groups:
        lead += f", in {summary.procedure.n_groups:,} groups"
    lead += f". {next(iter(account.outcome_methods()))}"
    if flow.n_incomplete:
        lead += f" At least one feature was missing in {flow.n_incomplete:,}; they were kept."
    rows: list[Row] = [[_flow(account, flow)], [_characteristics(account)]]
    return Section("rows", "The rows studied", spaced(lead, selection_words(account)), rows)


def development_section(account: Account) -> Section | None:
    """A validation's figures beside those of development, and after any recalibration."""
    summary = account.summary
    if not account.is_external:
        return None
    given = {
        "Development": summary.development,
        "This validation": summary,
        "Recalibrated": summary.recalibrated,
    }
    studies = {name: own for name, own in given.items() if own and own.metrics}
    rows: list[Row] = [[_side_by_side(account, studies)], [_populations(account)]]
    lead = spaced(development_words(account), recalibration_words(account))
    if not (lead or any(row[0] for row in rows)):
        return None
    advice = "The model holds no figures of its development." * ("Development" not in studies)
    return Section("development", "Beside development", lead, rows, advice=advice)


def _flow(account: Account, flow: Flow) -> Table:
    left_out = {"Left out for lack of a label": flow.n_unlabelled}
    left_out |= {f"Left out: {_REASONS[code].lower()}": n for code, n in flow.left_out.items()}
    kinds = account.strata or account.counts(account.summary)
    lines = {"Read": flow.n_read, **left_out, "Analysed": flow.n_used}
    lines |= {f"Of those, “{name}”": count for name, count in kinds.items()}
    if flow.n_incomplete is not None:
        lines["With a blank in some feature, and kept"] = flow.n_incomplete
    rows = [[words, f"{count:,}"] for words, count in lines.items()]
    chart = _flow_chart(flow, kinds)
    title, header = "From rows read to rows used", ["Rows", "Number"]
    return Table(title, header, rows, name="flow", chart=chart, as_figure=True)


def _flow_chart(flow: Flow, kinds: Mapping[str, int]) -> Chart:
    """A diagram whose unit of height is a line of text."""

    def box(left: float, right: float, top: float, lines: list[str]) -> list[Mark]:
        bottom = top + len(lines) + 1
        outline = [left, right, right, left, left], [top, top, bottom, bottom, top]
        text = Text((left + right) / 2, (top + bottom) / 2, "\n".join(lines))
        return [Line(*outline, colour=GREY, width=1), text]

    reasons = {"Outcome missing": flow.n_unlabelled}
    reasons |= {_REASONS[code]: count for code, count in flow.left_out.items()}
    excluded = [f"Excluded (n = {flow.n_read - flow.n_used:,})"]
    excluded += [f"{reason}: {count:,}" for reason, count in reasons.items() if count]
    analysed = [f"Analysed (n = {flow.n_used:,})"]
    analysed += [f"{shortened(name)}: {count:,}" for name, count in kinds.items()]
    top = len(excluded) + 5
    marks = [
        *box(0, 6, 0, [f"In the data (n = {flow.n_read:,})"]),
        *box(5.5, 10, 3, excluded),
        *box(0, 6, top, analysed),
        Line([3, 3, 2.9, 3, 3.1], [2, top, top - 0.5, top, top - 0.5], colour=GREY, width=1),
        Line([3, 5.5], [top / 2 + 1] * 2, colour=GREY, width=1),
    ]
    height = top + len(analysed) + 1
    return Chart(
        "flow",
        marks,
        Axis(limits=(-0.1, 10.1)),
        Axis(limits=(height + 0.1, -0.1)),
        alternative=f"Flow diagram: {flow.n_used:,} of {flow.n_read:,} rows were analysed.",
        title="Flow of rows",
        size=(4.6, 0.5 + 0.19 * height),
        has_axes=False,
    )


def _characteristics(account: Account) -> Table | None:
    summary, columns = account.summary, account.details.characteristics
    if not columns:
        return None
    strata = account.strata if columns[0].by_class else {}
    header = [f"{name} ({count:,})" for name, count in [("All", summary.n_rows), *strata.items()]]
    lines: list[list[Cell | str]] = []
    for own in columns:
        by_stratum = [*own.by_class, *[None] * len(strata)][: len(strata)]
        lines += _lines(own.column, [own.all, *by_stratum])
    note = _KEY
    if len(columns) < summary.n_features:
        note += f" These are {len(columns)} of the {summary.n_features:,} features."
    return Table(
        "Characteristics of the rows" + ", by outcome" * bool(strata),
        ["Column", "Value", *header],
        lines,
        note,
        n_text_columns=2,
        folded=len(lines) > _UNFOLDED_LINES,
        is_wide=True,
        name="characteristics",
    )


def _side_by_side(account: Account, studies: Mapping[str, Figures]) -> Table | None:
    if len(studies) < 2:
        return None
    summary = account.summary
    names = {name: account.metric_names[name] for name in summary.metrics}
    if summary.threshold is not None:
        names |= {name: words for name, words in CLINICAL_NAMES.items() if name in names}
    rows: list[list[Cell | str]] = []
    for name, words in names.items():
        figures = (own.metrics.get(name, UNDEFINED) for own in studies.values())
        rows.append([capitalised(words), *(figure_cell(at, precise=True) for at in figures)])
    for name in summary.calibration:
        figures = (own.calibration.get(name, UNDEFINED) for own in studies.values())
        rows.append([CALIBRATION_NAMES[name], *map(figure_cell, figures)])
    if summary.threshold is not None:
        rows.append(["Cut-off", *(risk_words(own.threshold) for own in studies.values())])
    note = "With 95% intervals."
    if "Development" in studies:
        note += " Those of development are cross-validated on the rows of development."
    if summary.development and summary.development.recalibrated_on:
        note += " The model has been recalibrated since."
    if summary.recalibrated:
        note += " The recalibrated figures are cross-validated on the new rows."
    title = "Performance in development and in validation"
    return Table(title, ["Figure", *studies], rows, note, name="development")


def _populations(account: Account) -> Table | None:
    summary, columns = account.summary, account.details.populations
    if not columns:
        return None
    lines: list[list[Cell | str]] = []
    for name, count in account.counts(summary).items():
        then = summary.development
        before = _share(account.counts(then).get(name), then.n_rows) if then else "–"
        target = "" if lines else summary.target or "Outcome"
        lines.append([target, name, before, _share(count, summary.n_rows), ""])
    for own in columns:
        first, *others = _lines(own.column, [own.development, own.validation])
        lines.append([*first, number(own.standardised_difference, ".2f")])
        lines += [[*line, ""] for line in others]
    note = (
        f"{_KEY} The standardised difference is the change of the mean in standard deviations, or "
        "for a category the largest of any value; 0.5 or more is large."
        if columns[0].development.n_rows
        else "The model keeps only the 5th and 95th percentiles of its numbers in development."
    )
    return Table(
        "The two populations",
        ["Column", "Value", "Development", "This validation", "Standardised difference"],
        lines,
        f"{note} The columns that differ most come first.",
        n_text_columns=2,
        is_wide=True,
        name="populations",
    )


def _lines(name: str, given: Sequence[Profile | None]) -> Iterator[list[Cell | str]]:
    """A column's lines, with a cell for each profile."""
    profiles = [own or Profile() for own in given]
    lines: dict[str, list[str]] = {}
    if profiles[0].counts is not None or not any(own.quartiles or own.usual for own in profiles):
        lines = _counted([own.counts or {} for own in profiles])
    else:
        lines[""] = list(map(_spread, profiles))
    if any(own.n_missing for own in profiles) or not lines:
        lines["(blank)"] = [_share(own.n_missing, own.n_rows) for own in profiles]
    for position, (value, cells) in enumerate(lines.items()):
        yield ["" if position else name, value, *cells]


def _counted(tallies: Sequence[Mapping[str, int]]) -> dict[str, list[str]]:
    totals = sum(map(Counter, tallies), Counter[str]())
    values = list(totals)
    if len(values) > _MOST_VALUES:
        values = [value for value, _ in totals.most_common(_MOST_VALUES - 1)]
    sets = {value: [value] for value in values}
    if others := [value for value in totals if value not in sets]:
        sets[f"({len(others):,} others)"] = others
    return {
        words: [_share(sum(own.get(at, 0) for at in members), sum(own.values())) for own in tallies]
        for words, members in sets.items()
    }


def _share(count: int | None, total: int | None) -> str:
    return f"{count:,} ({count / total:.0%})" if total and count is not None else "–"


def _spread(profile: Profile) -> str:
    if profile.quartiles:
        return "{1} ({0} to {2})".format(*map(value_words, profile.quartiles))
    return " to ".join(map(value_words, profile.usual or ())) or "–"
