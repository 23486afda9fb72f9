"""The kernel of gradient boosting: rounds of one shallow tree each, with vector leaves.

At each node a column's ranks are gathered into a few bins whose edges are shifted at random. That
keeps histograms short, and lets the trees together cut anywhere and average to a smooth function.
"""

from typing import NamedTuple, Self

import numpy as np

from covey._jit import helper, kernel
from covey.learners._forest_trees import Ranks, Room, trailing_zeros

N_BINS = 16
_UNIT = 1 << 16  # one bin, in the fixed-point arithmetic that maps ranks to bins


class Options(NamedTuple):
    learning_rate: float
    max_depth: int
    min_leaf: int
    l2: float
    subsample: float
    max_features: int


class Work(NamedTuple):
    """Scratch arrays. A row of `slopes` is 1, the mean curvature, and each output's gradient."""

    state: np.ndarray
    rows: np.ndarray  # the rows drawn; each node owns a stretch
    spare: np.ndarray
    links: np.ndarray
    slopes: np.ndarray
    curvatures: np.ndarray
    totals: np.ndarray
    left: np.ndarray
    candidates: np.ndarray
    histogram: np.ndarray  # all zero between searches
    stack: np.ndarray

    @classmethod
    def reserve(cls, n_rows: int, n_columns: int, n_outputs: int, seed: int) -> Self:
        width = (n_outputs + 5) // 4 * 4  # whole groups of four add as one vector
        return cls(
            np.random.SeedSequence(seed).generate_state(1, np.uint64),
            np.zeros(n_rows + 1, np.uint32),
            np.zeros(n_rows + 1, np.uint32),
            np.zeros(n_rows, np.int32),
            np.zeros((n_rows, width)),
            np.zeros((n_rows, n_outputs)),
            np.zeros(width),
            np.zeros(width),
            np.arange(n_columns),
            np.zeros((N_BINS + 1, width)),
            np.zeros((n_rows + 1, 4), np.int64),
        )


@helper(_nrt=False)
def _below(state: np.ndarray, bound: int) -> int:
    """A random integer, from the high bits of Knuth's 64-bit congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int(np.int64(state[0] >> np.uint64(33)) * bound) >> 31


@helper(_nrt=False, forceinline=True)
def _add(target: np.ndarray, source: np.ndarray) -> None:
    for group in range(len(target) >> 2):
        i = 4 * group
        a, b = target[i] + source[i], target[i + 1] + source[i + 1]
        c, d = target[i + 2] + source[i + 2], target[i + 3] + source[i + 3]
        target[i], target[i + 1], target[i + 2], target[i + 3] = a, b, c, d


@helper(_nrt=False, forceinline=True)
def _differentiate(scores: np.ndarray, label: int, slopes: np.ndarray, bends: np.ndarray) -> None:
    """Write one row's negative gradient and curvature of the log-loss.

    A single score is the logit of class 1.
    """
    n_outputs = len(scores)
    binary = n_outputs == 1
    top = 0.0 if binary else scores[0]
    for output in range(n_outputs):
        top = scores[output] if scores[output] > top else top
    total = np.exp(-top) if binary else 0.0
    for output in range(n_outputs):
        bends[output] = np.exp(scores[output] - top)
        total += bends[output]
    slopes[0], slopes[1] = 1.0, 0.0
    for output in range(n_outputs):
        probability = bends[output] / total
        slopes[2 + output] = (label == output + binary) - probability
        bends[output] = probability * (1 - probability)
        slopes[1] += bends[output] / n_outputs


@helper(_nrt=False, forceinline=True)
def _best_cut(
    codes: np.ndarray, n_ranks: int, start: int, size: int, options: Options, work: Work
) -> tuple[float, int]:
    """Return a column's best score, or -1 if it has no cut, and the last rank on the left."""
    histogram, left, totals = work.histogram, work.left, work.totals
    stride = _UNIT if n_ranks <= N_BINS else _UNIT * N_BINS // n_ranks
    shift = _below(work.state, _UNIT)
    occupied = 0
    for i in range(size):
        row = work.rows[np.uint64(start + i)]
        cell = (codes[row] * stride + shift) >> 16
        occupied |= 1 << cell
        _add(histogram[np.uint64(cell)], work.slopes[row])
    for i in range(len(left)):
        left[i] = 0.0
    best, gap = -1.0, 0
    while occupied:
        cell = trailing_zeros(occupied)
        occupied &= occupied - 1
        left_squares = right_squares = 0.0
        for i in range(len(left)):
            left[i] += histogram[cell, i]
            histogram[cell, i] = 0.0
            if i >= 2:
                left_squares += left[i] * left[i]
                right_squares += (totals[i] - left[i]) * (totals[i] - left[i])
        score = left_squares / (left[1] + options.l2)
        score += right_squares / (totals[1] - left[1] + options.l2)
        if (score > best) & (left[0] >= options.min_leaf) & (size - left[0] >= options.min_leaf):
            best, gap = score, cell + 1 + trailing_zeros(occupied)
    # The cut falls in the middle of the empty bins between the two sides.
    return best, (gap * (_UNIT // 2) - shift - 1) // stride


@helper(_nrt=False, forceinline=True)
def _add_tree(x: np.ndarray, room: Room, root: int, scores: np.ndarray, work: Work) -> None:
    """Send all rows down together, a level at a time, and add their leaves to `scores`."""
    links, moving = work.links, work.spare
    for row in range(len(x)):
        links[row], moving[row] = root, row
    n_moving = len(x) if root >= 0 else 0
    while n_moving:
        n_before, n_moving = n_moving, 0
        for i in range(n_before):
            walker = moving[np.uint32(n_moving)] = moving[i]
            split = np.uint32(links[walker])
            above = x[walker, np.uint32(room.columns[split])] > room.thresholds[split]
            links[walker] = room.children[split, np.uint32(above)]
            n_moving += links[walker] >= 0
    for row in range(len(x)):
        for output in range(scores.shape[1]):
            scores[row, output] += room.leaves[np.uint32(~links[row]), output]


@kernel(_nrt=False)
def boost_rounds(
    x: np.ndarray,
    ranks: Ranks,
    labels: np.ndarray,
    options: Options,
    scores: np.ndarray,
    room: Room,
    work: Work,
) -> tuple[int, int]:
    """Fill `room` with trees, adding each to `scores`. Return the numbers of splits and leaves."""
    n_rows, n_columns = x.shape
    n_outputs = scores.shape[1]
    rows, stack, candidates, totals = work.rows, work.stack, work.candidates, work.totals
    n_splits = n_leaves = 0
    for tree in range(len(room.roots)):
        n_drawn = 0
        for row in range(n_rows):
            rows[n_drawn] = row
            n_drawn += _below(work.state, np.int64(_UNIT)) < options.subsample * _UNIT
        for i in range(n_drawn):
            row = rows[i]
            _differentiate(scores[row], labels[row], work.slopes[row], work.curvatures[row])

        # A node is its stretch of rows, its depth and the link that leads to it.
        stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, n_drawn, 0, -1
        pending = 1
        while pending:
            pending -= 1
            start, size = stack[pending, 0], stack[pending, 1]
            depth, slot = stack[pending, 2], stack[pending, 3]
            for i in range(len(totals)):
                totals[i] = 0.0
            for i in range(size):
                _add(totals, work.slopes[rows[np.uint64(start + i)]])
            best, best_column, best_cut = 0.0, -1, 0
            for output in range(n_outputs):
                best += totals[2 + output] * totals[2 + output] / (totals[1] + options.l2)
            if depth < options.max_depth and size >= 2 * options.min_leaf:
                for seen in range(min(options.max_features, n_columns)):
                    pick = seen + _below(work.state, n_columns - seen)
                    column = candidates[pick]
                    candidates[pick], candidates[seen] = candidates[seen], column
                    codes, n_ranks = ranks.codes[column], ranks.counts[column]
                    score, cut = _best_cut(codes, n_ranks, start, size, options, work)
                    if score > best:
                        best, best_column, best_cut = score, column, cut

            if best_column >= 0:
                link = n_splits
                n_splits += 1
                low = ranks.highest[best_column, best_cut]
                high = ranks.lowest[best_column, best_cut + 1]
                middle = low / 2 + high / 2
                room.columns[link] = best_column
                room.thresholds[link] = middle if low <= middle < high else low
                n_left = n_right = 0
                for i in range(size):
                    row = rows[np.uint64(start + i)]
                    rows[np.uint64(start + n_left)] = work.spare[np.uint64(n_right)] = row
                    n_right += ranks.codes[best_column, row] > best_cut
                    n_left = i + 1 - n_right
                for i in range(n_right):
                    rows[np.uint64(start + n_left + i)] = work.spare[i]
                stack[pending, 0], stack[pending, 1] = start + n_left, n_right
                stack[pending + 1, 0], stack[pending + 1, 1] = start, n_left
                stack[pending, 2] = stack[pending + 1, 2] = depth + 1
                stack[pending, 3], stack[pending + 1, 3] = 2 * link + 1, 2 * link
                pending += 2
            else:
                link = ~n_leaves
                for output in range(n_outputs):
                    curvature = options.l2
                    for i in range(size):
                        curvature += work.curvatures[rows[np.uint64(start + i)], output]
                    step = options.learning_rate * totals[2 + output] / curvature
                    room.leaves[n_leaves, output] = step
                n_leaves += 1
            if slot < 0:
                room.roots[tree] = link
            else:
                room.children[slot >> 1, slot & 1] = link

        _add_tree(x, room, room.roots[tree], scores, work)
    return n_splits, n_leaves
