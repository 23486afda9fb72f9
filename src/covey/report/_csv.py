"""A report's tables as frames, with each figure's numbers in columns of their own."""

import math
import re

import pandas as pd

from covey.report._contents import Cell, Table

_PARTS = {1: [""], 2: [", low", ", high"], 3: ["", ", low", ", high"]}
# A spreadsheet takes neither a true minus sign nor a thousands' comma for part of a number.
_AS_NUMBER = str.maketrans({"−": "-", "–": "", ",": ""})
# It takes these for dates, unless an apostrophe comes first: 1-3, 10/20 and SEPT2.
_LIKE_A_DATE = re.compile(
    r"\d\d?[-/]\d\d?|(jan|feb|mar|march|apr|may|jun|jul|aug|sep|sept|oct|nov|dec)-?\d\d?", re.I
)


def frame_of(table: Table) -> pd.DataFrame:
    heads: list[str] = []
    columns: list[tuple[object, ...]] = []
    for at, (head, *cells) in enumerate(zip(table.header, *table.cells, strict=True)):
        width = max((len(cell.values) for cell in cells), default=0)
        heads += [_as_text(head + part) for part in _PARTS[width or 1]]
        is_text = at < table.n_text_columns
        columns += zip(*(_contents(cell, width, is_text) for cell in cells), strict=True)
    return pd.DataFrame([*zip(*columns, strict=True)], columns=heads, dtype=object)


def _contents(cell: Cell, width: int, is_text: bool) -> list[object]:
    if cell.values:
        return [float(f"{value:.6g}") if math.isfinite(value) else None for value in cell.values]
    text = _as_text(cell.text) if is_text else cell.text.translate(_AS_NUMBER)
    return [text, *[None] * (width - 1)]


def _as_text(text: str) -> str:
    return f"'{text}" if _LIKE_A_DATE.fullmatch(text) else text
