"""Tables that come from Python: their types, how they were read, and what is suspect in them."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from covey.data._dataset import Dataset
from covey.data._wording import FOR_PYTHON, listing, quoted
from covey.data.checks._distinct_values import Tally
from covey.data.checks._examine import Examination
from covey.data.checks._identifiers import find_identifiers, has_id_name
from covey.data.checks._subjects import find_subjects
from covey.data.columns._cells import WrittenColumn
from covey.data.columns._numeric import MANY_COLUMNS
from covey.data.formats._frames import as_pandas

_KEY = "covey"
_NUMBER_KINDS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}


def noting_recipe(dataset: Dataset) -> Dataset:
    """Let ``dataset.X`` carry how it was read, to whichever model is fitted on it.

    As text, because pandas copies ``attrs`` deeply in every operation and writes them to Parquet.
    """
    is_all_kept = len(dataset._kept) > MANY_COLUMNS
    note = {"recipe": dataset.recipe, "kept": None if is_all_kept else sorted(dataset._kept)}
    note["groups"] = None if dataset.groups is None else dataset.groups.name
    dataset.X.attrs[_KEY] = json.dumps(note)
    return dataset


def recipe_of(X: Any) -> dict[str, Any]:
    """How `X` was read, if it comes from :func:`read`."""
    recipe = _note(X).get("recipe", {})
    # Without the key, a program that took logarithms itself can still ask for --log-cpm.
    if recipe and set(recipe["log_cpm"] or ()).isdisjoint(X.columns.tolist()):
        del recipe["log_cpm"]
    return recipe


def _note(X: Any) -> dict[str, Any]:
    return json.loads(X.attrs.get(_KEY, "{}")) if isinstance(X, pd.DataFrame) else {}


def holds_numbers(column: pd.Series) -> bool:
    """Whether a column of Python objects is one of numbers."""
    return pd.api.types.infer_dtype(column, skipna=True) in _NUMBER_KINDS


def as_read(X: Any) -> pd.DataFrame | None:
    """A frame's numbers and categories, typed as a file's are. None if `X` is no frame."""
    X = as_pandas(X)
    if not isinstance(X, pd.DataFrame) or not X.columns.is_unique or 0 in X.shape:
        return None
    dtypes = X.dtypes.tolist()
    odd = [
        at
        for at, dtype in enumerate(dtypes)
        if dtype.kind not in "fiub" and not isinstance(dtype, pd.CategoricalDtype)
    ]
    X = X.copy(deep=False) if odd else X
    unusable = []
    for at in odd:
        column = X.iloc[:, at]
        try:
            if column.dtype.kind in "mMc":
                unusable.append(column.name)
            elif holds_numbers(column):
                X.isetitem(at, pd.to_numeric(column.astype(object)).astype(float))
            else:
                X.isetitem(at, column.astype(object).astype("category"))
        except (TypeError, NotImplementedError):  # cells such as lists, for a pipeline to unpack
            unusable.append(column.name)
    X = X.drop(columns=unusable) if unusable else X
    return X if X.shape[1] else None


def doubts_in_memory(
    X: Any, y: Any, labels: pd.Series, groups: Any, codes: np.ndarray | None, by_accuracy: bool
) -> Iterator[str]:
    """The command's checks, as advice only. `y` and `groups` are as the user gave them."""
    yield from out_of_order(X, y=y, groups=groups)
    if (frame := as_read(X)) is None:
        return
    note = _note(X)
    kept = note.get("kept", ())
    table = Examination.of(frame, labels, set(frame) if kept is None else kept, FOR_PYTHON)
    is_numbered = frame.index.dtype.kind in "iu"
    row_name = frame.index.__getitem__ if is_numbered else "at position {}".format

    as_text = dict(_numbers_as_text(table.columns, table.kept, row_name))
    yield from as_text.values()
    features = [column for column in table.columns if column.name not in as_text]
    identifiers = find_identifiers(features, table.kept)
    if codes is None and note.get("groups") is not None:
        yield (
            f"The file's rows are grouped by {quoted(note['groups'])}, but no groups were given. "
            "Pass groups=data.groups, or the estimate will flatter."
        )
    elif codes is None:
        index = (
            []
            if frame.index.dtype.kind not in "iuO"
            else [Tally.of("X.index", _cells(frame.index))]
        )
        subjects = find_subjects(features, index, table.target.codes, kept=table.kept)
        if subjects is not None:
            yield subjects.doubt(FOR_PYTHON)
            identifiers = [name for name in identifiers if name != subjects.groups.name]
            as_text[subjects.groups.name] = ""
    if identifiers:
        yield (
            f"These look like identifiers or row numbers, and are used as features: "
            f"{listing(identifiers)}. Drop them from X, unless they describe the rows: an id can "
            "give the class away where rows were numbered class by class."
        )
    if len(explained := {*as_text, *identifiers} & set(frame)) < frame.shape[1]:
        table = table.without(explained) if explained else table
        is_log_cpm = bool(note.get("recipe", {}).get("log_cpm"))
        yield from table.doubts(codes, row_name, by_accuracy=by_accuracy, is_log_cpm=is_log_cpm)


def out_of_order(X: Any, **parts: Any) -> Iterator[str]:
    """Warn of each of `parts` whose rows seem to be those of `X`, in another order."""
    for name, part in parts.items():
        if _is_in_another_order(X, part):
            yield (
                f"The index of {name} has the labels of X's index in another order. Rows are "
                f"paired by position, not by index; if the index is what pairs them, pass "
                f"{name}.loc[X.index]."
            )


def _cells(index: pd.Index) -> np.ndarray:
    return index.to_numpy(object if index.dtype.kind == "O" else np.float64, na_value=np.nan)


def _is_in_another_order(X: Any, part: Any) -> bool:
    if not (isinstance(X, pd.DataFrame) and isinstance(part, pd.Series | pd.DataFrame)):
        return False
    return not X.index.equals(part.index) and bool(
        X.index.isin(part.index).all() and part.index.isin(X.index).all()
    )


def _numbers_as_text(
    columns: list[Tally], kept: Any, row_name: Callable[[int], object]
) -> Iterator[tuple[Any, str]]:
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
        cause = f", because row {row_name(row)} has {quoted(written.cells[row])}"
        cause = cause if written.is_word.any() else ""
        yield (
            column.name,
            f"Column {quoted(column.name)} holds numbers as text{cause}, "
            "so each number counts as a category of its own. Correct the cells, or convert the "
            'column with pandas.to_numeric(..., errors="coerce").',
        )
