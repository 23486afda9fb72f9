"""Signs that new rows come from another population, or were not measured in the same way."""

import warnings
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd

from covey._findings import Answer, Finding, note, question
from covey._privacy import OTHER
from covey.data._wording import listing, quoted
from covey.data.columns._numeric import MANY_COLUMNS, is_numeric, numbers_at
from covey.data.columns._population import (
    Columns,
    describe_columns,
    profile,
    standardised_differences,
)
from covey.data.new_rows._alignment import ALIGN, FEWEST_TO_ALIGN, matrix_columns, scale_question
from covey.data.new_rows._expected import Expected
from covey.data.new_rows._refusals import Ranges, foreign_codes, unseen_values

_MIN_ROWS = 5  # to judge a column as a whole
_SHARE_OF_MANY = 0.1  # among many skewed genes, a few always have an outlier
_MIN_ROWS_TO_COMPARE = 20
# A difference is named if it is this large, and more standard errors than chance would give.
_MARKED_SHIFT, _MARKED_BLANKS, _ERRORS = 0.5, 0.2, 3.5
_MOST_NAMED = 6


def differences(
    X: pd.DataFrame,
    expected: Expected,
    vouched: Collection[str] = (),
    asks_about_scale: bool = True,
) -> Iterator[Finding]:
    """How the columns in use differ from those of training. The user has `vouched` for some."""
    X, columns = X.set_axis(expected.names, axis=1), expected.columns
    is_used = X.columns.isin(list(expected.used))
    is_asked = is_used & ~X.columns.isin(list(vouched))
    yield from _unseen_findings(X, expected, vouched)
    yield from _blank_findings(X, is_asked, columns or {})
    if columns is None:
        return
    is_matrix = len(matrix_columns(expected)) > 0
    if is_matrix and asks_about_scale and (asked := scale_question(X, expected)):
        yield asked
        return
    is_single = is_asked & is_numeric(X) & ~X.columns.isin(list(expected.categories))
    is_single[matrix_columns(expected)] = False
    at = np.flatnonzero(is_single)
    for own in at[_in_other_units(numbers_at(X, at), at, columns)]:
        yield _units_question(X.iloc[:, own], Ranges.of(columns).seen[:, own], len(X))
    if "n_rows" in columns and len(X) >= _MIN_ROWS_TO_COMPARE:
        yield from _shift_findings(columns, describe_columns(X), is_used)


def _in_other_units(values: np.ndarray, at: np.ndarray, columns: Columns) -> np.ndarray:
    """Whether each column as a whole lies where no population of such subjects would."""
    ranges, n_present = Ranges.of(columns), np.count_nonzero(~np.isnan(values), axis=0)
    low, usual_low, usual_high, high = np.asarray(columns["quantiles"], np.float64)[:, at]
    usual = columns["quartiles"][:, at] if "quartiles" in columns else [usual_low, None, usual_high]
    n_far = ranges.is_far(values, at).sum(axis=0)
    n_aside = np.maximum((values < usual_low).sum(axis=0), (values > usual_high).sum(axis=0))
    is_beyond = ((values < low) | (values > high)) & ~ranges.is_code(values, at)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        quartiles = np.nanquantile(values, [0.25, 0.5, 0.75], axis=0).reshape(3, len(at))
        median = (usual_low + usual_high) / 2 if usual[1] is None else usual[1]
        factor = np.fmax(quartiles[1] / median, median / quartiles[1])
    # Older subjects, or later years, lie to one side too, but not by a factor.
    is_aside = (n_aside >= 0.9 * n_present) & ((factor > 1.5) | (factor < 0))
    # In a larger unit, a skewed column stays inside its range.
    is_apart = (quartiles[2] < usual[0]) | (quartiles[0] > usual[2])
    is_crowded = is_apart & (factor > 5) & np.isfinite(factor) & (n_present >= _MIN_ROWS_TO_COMPARE)
    # Codes from 0 in place of codes from 1 lose one end as they gain another.
    is_recoded = ranges.is_scale[at] & (is_beyond.sum(axis=0) >= np.fmax(3, 0.15 * n_present))
    is_recoded &= ~((values == low).any(axis=0) & (values == high).any(axis=0))
    return (n_present >= _MIN_ROWS) & ((n_far > n_present / 2) | is_aside | is_crowded | is_recoded)


def _units_question(column: pd.Series, seen: np.ndarray, n_rows: int) -> Finding:
    name, answers = column.name, [ALIGN] if n_rows >= FEWEST_TO_ALIGN else []
    return question(
        "other-units",
        f"Is {quoted(name)} in other units or codes? In training it ran from about {seen[0]:.4g} "
        f"to {seen[1]:.4g}. If so, it is best converted in the file.",
        Answer.of("Predict without it", drop=[name]),
        Answer.of("It is as in training, and these subjects differ", keep=[name]),
        *answers,
        columns=[name],
        private=f"Here it runs from {column.min():.4g} to {column.max():.4g}.",
    )


def _unseen_findings(
    X: pd.DataFrame, expected: Expected, vouched: Collection[str]
) -> Iterator[Finding]:
    refused = dict(foreign_codes(X, expected))
    for name, unseen in unseen_values(X, expected).items():
        values, n_unseen = expected.categories[name], X[name].isin(unseen).sum()
        usual = _pooled_share(expected.columns or {}, name)
        known = listing((value for value in values if value != OTHER), 10)
        private = f"Here it has {listing(unseen, 10)}."
        is_common = n_unseen >= max(_MIN_ROWS, (usual + 0.25) * X[name].count())
        # A model that saw no rare value has learned nothing by which to predict a new one.
        is_guessed = OTHER not in values and unseen != refused.get(name)
        if (is_common or is_guessed) and name not in vouched:
            yield question(
                "other-codes",
                f"Is {quoted(name)} misspelt, or in other codes? In training it had {known}. If "
                "so, it is best corrected in the file.",
                Answer.of("Predict without it", drop=[name]),
                Answer.of("These are new categories", keep=[name]),
                columns=[name],
                private=private,
            )
            continue
        reading = "count as one rare value" if OTHER in values else "are treated as missing"
        text = (
            f"Column {quoted(name)} has values that the model has not seen, or too rarely, which "
            f"{reading}. If they are misspelt, use {known}."
        )
        yield note("unseen-values", text, columns=[name], private=private)


def _pooled_share(columns: Columns, name: str) -> float:
    """The share of the training rows whose category was too rare to be remembered."""
    if name not in columns.get("counts", {}):
        return 0
    counts = dict(zip(columns["categories"][name], columns["counts"][name], strict=True))
    return counts.get(OTHER, 0) / max(sum(counts.values()), 1)


def _blank_findings(X: pd.DataFrame, is_used: np.ndarray, columns: Columns) -> Iterator[Finding]:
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
        yield note(
            "often-blank",
            f"The model uses columns that are often blank here: {_first_few(shares)}. It has to "
            "guess those cells, so fill them in, or expect worse predictions.",
        )


def _shift_findings(then: Columns, now: Columns, is_judged: np.ndarray) -> Iterator[Finding]:
    sizes = np.abs(standardised_differences(then, now))
    n_then, n_now = (np.maximum(own["n_rows"] - own["n_missing"], 1) for own in (then, now))
    is_marked = sizes >= np.maximum(_MARKED_SHIFT, _ERRORS * np.sqrt(1 / n_then + 1 / n_now))
    is_marked &= is_judged & (n_now >= _MIN_ROWS_TO_COMPARE)
    is_wide = is_judged.sum() > MANY_COLUMNS
    if is_marked.any() and not (is_wide and is_marked.sum() < _SHARE_OF_MANY * is_judged.sum()):
        marked = sorted(np.flatnonzero(is_marked).tolist(), key=lambda at: -sizes[at])
        changes = [_change(then, now, at) for at in marked[:_MOST_NAMED]] + marked[_MOST_NAMED:]
        yield note(
            "other-population",
            f"These rows differ markedly from those of development in {_first_few(changes)}. The "
            "model may do worse on them: check that each column is measured in the same way.",
        )


def _change(then: Columns, now: Columns, position: int) -> str:
    name = quoted(then["names"][position])
    profiles = [profile(own, position) for own in (then, now)]
    if not all("counts" in own for own in profiles):
        return f"{name} (mean {now['means'][position]:.3g}, was {then['means'][position]:.3g})"
    counts = pd.DataFrame([own["counts"] for own in profiles]).fillna(0)
    shares = counts.div(counts.sum(axis=1), axis=0)
    value = shares.diff().iloc[1].abs().idxmax()
    return f"{name} ({quoted(value)} in {shares[value][1]:.0%}, was {shares[value][0]:.0%})"


def _first_few(texts: list[Any]) -> str:
    n_more = len(texts) - _MOST_NAMED
    return ", ".join(texts[:_MOST_NAMED]) + f" and {n_more:,} more" * (n_more > 0)
