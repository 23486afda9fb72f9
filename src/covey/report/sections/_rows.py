"""The section on who was studied: the flow of rows, and their characteristics."""

from collections.abc import Mapping

from covey.charts import GREY, Axis, Chart, Line, Mark, Text, shortened
from covey.data import counted
from covey.report._account import Account
from covey.report._contents import Cell, Row, Section, Table
from covey.report._sentences import selection_words
from covey.report._words import spaced
from covey.report.sections._profiles import KEY, profile_lines
from covey.results import Flow

_UNFOLDED_LINES = 45
_REASONS = {
    "where": "Not eligible",
    "copies": "Copy of a record",
    "not-predicted": "No prediction",
    "own-patients": "In development",
}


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
        lines += profile_lines(own.column, [own.all, *by_stratum])
    note = KEY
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
