"""Dividing the rows into sites or subgroups."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._privacy import FEWEST_ROWS, OTHER
from covey.data import quoted

_BLANK = "(blank)"
_MOST_SUBGROUPS = 20
_N_BANDS = 3


@dataclass(frozen=True, eq=False)
class Division:
    """The positions of each part's rows. The subgroups of several columns overlap."""

    name: str
    parts: dict[str, np.ndarray]

    @classmethod
    def into_sites(cls, columns: pd.DataFrame) -> Self:
        if columns.shape[1] != 1:
            raise CoveyError("--site takes one column. Combine these into one, or choose.")
        column = columns.iloc[:, 0]
        return cls(str(column.name), _parts(column, "site", max(len(column) // 2, 2)))

    @classmethod
    def into_subgroups(cls, columns: pd.DataFrame) -> Self:
        """Each column divides all the rows. With several, a part is named as in "sex = male"."""
        parts: dict[str, np.ndarray] = {}
        for name, column in columns.items():
            prefix = f"{name} = " * (columns.shape[1] > 1)
            own = _parts(_pooled(_banded(column)), "by", _MOST_SUBGROUPS)
            parts |= {prefix + value: rows for value, rows in own.items()}
        return cls(", ".join(map(str, columns)), parts)

    def take(self, rows: np.ndarray) -> Self:
        """For these rows alone. A part that has none of them goes."""
        kept = {name: np.flatnonzero(np.isin(rows, own)) for name, own in self}
        return type(self)(self.name, {name: own for name, own in kept.items() if len(own)})

    @property
    def values(self) -> list[str]:
        return list(self.parts)

    def __iter__(self) -> Iterator[tuple[str, np.ndarray]]:
        return iter(self.parts.items())


def _parts(column: pd.Series, option: str, most: int) -> dict[str, np.ndarray]:
    coded, name = pd.Categorical(column).remove_unused_categories(), quoted(column.name)
    values = [*map(str, coded.categories), *[_BLANK] * bool(coded.isna().any())]
    if len(values) < 2:
        raise CoveyError(
            f"--{option} needs a column that divides the rows, but {name} is {quoted(values[0])} "
            "in all of them. Name another, or leave the option out."
        )
    if len(values) > most:
        raise CoveyError(
            f"{name} has {len(values):,} values, too many for --{option}. Add a column that puts "
            "them in a few bands or regions, and name that."
        )
    codes = coded.codes.astype(np.int64) % len(values)
    return {value: np.flatnonzero(codes == at) for at, value in enumerate(values)}


def _pooled(column: pd.Series) -> pd.Series:
    counts = column.value_counts()
    rare = counts.index[counts < FEWEST_ROWS]
    if not 1 < len(rare) < len(counts):
        return column
    coded = column.astype("category")
    if OTHER not in coded.cat.categories:
        coded = coded.cat.add_categories(OTHER)
    return coded.mask(column.isin(rare), OTHER)


def _banded(column: pd.Series) -> pd.Series:
    """A measurement in thirds, cut at round numbers. A few codes stay as they are."""
    if column.dtype.kind == "M":
        column = column.dt.year.astype("Int64")
    counts = column.value_counts()
    is_sparse = len(counts) > 2 * _N_BANDS and counts.median() < FEWEST_ROWS
    if column.dtype.kind not in "iuf" or not (is_sparse or len(counts) > _MOST_SUBGROUPS):
        return column
    values = column.to_numpy(float, na_value=np.nan)
    cuts = _round_cuts(values[np.isfinite(values)])
    ends = [f"{cut:.10g}" for cut in cuts]
    between = [f"{low} to under {high}" for low, high in pairwise(ends)]
    codes = np.where(np.isnan(values), -1, np.searchsorted(cuts, values, side="right"))
    bands = pd.Categorical.from_codes(codes, [f"under {ends[0]}", *between, f"{ends[-1]} or more"])
    return pd.Series(bands, name=column.name)


def _round_cuts(values: np.ndarray) -> np.ndarray:
    """The roundest that leave each band at least 0.6 of its rows at the exact quantiles."""
    ordered = np.sort(values)
    exact = np.quantile(ordered, np.arange(1, _N_BANDS) / _N_BANDS, method="higher")
    # Where most rows have the least value, the next one is the first cut.
    exact = np.unique(np.maximum(exact, ordered[ordered > ordered[0]][0]))

    def sizes(cuts: np.ndarray) -> np.ndarray:
        return np.diff(np.searchsorted(ordered, cuts), prepend=0, append=len(ordered))

    for power in np.ceil(np.log10(np.ptp(ordered))) - np.arange(12):
        for step in 10**power * np.array([1, 0.5]):
            cuts = np.array([float(f"{cut:z.10g}") for cut in np.round(exact / step) * step])
            if (sizes(cuts) >= 0.6 * sizes(exact)).all():
                return cuts
    return exact
