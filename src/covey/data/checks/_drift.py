"""Signs that new rows come from another population, or were not measured in the same way."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd

from covey.data._wording import counted, listing, quoted
from covey.data.columns._numeric import numeric_blocks
from covey.data.columns._population import (
    Columns,
    describe_columns,
    profile,
    standardised_differences,
)

_FAR = 2  # training ranges beyond either end
_MIN_ROWS = 5  # to judge a column as a whole
_FEW_COLUMNS = 20
_SHARE_OF_MANY = 0.1  # among many skewed genes, a few always have an outlier
_MIN_ROWS_TO_COMPARE = 20
# A difference is named if it is this large, and more standard errors than chance would give.
_MARKED_SHIFT, _MARKED_BLANKS, _ERRORS = 0.5, 0.2, 3.5
_MOST_NAMED = 6


def drift_warnings(
    X: pd.DataFrame, used: Collection[str], columns: Columns | None
) -> Iterator[str]:
    """Warn of the used columns of `X`. `columns` describes them in training, if that is known."""
    is_used = X.columns.isin(list(used))
    yield from _blank_warnings(X, is_used, columns or {})
    if columns is None:
        return
    quantiles = np.asarray(columns["quantiles"], np.float64)
    is_off, is_wild = np.zeros((2, X.shape[1]), bool)
    for positions, values in numeric_blocks(X):
        low, usual_low, usual_high, high = quantiles[:, positions]
        n_present = np.count_nonzero(~np.isnan(values), axis=0)
        # A change to a larger unit can leave values inside the range, but crowded at one end.
        n_aside = np.maximum((values < usual_low).sum(axis=0), (values > usual_high).sum(axis=0))
        is_shifted = (n_present >= _MIN_ROWS) & (n_aside >= 0.9 * n_present)
        margin = _FAR * (high - low)
        n_far = ((values < low - margin) | (values > high + margin)).sum(axis=0)
        is_off[positions] = is_shifted | (n_far > 0)
        is_wild[positions] = is_shifted | (n_far > max(n_present.max() / 2, 1))
        is_wild[positions] |= ((values > high + 50 * margin) | (values < low - 50 * margin)).any(0)
    is_off &= is_used
    if is_used.sum() > _FEW_COLUMNS and is_off.sum() < _SHARE_OF_MANY * is_used.sum():
        is_off &= is_wild
    if is_off.any():
        first = int(is_off.argmax())
        column, (low, *_, high) = X.iloc[:, first], quantiles[:, first]
        yield (
            f"Values lie far outside the usual training range in {counted(is_off.sum(), 'column')}"
            f": {listing(X.columns[is_off])}. Here {quoted(column.name)} runs from "
            f"{column.min():.4g} to {column.max():.4g}, and in training from {low:.4g} to "
            f"{high:.4g}. Check the units and the normalisation before trusting the predictions."
        )
    if "n_rows" in columns and len(X) >= _MIN_ROWS_TO_COMPARE:
        yield from _shift_warnings(columns, describe_columns(X), is_used & ~is_off)


def _blank_warnings(X: pd.DataFrame, is_used: np.ndarray, columns: Columns) -> Iterator[str]:
    now, is_known = X.isna().to_numpy().sum(axis=0) / max(len(X), 1), "n_rows" in columns
    if is_known:
        then = columns["n_missing"] / columns["n_rows"]
        error = np.sqrt(then * (1 - then) * (1 / max(len(X), 1) + 1 / columns["n_rows"]))
        is_marked = now - then >= np.maximum(_MARKED_BLANKS, _ERRORS * error)
    else:
        is_marked = now >= 0.5
    is_marked = (is_marked & (len(X) >= _MIN_ROWS_TO_COMPARE)) | (now == 1)
    marked = sorted(np.flatnonzero(is_marked & is_used), key=lambda at: -now[at])
    if marked and len(X) >= _MIN_ROWS:
        shares = [
            f"{quoted(X.columns[at])} {now[at]:.0%}"
            + (f" ({then[at]:.0%} in development)" if is_known else "")
            for at in marked
        ]
        yield (
            f"The model uses columns that are often blank here: {_first_few(shares)}. It has to "
            "guess those cells, so fill them in, or expect worse predictions."
        )


def _shift_warnings(then: Columns, now: Columns, is_judged: np.ndarray) -> Iterator[str]:
    sizes = np.abs(standardised_differences(then, now))
    n_then, n_now = (np.maximum(own["n_rows"] - own["n_missing"], 1) for own in (then, now))
    is_marked = sizes >= np.maximum(_MARKED_SHIFT, _ERRORS * np.sqrt(1 / n_then + 1 / n_now))
    is_marked &= is_judged & (n_now >= _MIN_ROWS_TO_COMPARE)
    is_wide = is_judged.sum() > 10 * _FEW_COLUMNS
    if is_marked.any() and not (is_wide and is_marked.sum() < _SHARE_OF_MANY * is_judged.sum()):
        marked = sorted(np.flatnonzero(is_marked).tolist(), key=lambda at: -sizes[at])
        changes = [_change(then, now, at) for at in marked[:_MOST_NAMED]] + marked[_MOST_NAMED:]
        yield (
            f"These rows differ markedly from those of development in {_first_few(changes)}. The "
            "model may do worse on them: check that each column is measured in the same way."
        )


def _change(then: Columns, now: Columns, position: int) -> str:
    name, profiles = (
        quoted(then["names"][position]),
        [profile(own, position) for own in (then, now)],
    )
    if not all("counts" in own for own in profiles):
        return f"{name} (mean {now['means'][position]:.3g}, was {then['means'][position]:.3g})"
    counts = pd.DataFrame([own["counts"] for own in profiles]).fillna(0)
    shares = counts.div(counts.sum(axis=1), axis=0)
    value = shares.diff().iloc[1].abs().idxmax()
    return f"{name} ({quoted(value)} in {shares[value][1]:.0%}, was {shares[value][0]:.0%})"


def _first_few(texts: list[Any]) -> str:
    n_more = len(texts) - _MOST_NAMED
    return ", ".join(texts[:_MOST_NAMED]) + f" and {n_more:,} more" * (n_more > 0)
