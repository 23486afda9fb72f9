"""What reading a file gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from covey._findings import Finding


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A table's features, labels, groups and ids, all indexed by the row's position from 0.

    Attributes
    ----------
    X : DataFrame of shape (n_rows, n_features)
        Numeric columns are float64 and nominal ones categorical. NaN is missing.
    y : Series of shape (n_rows,) or None
        The labels as they are spelled, as a categorical.
    groups : Series of shape (n_rows,) or None
        Text that is equal in rows which must stay in one fold. It is named like its column.
    ids : Series of shape (n_rows,) or None
        Text that names each row.
    findings : tuple
        What was set aside or is in doubt. Each has a `kind`, `code`, `text`, `columns`, `answers`.
    warnings : tuple of str
        The findings in words.
    recipe : dict
        What ``covey predict`` needs in order to read another file in the same way.
        Its keys are not part of the public interface.
    aside : dict of DataFrame
        The columns that ``read`` was asked to set aside, under the same keys.

    Examples
    --------
    :func:`read` makes one from a file. Its parts go to `evaluate` or ``fit`` as they are.

    >>> import pandas as pd
    >>> from covey import Dataset
    >>> labels = pd.Series(["ill", "well", "ill"], name="outcome", dtype="category")
    >>> Dataset(pd.DataFrame({"age": [61.0, 47.0, 55.0]}), labels)
    <Dataset: 3 rows, 1 features, target 'outcome'>
    """

    X: pd.DataFrame
    y: pd.Series | None = None
    groups: pd.Series | None = None
    ids: pd.Series | None = None
    findings: tuple[Finding, ...] = ()
    recipe: dict[str, Any] = field(default_factory=dict)
    _kept: frozenset[str] = frozenset()  # columns that the user vouches for as features
    _lines: Sequence[int] | None = None  # the number under which each row is found in the file
    _is_without_ids: bool = False  # whether the reader has taken the identifiers out of X
    _is_matrix: bool = False  # whether the file's layout says that the features are genes or words
    _is_unrelated: bool = False  # whether the user says so of the rows
    _dropped: pd.DataFrame | None = None  # the columns that the user left out
    _sheet: pd.DataFrame | None = None  # what a sample sheet says of the rows, but the target
    aside: dict[str, pd.DataFrame] = field(default_factory=dict, kw_only=True)
    _chosen_rows: Any = field(default=None, kw_only=True)  # their positions, after `where`
    _decimal: str | None = field(default=None, kw_only=True)  # the mark, if the file shows it

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(finding.worded("python", private=True) for finding in self.findings)

    def noting(self, *findings: Finding) -> Self:
        return replace(self, findings=(*self.findings, *findings)) if findings else self

    def _row_name(self, row: int) -> object:
        return row + 1 if self._lines is None else self._lines[row]

    def _take(self, rows: np.ndarray) -> Self:
        """The rows at these ascending positions, which keep their index."""
        if len(rows) == len(self.X):
            return self
        names = "X", "y", "groups", "ids", "_dropped", "_sheet"
        parts = {n: own.take(rows) for n in names if (own := getattr(self, n)) is not None}
        lines = rows + 1 if self._lines is None else np.asarray(self._lines)[rows]
        aside = {option: columns.take(rows) for option, columns in self.aside.items()}
        return replace(self, **parts, _lines=lines.tolist(), aside=aside)

    def __repr__(self) -> str:
        target = "no target" if self.y is None else f"target {self.y.name!r}"
        rows, features = self.X.shape
        return f"<Dataset: {rows} rows, {features} features, {target}>"
