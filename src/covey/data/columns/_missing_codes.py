"""The cells that the user says stand for no value: anywhere, or as 'column=cell' in one column."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from covey._findings import note
from covey.data._raw import RawTable
from covey.data._wording import quoted
from covey.data.columns._cells import as_number
from covey.data.columns._roles import locate

MissingCodes = str | Sequence[Any] | Mapping[str, Any]


def as_entries(missing: MissingCodes) -> list[str]:
    """Python's ways of giving the codes, as the command's."""
    if isinstance(missing, Mapping):
        return [f"{name}={code}" for name, codes in missing.items() for code in as_entries(codes)]
    return [str(missing)] if np.isscalar(missing) else list(map(str, missing))


def blank_everywhere(table: RawTable, entries: Sequence[str]) -> None:
    """Blank the numeric codes, in any notation. Words are dealt with as each column is typed."""
    for code in map(as_number, entries):
        if code is not None:
            table.numbers[table.numbers == code] = np.nan
            for position, (codes, _) in table.coded.items():
                table.blank(position, _matches(codes, str(code)))


def blank_by_column(table: RawTable, entries: Sequence[str], remembered: Sequence[str]) -> None:
    """Apply each 'column=cell'. A new file need not have those that a model has `remembered`."""
    homes = [table] if table.annotations is None else [table.annotations, table]
    for entry in entries:
        # Both the name and the cell may have an equals sign, as in 'crp=<=0.1'.
        parts = [(entry[:at].strip(), entry[at + 1 :].strip()) for at in _equals_signs(entry)]
        places = [(home, home.search(name), code) for name, code in parts for home in homes]
        home, position, code = next((p for p in places if p[1] is not None), (table, None, ""))
        if position is not None:
            is_code = _in_column(home, position, code)
            home.blank(position, is_code)
            if not is_code.any() and entry not in remembered:
                name = home.names[position]
                text = (
                    f"No cell of {quoted(name)} is {quoted(code)}, which was declared missing. "
                    "Check its spelling, and declare each code by itself."
                )
                table.findings.append(note("unused-missing-code", text, columns=[name]))
        elif parts and entry not in remembered and not any(_has_cell(h, entry) for h in homes):
            locate(table, parts[0][0], "--missing")  # which says that there is no such column


def _equals_signs(entry: str) -> list[int]:
    """Where a column's name may end: not in '<=5'."""
    return [at for at, sign in enumerate(entry) if sign == "=" and entry[:at].strip("<>= ")]


def _has_cell(table: RawTable, cell: str) -> bool:
    worded = table.spelled([*table.texts, *table.typed])
    return any(cell in cells for cells in worded.values())


def _in_column(table: RawTable, position: int, code: str) -> np.ndarray:
    number = as_number(code)
    if position not in table.texts and position not in table.typed:
        return table.numbers[:, position] == (np.nan if number is None else number)
    is_code = _matches(table.spelled([position])[position], code)
    return (
        is_code | _matches(table.coded[position][0], code) if position in table.coded else is_code
    )


def _matches(cells: np.ndarray, code: str) -> np.ndarray:
    number = as_number(code)
    spellings = {
        cell
        for cell in set(cells)
        if cell == code or (number is not None and as_number(cell) == number)
    }
    return np.array([cell in spellings for cell in cells], bool)
