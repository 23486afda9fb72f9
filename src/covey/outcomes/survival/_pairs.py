"""The share of pairs that risks put in the right order, counted in O(n log n).

Arrays have the shape (n_repeats, n_rows). A pair counts only within one of the `sets`, as the
risks of different folds come from different models. A row that was not tested is in set -1.
"""

import numpy as np

from covey.outcomes.survival._censoring import (
    COMPETING,
    EVENT,
    AtHorizon,
    Estimate,
    ratio_of_sums,
)


def harrell(labels: np.ndarray, risks: np.ndarray, sets: np.ndarray) -> Estimate:
    """Harrell's C. A row with a competing event never has the event (Wolbers et al. 2009)."""
    return _concordance(labels, risks, sets, labels[:, 1] == EVENT, np.ones(len(labels)))


def uno(state: AtHorizon, labels: np.ndarray, risks: np.ndarray, sets: np.ndarray) -> Estimate:
    """Uno's C up to the horizon, whose pairs are weighted as if nobody had been censored."""
    return _concordance(labels, risks, sets, state.is_case, state.weights)


def auc(state: AtHorizon, risks: np.ndarray, sets: np.ndarray) -> Estimate:
    """Those with the event by the horizon, against all who are known to be without it."""
    stages = (~state.is_case).astype(int)
    value, direct = _share(_count(stages, risks, sets, state.weights, state.weights))
    return Estimate(value, state.influence(direct))


def _concordance(
    labels: np.ndarray,
    risks: np.ndarray,
    sets: np.ndarray,
    is_case: np.ndarray,
    weights: np.ndarray,
) -> Estimate:
    times, status = labels.T
    event_times = np.unique(times[is_case])
    # Events at one time share a stage, so are no pair. Any other row at that time comes after.
    stages = event_times.searchsorted(times, "right") - is_case
    cases = is_case * weights
    counts = _count(stages, risks, sets, cases * weights, np.ones(len(times)))
    if (status == COMPETING).any():
        backwards = len(event_times) - stages - is_case
        counts += _count(backwards, risks, sets, cases, (status == COMPETING) * weights)
    return _share(counts)


def _share(counts: np.ndarray) -> Estimate:
    value, influence = ratio_of_sums(*counts)
    return Estimate(value, 2 * influence)  # each pair was counted for both of its rows


def _count(
    stages: np.ndarray, risks: np.ndarray, sets: np.ndarray, early: np.ndarray, late: np.ndarray
) -> np.ndarray:
    """For each row, the weight of its pairs that are in order, and that of all its pairs.

    A pair has two stages, and weighs the earlier row's `early` times the later's `late`. It is in
    order if the earlier has the higher risk, and half so if they tie. Each pass counts the pairs
    whose stages first differ in one bit, and parts the rows by that bit, keeping them in order.
    """
    tests = np.flatnonzero(sets >= 0)
    tests = tests[np.lexsort((risks.flat[tests], sets.flat[tests]))]
    counts = np.zeros((2, risks.size))
    for bit in reversed(range(int(stages.max(initial=0)).bit_length())):
        rows = tests % len(stages)
        is_late = (stages[rows] >> bit) & 1 > 0
        new_part = _changes(sets.flat[tests]) | _changes(stages[rows] >> bit + 1)
        start, end = _runs(new_part)
        tie_start, tie_end = _runs(new_part | _changes(risks.flat[tests]))
        own_early, own_late = early[rows] * ~is_late, late[rows] * is_late
        earlies, lates = (np.append(0.0, own.cumsum()) for own in (own_early, own_late))
        below = (lates[tie_start] + lates[tie_end]) / 2 - lates[start]
        above = earlies[end] - (earlies[tie_start] + earlies[tie_end]) / 2
        counts[0, tests] += own_early * below + own_late * above
        counts[1, tests] += own_early * (lates[end] - lates[start])
        counts[1, tests] += own_late * (earlies[end] - earlies[start])
        tests = np.concatenate([tests[~is_late], tests[is_late]])
    return counts.reshape(2, *risks.shape)


def _changes(values: np.ndarray) -> np.ndarray:
    return np.append(True, values[1:] != values[:-1])[: len(values)]


def _runs(is_first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each place, where its run starts and where the next does."""
    starts, numbers = np.append(np.flatnonzero(is_first), len(is_first)), is_first.cumsum()
    return starts[numbers - 1], starts[numbers]
