"""A page's tables as CSV, with each figure's numbers in columns of their own."""

from collections.abc import Iterable

import pandas as pd

from covey.data import csv_text
from covey.report._contents import Cell, PageTable, Section

_PARTS = {1: [""], 2: [", low", ", high"], 3: ["", ", low", ", high"]}


def table_files(sections: Iterable[Section]) -> dict[str, bytes]:
    """Each table that has a name, by its file's name."""
    parts = (part for section in sections for row in section.rows for part in row)
    named = (part for part in parts if isinstance(part, PageTable) and part.name)
    return {f"{table.name}.csv": csv_text(_frame(table)).encode() for table in named}


def _frame(table: PageTable) -> pd.DataFrame:
    heads: list[str] = []
    columns: list[tuple[object, ...]] = []
    for at, (head, cells) in enumerate(
        zip(table.header, zip(*table.cells, strict=True), strict=True)
    ):
        width = max(len(cell.values) for cell in cells)
        heads += [head + part for part in _PARTS[width or 1]]
        is_text = at < table.n_text_columns
        columns += zip(*(_contents(cell, width, is_text) for cell in cells), strict=True)
    return pd.DataFrame(dict(enumerate(columns)), dtype=object).set_axis(heads, axis=1)


def _contents(cell: Cell, width: int, is_text: bool) -> list[object]:
    if cell.values:
        return [None if value is None else float(f"{value:.6g}") for value in cell.values]
    # A spreadsheet takes neither a true minus sign nor a thousands' comma for part of a number.
    text = (
        cell.text if is_text else cell.text.translate({ord("−"): "-", ord("–"): "", ord(","): ""})
    )
    return [text, *[None] * (width - 1)]
