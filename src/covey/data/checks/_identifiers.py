"""Columns that name a row or a subject instead of describing it."""

import re
from collections.abc import Collection
from itertools import compress

import numpy as np
import pandas as pd

from covey.data._raw import spell
from covey.data._wording import vocabulary
from covey.data.checks._distinct_values import Tally, tallies_of
from covey.data.columns._id_names import has_id_name, has_subject_name
from covey.data.columns._numeric import MANY_COLUMNS

_DIGIT = re.compile(r"\d")
_QUANTITIES = vocabulary(
    "time hour hours day days week weeks month months quarter year years age dose"
)
_MIN_ROWS = 10  # in fewer, distinct values are no sign of anything


def is_measured(column: Tally) -> bool:
    """Whether whole numbers thin out towards their ends and repeat by chance, as no ids do."""
    if not column.is_whole or len(column.values) < 20 or np.abs(column.values).max() > 1e15:
        return False
    if np.count_nonzero(np.diff(column.codes)) < 1.02 * len(column.values):
        return False  # equal numbers stand together
    n_equal, n_next = column.equal_and_neighbouring_pairs
    least, low, high, most = np.nanquantile(column.cells, [0.04, 0.25, 0.75, 0.96])
    return bool(n_next >= 8 and 0.2 < n_equal / n_next < 0.9 and high - low < 0.45 * (most - least))


def is_free_text(column: Tally) -> bool:
    if len(column.values) < max(_MIN_ROWS, 0.5 * column.n_present):
        return False
    return bool(np.mean([len(str(value).split()) for value in column.values[:200]]) > 3)


def columns_to_check(X: pd.DataFrame, also: Collection[int] = ()) -> list[Tally]:
    """:func:`tallies_of` the table, with any column that is named like an id."""
    named = []
    if X.shape[1] > MANY_COLUMNS:
        # A name with a digit is a gene's or a probe's, and needs no slow match.
        plain = np.flatnonzero(~X.columns.astype(str).str.contains("[0-9]")).tolist()
        named = list(compress(plain, map(has_id_name, X.columns[plain].tolist())))[:MANY_COLUMNS]
    return [_as_id(column) for column in tallies_of(X, [*also, *named])]


def _as_id(column: Tally) -> Tally:
    """An id such as 104.2, for patient 104's second visit, is text that passed for a number."""
    if not column.is_numeric or column.is_whole or not has_id_name(column.name):
        return column
    values = column.values
    is_dotted = values[0] >= 1 and (values == values.round(1)).all() and (values % 1 > 0).all()
    return column.mapped(map(spell, values.tolist())) if is_dotted else column


def find_identifiers(columns: list[Tally], kept: Collection[str]) -> list[str]:
    """The names of the identifiers, with the one that best names the rows first.

    Distinct whole numbers are not enough, since counts and intensities are such numbers too:
    a numeric column needs the name of an id, or must count the rows one by one.
    """
    outermost = columns[:2] + columns[-1:]
    found = [column for column in columns if has_id_name(column.name) and _has_id_values(column)]
    found += [column for column in columns if _is_distinct_words(column)]
    found += [column for column in columns if _counts_rows(column, column in outermost)]
    return [name for name in dict.fromkeys(column.name for column in found) if name not in kept]


def _has_id_values(column: Tally) -> bool:
    if not column.n_present or (column.is_numeric and not column.is_whole) or is_measured(column):
        return False
    if len(column.values) > 0.5 * column.n_present:
        return True
    # A subject may have many rows, but a "site_id" with few values is an ordinary category.
    is_spread = len(column.values) >= 5 and column.sizes.max() <= 0.25 * column.n_present
    # Under "sample", a few plain words are blood, urine and the like.
    is_coded = column.is_numeric or _DIGIT.search(str(column.values[0]))
    is_many = len(column.values) ** 2 >= column.n_present
    return bool(is_spread and (is_coded or is_many) and has_subject_name(column.name))


def _is_distinct_words(column: Tally) -> bool:
    if column.is_numeric or column.n_present < max(_MIN_ROWS, len(column.codes) / 2):
        return False
    if len(column.values) < 0.9 * column.n_present:
        return False
    is_time = isinstance(column.values[0], pd.Timestamp | pd.Timedelta | np.datetime64)
    return not (is_time or is_free_text(column))


def _counts_rows(column: Tally, may_be_shuffled: bool) -> bool:
    """Years, days and the like may have a row each too, but they are predictors."""
    n_rows, values = len(column.codes), column.values
    if len(values) != n_rows or n_rows < _MIN_ROWS or not column.is_numeric:
        return False
    if not (np.isfinite(values).all() and (np.diff(values) == 1).all()):
        return False
    if 1800 < values[0] < 2100 or not _QUANTITIES.isdisjoint(column.words):
        return False
    is_shuffled_count = may_be_shuffled and n_rows >= 30 and values[0] in (0, 1)
    return bool(is_shuffled_count or (column.codes == np.arange(n_rows)).all())
