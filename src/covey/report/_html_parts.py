"""A chart and a table, as every page shows them."""

from collections.abc import Container, Sequence

from markupsafe import Markup

from covey.charts import Chart, legend_symbol, svg
from covey.report._contents import Cell
from covey.report._html import Content, tag


def chart_html(chart: Chart) -> Markup:
    """With its title, legend and caption."""
    width = chart.size[0]
    keys = [tag("li", Markup(legend_symbol(own)), tag("bdi", own.label)) for own in chart.legend]
    return tag(
        "figure",
        chart.title and tag("h3", chart.title),
        Markup(svg(chart)),
        keys and tag("ul legend", keys),
        chart.caption and tag("figcaption", chart.caption),
        style=f"max-width: {int(width * 104)}px; flex-basis: {int(width * 72)}px",
    )


def table_html(
    label: str,
    header: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    text_columns: Container[int],
    strong_row: int | None = None,
) -> Markup:
    """It scrolls sideways where the screen is narrower."""
    heads = (
        tag("th text" if at in text_columns else "th", tag("bdi", head), scope="col")
        for at, head in enumerate(header)
    )
    lines = (
        tag(
            "tr strong" if line == strong_row else "tr",
            (_cell(cell, at == 0, at in text_columns) for at, cell in enumerate(row)),
        )
        for line, row in enumerate(rows)
    )
    table = tag("table", tag("thead", tag("tr", heads)), tag("tbody", lines))
    return tag("div scroll", table, role="region", aria_label=label, tabindex="0")


def _cell(cell: Cell, is_first: bool, is_text: bool) -> Markup:
    shown: Content = cell.text
    if cell.bar is not None:
        bar = tag("span bar", tag("i", style=f"width: {cell.bar:.1%}"))
        shown = bar, tag("span value", cell.text)
    elif is_text:
        shown = tag("bdi long" if cell.is_long else "bdi", cell.text)
    contents = shown, cell.below and tag("small", cell.below)
    if is_first and cell.text:
        return tag("th", *contents, scope="row")
    if cell.shade is not None:
        paint = f"background: rgba(0, 114, 178, {0.5 * cell.shade**0.7:.2f})"
        return tag("td shaded", *contents, style=paint)
    return tag("td text" if is_text else "td", *contents)
