"""Tables that come from Python: their types, and how they were read."""

import json
from typing import Any

import pandas as pd

from covey.data._dataset import Dataset
from covey.data.formats._frames import as_pandas

_KEY = "covey"
_NUMBER_KINDS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}


def noting_recipe(dataset: Dataset) -> Dataset:
    """Let ``dataset.X`` carry how it was read, to whichever model is fitted on it.

    As text, because pandas copies ``attrs`` deeply in every operation and writes them to Parquet.
    """
    note = {
        "recipe": dataset.recipe,
        "kept": sorted(dataset._kept),
        "is_matrix": dataset._is_matrix,
    }
    note["groups"] = None if dataset.groups is None else dataset.groups.name
    dataset.X.attrs[_KEY] = json.dumps(note)
    return dataset


def recipe_of(X: Any) -> dict[str, Any]:
    """How `X` was read, if it comes from :func:`read`."""
    recipe = reading_note(X).get("recipe", {})
    # Without the key, a program that took logarithms itself can still ask for --log-cpm.
    if recipe and set(recipe["log_cpm"] or ()).isdisjoint(X.columns.tolist()):
        del recipe["log_cpm"]
    return recipe


def reading_note(X: Any) -> dict[str, Any]:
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
