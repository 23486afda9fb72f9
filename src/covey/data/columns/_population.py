"""What a table's columns look like, and how two tables differ. A model keeps the first."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from covey._privacy import FEWEST_ROWS, OTHER
from covey.data.columns._numeric import is_numeric, numeric_blocks
from covey.data.columns._outlier_bounds import usual_range

_QUANTILES = np.array([0, 0.05, 0.95, 1])
_QUARTILES = np.array([0.25, 0.5, 0.75])

Columns = dict[str, Any]


def describe_columns(X: pd.DataFrame) -> Columns:
    """The types and distributions of a table's columns.

    Returns
    -------
    dict
        ``names``; ``categories``, the values of each nominal column by name; and ``quantiles``,
        of shape (4, n_columns): the minimum, the 5th and 95th percentiles and the maximum. Models
        of format 1 have only these. Then ``n_rows``; ``counts``, of each nominal column's values;
        and by position ``n_missing``, ``quartiles``, ``means`` and ``deviations``.
    """
    quantiles, quartiles, moments = (np.full((n, X.shape[1]), np.nan) for n in (4, 3, 2))
    n_missing = np.zeros(X.shape[1], np.int64)
    for positions, values in numeric_blocks(X):
        # np.nanquantile would loop over the columns in Python. Sorting puts NaN last.
        ordered = np.sort(values, axis=0)
        is_blank = np.isnan(ordered)
        n_missing[positions] = is_blank.sum(axis=0)
        n_present = np.maximum(len(X) - n_missing[positions], 1)
        quantiles[:, positions] = _at(ordered, np.rint(np.outer(_QUANTILES, n_present - 1)))
        quartiles[:, positions] = _at(ordered, np.outer(_QUARTILES, n_present - 1))
        median = quartiles[1, positions]
        ordered -= median  # so that the squares lose no digits
        ordered[is_blank] = 0
        mean = ordered.sum(axis=0) / n_present
        variance = np.einsum("rc,rc->c", ordered, ordered) / n_present - mean**2
        moments[:, positions] = median + mean, np.sqrt(np.maximum(variance, 0))
    categories, counts = {}, {}
    for position in np.flatnonzero(~is_numeric(X)):
        name, column = X.columns[position], pd.Categorical(X.iloc[:, position])
        categories[name] = column.categories.tolist()
        tally = np.bincount(column.codes.astype(np.intp) + 1, minlength=len(categories[name]) + 1)
        n_missing[position], counts[name] = tally[0], tally[1:].tolist()
    return {
        "names": X.columns.tolist(),
        "categories": categories,
        "quantiles": quantiles,
        "n_rows": len(X),
        "counts": counts,
        "n_missing": n_missing,
        "quartiles": quartiles,
        "means": moments[0],
        "deviations": moments[1],
    }


def remembered_columns(X: pd.DataFrame) -> Columns:
    """:func:`describe_columns` for a model file, which must not hold any one row's cell.

    Rare categories are pooled. A quantile is rounded unless several rows share it, and the
    extremes, from which wild cells are excluded, are rounded outward.
    """
    columns = describe_columns(X)
    for name, counts in columns["counts"].items():
        pooled: Counter[Any] = Counter()
        for value, count in zip(columns["categories"][name], counts, strict=True):
            pooled[value if count >= FEWEST_ROWS else OTHER] += count
        columns["categories"][name], columns["counts"][name] = list(+pooled), [*(+pooled).values()]
    quantiles, quartiles = columns["quantiles"], columns["quartiles"]
    for at, values in numeric_blocks(X):
        low, high = usual_range(values)[1]
        # A wild value that many rows have is one that the model has seen.
        low = np.where((values < low).sum(axis=0) < FEWEST_ROWS, low, quantiles[0, at])
        high = np.where((values > high).sum(axis=0) < FEWEST_ROWS, high, quantiles[3, at])
        median = quartiles[1, at]
        coarse = _round_step(np.where(high > low, high - low, np.abs(high)) / 5)
        # A skewed column's low end lies near zero, and must stay above it.
        fine = np.fmin(coarse, _round_step(np.where(low > 0, low / 2, np.nan)))
        inner = _round_step(np.fmax(quartiles[2, at] - quartiles[0, at], np.abs(median) / 50) / 20)
        with np.errstate(invalid="ignore"):
            ends = (
                np.ceil(low / fine - 1 - 1e-9) * fine,
                np.floor(high / coarse + 1 + 1e-9) * coarse,
            )
            exact = np.vstack([low, quantiles[1:3, at].clip(low, high), high, quartiles[:, at]])
            rounded = np.rint(exact / inner) * inner
        rounded[0], rounded[3] = np.where(low == 0, 0, ends[0]), ends[1]
        is_shared = np.array([(values == own).sum(axis=0) >= FEWEST_ROWS for own in exact])
        kept = np.where(is_shared, exact, rounded)
        quantiles[:, at], quartiles[:, at] = kept[:4].clip(kept[0], kept[3]), kept[4:]
    is_thin = len(X) - columns["n_missing"] < FEWEST_ROWS
    for key in ("quantiles", "quartiles", "means", "deviations"):
        columns[key][..., is_thin] = np.nan
    return columns


def _round_step(size: np.ndarray) -> np.ndarray:
    """The greatest of ..., 0.5, 1, 2, 5, 10, ... that is at most `size`."""
    size = np.where(size > 0, size, np.where(np.isnan(size), np.nan, 1))
    power = 10.0 ** np.floor(np.log10(size))
    return power * np.select([size >= 5 * power, size >= 2 * power], [5, 2], 1)


def profile(columns: Columns, position: int) -> dict[str, Any]:
    """One column of :func:`describe_columns`, with whichever of these keys are known.

    ``n_rows`` and ``n_missing``; ``counts`` by value; ``quartiles``; and ``usual``, the 5th and
    95th percentiles. A number with two values is counted like a category.
    """
    name, is_whole = columns["names"][position], "n_rows" in columns
    own: dict[str, Any]
    if name in columns["categories"]:
        values = map(str, columns["categories"][name])
        own = (
            {"counts": dict(zip(values, columns["counts"][name], strict=True))} if is_whole else {}
        )
    else:
        own = {"usual": np.asarray(columns["quantiles"])[1:3, position].tolist()}
        if is_whole:
            own["quartiles"] = columns["quartiles"][:, position].tolist()
            own |= _two_values(columns, position)
    if is_whole:
        own |= {"n_rows": columns["n_rows"], "n_missing": int(columns["n_missing"][position])}
    return own


def standardised_differences(then: Columns, now: Columns) -> np.ndarray:
    """Each column's change of mean, in pooled deviations (Austin 2009). NaN where unknown.

    A category has that of the value whose share changed most, without a sign.
    """
    if "n_rows" not in then:
        return np.full(len(now["names"]), np.nan)
    with np.errstate(all="ignore"):
        pooled = np.sqrt((then["deviations"] ** 2 + now["deviations"] ** 2) / 2)
        differences = (now["means"] - then["means"]) / pooled
        for position, name in enumerate(then["names"]):
            if name in then["counts"] and name in now["counts"]:
                counts = pd.DataFrame([profile(own, position)["counts"] for own in (then, now)])
                a, b = (row / row.sum() for row in counts.fillna(0).to_numpy(float))
                by_value = np.abs(b - a) / np.sqrt((a * (1 - a) + b * (1 - b)) / 2)
                differences[position] = np.fmax.reduce(by_value, initial=np.nan)
    return differences


def _at(ordered: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Each sorted column's values at these ranks, interpolated as R and NumPy do."""
    below, above = (
        np.take_along_axis(ordered, rounded(ranks).astype(np.intp), axis=0)
        for rounded in (np.floor, np.ceil)
    )
    return below + (ranks % 1) * (above - below)


def _two_values(columns: Columns, position: int) -> dict[str, Any]:
    """Only then does the variance reach Bhatia and Davis's bound, (mean − least)(most − mean)."""
    least, most = columns["quantiles"][[0, 3], position]
    mean, deviation = columns["means"][position], columns["deviations"][position]
    if np.isnan(mean) or not np.isclose(deviation**2, (mean - least) * (most - mean), 1e-9, 0):
        return {}
    n_present = columns["n_rows"] - int(columns["n_missing"][position])
    n_most = round(n_present * (mean - least) / (most - least)) if most > least else n_present
    return {"counts": {f"{least:g}": n_present - n_most, f"{most:g}": n_most}}
