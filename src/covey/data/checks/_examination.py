"""What an outcome's own checks are shown."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from covey.data.checks._distinct_values import Tally
from covey.data.columns._numeric import MANY_COLUMNS, numeric_blocks


@dataclass(frozen=True, eq=False)
class Examination:
    """The labelled rows of a table, each record once.

    Attributes
    ----------
    columns : list of Tally
        The predictors, and the columns that the user dropped. Of very many, those worth a look.
    labels : ndarray
    target : str
        The name of the outcome's column.
    unsettled : frozenset
        The names of the predictors for which the user has not vouched.
    dates : list of Tally
        The columns of dates that the user did not drop, in days.
    aside : dict of DataFrame
        The columns that an option names, such as ``time``.
    groups : Series or None
    is_wide : bool
        Whether the numbers are genes or the like, of which some will look like anything.
    options : dict
        Those of the study that an outcome reads, such as ``positive``.
    """

    columns: list[Tally]
    labels: np.ndarray
    target: Any
    unsettled: frozenset[Any] = frozenset()
    dates: list[Tally] = field(default_factory=list)
    aside: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    groups: pd.Series | None = None
    n_folds: int = 10
    is_wide: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)


def strongest_genes(X: pd.DataFrame, targets: np.ndarray) -> Iterable[int]:
    """The positions of those whose side of the mean, or whose blanks, best tell the outcome."""
    if X.shape[1] <= MANY_COLUMNS:
        return []
    rows = np.random.default_rng(0).permutation(len(X))[:200]
    centred = (targets[rows] - targets[rows].mean(axis=0)).T
    strengths = np.zeros(X.shape[1])
    for positions, values in numeric_blocks(X.take(rows)):
        is_blank = np.isnan(values)
        means = np.where(is_blank, 0, values).sum(axis=0) / np.maximum((~is_blank).sum(axis=0), 1)
        for side in (values > means, is_blank):
            share = side.mean(axis=0)
            between = ((centred @ side) ** 2).sum(axis=0) / (share * (1 - share) + 1e-3)
            strengths[positions] = np.maximum(strengths[positions], between)
    return np.argsort(-strengths)[:30].tolist()
