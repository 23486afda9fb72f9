"""Excel workbooks."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from covey._errors import CoveyError
from covey._findings import Answer, OpenQuestions, question
from covey.data import _limits
from covey.data._raw import Column, Layout, RawTable, Row, spell
from covey.data._wording import folded, listing, quoted
from covey.data.columns._cells import ambiguous_number, is_number, likeliest_mark
from covey.data.formats._grid import read_grid

_JUDGED_CELLS = 5_000
_CELL = re.compile(rb"<(?:\w+:)?c(\s[^<>]*)?(?<!/)>(?:\s*<(?:\w+:)?v>(\d{1,9})<)?")
_ADDRESS = re.compile(rb"""\sr=["']([A-Za-z]{1,7})(\d{1,12})""")
_CELL_START = re.compile(rb"<(?:\w+:)?c[\s/>]")
_ROW_NUMBER = re.compile(rb"""row\s(?:[^<>]*\s)?r=["'](\d{1,12})""")
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si[\s/>]")
_UNIQUE_COUNT = re.compile(rb"""uniqueCount=["'](\d{1,30})""")


def read_excel(path: Path, layout: Layout) -> RawTable:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        with path.open("rb") as file:
            sheet = _choose_sheet(CalamineWorkbook.from_filelike(file), layout.sheet)
            cells = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        raise CoveyError(
            f"Cannot read {path} as a workbook ({error}). Save it again as .xlsx or as CSV, "
            "without a password."
        ) from error
    _unmerge(cells, sheet.merged_cell_ranges or [], may_skip=layout.header_row is None)
    # Typed numbers are spelled with the mark of those in text, so that each keeps its value.
    mark = layout.decimal or _mark_in_text(cells)

    def shown(cell: object) -> str:
        if isinstance(cell, bool):
            return str(cell).upper()
        return spell(cell).replace(".", mark) if isinstance(cell, float) else str(cell)

    def rows() -> Iterator[Row]:
        return enumerate((list(map(shown, row)) for row in cells), 1)

    return read_grid(rows, len(cells), replace(layout, decimal=mark))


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


def _choose_sheet(workbook: Any, wanted: Column | None) -> Any:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    described = [
        about for about in workbook.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet
    ]
    names = [about.name for about in described]
    if wanted is None:
        visible = [about.name for about in described if about.visible == SheetVisibleEnum.Visible]
        sheets = map(workbook.get_sheet_by_name, visible)
        tables = [sheet for sheet in sheets if min(sheet.height, sheet.width) > 1]
        if len(tables) > 1:
            answers = [Answer.of(quoted(table.name), sheet=table.name) for table in tables]
            text = "The workbook has several tables. Which holds the data?"
            raise OpenQuestions([question("sheet", text, *answers)])
        if tables:
            return tables[0]
        wanted = 0
    for position, name in enumerate(names):
        if position == wanted or (isinstance(wanted, str) and folded(name) == folded(wanted)):
            return workbook.get_sheet_by_name(name)
    raise CoveyError(
        f"There is no sheet {quoted(wanted)} for --sheet. The sheets are {listing(names, 12)}."
    )


def _check_size(path: Path) -> None:
    """Measure a workbook first: its reader would abort the process if memory ran out.

    The reader fills the whole rectangle up to the farthest cell, and copies a shared string into
    every cell that refers to it, so a tiny file can ask for any amount.
    """
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if not any(member.filename.lower() == "xl/workbook.xml" for member in members):
            raise CoveyError(
                f"{path} is a zip archive, but not an .xlsx workbook. Unpack it, or save the "
                "table as .xlsx or as CSV."
            )
        _limits.check_bytes(sum(member.file_size for member in members), _limits.MAX_WORKBOOK_BYTES)
        lengths: list[int] = []
        for member in members:
            if member.filename.lower().endswith("sharedstrings.xml"):
                xml = archive.read(member)
                announced = _UNIQUE_COUNT.search(xml)
                _limits.check_text_cells(
                    max(xml.count(b"si>") // 2, int(announced[1]) if announced else 0)
                )
                lengths = list(map(len, _SHARED_STRING.split(xml)[1:]))
        n_cells = n_bytes = 0
        for member in members:
            if member.filename.lower().endswith(".xml"):
                cells, size = _measure_sheet(archive.read(member), lengths)
                n_cells, n_bytes = n_cells + cells, n_bytes + size
                _limits.check_text_cells(n_cells)
                _limits.check_bytes(n_bytes, _limits.MAX_WORKBOOK_BYTES)


def _measure_sheet(xml: bytes, string_lengths: list[int]) -> tuple[int, int]:
    """The cells in a worksheet's rectangle, and the bytes of the shared strings in them."""
    _limits.check_text_cells(xml.count(b"</c>"))
    height, letters, n_cells, n_bytes = 0, set(), 0, 0
    is_addressed = True
    for match in _CELL.finditer(xml):
        attributes = match[1] or b""
        n_cells += 1
        if address := _ADDRESS.search(attributes):
            letters.add(address[1])
            height = max(height, int(address[2]))
        else:
            is_addressed = False
        if match[2] and b't="s"' in attributes and int(match[2]) < len(string_lengths):
            n_bytes += string_lengths[int(match[2])]
    width = 0
    for letter in max(letters, key=lambda column: (len(column), column), default=b"").upper():
        width = 26 * width + letter - ord("A") + 1
    if not is_addressed:  # such a cell follows the one before it, in the row that holds it
        height = max([height, *map(int, _ROW_NUMBER.findall(xml))]) + xml.count(b"<row>")
        width += max(len(_CELL_START.findall(row)) for row in xml.split(b"row>"))
    return max(n_cells, height * width), n_bytes
