"""A subject's values spread over a row for each visit or form, as REDCap exports them."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Answer, Finding, done, question
from covey.data._raw import Place, RawTable
from covey.data._wording import counted, listing, quoted
from covey.data.columns._cells import codes_of, values_among
from covey.data.columns._dates import as_dates
from covey.data.columns._id_names import has_id_name
from covey.data.columns._roles import labels_of, text_of

_ROW_KIND = re.compile(
    r"(?:redcap_)?(?:event[ _]name|repeat[ _]instrument|repeat[ _]instance)", re.IGNORECASE
)
_FORM_STATUS = re.compile(r".+_(?:complete|timestamp)|Complete\?(?:\.\d+)?")
_FORM_KIND = re.compile(rf"(?i:.*repeat[ _](?:instrument|instance))|{_FORM_STATUS.pattern}")
_CHECKBOX = re.compile(r".+___\w+")
_MOST_VISITS = 30
_MIN_SUBJECTS = 3
_SHARE_OF_LATE_ENTRIES = 0.1
_JUDGED_COLUMNS = 500


def join_visits(
    table: RawTable,
    named: Sequence[Place | None],
    target_at: Place | None,
    dropped: Collection[int],
    kept: Collection[str],
    missing: Sequence[str],
) -> str | None:
    """Make one row of each subject's rows, if they complete each other. Return the id's name.

    `named` are the columns that the user gave as ids or groups.

    Raises
    ------
    CoveyError
        If the rows cannot be joined, and the labelled ones alone would lack whole columns.
    """
    if table.transposed or table.omits_zeros or table.annotations is not None:
        return None
    target = target_at[1] if target_at else None
    first = table.positions[:5]
    likely = [at for _, at in filter(None, named)]
    likely += [at for at in first if has_id_name(table.names[at])]
    if any(_ROW_KIND.fullmatch(table.names[at]) for at in first):
        likely.append(first[0])
    for key in dict.fromkeys([*likely, first[0]]):
        if key == target:
            continue
        subjects = _Subjects(table, key, missing)
        if not subjects.complete_each_other(at_least=2 if key in likely else subjects.count / 5):
            continue
        compared = [at for at in table.positions if at != key and at not in dropped]
        bookkeeping = subjects.bookkeeping([at for at in compared if at != target])
        compared = [at for at in compared if at not in bookkeeping]
        clashing = subjects.clashing(compared)
        if not clashing:
            features = [at for at in compared if at != target and table.names[at] not in kept]
            later = subjects.recorded_later(features, bookkeeping)
            subjects.join(bookkeeping)
            table.findings += [_about_later_visits(later)] if later else []
            return table.names[key]
        if (
            key in likely
            and target is not None
            and (lost := subjects.lost_beside(target, compared))
        ):
            raise CoveyError(
                f"Each {quoted(table.names[key])} has several rows, as in an export by visit, and "
                f"those with the target have no {listing(lost)}. The rows cannot be joined, "
                f"because a subject has two values of {listing(clashing)}, as with a repeating "
                "form or a measurement at each visit. Keep one value for each subject, or --drop "
                "the columns with two; or --drop those that the labelled rows lack."
            )
    return None


def _about_later_visits(names: list[str]) -> Finding:
    return question(
        "later-visit",
        f"The values of {listing(names, 12)} come from another visit than a subject's first. Are "
        "they known at the time of prediction?",
        Answer.of("No, they are recorded afterwards", drop=names),
        Answer.of("Yes, they are known beforehand", keep=names),
        columns=names,
    )


def join_visits_by(
    table: RawTable, key: int, used: Collection[int], missing: Sequence[str]
) -> None:
    """Join a new file's rows as those of the training file were."""
    subjects = _Subjects(table, key, missing)
    if subjects.count == len(table):
        return
    if clashing := subjects.clashing(used):
        raise CoveyError(
            f"The model takes one row for each {quoted(table.names[key])}, but a subject has two "
            f"values of {listing(clashing)}, as with a repeating form. Keep one for each subject."
        )
    subjects.join()


class _Subjects:
    """A table's rows, gathered by the values of the column `key`."""

    def __init__(self, table: RawTable, key: int, missing: Sequence[str]) -> None:
        self.table, self.key, self.missing = table, key, missing
        ids = self._values([key])[:, 0]
        # A row without an id is a subject of its own.
        codes = pd.factorize(ids)[0]
        self.subject = pd.factorize(np.where(codes < 0, -1 - np.arange(len(ids)), codes))[0]
        self.sizes = np.bincount(self.subject)
        self.count = len(self.sizes)
        self.order = np.argsort(self.subject, kind="stable")
        self.starts = np.cumsum(self.sizes) - self.sizes

    def _values(self, positions: list[int]) -> np.ndarray:
        """Columns as numbers that are equal where the cells are, and NaN where they are missing."""
        table = self.table
        values = table.numbers.take(positions, axis=1)
        for column, at in enumerate(positions):
            if at in table.texts:
                codes = codes_of(table.texts[at], values_among(table.texts[at], self.missing))
            elif at in table.typed:
                codes = labels_of(table, at, self.missing).cat.codes.to_numpy()
            else:
                continue
            values[:, column] = np.where(codes < 0, np.nan, codes)
        return values

    def _each(self, reduction: np.ufunc, values: np.ndarray) -> np.ndarray:
        return reduction.reduceat(values[self.order], self.starts)

    def complete_each_other(self, at_least: float) -> bool:
        """Whether most subjects with several rows have a blank in one that another fills."""
        several = self.sizes > 1
        if self.count < _MIN_SUBJECTS or several.sum() < max(2, at_least):
            return False
        positions = self.table.positions
        judged = [*positions[:_JUDGED_COLUMNS], positions[-1]]
        n_filled = self._each(np.add, np.isfinite(self._values(judged)).astype(int))
        is_partial = (n_filled > 0) & (n_filled < self.sizes[:, None])
        return bool(is_partial[several].any(axis=1).mean() > 0.5)

    @cached_property
    def values(self) -> np.ndarray:
        return self._values(list(range(len(self.table.names))))

    @cached_property
    def differs(self) -> np.ndarray:
        """For each column, whether some subject has two values."""
        is_spread = self._each(np.fmax, self.values) > self._each(np.fmin, self.values)
        return np.asarray(is_spread.any(axis=0))

    def bookkeeping(self, positions: list[int]) -> list[int]:
        """The columns that are about the visit or the form, not about the subject."""
        names = self.table.names
        is_redcap = any(_ROW_KIND.fullmatch(name) for name in names[:10])
        return [
            at
            for at in positions
            if _ROW_KIND.fullmatch(names[at])
            or (is_redcap and _FORM_STATUS.fullmatch(names[at]))
            or (self.differs[at] and self._tells_visits(at, is_redcap))
        ]

    def clashing(self, positions: Iterable[int]) -> list[str]:
        names = self.table.names
        return [
            names[at]
            for at in positions
            if self.differs[at] and not (_CHECKBOX.fullmatch(names[at]) and self._skip_zeros(at))
        ]

    def _tells_visits(self, at: int, is_redcap: bool) -> bool:
        """Whether a column is the visit's date, or its name: one of a few, in every row once."""
        if at in self.table.texts or at in self.table.typed:
            written = values_among(self.table.spelled([at])[at], self.missing)
            if as_dates(pd.Series(written, dtype=object)) is not None:
                return True
        if is_redcap or np.isnan(self.values[:, at]).any():
            return False
        visits, kinds = pd.factorize(self.values[:, at])
        is_few = len(kinds) <= min(_MOST_VISITS, self.sizes.max() + 2)
        return bool(is_few and np.bincount(self.subject * len(kinds) + visits).max() == 1)

    def _skip_zeros(self, at: int) -> bool:
        """REDCap may write 0 for a checkbox at visits without its form. Blank those if so."""
        column = self.values[:, at]
        is_ticked = column == 1
        if at in self.table.texts or self._each(np.add, is_ticked.astype(int)).max() > 1:
            return False
        column[~is_ticked & self._each(np.logical_or, is_ticked)[self.subject]] = np.nan
        return True

    def lost_beside(self, target: int, positions: list[int]) -> list[str]:
        """The columns that have values, but none in a row with a label."""
        is_filled = ~np.isnan(self.values)
        labelled = is_filled[is_filled[:, target]]
        is_lost = is_filled.any(axis=0) & ~labelled.any(axis=0) & bool(len(labelled))
        return [self.table.names[at] for at in positions if is_lost[at]]

    def recorded_later(self, positions: list[int], bookkeeping: list[int]) -> list[str]:
        """The columns that many subjects have only from another visit than their first row's."""
        names, first_rows = self.table.names, self.order[self.starts][self.subject]
        visits = [at for at in bookkeeping if not _FORM_KIND.fullmatch(names[at])]
        if bookkeeping:
            visit = np.nan_to_num(self.values[:, visits], nan=-1)
            is_first = (visit == visit[first_rows]).all(axis=1)
        else:
            is_first = first_rows == np.arange(len(first_rows))
        is_filled = ~np.isnan(self.values[:, positions])
        n_ever, n_first = (
            self._each(np.logical_or, own).sum(axis=0)
            for own in (is_filled, is_filled & is_first[:, None])
        )
        is_later = n_ever - n_first > _SHARE_OF_LATE_ENTRIES * n_ever
        return [names[at] for at in compress(positions, is_later)]

    def join(self, bookkeeping: Sequence[int] = ()) -> None:
        """Give each subject the first value that it has in each column."""
        table, n_rows = self.table, len(self.table)
        filled_rows = np.where(np.isnan(self.values), n_rows, np.arange(n_rows)[:, None])
        sources = self._each(np.minimum, filled_rows)
        first_rows = self.order[self.starts]
        table.rearrange(
            np.where(sources == n_rows, first_rows[:, None], sources),
            [table.lines[row] for row in first_rows],
        )
        table.ids = text_of(table, self.key)
        table.ignored |= {self.key, *bookkeeping}
        left_out = [table.names[at] for at in bookkeeping]
        key = table.names[self.key]
        text = (
            f"The rows of each {quoted(key)} were joined, as no column has two values for one: "
            f"{counted(n_rows, 'row')} became {self.count:,}"
            f"{f', without {listing(left_out)}' if left_out else ''}."
        )
        table.findings.append(done("visits-joined", text, columns=[key]))
