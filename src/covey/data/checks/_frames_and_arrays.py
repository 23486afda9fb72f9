"""The checks of a table that comes from Python, and that an estimator will use as it is given."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Answer, Finding, note, question
from covey._outcome import Labelled
from covey.data._in_memory import as_read, reading_note
from covey.data._wording import listing, quoted
from covey.data.checks._afterwards import AFTERWARDS, afterwards, goes_with
from covey.data.checks._checked_table import Prepared
from covey.data.checks._distinct_values import Tally, days_of, tallies_of
from covey.data.checks._identifiers import columns_to_check, find_identifiers
from covey.data.checks._predictors import NoUsableFeature
from covey.data.checks._prepare import examined
from covey.data.checks._subjects import STEM, find_stems, find_subjects
from covey.data.checks._target import with_clean_target
from covey.data.columns._cells import WrittenColumn, as_number
from covey.data.columns._id_names import has_id_name
from covey.data.columns._missing_codes import MissingCodes, as_entries
from covey.data.columns._roles import with_dates
from covey.data.formats._frames import as_pandas

INDEX = "X.index"
_KEYWORDS = {"drop", "keep", "missing", "groups", "positive", "metric", "batch"}


def as_frame(X: Any) -> pd.DataFrame | None:
    """A frame or an array of numbers as a file would be read. An array's names are positions."""
    if isinstance(X, list | np.ndarray):
        X = np.asarray(X) if isinstance(X, np.ndarray) or isinstance(X[0], list) else None
        is_table = X is not None and X.ndim == 2 and X.dtype.kind in "fiubO"
        is_kernel = is_table and len(X) == X.shape[1] and np.array_equal(X[0], X[:, 0])
        X = pd.DataFrame(X, copy=False) if is_table and not is_kernel else None
    if (frame := as_read(X)) is None:
        return None
    given = as_pandas(X)
    dates = given.select_dtypes(["datetime", "datetimetz"])  # which as_read leaves out
    return with_dates(pd.concat([frame, dates], axis=1) if dates.shape[1] else frame)


def with_missing(X: Any, missing: MissingCodes) -> Any:
    """`X` with NaN for the `missing` codes."""
    if not (entries := as_entries(missing)):
        return X
    frame = pd.DataFrame(X := as_pandas(X)).copy()
    for entry in entries:
        names = [name for name in frame if entry.startswith(f"{name}=")]
        code = entry.removeprefix(f"{names[0]}=") if names else entry
        for name in names[:1] or frame:
            frame[name] = frame[name].mask(frame[name].isin([code, as_number(code)]))
    return frame if isinstance(X, pd.DataFrame) else frame.to_numpy()


def without_columns(X: Any, drop: Any) -> Any:
    if not (names := _listed(drop)):
        return X
    frame = pd.DataFrame(X := as_pandas(X))
    if absent := [name for name in names if name not in frame]:
        raise CoveyError(f"drop names {listing(absent)}, but X has no such column.")
    frame = frame.drop(columns=names)
    return frame if isinstance(X, pd.DataFrame) else frame.to_numpy()


def _listed(names: Any) -> list[Any]:
    return [names] if isinstance(names, str | int) else list(names)


def check_in_memory(
    X: Any, y: Any, read: Labelled, groups: Any, keep: Collection[Any], options: dict[str, Any]
) -> tuple[list[Finding], Prepared | None]:
    """The findings; and if `X` can be read, the table with the groups and batches that were found.

    Where the command would change a column, this asks: the estimator must get what it will get
    in use. `groups` are values, or what the command's option takes.
    """
    findings, note_of_reader = list(out_of_order(X, y=y, groups=groups)), reading_note(X)
    if (frame := as_frame(X)) is None:
        return findings, None
    target = getattr(y, "name", None) or "y"
    kept = frozenset(_listed(keep)) | {*note_of_reader.get("kept", ())}
    index, frame = frame.index, frame.reset_index(drop=True)
    dropped = frame.filter(_listed(options.get("drop", ())), axis=1)
    frame = frame.drop(columns=dropped.columns) if dropped.shape[1] else frame
    is_column = np.ndim(y) == 1 and not getattr(getattr(y, "dtype", None), "names", None)
    cells = np.asarray(y) if is_column else read.outcome.strata(read.labels)
    table = Prepared(
        frame,
        pd.Series(cells, name=target).astype("category"),
        _kept=kept,
        _dropped=dropped,
        _lines=index.tolist() if index.dtype.kind in "iu" else range(len(index)),
        _is_matrix=note_of_reader.get("is_matrix", False),
        _is_unrelated=isinstance(groups, str) and groups == "none" and groups not in frame,
        outcome=read.outcome,
        labels=read.labels,
    )
    findings += [_about_labels(own, target) for own in with_clean_target(table).findings]
    columns = columns_to_check(frame.loc[:, [t.kind != "M" for t in frame.dtypes.tolist()]])
    as_text = list(_numbers_as_text(columns, kept, table._row_name))
    columns = [own for own in columns if not any(own.name in f.columns for f in as_text)]
    table = _with_groups(
        table, columns + tallies_of(dropped), index, groups, note_of_reader.get("groups")
    )

    names = [] if table._is_matrix else find_identifiers(columns, kept)
    unused = [own for own in columns if own.name in names] + days_of(frame)
    findings += as_text + [
        afterwards(own.name, "is an id or a date, and yet goes with the outcome")
        for own in unused
        if own.name not in kept and own.is_numeric and goes_with(own, table.targets)
    ]
    if names:
        text = f"These look like identifiers, and are used as features: {listing(names)}."
        findings.append(note("identifier", text, columns=names))
    explained = names + [own.columns[0] for own in as_text]
    table = replace(table, X=frame.drop(columns=explained) if explained else frame)
    if options.get("batch") is not None:
        table, options = _with_batch(table, options)
    with suppress(NoUsableFeature):  # which is for the estimator to say
        table = examined(table, options.get("n_folds", 2), options, keeps_rows=True)
    findings += filter(None, map(_for_this_door, table.findings))
    return findings, table


def as_advice(finding: Finding) -> Finding:
    """For an estimator's own ``fit``, which takes no answers and groups nothing unasked."""
    text = finding.text
    if finding.kind == "done" and finding.code == "batch":
        text = f"{listing(finding.columns)} looks like a batch, and is used as a feature."
    elif finding.kind == "done":
        text = "Some rows seem to come from one subject. Pass each row's subject as groups."
    return replace(finding, kind="note", text=text, answers=())


def out_of_order(X: Any, **parts: Any) -> Iterator[Finding]:
    """A question for each of `parts` whose rows seem to be those of `X`, in another order."""
    for name, part in parts.items():
        if _is_in_another_order(X, part):
            yield question(
                "row-order",
                f"The index of {name} has the labels of X's index in another order. Are rows "
                f"paired by index? Then pass {name}.loc[X.index]; if by position, "
                f"{name}.to_numpy().",
            )


def _with_groups(
    table: Prepared, columns: list[Tally], index: pd.Index, groups: Any, read_by: str | None
) -> Prepared:
    if table._is_unrelated:
        return table
    if groups is not None and not isinstance(groups, str):
        return replace(table, groups=pd.Series(pd.factorize(np.asarray(groups))[0], name="groups"))
    cells = (
        index.to_numpy(object if index.dtype.kind == "O" else np.float64, na_value=np.nan)
        if index.dtype.kind in "iuO" and index.nlevels == 1
        else None
    )
    others = [] if cells is None else [Tally.of(INDEX, cells)]
    if groups is not None:
        name = groups.removeprefix(STEM)
        named = next((own for own in columns + others if str(own.name) == name), None)
        if named is not None and name != groups:
            named = getattr(find_stems(named, columns, table.strata), "groups", None)
        if named is None:
            raise CoveyError(f"groups names {quoted(groups)}, but X has no such column.")
        return replace(table, groups=named.as_text())
    if read_by is not None:
        text = f"The file's rows are grouped by {quoted(read_by)}. Pass groups=data.groups."
        return table.noting(question("subjects", text, Answer.of("If unrelated", groups="none")))
    kept = table._kept.union(table.X) if table._is_matrix else table._kept
    if (subjects := find_subjects(columns, others, table.strata, kept=kept)) is None:
        return table
    found = subjects.groups.as_text() if subjects.is_certain else None
    return replace(table, groups=found).noting(subjects.finding)


def _with_batch(table: Prepared, options: dict[str, Any]) -> tuple[Prepared, dict[str, Any]]:
    """The option as names of columns. Its values, if it has those, become a sample sheet."""
    values, name = np.atleast_1d(options["batch"]), getattr(options["batch"], "name", None)
    if len(values) != len(table.X):
        return table, options | {"batch": values.tolist()}
    sheet = pd.DataFrame({name or "batch": values})
    return replace(table, _sheet=sheet), options | {"batch": sheet.columns.tolist()}


def _for_this_door(finding: Finding) -> Finding | None:
    answers = tuple(own for own in finding.answers if _KEYWORDS.issuperset(own.options))
    names = list(finding.columns)
    if finding.kind != "done" or finding.code in ("subjects", "near-copies", "batch"):
        return None if finding.code == "codes-as-numbers" else replace(finding, answers=answers)
    if finding.code == AFTERWARDS:
        return afterwards(names[0], finding.evidence["reason"])
    if finding.code == "missing-code" and not finding.evidence["is_word"]:
        entries = finding.evidence["entries"]
        return question(
            finding.code,
            f"A value in {listing(names)} lies apart from all others. Does it mean 'unknown'?",
            Answer.of("Yes, it stands for no value", missing=entries),
            Answer.of("No, it is a true value", keep=names),
            columns=names,
            private=finding.private,
        )
    if finding.code == "spelling":
        text = f"Some values of {listing(names)} differ only in case or spacing, and stay apart."
        return note(finding.code, text, columns=names)
    return None  # what remains is left to the estimator, and cannot flatter it


def _about_labels(finding: Finding, target: Any) -> Finding:
    if finding.kind == "note":
        return finding
    cause = (
        "differ only in case or spacing. Spell them alike"
        if finding.code == "spelling"
        else "look like a code for 'unknown'. Leave their rows out"
    )
    return question(
        finding.code,
        f"Some labels {cause}, unless they are meant.",
        Answer.of("They are meant", keep=[target]),
        columns=[target],
        private=finding.private,
    )


def _is_in_another_order(X: Any, part: Any) -> bool:
    if not (isinstance(X, pd.DataFrame) and isinstance(part, pd.Series | pd.DataFrame)):
        return False
    return not X.index.equals(part.index) and bool(
        X.index.isin(part.index).all() and part.index.isin(X.index).all()
    )


def _numbers_as_text(
    columns: list[Tally], kept: Any, row_name: Callable[[int], object]
) -> Iterator[Finding]:
    for column in columns:
        if column.is_numeric or column.name in kept or len(column.values) <= 10:
            continue
        if has_id_name(column.name) or not any(isinstance(own, str) for own in column.values):
            continue
        cells = np.array([*(str(value).strip() for value in column.values), ""], object)
        written = WrittenColumn(str(column.name), cells[column.codes], (), None, ())
        numbers = written.numbers[~np.isnan(written.numbers)]
        # Whole numbers that were made text on purpose are codes or ids.
        is_odd = written.is_word.any() or len(numbers) < column.n_present or (numbers % 1).any()
        if not (written.is_numeric and is_odd):
            continue
        row = int(written.is_word.argmax())
        cell = f"Row {row_name(row)} has {quoted(written.cells[row])}."
        yield note(
            "numbers-as-text",
            f"Column {quoted(column.name)} holds numbers as text, so each counts as a category of "
            'its own. Correct it, or convert it with pandas.to_numeric(..., errors="coerce").',
            columns=[column.name],
            private=cell * bool(written.is_word.any()),
        )
