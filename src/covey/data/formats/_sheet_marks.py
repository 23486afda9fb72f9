"""The cells of a worksheet that are shown otherwise than they are stored."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path

from covey.data.formats._isolation import UnreadableError

_LITERAL = re.compile(r'"[^"]*"|\\.|_.')  # the text that a format only displays

Rows = dict[int, set[int]]  # by column, and both from 0


@dataclass(frozen=True)
class SheetMarks:
    """The cells that are shown as percentages or as hours and minutes, and unsaved formulas."""

    percentages: Rows = field(default_factory=lambda: defaultdict(set))
    minutes: Rows = field(default_factory=lambda: defaultdict(set))
    unsaved: Rows = field(default_factory=lambda: defaultdict(set))

    def by_style(self, formats: list[str]) -> dict[int, Rows]:
        """Where the cells of a style belong, given each style's number format."""
        rows_of = {}
        for style, written in enumerate(formats):
            code = _LITERAL.sub("", written).lower()
            if "%" in code:
                rows_of[style] = self.percentages
            elif "h" in code and not set(code) & set("sdy"):
                rows_of[style] = self.minutes
        return rows_of


def marks_of_xls(path: Path, name: str) -> SheetMarks:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=path.read_bytes(),
            logfile=StringIO(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
        )
        sheet = book.sheet_by_name(name)
        formats = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    except Exception as error:  # a damaged file raises all kinds
        raise UnreadableError("its number formats are damaged") from error
    rows_of = (marks := SheetMarks()).by_style(formats)
    for row in range(sheet.nrows):
        for column, cell in enumerate(sheet.row(row)):
            if cell.xf_index in rows_of:
                rows_of[cell.xf_index][column].add(row)
    return marks
