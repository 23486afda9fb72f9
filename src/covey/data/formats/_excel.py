"""Excel workbooks."""

import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from covey._errors import CoveyError
from covey._findings import Answer, OpenQuestions, note, question
from covey.data._raw import UNSAVED_FORMULAS, Column, Layout, RawTable, Row, spell
from covey.data._wording import folded, listing, quoted
from covey.data.columns._cells import ambiguous_number, is_number, likeliest_mark
from covey.data.columns._dates import as_duration
from covey.data.formats._grid import read_grid
from covey.data.formats._isolation import UnreadableError, read_isolated
from covey.data.formats._sheet_marks import SheetMarks, marks_of_xls
from covey.data.formats._workbook_xml import check_size, marks_of_xlsx

_JUDGED_CELLS = 5_000


def read_excel(path: Path, layout: Layout) -> RawTable:
    try:
        if is_xlsx := zipfile.is_zipfile(path):
            check_size(path)
        name, _, cells, merged = _choose_sheet(read_isolated("workbook", path), layout.sheet)
        marks = (marks_of_xlsx if is_xlsx else marks_of_xls)(path, name)
    except (UnreadableError, zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        raise CoveyError(
            f"Cannot read {path} as a workbook ({error}). Save it again as .xlsx or as CSV, "
            "without a password."
        ) from None
    # Typed numbers are spelled with the mark of those in text, so that each keeps its value.
    mark = layout.decimal or _mark_in_text(cells)
    fractions = _show_formats(cells, marks, mark)
    _unmerge(cells, merged, may_skip=layout.header_row is None)

    def rows() -> Iterator[Row]:
        return enumerate(([_shown(cell, mark) for cell in row] for row in cells), 1)

    table = read_grid(rows, len(cells), replace(layout, decimal=mark))
    table.stored_as_fractions = fractions
    lines = {line - 1 for line in table.lines}
    if unsaved := [n for at, n in enumerate(table.names) if lines & marks.unsaved.get(at, set())]:
        text = (
            f"The formulas in {listing(unsaved)} have no saved values, so those cells are read as "
            "missing. Open the workbook in Excel or LibreOffice, let it calculate, and save it."
        )
        table.findings.append(note(UNSAVED_FORMULAS, text, columns=unsaved))
    return table


def _shown(cell: object, mark: str) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    return spell(cell).replace(".", mark) if isinstance(cell, float) else str(cell)


def _show_formats(cells: list[list[Any]], marks: SheetMarks, mark: str) -> set[int]:
    """Write cells as the user sees them, and as a CSV file has them. Return the columns of %."""

    def filled(column: int, kinds: Any) -> list[int]:
        return [
            at for at, row in enumerate(cells) if column < len(row) and type(row[column]) in kinds
        ]

    for column, marked in marks.unsaved.items():
        for at in marked.intersection(filled(column, (int, float))):
            cells[at][column] = ""
    for column, marked in marks.minutes.items():
        for at in marked.intersection(filled(column, (time, timedelta))):
            minutes = round((as_duration(str(cells[at][column])) or 0) / 60)
            cells[at][column] = f"{minutes // 60}:{minutes % 60:02}"
    fractions = set()
    for column, marked in marks.percentages.items():
        # A cell that has lost its format is a fraction like the rest of its column.
        first = min(marked)
        numbers = [at for at in filled(column, (int, float)) if at >= first]
        if len(marked.intersection(numbers)) > len(numbers) / 2:
            fractions.add(column)
            for at in numbers:
                cells[at][column] = _shown(float(f"{100 * cells[at][column]:.15g}"), mark) + "%"
    return fractions


def _mark_in_text(cells: list[list[Any]]) -> str:
    """The decimal mark of the numbers that are stored as text."""
    places = {
        cell.strip(): (line, at)
        for line, row in enumerate(cells, 1)
        for at, cell in enumerate(row)
        if isinstance(cell, str) and ("," in cell or "." in cell)
    }
    if mark := likeliest_mark(islice(places, _JUDGED_CELLS)):
        return mark
    doubtful = {
        at: (cell, line) for cell, (line, at) in places.items() if "," in cell and is_number(cell)
    }
    for at, (cell, line) in doubtful.items():
        column = [spell(row[at]) for row in cells if row[at] != ""]
        if sum(map(is_number, column)) > len(column) / 2:
            raise ambiguous_number(cell, f"column {quoted(column[0])}, row {line},")
    return "."


def _unmerge(cells: list[list[Any]], ranges: list[Any], *, may_skip: bool) -> None:
    """Give each merged cell's value to all the rows and columns of data that it covers."""
    has_numbers = (any(isinstance(cell, int | float) for cell in row) for row in cells)
    first_data = next((at for at, found in enumerate(has_numbers) if found), 0)
    headings = set()
    for (top, left), (bottom, right) in ranges:
        if top >= len(cells) or left >= len(cells[top]):
            continue
        row = cells[top]
        # A title or a note that runs across the sheet stays one cell.
        is_data = top >= first_data > 0 and any(c != "" for c in row[:left] + row[right + 1 :])
        width = len(row[left : right + 1]) if is_data else 1
        for below in cells[top : bottom + 1 if is_data or left == right else top + 1]:
            below[left : left + width] = [row[left]] * width
        if (
            right > left
            and top == bottom < first_data - 1
            and all(cells[top + 1][left : right + 1])
        ):
            headings.add(top)
    # A heading such as "Baseline" stands above the names of several columns.
    for top in sorted(headings) if may_skip else ():
        names = zip(cells[top + 1], cells[top], strict=True)
        cells[top : top + 2] = [[""] * len(cells[top]), [name or above for name, above in names]]


def _choose_sheet(sheets: list[Any], wanted: Column | None) -> Any:
    names = [name for name, *_ in sheets]
    if wanted is None:
        tables = [at for at, (_, is_table, *_) in enumerate(sheets) if is_table]
        if len(tables) > 1:
            answers = [Answer.of(quoted(names[at]), sheet=names[at]) for at in tables]
            text = "The workbook has several tables. Which holds the data?"
            raise OpenQuestions([question("sheet", text, *answers)])
        wanted = tables[0] if tables else 0
    for position, name in enumerate(names):
        if position == wanted or (isinstance(wanted, str) and folded(name) == folded(wanted)):
            return sheets[position]
    raise CoveyError(
        f"There is no sheet {quoted(wanted)} for --sheet. The sheets are {listing(names, 12)}."
    )
