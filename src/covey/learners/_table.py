"""The one conversion from a user's table to the numbers that kernels read."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from covey._errors import CoveyError, CoveyWarning
from covey._storable import storable
from covey.data import category_list, holds_numbers, listing, match_values, quoted

_REAL = "fiub"  # dtype kinds


@dataclass(frozen=True)
class Table:
    """Labelled rows as numbers.

    Attributes
    ----------
    values : float64 array of shape (n_rows, n_columns), C-ordered and never written to
        A nominal cell is the position of its value among the declared ones. NaN is missing.
    sizes : int64 array of shape (n_columns,)
        The number of declared values of each nominal column, and 0 for a numeric one.
    labels : int64 array of shape (n_rows,)
        Class numbers below `n_classes`. A class may have no rows.
    """

    values: np.ndarray
    sizes: np.ndarray
    labels: np.ndarray
    n_classes: int

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.values[rows], self.sizes, self.labels[rows], self.n_classes)


@storable("schema")
@dataclass(frozen=True)
class Schema:
    """Which columns are nominal, and their declared values, by column position."""

    n_columns: int
    categories: dict[int, list[Any]]

    @classmethod
    def infer(cls, X: pd.DataFrame | np.ndarray) -> Self:
        categories = {}
        if isinstance(X, pd.DataFrame):
            for positions, cells in _blocks(X):
                if isinstance(cells, pd.Categorical):
                    categories[int(positions[0])] = category_list(cells.dtype).copy()
                elif cells.dtype.kind not in _REAL:
                    for position in positions.tolist():
                        declared = _declared_values(X.iloc[:, position])
                        if declared is not None:
                            categories[position] = declared
        return cls(X.shape[1], dict(sorted(categories.items())))

    @property
    def sizes(self) -> np.ndarray:
        sizes = np.zeros(self.n_columns, np.int64)
        for position, declared in self.categories.items():
            sizes[position] = len(declared)
        return sizes

    def encode(self, X: pd.DataFrame | np.ndarray) -> np.ndarray:
        """Return `X` as :attr:`Table.values`. An undeclared nominal value becomes missing."""
        if isinstance(X, np.ndarray) and not self.categories:
            return _for_kernels(X)
        frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X, copy=False)
        columns = np.empty(frame.shape).T
        coded = {}
        for positions, cells in _blocks(frame):
            listed = positions.tolist()
            if isinstance(cells, pd.Categorical):
                if category_list(cells.dtype) == self.categories.get(listed[0]):
                    coded[listed[0]] = cells.codes
                    continue
            elif _holds_reals(cells):
                columns[positions] = cells
                listed = [position for position in listed if position in self.categories]
            for position in listed:
                columns[position] = self._encode_column(frame.iloc[:, position], position)
        if coded:
            codes = np.array(list(coded.values()))
            columns[list(coded)] = codes if codes.min(initial=0) == 0 else _nan_for_missing(codes)
        infinite = np.isinf(columns)
        if infinite.any():
            raise CoveyError(
                f"Column {frame.columns[infinite.any(axis=1).argmax()]!r} contains infinity. "
                "Replace it by NaN, which covey treats as missing."
            )
        return columns.T

    def _encode_column(self, column: pd.Series, position: int) -> np.ndarray:
        if position not in self.categories:
            if column.dtype.kind in _REAL:
                return column.to_numpy(np.float64, na_value=np.nan)
            try:
                return pd.to_numeric(column.astype(object)).to_numpy(np.float64, na_value=np.nan)
            except (TypeError, ValueError) as error:
                raise CoveyError(
                    f"Column {column.name!r} held numbers in training, but not here ({error}). "
                    "Correct the cell or replace it by NaN."
                ) from error
        if isinstance(column.dtype, pd.CategoricalDtype):
            local, present = column.array.codes, column.dtype.categories
        else:
            local, present = pd.factorize(column)
        codes = _codes(column.name, present.tolist(), self.categories[position])
        # A missing cell has the local code -1, so it takes the NaN at the end.
        return np.array([*codes, np.nan])[local]


def _codes(name: Any, present: list[Any], declared: list[Any]) -> list[float]:
    """Each value's position among the declared. One of another type matches as it is spelled."""
    code_of: dict[Any, float] = {value: code for code, value in enumerate(declared)}
    unknown = [value for value in present if value not in code_of]
    kinds = set(map(type, declared)) if unknown else ()
    if retyped := [value for value in unknown if type(value) not in kinds]:
        matched = match_values(map(str, retyped), declared)
        code_of |= {value: matched[str(value)] for value in retyped if str(value) in matched}
        if len(retyped) == len(present) and not matched:
            message = (
                f"Column {quoted(name)} had the categories {listing(declared)} in training, but "
                f"here has {listing(present)}, which count as missing. Code it as in training."
            )
            warnings.warn(message, CoveyWarning, stacklevel=2)
    return [code_of.get(value, np.nan) for value in present]


def _for_kernels(values: np.ndarray) -> np.ndarray:
    # numba would compile every kernel again for a read-only or a column-ordered array.
    return np.require(values, np.float64, ["C", "W", "E"])


def _blocks(frame: pd.DataFrame) -> list[tuple[np.ndarray, Any]]:
    """Positions of columns, with the array that holds them, one column per row.

    This reads pandas' private blocks, and goes column by column should those ever change. With
    public calls, encoding the UCI tables takes six times as long, which doubles the whole time of
    OneR and DecisionStump in ``benchmarks/learners_speed.py`` and ends their lead over WEKA.
    """
    try:
        return [(block.mgr_locs.as_array, block.values) for block in frame._mgr.blocks]
    except AttributeError:
        return _single_columns(frame)


def _single_columns(frame: pd.DataFrame) -> list[tuple[np.ndarray, Any]]:
    return [(np.array([at]), column.array) for at, (_, column) in enumerate(frame.items())]


def _holds_reals(cells: Any) -> bool:
    return isinstance(cells, np.ndarray) and cells.dtype.kind in _REAL


def _nan_for_missing(codes: np.ndarray) -> np.ndarray:
    numbers = codes.astype(np.promote_types(codes.dtype, np.float32))
    numbers[codes < 0] = np.nan
    return numbers


def _declared_values(column: pd.Series) -> list[Any] | None:
    """A text column's values in order, or None for numbers kept as Python objects."""
    if column.dtype.kind in "mMc":
        raise CoveyError(
            f"Column {column.name!r} has type {column.dtype}, which is neither a real number nor "
            "a category. Convert it to one, or leave it out."
        )
    if holds_numbers(column):
        return None
    return sorted(column.dropna().unique().tolist(), key=str)
