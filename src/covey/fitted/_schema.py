"""The one conversion from a user's table to numbers."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd

from covey._errors import CoveyError, CoveyWarning
from covey._privacy import FEWEST_ROWS, OTHER
from covey._storable import storable
from covey.data import holds_numbers, is_numeric, listing, match_values, quoted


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
            for position, dtype in enumerate(X.dtypes.tolist()):
                if dtype.kind in "fiub":
                    continue
                if isinstance(dtype, pd.CategoricalDtype):
                    categories[position] = dtype.categories.tolist()
                elif (declared := _declared_values(X.iloc[:, position])) is not None:
                    categories[position] = declared
        return cls(X.shape[1], categories)

    def pooled(self, X: "Encoded", public: Collection[Any] = ()) -> Self:
        """Without the values that few rows of `X` have. They, and new ones, count as `OTHER`.

        Those that are `public` anyway stay.
        """
        categories = {}
        for position, declared in self.categories.items():
            codes = X.values[:, position]
            counts = np.bincount(codes[codes >= 0].astype(int), minlength=len(declared))
            is_named = (counts >= FEWEST_ROWS) | np.array([own in public for own in declared], bool)
            is_named &= np.array([own != OTHER for own in declared], bool)
            pool = [OTHER] if counts[~is_named].any() else []
            categories[position] = [*compress(declared, is_named), *pool]
        return type(self)(self.n_columns, categories)

    @property
    def sizes(self) -> np.ndarray:
        sizes = np.zeros(self.n_columns, np.int64)
        for position, declared in self.categories.items():
            sizes[position] = len(declared)
        return sizes

    def encode(self, X: "pd.DataFrame | np.ndarray | Encoded") -> np.ndarray:
        """A nominal cell becomes the position of its value, or else of `OTHER`, or else NaN."""
        if isinstance(X, Encoded):
            return self._recoded(X)
        if isinstance(X, np.ndarray) and not self.categories:
            # numba would compile every kernel again for a read-only or a column-ordered array.
            return np.require(X, np.float64, ["C", "W", "E"])
        frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X, copy=False)
        is_plain = is_numeric(frame)
        is_plain[list(self.categories)] = False
        if is_plain.all():
            values = np.array(frame.to_numpy(np.float64, na_value=np.nan), order="C")
        else:
            values = self._encode_mixed(frame, is_plain)
        infinite = np.isinf(values)
        if infinite.any():
            raise CoveyError(
                f"Column {frame.columns[infinite.any(axis=0).argmax()]!r} contains infinity. "
                "Replace it by NaN, which covey treats as missing."
            )
        return values

    def decode(self, values: np.ndarray, names: Any = None) -> pd.DataFrame:
        """The frame that :meth:`encode` makes these `values` of."""
        frame = pd.DataFrame(values, columns=names)
        for position, declared in self.categories.items():
            codes = np.nan_to_num(values[:, position], nan=-1).astype(int)
            frame.isetitem(position, pd.Categorical.from_codes(codes, declared))
        return frame

    def _recoded(self, X: "Encoded") -> np.ndarray:
        changed = [at for at, own in self.categories.items() if own != X.schema.categories[at]]
        values = X.values.copy() if changed else X.values
        for position in changed:
            local = np.nan_to_num(values[:, position], nan=-1).astype(np.intp)
            present, declared = X.schema.categories[position], self.categories[position]
            values[:, position] = _codes(X.columns[position], present, declared)[local]
        return values

    def _encode_mixed(self, frame: pd.DataFrame, is_plain: np.ndarray) -> np.ndarray:
        # pandas hands out columns twice as fast from a frame without names and attrs.
        bare, values = pd.DataFrame(frame, copy=False), np.empty(frame.shape)
        bare.columns = pd.RangeIndex(self.n_columns)
        if len(plain := is_plain.nonzero()[0]):
            values.T[plain] = bare.take(plain, axis=1).to_numpy(np.float64, na_value=np.nan).T
        coded = {}  # the columns whose own codes are already the right ones
        for position in (~is_plain).nonzero()[0].tolist():
            column, declared = bare[position], self.categories.get(position)
            cells = column.array
            if isinstance(cells, pd.Categorical) and cells.categories.tolist() == declared:
                coded[position] = cells.codes
            else:
                values[:, position] = _encode_column(column, frame.columns[position], declared)
        if coded:
            codes = np.array(list(coded.values()))
            has_blanks = codes.min(initial=0) < 0
            values.T[list(coded)] = np.where(codes < 0, np.nan, codes) if has_blanks else codes
        return values


@dataclass(frozen=True, eq=False)
class Encoded:
    """A whole table as numbers, never written to, from which folds take rows without pandas.

    `columns` are the names or positions, and `ordered` the positions of ordered categories.
    """

    values: np.ndarray
    schema: Schema
    columns: list[Any]
    ordered: frozenset[int]
    is_frame: bool

    @classmethod
    def of(cls, X: pd.DataFrame | np.ndarray) -> Self:
        schema = Schema.infer(X)
        if not isinstance(X, pd.DataFrame):
            return cls(schema.encode(X), schema, [*range(X.shape[1])], frozenset(), False)
        dtypes = X.dtypes.tolist() if schema.categories else []
        ordered = frozenset(at for at in schema.categories if getattr(dtypes[at], "ordered", False))
        return cls(schema.encode(X), schema, X.columns.tolist(), ordered, True)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, values=self.values[rows])


def _encode_column(column: pd.Series, name: Any, declared: list[Any] | None) -> np.ndarray:
    if declared is None:
        try:
            return pd.to_numeric(column.astype(object)).to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise CoveyError(
                f"Column {name!r} held numbers in training, but not here ({error}). "
                "Correct the cell or replace it by NaN."
            ) from error
    local, present = pd.factorize(column)
    return _codes(name, present.tolist(), declared)[local]


def _codes(name: Any, present: list[Any], declared: list[Any]) -> np.ndarray:
    """Each value's position among the declared, and then NaN, for the code -1 of a blank.

    A value of another type matches as it is spelled.
    """
    code_of: dict[Any, float] = {value: code for code, value in enumerate(declared)}
    unknown = [value for value in present if value not in code_of]
    kinds = set(map(type, declared)) if unknown else ()
    if retyped := [value for value in unknown if type(value) not in kinds]:
        matched = match_values(map(str, retyped), declared)
        code_of |= {value: matched[str(value)] for value in retyped if str(value) in matched}
        if len(retyped) == len(present) and not matched and set(declared) - {OTHER}:
            message = (
                f"Column {quoted(name)} had the categories {listing(declared)} in training, but "
                f"here has {listing(present)}, which count as missing. Code it as in training."
            )
            warnings.warn(message, CoveyWarning, stacklevel=2)
    other = code_of.get(OTHER, np.nan)
    return np.array([*(code_of.get(value, other) for value in present), np.nan])


def _declared_values(column: pd.Series) -> list[Any] | None:
    """A text column's values in order, or None for numbers kept as Python objects."""
    if column.dtype.kind == "M":  # a date is no predictor, so all its cells count as missing
        return []
    if column.dtype.kind in "mc":
        raise CoveyError(
            f"Column {column.name!r} has type {column.dtype}, which is neither a real number nor "
            "a category. Convert it to one, or leave it out."
        )
    if holds_numbers(column):
        return None
    return sorted(column.dropna().unique().tolist(), key=str)
