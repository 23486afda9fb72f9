"""Whether a target of numbers holds amounts, or codes for classes."""

from typing import Literal

import numpy as np
import pandas as pd

# Up to so many values are classes, as the ten digits are. Beyond the second they are amounts.
MOST_CODES, MOST_IN_DOUBT = 10, 20
# No classes have fractions for names, unless they are a handful, like 0, 0.5 and 1.
_MOST_FRACTIONS = 5
_FEWEST_IN_A_CLASS = 5
_MOST_COLUMNS = 100


def amounts_or_codes(
    numbers: np.ndarray, X: pd.DataFrame | None = None
) -> Literal["amounts", "codes", "either"]:
    """Where the numbers leave it open, the predictors `X` may decide."""
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    if len(values) <= _MOST_FRACTIONS:
        return "codes"
    is_whole = (values == np.rint(values)).all()
    if (counts == 1).mean() > 0.5 or (not is_whole and len(values) > MOST_CODES):
        return "amounts"
    if is_whole and len(values) <= MOST_CODES and counts.min() > 1:
        return "codes"
    # Neighbouring amounts are about equally common, and one row could not be a class anyway.
    sizes = np.log(counts) - np.log(counts).mean()
    if counts.min() == 1 and sizes[1:] @ sizes[:-1] > 0.25 * sizes @ sizes:
        return "amounts"
    # Numbered classes lack the thin tail of a measurement.
    has_tail = len(values) > MOST_CODES and counts.min() < _FEWEST_IN_A_CLASS
    if has_tail and X is not None and not _jump_about(X, numbers):
        return "amounts"
    could_be_numbered = are_numbered(values) and counts.min() >= _FEWEST_IN_A_CLASS
    return "either" if len(values) <= MOST_IN_DOUBT or could_be_numbered else "amounts"


def _jump_about(X: pd.DataFrame, numbers: np.ndarray) -> bool:
    """Whether predictors differ between the numbers other than by a trend, as between classes."""
    is_known = ~np.isnan(numbers)
    X, numbers = X.iloc[is_known, :_MOST_COLUMNS], numbers[is_known]
    few = X.loc[:, X.nunique() <= MOST_CODES].select_dtypes("category").astype(object)
    ranks = pd.get_dummies(X.select_dtypes("number").join(few), drop_first=True).rank(pct=True)
    ranks = ranks.loc[:, ranks.nunique() > 1].fillna(0.5)
    scores = (ranks - ranks.mean()) / ranks.std()
    between = np.square(scores.groupby(numbers).transform("mean").to_numpy()).sum()
    bends = np.linalg.qr(np.vander(numbers - numbers.mean(), 3))[0]
    trend = np.square(bends.T @ scores.to_numpy()).sum()
    n_free = scores.shape[1] * (len(np.unique(numbers)) - 3)
    return bool(between - trend >= n_free + max(4 * (2 * n_free) ** 0.5, trend / 3))


def are_numbered(values: np.ndarray) -> bool:
    """Whether sorted values run from 0 or 1 without a gap."""
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())
