"""What a table's columns look like, and how two tables differ. A model keeps the first."""

from typing import Any

import numpy as np
import pandas as pd

from covey.data.columns._numeric import is_numeric, numeric_blocks

_QUANTILES = np.array([0, 0.05, 0.95, 1])
_QUARTILES = np.array([0.25, 0.5, 0.75])

Columns = dict[str, Any]


def describe_columns(X: pd.DataFrame) -> Columns:
    """The types and distributions against which a new file is read. This is part of the model file.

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
