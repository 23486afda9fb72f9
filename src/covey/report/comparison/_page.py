"""The page of a comparison."""

from collections.abc import Iterator
from typing import Any

from markupsafe import Markup

from covey.comparison import Comparison, sections
from covey.report._contents import Cell
from covey.report._html import Content, page, tag, whole_options
from covey.report._html_parts import chart_html, table_html
from covey.report.comparison._charts import dataset_charts, ranks_chart

_PICKING_FLATTERS = (
    "The lowest of several test errors flatters the model that is picked for it. Report the whole "
    "table."
)
_ON_STANDINGS = f"Each model against every other, on every data set. {sections.PAIRS_NOTE}"
_ON_DIFFERENCES = "The difference is the first model's test error minus the second's, in points."


def render_comparison(result: Comparison, *, fragment: bool = False) -> str:
    """The page, or a `fragment` for a notebook."""
    label = " (optimistic)" * result.optimistic
    shown: list[Content] = [
        tag("h1", title := f"Comparison of models{label}"),
        tag("p note", sections.design_words(result)),
        tag("div answers", _answers(result)),
    ]
    if len(result.datasets) > 1 and not fragment:
        places = enumerate(result.datasets, 1)
        links = (tag("a", tag("bdi", name), href=f"#data-{at}") for at, name in places)
        shown.append(tag("nav", links, aria_label="Data sets"))
    if len(result.models) > 1:
        shown += [
            tag("h2", f"Wins, ties and losses{label}"),
            _table(sections.standings(result), "Wins, ties and losses"),
            tag("p note", _ON_STANDINGS),
            map(chart_html, filter(None, [ranks_chart(result)])),
        ]
    for at, dataset in enumerate(result._document["datasets"], 1):
        place = None if fragment else f"data-{at}"
        shown += tag("h2", tag("bdi", dataset["name"]), label, id=place), _dataset(result, dataset)
    versions = ", ".join(f"{name} {own}" for name, own in result._document["versions"].items())
    shown += tag("h2", "Software"), tag("p note", f"{versions}.")
    return page(title, shown, fragment=fragment)


def _answers(result: Comparison) -> Iterator[Markup]:
    if result.optimistic:
        caution = tag("p", sections.caution(result))
        yield tag("section answer whole caution", tag("h2", "Not for reporting"), caution)
    if len(result.models) > 1:
        verdict = tag("p", sections.verdict(result)), tag("p note", _PICKING_FLATTERS)
        yield tag("section answer whole", tag("h2", "Do the models differ?"), verdict)
    if result.warnings:
        warnings = tag("ul", (tag("li", whole_options(own)) for own in result.warnings))
        yield tag("section answer whole caution", tag("h2", "Warnings"), warnings)


def _dataset(result: Comparison, dataset: dict[str, Any]) -> Iterator[Content]:
    name = dataset["name"]
    yield tag("p", f"{sections.dataset_words(dataset)}.")
    yield _table(sections.errors(result, name), f"Errors on {name}")
    if name == result.datasets[0]:
        yield tag("p note", sections.ERRORS_NOTE)
    yield tag("div figures", map(chart_html, dataset_charts(result, name)))
    for title, table, note in [
        ("Range of the chosen values", sections.chosen(result, name), ""),
        ("Every setting of a grid", sections.grids(result, name), sections.GRIDS_NOTE),
        ("Paired t-tests", sections.pairs(result, name), _ON_DIFFERENCES),
    ]:
        if table.rows:
            yield tag("h3", title), _table(table, f"{title} on {name}")
            yield note and tag("p note", note)


def _table(table: sections.TextTable, label: str) -> Markup:
    def cell(at: int, text: str) -> Cell:
        if at in table.words:
            return Cell(text, is_long=at > 0)
        return Cell(text.replace("-", "−") or "–")

    rows = [[cell(at, text) for at, text in enumerate(row)] for row in table.rows]
    return table_html(label, table.header, rows, table.words)
