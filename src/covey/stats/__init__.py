"""Statistical tests and summaries, as functions of arrays."""

from covey.stats._agreement import q_statistic, selection_stability
from covey.stats._intervals import wilson_interval
from covey.stats._significance import (
    corrected_t_test,
    friedman_test,
    holm_adjust,
    nemenyi_test,
    permutation_p_value,
)

__all__ = [
    "corrected_t_test",
    "friedman_test",
    "holm_adjust",
    "nemenyi_test",
    "permutation_p_value",
    "q_statistic",
    "selection_stability",
    "wilson_interval",
]
