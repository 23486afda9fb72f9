"""A column as its distinct values and each row's place among them, which is what checks read."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from covey.data._raw import spell
from covey.data._wording import words_of
from covey.data.columns._numeric import MANY_COLUMNS, is_numeric, numbers_at, outermost


@dataclass(frozen=True, eq=False)
class Tally:
    """`values` are those that occur: numbers ascending, and objects as they first appear.

    A blank's code is -1.
    """

    name: Any
    values: np.ndarray
    codes: np.ndarray

    @classmethod
    def of(cls, name: Any, cells: Any) -> Self:
        """`cells` are a categorical, or an array of floats or of objects."""
        if isinstance(cells, pd.Categorical):
            used = np.bincount(cells.codes.astype(np.intp) + 1, minlength=1)[1:].nonzero()[0]
            renumbered = np.full(len(cells.categories) + 1, -1)
            renumbered[used] = np.arange(len(used))
            return cls(name, np.asarray(cells.categories, object)[used], renumbered[cells.codes])
        if cells.dtype.kind != "f":
            codes, values = pd.factorize(np.asarray(cells, object))
            return cls(name, values, codes)
        values, codes = np.unique(cells, return_inverse=True)
        if len(values) and np.isnan(values[-1]):
            return cls(name, values[:-1], np.where(codes == len(values) - 1, -1, codes))
        return cls(name, values, codes)

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype.kind == "f"

    @cached_property
    def is_whole(self) -> bool:
        return self.is_numeric and bool((self.values == np.rint(self.values)).all())

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of rows with each value."""
        return np.bincount(self.codes + 1, minlength=1)[1:]

    @cached_property
    def n_present(self) -> int:
        return int(self.sizes.sum())

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.name)

    @cached_property
    def cells(self) -> np.ndarray:
        """Each row's value, and NaN for a blank."""
        return np.append(self.values, np.nan)[self.codes]

    @cached_property
    def ranks(self) -> np.ndarray:
        """Each cell's middle rank, from 0 to 1, and NaN for a blank."""
        middles = (self.sizes.cumsum() - self.sizes / 2) / max(self.n_present, 1)
        return np.append(middles, np.nan)[self.codes]

    @cached_property
    def equal_and_neighbouring_pairs(self) -> tuple[int, int]:
        """Of rows, by their numbers. A measurement has about half as many of the first kind."""
        gaps, sizes = np.diff(self.values), self.sizes
        is_exact = self.is_whole and np.abs(self.values).max() < 2**53
        step = np.gcd.reduce(self.values.astype(np.int64)) if is_exact else gaps.min()
        return (sizes * (sizes - 1)).sum() // 2, (sizes[1:] * sizes[:-1])[gaps <= 1.5 * step].sum()

    def by_class(self, labels: np.ndarray) -> np.ndarray:
        """Class counts: first of the blank cells, then of each value."""
        shape = len(self.values) + 1, int(labels.max()) + 1
        slots = (self.codes + 1) * shape[1] + labels
        return np.bincount(slots, minlength=shape[0] * shape[1]).reshape(shape)

    def as_text(self) -> pd.Series:
        texts = np.array([*map(spell, self.values.tolist()), np.nan], object)
        return pd.Series(texts[self.codes], name=self.name, dtype=object)

    def mapped(self, keys: Iterable[Any]) -> Self:
        """The column in which each value is replaced by its key. None makes it blank."""
        return self.of(self.name, np.fromiter([*keys, None], object)[self.codes])


def tallies_of(X: pd.DataFrame, also: Iterable[int] = ()) -> list[Tally]:
    """The columns that are worth a close look, in order.

    Among thousands of genes those are the outermost, and the positions in `also`.
    """
    numeric = is_numeric(X)
    at = np.flatnonzero(numeric)
    if len(at) > MANY_COLUMNS:
        at = np.union1d(outermost(at), [own for own in also if numeric[own]]).astype(np.intp)
    cells: dict[int, Any] = dict(zip(at.tolist(), numbers_at(X, at).T, strict=True))
    cells |= {own: X.iloc[:, own].array for own in np.flatnonzero(~numeric).tolist()}
    positions = sorted(cells)
    names = X.columns.take(positions).tolist()
    return [Tally.of(name, cells[own]) for name, own in zip(names, positions, strict=True)]


def days_of(X: pd.DataFrame) -> list[Tally]:
    """The columns of dates, as numbers of days."""
    places = [at for at, dtype in enumerate(X.dtypes.tolist()) if dtype.kind == "M"]
    dates = [X.iloc[:, at].dt.tz_localize(None) for at in places]
    days = [(column - pd.Timestamp(0)) / pd.Timedelta(days=1) for column in dates]
    return [Tally.of(column.name, column.to_numpy(np.float64)) for column in days]
