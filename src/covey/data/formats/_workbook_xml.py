"""What an .xlsx file's XML shows and its reader does not: its size, formats and formulas."""

import re
import zipfile
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from covey._errors import CoveyError
from covey.data import _limits
from covey.data.formats._sheet_marks import SheetMarks

_CELL = re.compile(rb"<(?:\w+:)?c(\s[^<>]*)?(?<!/)>(?:\s*<(?:\w+:)?v>(\d{1,9})<)?")
_ADDRESS = re.compile(rb"""\sr=["']([A-Za-z]{1,7})(\d{1,12})""")
_CELL_START = re.compile(rb"<(?:\w+:)?c[\s/>]")
_ROW_NUMBER = re.compile(rb"""row\s(?:[^<>]*\s)?r=["'](\d{1,12})""")
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si[\s/>]")
_UNIQUE_COUNT = re.compile(rb"""uniqueCount=["'](\d{1,30})""")
_STYLE = re.compile(rb"""\ss=["'](\d{1,9})""")
_FORMULA = re.compile(
    rb"<(?:\w+:)?c(\s[^<>]*)>\s*<(?:\w+:)?f(?:\s[^<>]*)?(?:/>|>[^<]*<[^<>]*>)\s*"
    rb"(?:<(?:\w+:)?v>([^<]*))?"
)
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%", "20": "h:mm"}


def marks_of_xlsx(path: Path, sheet: str) -> SheetMarks:
    marks = SheetMarks()
    with zipfile.ZipFile(path) as archive:
        try:
            xml = archive.read(_member_of(archive, sheet))
            formats = _formats(archive) if "xl/styles.xml" in archive.namelist() else []
        except (KeyError, ElementTree.ParseError):  # laid out as no common program does
            return marks
    rows_of = marks.by_style(formats)
    for match in _CELL.finditer(xml) if rows_of else ():
        found = _STYLE.search(match[1] or b"")
        if found and int(found[1]) in rows_of and (place := _place(match[1])):
            rows_of[int(found[1])][place[1]].add(place[0])
    formulas = _FORMULA.findall(xml) if re.search(rb"[<:]f[\s>]", xml) else []
    # Some programs save 0 for every formula. An empty result of text is a saved one.
    are_zeros = len(formulas) > 4 and all(value == b"0" for _, value in formulas)
    for attributes, value in formulas:
        is_unsaved = are_zeros or not (value or b't="str"' in attributes)
        if is_unsaved and (place := _place(attributes)):
            marks.unsaved[place[1]].add(place[0])
    return marks


def _member_of(archive: zipfile.ZipFile, sheet: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    entry = {own.get("name"): own for own in book.iterfind("{*}sheets/{*}sheet")}[sheet]
    key = {name.rpartition("}")[2]: value for name, value in entry.items()}["id"]
    return str(PurePosixPath("xl", targets[key])).lstrip("/")


def _formats(archive: zipfile.ZipFile) -> list[str]:
    """The number format of each style."""
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = _BUILT_IN_FORMATS | {
        own.attrib["numFmtId"]: own.attrib["formatCode"]
        for own in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    return [codes.get(own.get("numFmtId", ""), "") for own in styles.iterfind("{*}cellXfs/{*}xf")]


def _place(attributes: bytes) -> tuple[int, int] | None:
    address = _ADDRESS.search(attributes)
    return (int(address[2]) - 1, _column_number(address[1]) - 1) if address else None


def _column_number(letters: bytes) -> int:
    return sum(26**power * (letter - 64) for power, letter in enumerate(letters.upper()[::-1]))


def check_size(path: Path) -> None:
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
    width = max(map(_column_number, letters), default=0)
    if not is_addressed:  # such a cell follows the one before it, in the row that holds it
        height = max([height, *map(int, _ROW_NUMBER.findall(xml))]) + xml.count(b"<row>")
        width += max(len(_CELL_START.findall(row)) for row in xml.split(b"row>"))
    return max(n_cells, height * width), n_bytes
