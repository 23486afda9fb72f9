"""From a table and the options to the rows that a step works on."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd

import covey
from covey._files import PathLike, is_path
from covey._findings import asking_at_once
from covey._options import NewRowOptions, ReadOptions, StudyOptions, TableOptions, ValidateOptions
from covey.data import Dataset, Expected, Layout, Prepared, Preview, prepare, read_new, read_table
from covey.study._folder import settle

Table: TypeAlias = PathLike | pd.DataFrame

_Options = TypeVar("_Options", bound=ReadOptions)
_Result = TypeVar("_Result")


def asking(attempt: Callable[[_Options], _Result], options: _Options) -> _Result:
    """``attempt(options)``; or all its questions at once, also those that another hides."""
    return asking_at_once(lambda keywords: attempt(options.of(keywords)), options.keywords())


def read_labelled(data: Table, options: TableOptions | ValidateOptions, **more: Any) -> Dataset:
    target = -1 if options.target is None else options.target
    return read_table(data, target=target, groups=options.groups, **_reading(options), **more)


def preview_table(data: Table, options: ReadOptions) -> Preview:
    return Preview.of(data, _layout(options))


def read_study(data: Table, options: StudyOptions) -> Dataset:
    aside = options.columns_aside()
    return read_labelled(data, options, covariates=options.covariates, aside=aside)


def prepared(dataset: Dataset, options: StudyOptions) -> Prepared:
    """With any questions among its findings."""
    return prepare(
        dataset,
        options.outcome,
        **options.for_the_outcome(),
        batch=options.batch,
        n_folds=options.folds or 10,
        by_accuracy=options.metric in (None, "accuracy"),
    )


def fitted_model(model: Any) -> Any:
    """`model`, loaded if it is a path."""
    if not is_path(model):
        return model
    settle(Path(model).parent)
    return covey.load(model)


def read_for(model: Any, data: Table, options: NewRowOptions, **roles: Any) -> Dataset:
    """Read a table with the columns and types of a fitted model."""
    answers = {name: getattr(options, name) for name in ("drop", "keep", "log_cpm", "align")}
    return read_new(data, Expected.of(model), _layout(options), **answers, **roles)


def row_numbers(dataset: Dataset) -> np.ndarray:
    """Each row's number among all the table's, from 1, whichever ``--where`` left out."""
    chosen, n_rows = dataset._chosen_rows, len(dataset.X)
    return 1 + (chosen if chosen is not None and len(chosen) == n_rows else np.arange(n_rows))


def with_ids(table: pd.DataFrame, ids: pd.Series | None) -> pd.DataFrame:
    """`table` with the id of each of its index's rows first, under a name that no column has."""
    if ids is None:
        return table
    name, table = str(ids.name or "id"), table.copy()
    table.insert(0, f"id_{name}" if name in table else name, ids.loc[table.index].to_numpy())
    return table


def column_titles(recipe: dict[str, Any]) -> dict[str, str]:
    """What a paper calls each column that has a label or a unit, as in "Weight (kg)"."""
    return {
        str(name): own.get("label", str(name)) + (f" ({own['unit']})" if "unit" in own else "")
        for name, own in recipe.get("variables", {}).items()
    }


def _layout(options: ReadOptions) -> Layout:
    reading = _reading(options)
    return Layout(**{field.name: reading[field.name] for field in fields(Layout)})


def _reading(options: ReadOptions) -> dict[str, Any]:
    """The arguments of :func:`covey.read`, which calls the column of ids `ids`."""
    given = {name: getattr(options, name) for name in ReadOptions.declared()}
    return {"ids": given.pop("id"), **given}
