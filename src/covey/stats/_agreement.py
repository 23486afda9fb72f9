"""How alike an ensemble's members are, and how alike the features chosen in different folds."""

import math

import numpy as np
from numpy.typing import ArrayLike

from covey._errors import CoveyError


def q_statistic(correct: ArrayLike) -> float:
    """Yule's Q, averaged over all pairs of an ensemble's members. Lower is more diverse.

    For one pair it is (N11·N00 − N01·N10)/(N11·N00 + N01·N10), where N11 counts the rows that
    both get right, N00 those that both get wrong, and so on. That is 0/0 if a member is always
    right or always wrong. The pair then counts as 1 if the two agree on every row, else as 0.

    Parameters
    ----------
    correct : boolean array-like of shape (n_members, n_rows)

    Returns
    -------
    q : float
        From −1 to 1, or NaN with fewer than two members or no rows.

    Examples
    --------
    >>> q_statistic([[1, 1, 1, 0, 0], [1, 1, 0, 1, 0]])  # (2·1 − 1·1)/(2·1 + 1·1)
    0.3333333333333333
    """
    right = _as_indicators(correct, "correct", "(n_members, n_rows)")
    if len(right) < 2 or right.size == 0:
        return math.nan
    first, second = np.triu_indices(len(right), 1)
    n_right = right.sum(axis=1)
    both = (right @ right.T)[first, second]
    only_first, only_second = n_right[first] - both, n_right[second] - both
    neither = right.shape[1] - both - only_first - only_second
    alike, unlike = both * neither, only_first * only_second
    q = (only_first + only_second == 0).astype(float)
    np.divide(alike - unlike, alike + unlike, out=q, where=alike + unlike > 0)
    return float(q.mean())


def selection_stability(selected: ArrayLike) -> float:
    """The stability index of feature selection of Nogueira, Sechidis and Brown (2018).

    It is 1 if every run chose the same features and is expected to be 0 if they chose at random.
    The runs may choose different numbers of features. Training sets of cross-validation overlap,
    so across folds it is well above 0 even on noise.

    Parameters
    ----------
    selected : boolean array-like of shape (n_runs, n_features)
        With a column for every feature on offer, chosen or not.

    Returns
    -------
    stability : float
        NaN with fewer than two runs, or if every run kept all the features or none.

    Examples
    --------
    >>> selection_stability([[1, 1, 0, 0], [1, 1, 0, 0]])
    1.0
    >>> selection_stability([[1, 1, 0, 0], [1, 0, 1, 0]])
    0.0
    """
    chosen = _as_indicators(selected, "selected", "(n_runs, n_features)")
    if len(chosen) < 2 or chosen.all() or not chosen.any():
        return math.nan
    share = chosen.mean()
    # Each feature's variance between runs, over what it would be if they chose at random.
    return float(1 - chosen.var(axis=0, ddof=1).mean() / (share * (1 - share)))


def _as_indicators(values: ArrayLike, name: str, shape: str) -> np.ndarray:
    table = np.asarray(values)
    if table.ndim != 2 or not ((table == 0) | (table == 1)).all():
        raise CoveyError(f"{name} must be an array of True and False, of shape {shape}.")
    return table.astype(float)
