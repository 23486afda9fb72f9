"""Rows of written cells, from text or a worksheet, into a table.

Numbers are converted a row at a time, so that neither the work per column nor the text of the
whole file is ever paid for: gene tables have tens of thousands of columns.
"""

import csv
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from io import BytesIO
from itertools import islice

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Finding, done
from covey.data import _limits
from covey.data._raw import Layout, RawTable, Row
from covey.data._wording import counted, quoted, tidy
from covey.data.columns._cells import (
    ambiguous_number,
    is_missing_number,
    is_number,
    likeliest_mark,
    to_categories,
    to_number,
)
from covey.data.formats._descriptions import ColumnNotes, notes_below
from covey.data.formats._header import Header, find_header

Rows = Callable[[], Iterator[Row]]

_SAMPLE_ROWS = 100
_SAMPLE_CELLS = 5_000
_LONG_ROW = 100_000  # characters
_TOTAL = re.compile(r"(?:grand )?totals?:?|summe|sum|gesamt|mean|average", re.IGNORECASE)
_ROW_NAMES = ("", "Unnamed: 0")


def read_grid(rows: Rows, max_rows: int, layout: Layout, sep: str = "") -> RawTable:
    """Read the table in `rows`, a function that starts a new walk over at most `max_rows` rows."""
    sample = _sample(rows(), layout.header_row or 0)
    header = find_header(sample, layout.header_row)
    width = len(header.names)
    _limits.check_shape(max_rows - header.line - 1, width)
    below = [row for row in sample if row[0] > header.line]
    notes = notes_below(header.names, below, layout) if header.line else ColumnNotes()
    last_line = notes.last_line or header.line
    below = [row for row in below if row[0] > last_line]
    decimal = layout.decimal or _decimal_mark(below, comma_likely=sep == ";")
    if sep == "\t" and _are_trimmed(below, header.min_width):
        header = replace(header, min_width=2)

    body = _Body(rows, header, last_line)
    converter = _Converter(width, decimal, layout.missing, max_rows)
    numbers = np.empty((max_rows, width))
    lines: list[int] = []
    for line, cells in body:
        if not lines:
            # Labels and ids mostly have words, or lie at the edges. Any other costs a second walk.
            converter.convert(cells.copy())
            body.remembered = {at: [] for at in {0, width - 1, *converter.worded}}
        body.hold(cells, body.remembered)
        numbers[len(lines)] = converter.convert(cells)
        lines.append(line)
    if not lines:
        raise CoveyError("The file has a header but no rows below it. Check that it is complete.")
    findings = header.findings + notes.findings() + body.findings()
    if _ends_in_total(body.spell([0], len(lines))[0], numbers[: len(lines)]):
        text = f"Row {lines.pop()} was skipped as the total of the rows above."
        findings.append(done("total-row", text))
    table = RawTable(
        [tidy(name) or f"column {at + 1}" for at, name in enumerate(header.names)],
        numbers[: len(lines)],
        lines,
        texts=body.spell(sorted(converter.worded), len(lines)),
        respell=lambda positions: body.spell(positions, len(lines)),
        decimal=decimal,
        not_features=set(notes.not_features),
        target=notes.target,
        empty_lines=body.empty_lines(lines),
        findings=findings,
    )
    for position, column in table.spelled(at for at in notes.nominal if at < width).items():
        table.texts.pop(position, None)
        table.typed[position] = to_categories(column, layout.missing)
    _set_aside_unnamed(table, header)
    return table


def _sample(rows: Iterator[Row], header_row: int) -> list[Row]:
    sample, n_cells = [], 0
    for line, cells in rows:
        if line >= header_row and _is_filled(cells):
            _limits.check_shape(1, len(cells))
            sample.append((line, list(map(str.strip, cells))))
            n_cells += len(cells)
            if len(sample) >= _SAMPLE_ROWS or (n_cells > 20 * _SAMPLE_CELLS and len(sample) >= 6):
                break
    return sample


def _is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def _are_trimmed(sample: list[Row], width: int) -> bool:
    """Whether an editor has taken the tabs off the ends of the lines, as it would spaces."""
    lacking = [width - len(cells) for _, cells in sample if len(cells) < width]
    is_header_shifted = lacking == [1] * len(sample)
    return len(lacking) > 2 and not is_header_shifted and all(cells[-1] for _, cells in sample)


def _decimal_mark(sample: list[Row], comma_likely: bool) -> str | None:
    cells = islice((cell for _, row in sample for cell in row), _SAMPLE_CELLS)
    if mark := likeliest_mark(cells):
        return mark
    if comma_likely or _has_points_for_thousands(sample):
        for line, row in sample:
            for cell in row[:_SAMPLE_CELLS]:
                if "." in cell and None not in (to_number(cell, "."), to_number(cell, ",")):
                    raise ambiguous_number(cell, f"row {line}")
    return None


def _has_points_for_thousands(sample: list[Row]) -> bool:
    """Whether a column has both 1.080 and several numbers like 950, which suggests 1080."""
    for column in islice(zip(*(cells for _, cells in sample), strict=False), 20):
        n_hundreds = sum(len(cell) == 3 and cell.isdecimal() for cell in column)
        if n_hundreds > max(2, len(column) / 10) and any(cell[-4:-3] == "." for cell in column):
            return True
    return False


def _ends_in_total(first_cells: np.ndarray, numbers: np.ndarray) -> bool:
    """Whether the last row is called a total or a mean, and most of its numbers are that."""
    *above, name = first_cells
    if len(above) < 3 or not _TOTAL.fullmatch(name) or name in above:
        return False
    is_filled = ~np.isnan(numbers[-1])
    rows, last = numbers[:-1, is_filled], numbers[-1, is_filled]
    sums, counts = np.nansum(rows, axis=0), np.maximum((~np.isnan(rows)).sum(axis=0), 1)
    fits = np.isclose(last, sums, rtol=1e-3) | np.isclose(last, sums / counts, rtol=1e-2)
    return bool(fits.sum() > len(fits) / 2)


class _Body:
    """The rows below the header, all of one width, and the spelling of some columns."""

    def __init__(self, rows: Rows, header: Header, after_line: int) -> None:
        self.rows, self.header, self.after_line = rows, header, after_line
        self.empty: dict[int, bool] = {}  # whether each empty row has its separators
        self.notes: list[int] = []
        self.n_held = 0
        self.remembered: dict[int, list[str]] = {}

    def __iter__(self) -> Iterator[Row]:
        names = self.header.names
        width = len(names)
        lone: list[Row] = []  # rows of few cells, which are notes if nothing follows them
        last_line = math.inf
        for line, cells in self.rows():
            if line <= self.after_line or cells == names:
                continue
            if not _is_filled(cells):
                self.empty[line] = len(cells) > 1
                continue
            if _is_note(cells, width, is_set_apart=bool(lone) or last_line < line - 1):
                lone.append((line, cells))
                continue
            for earlier in lone:
                yield self._fitted(*earlier)
            lone.clear()
            last_line = line
            yield self._fitted(line, cells)
        self.notes = [line for line, _ in lone]

    def _fitted(self, line: int, cells: list[str]) -> Row:
        width = len(self.header.names)
        if len(cells) == width:
            return line, cells
        if len(cells) < self.header.min_width or _is_filled(cells[width:]):
            raise CoveyError(
                f"Row {line} has {counted(len(cells), 'cell')}, but the header has "
                f"{self.header.min_width}. It starts with {quoted(cells[0])}. Complete or delete "
                "it, and put quotes round text that contains the separator; or name the separator "
                "with --sep, or the header with --header-row."
            )
        return line, cells[:width] + [""] * (width - len(cells))

    def hold(self, cells: list[str], columns: dict[int, list[str]]) -> None:
        """Add a row's cells to the `columns`, which are given by position."""
        for position, column in columns.items():
            column.append(cell := cells[position])
            self.n_held += len(cell)
        _limits.check_held_text(self.n_held)

    def spell(self, positions: list[int], n_rows: int) -> dict[int, np.ndarray]:
        late: dict[int, list[str]] = {at: [] for at in positions if at not in self.remembered}
        if late:
            _limits.check_text_cells(len(late) * n_rows)
            for _, cells in self:
                self.hold(cells, late)
            self.remembered |= late
        return {at: _tidied(self.remembered[at][:n_rows]) for at in positions}

    def empty_lines(self, lines: list[int]) -> list[int]:
        """The empty rows that may each be a subject, among the filled ones at `lines`."""
        inner = [line for line in self.empty if lines[0] < line < lines[-1]]
        if len(inner) >= len(lines) - 1 > 1:  # the file is double-spaced
            inner = [line for line in inner if self.empty[line]]
        before = [line for line, is_row in self.empty.items() if is_row and line < lines[0]]
        after = [line for line, is_row in self.empty.items() if is_row and line > lines[-1]]
        # Spreadsheets pad the end of a file with empty rows, and set a note apart with one.
        return before + inner + (after if len(after) == 1 and not self.notes else [])

    def findings(self) -> list[Finding]:
        if not self.notes:
            return []
        text = (
            f"The end of the file, from row {self.notes[0]}, was skipped as a note. If it is data, "
            "complete it."
        )
        return [done("notes-below", text)]


def _tidied(cells: list[str]) -> np.ndarray:
    tidied = {cell: tidy(cell) for cell in set(cells)}
    return np.array(list(map(tidied.get, cells)), object)


def _is_note(cells: list[str], width: int, is_set_apart: bool) -> bool:
    """Whether a row may be a note: a phrase, or a few words that an empty row sets apart."""
    filled = list(islice(filter(None, map(str.strip, cells)), 4))
    if len(filled) > 3:
        return False
    has_phrase = any(" " in cell or cell.endswith(":") for cell in filled)
    if is_set_apart and len(filled) <= max(width / 2, width - 2):
        return has_phrase or not any(map(is_number, filled))
    if len(filled) == 2 and width > 3:
        return filled[0].endswith(":") or filled[0] in ("*", "**", "†")
    is_lone = len(filled) == 1 and (width > 2 or len(cells) == 1 < width)
    return is_lone and (len(cells) < width or has_phrase) and bool(cells[0] or len(filled[0]) > 20)


class _Converter:
    """Turns rows into numbers, and learns which columns hold anything else."""

    def __init__(
        self, width: int, decimal: str | None, missing: Sequence[str], n_rows: int
    ) -> None:
        self.width, self.n_rows, self.has_comma = width, n_rows, decimal == ","
        self.worded: set[int] = set()
        # A cell such as "n=0" stays text for now, to tell it from a mistyped "column=code".
        self.as_nan = {cell: "nan" for cell in missing if "=" not in cell}

    def convert(self, cells: list[str]) -> np.ndarray:
        for edge in (0, self.width - 1):  # where ids and labels would send a row the slow way
            if edge not in self.worded:
                self._one(edge, cells[edge])
        for position in self.worded:
            cells[position] = "nan"
        try:
            return self._at_once(cells)
        except ValueError:
            return np.array([self._one(at, cell) for at, cell in enumerate(cells)])

    def _at_once(self, cells: list[str]) -> np.ndarray:
        if self.as_nan:
            cells = list(map(self.as_nan.get, cells, cells))
        joined = "\n".join(cells)
        # float() would take "1_2" for 12, and beside decimal commas "1.234" is 1234.
        if "_" in joined or (self.has_comma and "." in joined):
            raise ValueError
        if self.has_comma:
            joined = joined.replace(",", ".")
        if len(joined) >= _LONG_ROW:
            numbers = _parse_as_column(joined)
        else:
            numbers = np.array(joined.split("\n") if self.has_comma else cells, np.float64)
        return numbers.reshape(self.width)  # fails if a cell had a line break

    def _one(self, position: int, cell: str) -> float:
        bare = cell.strip()
        if bare in self.as_nan or is_missing_number(bare):
            self.as_nan[cell] = "nan"
            return np.nan
        if "_" not in cell and not (self.has_comma and "." in cell):
            try:
                return float(cell.replace(",", ".") if self.has_comma else cell)
            except ValueError:
                pass
        self.worded.add(position)
        _limits.check_text_cells(len(self.worded) * self.n_rows)
        return np.nan


def _parse_as_column(lines: str) -> np.ndarray:
    """pandas parses long numbers twice as fast as NumPy, if it is spared the many columns."""
    return pd.read_csv(
        BytesIO(f"{lines}\n".encode()),
        header=None,
        dtype=np.float64,
        na_values=["", "nan"],
        keep_default_na=False,
        skip_blank_lines=False,
        quoting=csv.QUOTE_NONE,
    ).to_numpy()


def _set_aside_unnamed(table: RawTable, header: Header) -> None:
    """Pass over blank columns, and take R's and pandas' row names as the ids."""
    for position, name in enumerate(header.names):
        if name not in _ROW_NAMES:
            continue
        is_blank = position not in table.texts and np.isnan(table.numbers[:, position]).all()
        if is_blank and (header.line or position == len(header.names) - 1):
            table.ignored.add(position)
        elif header.line and position == len(table.ignored) and table.ids is None:
            # They may repeat, as in frames that pandas has stacked.
            table.ids = pd.Series(table.spelled([position])[position], name="id")
            table.ignored.add(position)
    if not table.positions:
        raise CoveyError("The file has no column of values. Check that it is the right one.")
