"""What a study asks beyond the overall figures: about a baseline, sites and subgroups."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import ask
from covey.data import Dataset, Task, as_pandas, listing, out_of_order, take_rows
from covey.evaluation._divisions import Division


@dataclass(frozen=True, eq=False)
class Breakdowns:
    """Each part has one row for each of the task's."""

    baseline: pd.DataFrame | None = None
    site: Division | None = None
    by: Division | None = None

    @classmethod
    def of(cls, baseline: Any = None, site: Any = None, by: Any = None) -> Self:
        """Each argument is a frame of the columns concerned, or None."""
        return cls(
            baseline,
            None if site is None else Division.into_sites(site),
            None if by is None else Division.into_subgroups(by),
        )

    @classmethod
    def of_file(cls, dataset: Dataset, task: Task) -> Self:
        asked = dataset.aside.keys() - task.outcome.aside
        return cls.of(**{option: dataset.aside[option].loc[task.index] for option in asked})

    @classmethod
    def in_memory(cls, X: Any, **asked: Any) -> Self:
        """Each is the names of columns of `X`, or the values themselves, paired by position."""
        ask(out_of_order(X, **asked))
        given = {option: own for option, own in asked.items() if own is not None}
        return cls.of(**{option: _columns(X, own, option) for option, own in given.items()})

    def take(self, rows: np.ndarray) -> Self:
        site, by = (own and own.take(rows) for own in (self.site, self.by))
        return type(self)(take_rows(self.baseline, rows), site, by)

    def baseline_task(self, task: Task) -> Task | None:
        """`task` with the baseline's columns as its table."""
        if (columns := self.baseline) is None:
            return None
        if constant := [name for name in columns if columns[name].nunique() < 2]:
            raise CoveyError(
                f"--baseline needs columns that vary, but {listing(constant)} has one value at "
                "most. Name others."
            )
        return replace(task, X=columns, recipe={}, findings=())


def _columns(X: Any, asked: Any, option: str) -> pd.DataFrame:
    frame, asked = as_pandas(X), [asked] if isinstance(asked, str) else as_pandas(asked)
    n_rows = frame.shape[0] if hasattr(frame, "shape") else len(frame)
    if isinstance(asked, list | tuple) and all(isinstance(name, str) for name in asked):
        absent = [name for name in asked if name not in getattr(frame, "columns", ())]
        if asked and not absent:
            return frame[list(dict.fromkeys(asked))]
        if len(asked) != n_rows:
            raise CoveyError(
                f"{option} names {listing(absent) or 'nothing'}, but X has no such column. Name "
                "columns of a DataFrame, or give the values themselves, one for each row."
            )
    if np.ndim(asked) == 0 or len(asked) != n_rows:
        raise CoveyError(
            f"{option} needs names of columns, or a value for each of {n_rows:,} rows."
        )
    if isinstance(asked, pd.DataFrame):
        return asked.rename(columns=str)
    if np.ndim(asked) == 1:
        return pd.Series(asked).to_frame(str(getattr(asked, "name", None) or option))
    return pd.DataFrame(asked).rename(columns=lambda at: f"{option} {at + 1}")
