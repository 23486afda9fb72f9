"""Choosing rows by conditions such as ``year>=2015`` or ``group!=QC,blank``."""

import operator
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import done
from covey._privacy import FEWEST_ROWS
from covey.data._raw import RawTable
from covey.data._wording import counted, folded, listing, quoted
from covey.data.columns._dates import as_dates
from covey.data.columns._id_names import has_id_name
from covey.data.columns._roles import features_of, labels_of, locate

_SIGN = re.compile(r"[<>!=]=|<>|[<>=]")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_EXAMPLES = "'year>=2015', 'centre=A,B' or 'group!=QC'"


def choose_rows(table: RawTable, conditions: Sequence[str], missing: Sequence[str]) -> None:
    """Keep the rows that meet all the `conditions`, as if the file had no others."""
    conditions = [conditions] if isinstance(conditions, str) else conditions
    if not conditions:
        return
    verdicts = [_judged(table, own, missing) for own in conditions]
    rows = np.flatnonzero(np.all([is_met for is_met, _ in verdicts], axis=0))
    said, shown = " and ".join(conditions), " and ".join(words for _, words in verdicts)
    if not len(rows):
        raise CoveyError(f"No row has {said}. Loosen --where.")
    text = f"Only the {counted(len(rows), 'row')} with {shown} are used, of {len(table):,}."
    private = f"They have {said}." * (shown != said)
    table.findings.append(
        done("where", text, private=private, n_rows=len(rows), n_in_file=len(table))
    )
    table.rearrange(rows[:, None], np.asarray(table.lines)[rows].tolist())
    table.empty_lines, table.chosen_rows = [], rows
    for home in filter(None, [table, table.annotations]):
        for position, column in home.typed.items():
            if isinstance(column.dtype, pd.CategoricalDtype):
                home.typed[position] = column.cat.remove_unused_categories()


def _judged(table: RawTable, condition: str, missing: Sequence[str]) -> tuple[np.ndarray, str]:
    """Which rows meet the condition, and its words for a report, which must name no patient."""
    name, sign, value = _parts(table, condition)
    home, position = locate(table, name, "--where")
    if sign in _ORDERS:
        column, bound = _ordered(features_of(home, [position], (), missing).iloc[:, 0], value)
        return _ORDERS[sign](column, bound).to_numpy(), condition
    cells = labels_of(home, position, missing).astype(object).fillna("").to_numpy()
    spellings = [cells, home.coded[position][0]] if position in home.coded else [cells]
    keys = np.array(
        [pd.Series(own).map({cell: _key(cell) for cell in set(own)}) for own in spellings]
    )
    is_equal, is_private = np.zeros(len(cells), bool), False
    may_be_ids = has_id_name(home.names[position]) or len(set(cells)) ** 2 > len(cells)
    for word in [value] if (keys == _key(value)).any() else value.split(","):
        is_word = (keys == _key(word)).any(axis=0)
        if word and not is_word.any():  # a slip would silently keep the rows that should go
            raise CoveyError(
                f"No row has {quoted(word)} in {quoted(name)}, as --where supposes. Its values "
                f"are {listing(sorted(set(cells) - {''}), 10)}."
            )
        is_equal |= is_word
        is_private |= bool(word) and (may_be_ids or is_word.sum() < FEWEST_ROWS)
    words = f"chosen values of {quoted(home.names[position])}" if is_private else condition
    return is_equal if sign in ("=", "==") else ~is_equal, words


def _parts(table: RawTable, condition: str) -> tuple[str, str, str]:
    """The column, the sign and the value. A column's own name may hold a sign."""
    splits = [
        (_bare(condition[: found.start()]), found[0], _bare(condition[found.end() :]))
        for found in _SIGN.finditer(condition)
    ]
    if not splits:
        raise CoveyError(
            f"--where needs a column, a sign and a value, as in {_EXAMPLES}, not "
            f"{quoted(condition)}. In a terminal, put the condition in quotes."
        )
    homes = list(filter(None, [table, table.annotations]))
    known = (own for own in splits if any(home.search(own[0]) is not None for home in homes))
    return next(known, splits[0])


def _ordered(column: pd.Series, value: str) -> tuple[pd.Series, Any]:
    """The column and the bound as dates, or else as numbers.

    The bound's last field is the unit in which dates are compared: '<=2015' takes all that year.
    """
    with suppress(ValueError):
        if (dates := as_dates(column)) is not None:
            pd.to_datetime(value, format="ISO8601")  # in other forms, day and month are in doubt
            bound = pd.Period(value)
            return dates.dt.tz_localize(None).dt.to_period(bound.freq), bound
    with suppress(ValueError):
        if column.dtype.kind == "f":
            return column, float(value)
    raise CoveyError(
        f"--where cannot compare {quoted(column.name)} with {quoted(value)}. Use < and > with "
        "numbers, or dates written as 2015-12-31, and = or != with words. Repeat the option for "
        "each condition."
    )


def _bare(text: str) -> str:
    return text.strip().strip("'\"")


def _key(cell: str) -> str:
    """Equal for 1 and 1.0, and despite case and spacing."""
    try:
        return repr(float(cell))
    except ValueError:
        return folded(_bare(cell))
