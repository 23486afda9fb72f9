"""What reading a file gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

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
    aside: dict[str, pd.DataFrame] = field(default_factory=dict, kw_only=True)

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(finding.worded("python", private=True) for finding in self.findings)

    def __repr__(self) -> str:
        target = "no target" if self.y is None else f"target {self.y.name!r}"
        rows, features = self.X.shape
        return f"<Dataset: {rows} rows, {features} features, {target}>"
