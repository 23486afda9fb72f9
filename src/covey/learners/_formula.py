"""A linear model's terms in the columns' own units, with one reference for each category."""

import numpy as np

from covey.fitted import Linear, Preprocessor
from covey.learners._preprocess import FEWEST_BLANKS


def input_sources(preprocessor: Preprocessor) -> np.ndarray:
    """The column behind each of the preprocessor's outputs."""
    return np.r_[preprocessor.numeric, preprocessor.nominal]


def weighted_columns(preprocessor: Preprocessor, linear: Linear) -> np.ndarray:
    """The columns that have a coefficient other than 0."""
    sources = input_sources(preprocessor)
    return np.unique(sources[linear.weights[: len(sources)].any(axis=1)])


def reference_inputs(preprocessor: Preprocessor, x: np.ndarray) -> np.ndarray:
    """The mask of the indicators in `x` to leave out: each column's commonest, and rare blanks.

    The other values' coefficients are then contrasts with the commonest, as papers print them.
    """
    mask, first = np.zeros(x.shape[1], bool), len(preprocessor.numeric)
    if len(preprocessor.nominal):
        counts = x[:, first:].sum(axis=0)
        order = np.lexsort((-counts, preprocessor.nominal))
        commonest = order[np.unique(preprocessor.nominal[order], return_index=True)[1]]
        mask[first:] = (preprocessor.levels < 0) & (counts < FEWEST_BLANKS)
        mask[first + commonest] = ~np.isnan(preprocessor.levels[commonest])
    return mask
