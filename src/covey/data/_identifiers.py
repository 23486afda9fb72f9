"""Columns that name a row or a subject instead of describing it."""

import re
from collections.abc import Collection, Iterable, Iterator

import numpy as np
import pandas as pd

from covey.data._columns import is_numeric
from covey.data._wording import counted, listing, quoted

_SUBJECT = (
    "patient|subject|participant|respondent|person|individual|donor|animal|mouse|sample|specimen|"
    "case|record|customer|user|student|passenger"
)
_SUBJECT_NAME = re.compile(
    rf"(?:{_SUBJECT})[\W_]*(?:id|no|nr|num|number|code|name|#)?\.?|"
    r"(?:sample code number|row[\W_]*(?:id|no|number|names?)|id|mrn|uuid|identifier|barcode)|"
    r"(?:u?subjid|ptid|pid|no\.|nr\.?|#)",
    re.IGNORECASE,
)
# "ID" must be a word of its own: BID and ID1 are genes, and lipid is a measurement.
_ID_NAME = re.compile(r"(?i:.*[\W_]id|id[\W_][a-z].*)|.*[a-z](?:ID|Id)")
_DATE = re.compile(
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?[- ][A-Za-z]{3,9}[- ]\d{2,4}|"
    r"[A-Za-z]{3,9}\.? \d\d?,? \d{4})(?:[ T]\d\d?:\d\d.*)?"
)
_MIN_ROWS = 10  # in fewer, distinct values are no sign of anything


def has_id_name(name: str) -> bool:
    return bool(_SUBJECT_NAME.fullmatch(name) or _ID_NAME.fullmatch(name))


def has_subject_name(name: str) -> bool:
    return bool(_SUBJECT_NAME.fullmatch(name))


def is_dates(column: pd.Series) -> bool:
    if column.dtype.kind in "mM":
        return True
    values = column.dropna().unique()[:50]
    return len(values) > 0 and all(_DATE.fullmatch(str(value)) for value in values)


def is_free_text(column: pd.Series) -> bool:
    values = column.dropna().unique()
    is_varied = len(values) >= max(_MIN_ROWS, 0.5 * column.count())
    return bool(is_varied and np.mean([len(str(value).split()) for value in values[:200]]) > 3)


def find_identifiers(X: pd.DataFrame, kept: Collection[str]) -> list[str]:
    """The identifier columns, with the one that best names the rows first.

    Distinct whole numbers are not enough, since counts and intensities are such numbers too:
    a numeric column needs the name of an id, or must count the rows one by one.
    """
    names = X.columns.tolist()
    named = [name for name in names if has_id_name(name) and _has_id_values(name, X[name])]
    worded = [name for name in X.columns[~is_numeric(X)] if _is_distinct_words(X[name])]
    counters = [name for name in dict.fromkeys(names[:2] + names[-1:]) if _counts_rows(X[name])]
    return [name for name in dict.fromkeys(named + worded + counters) if name not in kept]


def may_be_serial(column: pd.Series) -> bool:
    """Whether whole numbers rise in every row, as ids do and a sorted measurement rarely does."""
    if column.dtype.kind != "f" or len(column) < 2 * _MIN_ROWS:
        return False
    return bool((column == column.round()).all() and (np.diff(column) > 0).all())


def identifier_warning(names: list[str]) -> str:
    return (
        f"Left out as identifiers: {listing(names)}. Name an id with --id or --drop to confirm "
        "this, or a real feature with --keep."
    )


def repeat_warnings(id_columns: Iterable[pd.Series]) -> Iterator[str]:
    for column in id_columns:
        if n_repeats := column[column.notna() & (column != "")].duplicated().sum():
            name = quoted(column.name)
            yield (
                f"The id {name} repeats in {counted(n_repeats, 'row')}. If rows with one id come "
                f"from one subject, add --groups {name}, or the estimate will flatter."
            )


def _has_id_values(name: str, column: pd.Series) -> bool:
    present = column.dropna()
    if present.empty or (column.dtype.kind == "f" and (present != present.round()).any()):
        return False
    counts = present.value_counts()
    n_distinct = np.count_nonzero(counts)
    if n_distinct > 0.5 * len(present):
        return True
    # A subject may have many rows, but a "site_id" with few values is an ordinary category.
    is_spread = n_distinct >= 5 and counts.max() <= 0.25 * len(present)
    return bool(is_spread and _SUBJECT_NAME.fullmatch(name))


def _is_distinct_words(column: pd.Series) -> bool:
    n_present = column.count()
    if n_present < max(_MIN_ROWS, len(column) / 2) or column.nunique() < 0.9 * n_present:
        return False
    return not (is_dates(column) or is_free_text(column))


def _counts_rows(column: pd.Series) -> bool:
    if column.dtype.kind != "f" or len(column) < _MIN_ROWS:
        return False
    values = column.to_numpy()
    if not np.isfinite(values).all():
        return False
    is_shuffled_count = len(values) >= 30 and values.min() in (0, 1)
    return bool((np.diff(np.sort(values) if is_shuffled_count else values) == 1).all())
