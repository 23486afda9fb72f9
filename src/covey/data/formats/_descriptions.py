"""Rows beside the header that describe the columns: questions, units, types and roles."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from covey._findings import Finding, done
from covey.data._raw import Layout, Row
from covey.data.columns._cells import is_missing_number, is_number

_MOST_ROWS = 4
_JUDGED_COLUMNS = 200
_QUALTRICS = re.compile(r"""\{\s*["']ImportId["']""")
_NOMINAL_TYPES = frozenset(
    {"d", "discrete", "categorical", "nominal", "factor", "s", "string", "text", "character"}
)
_OTHER_TYPES = frozenset(
    {"c", "continuous", "numeric", "number", "real", "float", "double", "int", "integer"}
    | {"t", "time", "date", "boolean", "logical", "#q2:types"}
)
_TARGET_ROLES = frozenset({"class", "c"})
_OTHER_ROLES = frozenset({"meta", "m", "ignore", "i", "weight", "w"})


@dataclass(frozen=True)
class ColumnNotes:
    """The rows below a header that are not data, and what they declare of columns by position."""

    lines: list[int] = field(default_factory=list)
    nominal: list[int] = field(default_factory=list)
    not_features: list[int] = field(default_factory=list)
    target: int | None = None

    @property
    def last_line(self) -> int:
        return max(self.lines, default=0)

    def findings(self) -> list[Finding]:
        if not self.lines:
            return []
        rows = "row" if len(self.lines) == 1 else f"rows {self.lines[0]} to"
        text = (
            f"Skipped as describing the columns: {rows} {self.last_line}. If that is data, correct "
            "its cells."
        )
        return [done("description-rows", text)]


def notes_below(names: list[str], below: list[Row], layout: Layout) -> ColumnNotes:
    """What the first of the rows `below` the header say, if they are not data."""
    below = [row for row in below if row[1] != names]
    lines, rows = [line for line, _ in below], [cells for _, cells in below]
    for at, cells in enumerate(rows[:2]):
        if sum(bool(_QUALTRICS.match(cell)) for cell in cells[:_JUDGED_COLUMNS]) > 1:
            return ColumnNotes(lines[: at + 1])
    if len(rows) > 1 and (declared := _types_and_roles(lines, rows)):
        return declared
    count = 0
    while count < min(_MOST_ROWS, len(rows) - 1) and not layout.transpose:
        cells, rest = rows[count], rows[count + 1 :]
        if _may_label_samples(cells, rest) or not _describes(cells, rest, layout.missing):
            break
        count += 1
    return ColumnNotes(lines[:count])


def count_commented(rows: list[list[str]]) -> int:
    """The rows that start with '#' above a row of names, as in cBioPortal's files.

    It is 0 if data follows them, because then the last of them is the header.
    """
    count = next((at for at, cells in enumerate(rows) if not cells[0].startswith("#")), 0)
    names = rows[count]
    filled = list(filter(None, names))
    if not count or len(filled) < sum(map(bool, rows[0][1:])) or len(set(filled)) < len(filled):
        return 0
    if count > 2 and any(_are_types([cells[0][1:], *cells[1:]]) for cells in rows[:count]):
        return count
    return count if _describes(names, rows[count + 1 :], ()) else 0


def _column(rows: list[list[str]], at: int) -> list[str]:
    return [row[at] for row in rows if at < len(row) and not is_missing_number(row[at])]


def _is_numeric(column: list[str]) -> bool:
    return sum(map(is_number, column[:20])) > len(column[:20]) / 2


def _describes(cells: list[str], rest: list[list[str]], missing: Sequence[str]) -> bool:
    """Whether a row has no value of any column, and words that are out of place in several."""
    judged = [
        (at, cell)
        for at, cell in enumerate(cells[:_JUDGED_COLUMNS])
        if not is_missing_number(cell) and cell not in missing
    ]
    if any(is_number(cell.lstrip("<>=≤≥ ")) for _, cell in judged):
        return False
    above_numbers, n_above_categories = [], 0
    for at, cell in judged:
        column = _column(rest, at)
        if cell in column:
            # A type or a unit may be written twice, but a value of the data soon comes again.
            if cell in _column(rest[2:], at):
                return False
        elif _is_numeric(column):
            above_numbers.append(cell)
        elif len(column) >= 10 and len(set(column)) <= len(column) / 4:
            n_above_categories += 1
    # One word above all numbers, such as "not done", is a row of data that lacks its values.
    return 2 * len(set(above_numbers)) + n_above_categories >= 3


def _may_label_samples(cells: list[str], rest: list[list[str]]) -> bool:
    """Whether a row may be the classes, at the top of a matrix that has genes in rows."""
    values = cells[1:_JUDGED_COLUMNS]
    if not cells[0] or not all(values) or not 2 <= len(set(values)) < len(values):
        return False
    last = rest[-1][:_JUDGED_COLUMNS]
    return not is_number(last[0]) and all(is_number(c) or is_missing_number(c) for c in last[1:])


def _are_types(cells: list[str]) -> bool:
    words = {cell.lower() for cell in cells} - {""}
    return bool(words) and words <= _NOMINAL_TYPES | _OTHER_TYPES


def _types_and_roles(lines: list[int], rows: list[list[str]]) -> ColumnNotes | None:
    """Orange's second and third rows. A discrete column may have its values in place of a type."""
    if any(map(is_number, rows[0][:_JUDGED_COLUMNS])):
        return None
    types = [cell.lower() for cell in rows[0]]
    # A role may be followed by annotations, written as key=value.
    roles = [set(cell.lower().split()) for cell in rows[1]]
    is_role = [word in _TARGET_ROLES | _OTHER_ROLES or "=" in word for r in roles for word in r]
    has_roles = all(is_role)
    typed = [cell for cell in types if " " not in cell]
    if not (_are_types(typed) or (has_roles and not any(typed))):
        return None
    data = rows[1 + has_roles :]
    for at, cell in enumerate(rows[0][:_JUDGED_COLUMNS]):
        column = _column(data, at)
        is_listed = set(column) <= {*re.split(r"(?<!\\) ", cell)} or "\\" in cell
        if cell in column or (" " in cell and not is_listed):
            return None
    if not data or (max(map(len, types)) < 2 and not has_roles and len(data) < 10):
        return None  # a few rows of single letters may well be data
    roles = roles if has_roles else []
    return ColumnNotes(
        lines[:2] if has_roles else sorted({lines[0], lines[1] - 1}),  # the roles may be all blank
        [at for at, cell in enumerate(types) if cell in _NOMINAL_TYPES or " " in cell],
        [at for at, words in enumerate(roles) if words & (_OTHER_ROLES | _TARGET_ROLES)],
        next((at for at, words in enumerate(roles) if words & _TARGET_ROLES), None),
    )
