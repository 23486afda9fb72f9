"""Giving a table's columns their roles and types."""

from collections import Counter
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Answer, Finding, OpenQuestions, done, question
from covey._privacy import FEWEST_ROWS
from covey.data._raw import Column, RawTable
from covey.data._wording import folded, listing, quoted
from covey.data.columns._cells import WrittenColumn, categorical, to_categories, values_among
from covey.data.columns._counts import find_counters
from covey.data.columns._dates import as_dates, may_be_dates, restored_bands
from covey.data.columns._id_names import has_id_name
from covey.data.columns._numeric import MANY_COLUMNS, is_numeric, numbers_at


def locate(table: RawTable, column: Column, option: str) -> tuple[RawTable, int]:
    """Find a column by name or position, among the annotations first if there are any."""
    homes = [table] if table.annotations is None else [table.annotations, table]
    if isinstance(column, str):
        for home in homes:
            position = home.search(column)
            if position is not None:
                return home, position
    shown = homes[0].positions
    if not isinstance(column, str) and -len(shown) <= column < len(shown):
        return homes[0], shown[column]
    names = [homes[0].names[at] for at in shown]
    if channels := [name for name in names if folded(name[:-1]) == f"{folded(column)}:ch"]:
        text = f"Both channels of the arrays have {quoted(column)}, and it varies in each."
        if option != "--target":
            raise CoveyError(f"{text} Give {option} {' or '.join(map(quoted, channels))}.")
        answers = [Answer.of(quoted(name), target=name) for name in channels]
        asked = question("target", f"{text} Which is the samples'?", *answers, columns=channels)
        raise OpenQuestions([asked])
    close = get_close_matches(str(column), names, 1)
    advice = f"Did you mean {quoted(close[0])}? " if close else ""
    raise CoveyError(
        f"There is no column {quoted(column)} for {option}. {advice}"
        f"The columns are {listing(names, 12)}."
    )


def locate_target(table: RawTable, target: Column) -> tuple[RawTable, int]:
    """Like `locate`; but where the last column is no convention, it must look like labels."""
    if target == -1 and table.target is not None and table.annotations is None:
        return table, table.target
    if target != -1 or (table.annotations is None and not table.transposed):
        return locate(table, target, "--target")
    home = table.annotations or table
    # A gene with few counts can look like labels, so only words are candidates.
    last = home.positions[-1:] if table.annotations else []
    candidates = []
    for position in dict.fromkeys([*sorted({*home.texts, *home.typed} - home.ignored), *last]):
        labels = labels_of(home, position, ())
        if 2 <= labels.nunique() <= max(2, labels.count() / 2):
            candidates.append(position)
    if len(candidates) == 1 or (last and last[0] in candidates):
        return home, candidates[-1]
    if not (candidates or last):
        raise CoveyError(
            "The file has no labels. Give a sample sheet or a CLS file with --labels, or name "
            "the row of labels with --target."
        )
    if home.positions == last:
        return home, last[0]
    names = [home.names[position] for position in candidates or home.positions]
    answers = [Answer.of(quoted(name), target=name) for name in names[:30]]
    raise OpenQuestions([question("target", "Which is the outcome?", *answers, columns=names[:30])])


def positions_of(table: RawTable, columns: Column | Sequence[Column], option: str) -> set[int]:
    """The positions of columns in the table itself."""
    return {at for home, at in places_of(table, columns, option) if home is table}


def is_none(table: RawTable, column: Column | None) -> bool:
    """Whether an option says "none", and means no column."""
    return str(column).lower() == "none" and table.search("none") is None


def places_of(
    table: RawTable, columns: Column | Sequence[Column], option: str
) -> list[tuple[RawTable, int]]:
    """Like `locate`, for several columns. 'a,b' names two unless it is one's name."""
    listed: list[Column] = []
    for column in [columns] if isinstance(columns, str | int) else columns:
        if isinstance(column, str) and table.search(column) is None:
            listed += column.split(",")
        else:
            listed.append(column)
    return [locate(table, column, option) for column in listed]


def not_features(table: RawTable, taken: Collection[int]) -> set[int]:
    """The columns that the file marks as no features, and a counting program's own totals.

    Those that are `taken` have a role from the user.
    """
    counters = {table.names.index(name) for name in find_counters(table.names)}
    reasons = {
        "counts of unassigned reads, not genes": counters,
        "marked in the file as no features": table.not_features,
    }
    for reason, positions in reasons.items():
        if names := [table.names[at] for at in sorted(positions.difference(taken))]:
            text, keep = f"Left out as {reason}: {listing(names)}.", names[:1]
            overruled = Answer.of("To use one", keep=keep)
            table.findings.append(done("not-features", text, overruled, columns=names))
    return (counters | table.not_features).difference(taken)


def labels_of(table: RawTable, position: int, missing: Sequence[str]) -> pd.Series:
    """A column as a categorical of text: its declared values, or else its sorted ones."""
    column = table.typed.get(position)
    if column is None or not isinstance(column.dtype, pd.CategoricalDtype):
        column = _with_bands(table, position, missing)
    elif missing:
        values = [value for value in column.cat.categories if value not in missing]
        column = column.cat.set_categories(values)
    return column.rename(table.names[position])


def target_of(table: RawTable, position: int, missing: Sequence[str]) -> pd.Series:
    """:func:`labels_of`, as an ordered categorical where numbered labels give an order."""
    y = labels_of(table, position, missing)
    return y.cat.as_ordered() if position in table.coded else y


def _with_bands(table: RawTable, position: int, missing: Sequence[str]) -> pd.Series:
    """Cells as categories, among which a spreadsheet may have turned ranges into dates."""
    cells, name = table.spelled([position])[position], table.names[position]
    if not (bands := restored_bands(values := values_among(cells, missing))):
        return categorical(cells, values)
    text = (
        f"In {quoted(name)}, a spreadsheet seems to have turned ranges into dates. They were read "
        f"as {listing(sorted(set(bands.values())))}."
    )
    if (finding := done("ranges-as-dates", text, columns=[name])) not in table.findings:
        table.findings.append(finding)
    return to_categories(np.array([bands.get(cell, cell) for cell in cells], object), missing)


def groups_of(
    table: RawTable, position: int, missing: Sequence[str], findings: list[Finding]
) -> pd.Series:
    """A column of groups. A name that heads a run of blanks, like a merged cell, holds for them."""
    groups = labels_of(table, position, missing).astype(object)
    named = groups.dropna()
    # Names that never repeat would tie no rows together, so the blanks must be their other rows.
    heads_blanks = (groups.notna() & groups.shift(-1, fill_value="").isna()).sum()
    if pd.notna(groups[0]) and named.is_unique and heads_blanks > max(2, len(named) / 2):
        text = (
            f"{quoted(groups.name)} is written only on the first row of each group, so a blank was "
            "taken for the value above it. Fill in the column to confirm this."
        )
        findings.append(done("groups-filled-down", text, columns=[groups.name]))
        return groups.ffill()
    return groups


def text_of(table: RawTable, position: int) -> pd.Series:
    return pd.Series(table.spelled([position])[position], name=table.names[position])


def written(
    table: RawTable, position: int, missing: Sequence[str], holds_numbers: bool = False
) -> WrittenColumn:
    name, cells = table.names[position], table.spelled([position])[position]
    return WrittenColumn(name, cells, table.lines, table.decimal, missing, holds_numbers)


def features_of(
    table: RawTable, positions: list[int], nominal: Collection[int], missing: Sequence[str]
) -> pd.DataFrame:
    """The columns at `positions`, each with the type that its cells call for."""
    table.spelled(nominal)  # in one walk over the file
    others = {}
    for position in positions:
        if position in nominal:
            others[position] = labels_of(table, position, missing)
        elif position in table.typed:
            column = table.typed[position]
            is_nominal = isinstance(column.dtype, pd.CategoricalDtype)
            others[position] = labels_of(table, position, missing) if is_nominal else column
        elif position in table.texts and not _settle_as_numbers(table, position, missing):
            others[position] = labels_of(table, position, missing)
    return assemble(table.numbers, positions, others, [table.names[at] for at in positions])


def with_dates(X: pd.DataFrame, kept: Collection[Any] = ()) -> pd.DataFrame:
    """`X` with its columns of dates as datetime64, except for those that are `kept` as they are."""
    numeric = is_numeric(X)
    # Among genes, only the numbers at the edges can be anything else.
    edges, at = MANY_COLUMNS // 2, np.flatnonzero(numeric)
    at = at[(at < edges) | (at >= X.shape[1] - edges)]
    X, names = X.copy(deep=False), X.columns.tolist()
    for position in [*at[may_be_dates(numbers_at(X, at))], *np.flatnonzero(~numeric)]:
        if names[position] in kept or has_id_name(names[position]):
            continue
        if (dates := as_dates(X.iloc[:, position])) is not None:
            X.isetitem(position, dates)
    return X


def assemble(
    numbers: np.ndarray, positions: list[int], others: dict[int, pd.Series], names: list[str]
) -> pd.DataFrame:
    """A frame whose numeric columns form one block, which keeps wide tables fast."""
    numeric = [position for position in positions if position not in others]
    is_run = bool(numeric) and numeric == list(range(numeric[0], numeric[-1] + 1))
    block = numbers[:, numeric[0] : numeric[-1] + 1] if is_run else numbers.take(numeric, axis=1)
    X = pd.DataFrame(block, columns=pd.Index(numeric, np.int64), copy=False)
    if others:
        X = pd.concat([X, pd.DataFrame(others)], axis=1)[positions]
    X.columns = pd.Index(names)
    return X


def _settle_as_numbers(table: RawTable, position: int, missing: Sequence[str]) -> bool:
    column = written(table, position, missing)
    name = quoted(column.name)
    if column.is_word.any() and has_id_name(column.name):
        return False
    if column.is_numeric:
        if column.unit == "%":
            table.variables.setdefault(column.name, {})["unit"] = "%"
        table.numbers[:, position] = column.to_numbers(
            Answer.of("The column holds categories", nominal=[column.name]),
            Answer.of("The column is no feature", drop=[column.name]),
        )
        return True
    if column.has_many_numbers:
        row = int(column.is_word.argmax())
        # A report shows the answer, so it must not quote one patient's cell.
        sizes = Counter(column.cells[column.is_word])
        words = dict.fromkeys(word if sizes[word] >= FEWEST_ROWS else "WORD" for word in sizes)
        codes = [f"{column.name}={word}" for word in words]
        table.findings.append(
            done(
                "numbers-as-categories",
                f"Column {name} is read as categories, because it has words among its few numbers.",
                Answer.of("If they stand for no value", missing=codes),
                columns=[column.name],
                private=f"Row {table.lines[row]} has {quoted(column.cells[row])}.",
            )
        )
    return False
