"""The kernel that grows the trees of a random forest or of extra trees, for classes or numbers.

Nothing is sorted. A node's rows stay grouped by class, a bootstrap is a weight per row, and the
best threshold comes from a histogram over ranks, of which a bit set finds the occupied ones.
Rows whose outcome is a number are all of one class, which a node of classes to be split never is.
Indices are unsigned where it matters, which spares numba's test for negative ones. The kernel
allocates nothing, so it runs without reference counts (``_nrt=False``).
"""

from typing import NamedTuple, Self

import numpy as np
from numpy import int64

from covey.learners._forest_trees import MAX_RANKS, Ranks, Room, trailing_zeros
from covey.runtime import helper, kernel

# With more classes in a node, a rank has a linked list of its rows instead of a count per class.
_MOST_CLASSES_COUNTED = 6
_CONSTANT = -1.0  # the score of a column that has one value in the node
_NO_SPLIT = 0.0  # the score of a column that cannot leave `min_leaf` rows on both sides


class Work(NamedTuple):
    """Scratch arrays. `histogram` and `occupied` are all zero between searches."""

    state: np.ndarray  # of the random numbers
    weights: np.ndarray  # how often each row was drawn
    rows: np.ndarray  # the rows drawn; each node owns a stretch
    node_rows: np.ndarray  # the node in hand: its rows,
    node_weights: np.ndarray  # their weights,
    node_labels: np.ndarray  # their classes, renumbered to those present
    deviations: np.ndarray  # or how far their numbers lie above their mean
    following: np.ndarray  # 1 + the next of them with the same rank, or 0
    totals: np.ndarray  # the weight of each class present
    left: np.ndarray
    candidates: np.ndarray  # the columns, those known to be constant in the node first
    histogram: np.ndarray
    occupied: np.ndarray
    stack: np.ndarray

    @classmethod
    def reserve(cls, n_rows: int, n_columns: int, n_classes: int) -> Self:
        by_row = np.zeros((6, n_rows + 1), np.uint32)
        weights, rows, node_rows, node_weights, node_labels, following = by_row
        totals, left = np.zeros((2, n_classes))
        return cls(
            np.zeros(1, np.uint64),
            weights,
            rows,
            node_rows,
            node_weights,
            node_labels,
            np.zeros(n_rows),
            following,
            totals,
            left,
            np.zeros(n_columns, int64),
            np.zeros(MAX_RANKS * _MOST_CLASSES_COUNTED, np.uint32),
            np.zeros(MAX_RANKS // 64, np.uint64),
            np.zeros((n_rows + 1, 4), int64),
        )


@helper(_nrt=False)
def _uniform(state: np.ndarray) -> float:
    """A number in [0, 1), by SplitMix64 (Steele, Lea and Flood, 2014)."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@helper(_nrt=False, forceinline=True)
def _squares_explained(deviation: float, on_left: float, size: int, min_leaf: int) -> float:
    """The score of a split of numbers, whose left side has this sum of deviations."""
    if (on_left < min_leaf) | (size - on_left < min_leaf):
        return _NO_SPLIT
    return deviation * deviation * size / (on_left * (size - on_left))


@helper(_nrt=False, forceinline=True)
def _random_split(
    values: np.ndarray, two_valued: bool, low: float, high: float, node: tuple, work: Work
) -> tuple[float, float]:
    """Score a uniform threshold. `low` and `high` are the values of a two-valued column."""
    size, n_present, weight, min_leaf = node
    rows, left = work.node_rows, work.left
    share = 0.5
    if not two_valued:
        low = high = values[rows[0]]
        for i in range(size):
            value = values[rows[i]]
            low = value if value < low else low
            high = value if value > high else high
        if low == high:
            return _CONSTANT, 0.0
        share = _uniform(work.state)
    threshold = low * (1 - share) + high * share
    if not low <= threshold < high:
        threshold = low
    running = int64(0)
    if n_present == 1:
        deviation = 0.0
        for i in range(size):
            is_left = values[rows[i]] <= threshold
            running += is_left
            deviation += work.deviations[i] * is_left
        if running == 0 or running == size:
            return _CONSTANT, 0.0
        return _squares_explained(deviation, float(running), size, min_leaf), threshold
    # Rows are grouped by class, so each class's entry ends as the running total after it.
    for i in range(size):
        # The shift drops a row on the right. A product would compile to an unpredictable jump.
        running += int64(work.node_weights[i]) >> ((values[rows[i]] > threshold) << 5)
        left[work.node_labels[i]] = running
    if running == 0 or running == weight:
        return _CONSTANT, 0.0
    if running < min_leaf or weight - running < min_leaf:
        return _NO_SPLIT, 0.0
    left_squares = right_squares = before = 0.0
    for label in range(n_present):
        on_left = left[label] - before
        on_right = work.totals[label] - on_left
        before = left[label]
        left_squares += on_left * on_left
        right_squares += on_right * on_right
    return left_squares / running + right_squares / (weight - running), threshold


@helper(_nrt=False, forceinline=True)
def _best_split(ranks: Ranks, column: int, node: tuple, work: Work) -> tuple[float, float]:
    """Find the threshold with the least Gini impurity, which has the highest score.

    A side of weight w and class weights c has w·Gini = w − Σc²/w, so the score is the sum of Σc²/w.
    For numbers it is the fall in the sum of squares.
    """
    size, n_present, weight, min_leaf = node
    histogram, occupied, left, totals = work.histogram, work.occupied, work.left, work.totals
    one = np.uint64(1)
    words, is_listed = np.uint64(0), n_present == 1 or n_present > _MOST_CLASSES_COUNTED
    for i in range(size):
        code = np.uint64(ranks.codes[column, work.node_rows[i]])
        if is_listed:
            work.following[i], histogram[code] = histogram[code], i + 1
        else:
            histogram[code * np.uint64(n_present) + work.node_labels[i]] += work.node_weights[i]
        occupied[code >> np.uint64(6)] |= one << (code & np.uint64(63))
        words |= one << (code >> np.uint64(6))
    on_left = left_squares = right_squares = 0.0
    for label in range(n_present):
        left[label] = 0.0
        right_squares += totals[label] * totals[label]
    best = _NO_SPLIT
    score = _CONSTANT  # of the cut after the previous rank
    below = above = previous = np.uint64(0)
    first = second = 0.0
    n_ranks = int64(0)
    while words:
        word = trailing_zeros(words)
        words &= words - one
        bits = occupied[word]
        occupied[word] = 0
        while bits:
            code = word * np.uint64(64) + trailing_zeros(bits)
            bits &= bits - one
            n_ranks += 1
            if score > best:
                best, below, above = score, previous, code
            previous = code
            if n_present == 1:
                link, histogram[code] = histogram[code], 0
                while link:
                    first += work.deviations[link - one]
                    link = work.following[link - one]
                    on_left += 1
                score = _squares_explained(first, on_left, size, min_leaf)
                continue
            if is_listed:
                link, histogram[code] = histogram[code], 0
                while link:
                    at = link - one
                    own, moved, link = (
                        work.node_labels[at],
                        work.node_weights[at],
                        work.following[at],
                    )
                    left_squares += moved * (2 * left[own] + moved)
                    right_squares -= moved * (2 * (totals[own] - left[own]) - moved)
                    left[own] += moved
                    on_left += moved
            else:
                cell = code * np.uint64(n_present)
                first += histogram[cell]
                second += histogram[cell + one]
                histogram[cell] = histogram[cell + one] = 0
                on_left = first + second
                left_squares = first * first + second * second
                first_right, second_right = totals[0] - first, totals[1] - second
                right_squares = first_right * first_right + second_right * second_right
                for label in range(2, n_present):
                    count = left[label] + histogram[cell + np.uint64(label)]
                    histogram[cell + np.uint64(label)] = 0
                    left[label] = count
                    on_left += count
                    left_squares += count * count
                    right_squares += (totals[label] - count) * (totals[label] - count)
            on_right = weight - on_left
            score = (left_squares * on_right + right_squares * on_left) / (on_left * on_right)
            if (on_left < min_leaf) | (on_right < min_leaf):
                score = _NO_SPLIT
    if n_ranks == 1:
        return _CONSTANT, 0.0
    low, high = ranks.highest[column, below], ranks.lowest[column, above]
    middle = low / 2 + high / 2
    return best, middle if low <= middle < high else low


@helper(_nrt=False, forceinline=True)
def _centre(numbers: np.ndarray, size: int, work: Work) -> tuple[float, float]:
    """Fill `work.deviations`, and return their sum of squares and the node's mean."""
    rows = work.node_rows
    first = numbers[rows[0]]  # as the origin, it leaves equal numbers exactly 0
    shift = squares = 0.0
    for i in range(size):
        shift += numbers[rows[i]] - first
    shift /= size
    for i in range(size):
        work.deviations[i] = numbers[rows[i]] - first - shift
        squares += work.deviations[i] * work.deviations[i]
    return squares, first + shift


@helper(_nrt=False, forceinline=True)
def _add_out_of_bag(
    values: np.ndarray, weights: np.ndarray, room: Room, root: int, totals: np.ndarray
) -> None:
    """To each row that was not drawn, add the leaf that it reaches, and 1 in the last column."""
    n_outputs = room.leaves.shape[1]
    for row in range(len(totals)):
        if weights[row] == 0:
            link = root
            while link >= 0:
                split = np.uint32(link)
                is_above = values[np.uint32(room.columns[split]), row] > room.thresholds[split]
                link = room.children[split, np.uint32(is_above)]
            for output in range(n_outputs):
                totals[row, output] += room.leaves[~link, output]
            totals[row, n_outputs] += 1


@kernel(_nrt=False)
def grow_trees(
    values: np.ndarray,
    ranks: Ranks,
    labels: np.ndarray,
    by_class: np.ndarray,
    numbers: np.ndarray,
    n_draws: int,
    randomised: bool,
    max_features: int,
    min_leaf: int,
    count_constant: bool,
    seeds: np.ndarray,
    out_of_bag: np.ndarray,
    room: Room,
    work: Work,
) -> tuple[int64, int]:
    """Grow one tree per seed in `room`, and return the numbers of splits and leaves used.

    `values` has shape (n_columns, n_rows), and `by_class` lists the rows by class. The first leaves
    of `room` are the pure ones, one per class. Each tree grows on `n_draws` rows drawn with
    replacement, or else on all, and adds to the others' lines of `out_of_bag`. If there are
    `numbers`, they are the outcome, the labels are all 0, and no row counts twice.
    """
    n_columns, n_rows = values.shape
    n_splits, n_leaves = int64(0), room.leaves.shape[1]
    weights, rows, node_rows = work.weights, work.rows, work.node_rows
    candidates, stack, totals = work.candidates, work.stack, work.totals
    for tree in range(len(seeds)):
        work.state[0] = seeds[tree]
        for row in range(n_rows):
            weights[row] = n_draws == 0
        for _ in range(n_draws):
            drawn = int64(_uniform(work.state) * n_rows)
            weights[drawn] = 1 if len(numbers) else weights[drawn] + 1
        n_drawn = int64(0)
        for i in range(n_rows):
            rows[n_drawn] = by_class[i]
            n_drawn += weights[by_class[i]] > 0
        for column in range(n_columns):
            candidates[column] = column

        # A node is its stretch of rows, its known constant columns and the link that leads to it.
        stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, n_drawn, 0, -1
        pending = int64(1)
        while pending:
            pending -= 1
            start, size = stack[pending, 0], stack[pending, 1]
            n_constant, slot = stack[pending, 2], stack[pending, 3]
            label = labels[rows[start]]
            link = ~label
            if len(numbers) or label != labels[rows[start + size - 1]]:
                present = weight = int64(0)
                for i in range(size):
                    row = rows[np.uint64(start + i)]
                    present += labels[row] != label
                    label = labels[row]
                    weight += weights[row]
                    node_rows[i] = row
                    work.node_weights[i] = weights[row]
                    work.node_labels[i] = present
                    totals[np.uint64(present)] = weight
                for label in range(present, 0, -1):
                    totals[label] -= totals[label - 1]
                node = (size, present + 1, weight, min_leaf)
                # The score reaches this when both sides are pure, which nothing can beat.
                perfect, mean = float(weight), 0.0
                if len(numbers):
                    perfect, mean = _centre(numbers, size, work)

                best, best_column, best_threshold = _NO_SPLIT, int64(0), 0.0
                seen = n_constant if weight >= 2 * min_leaf else n_columns
                n_tried, undrawn_constant = int64(0), n_constant * count_constant
                while seen < n_columns and best < perfect:
                    if n_tried >= max_features and best > _NO_SPLIT:
                        break
                    n_tried += 1
                    first = seen - undrawn_constant
                    pick = first + int64(_uniform(work.state) * (n_columns - first))
                    if pick < seen:
                        undrawn_constant -= 1
                        continue
                    column = candidates[pick]
                    candidates[pick], candidates[seen] = candidates[seen], column
                    two_valued = ranks.counts[column] == 2
                    if randomised or two_valued:
                        low, high = ranks.lowest[column, 0], ranks.lowest[column, int64(two_valued)]
                        found = _random_split(values[column], two_valued, low, high, node, work)
                    else:
                        found = _best_split(ranks, column, node, work)
                    if found[0] == _CONSTANT:
                        candidates[seen], candidates[n_constant] = candidates[n_constant], column
                        n_constant += 1
                        n_tried -= not count_constant
                    elif found[0] > best:
                        best, best_column, best_threshold = found[0], column, found[1]
                    seen += 1

                if best > _NO_SPLIT:
                    link = n_splits
                    n_splits += 1
                    room.columns[link], room.thresholds[link] = best_column, best_threshold
                    n_left = n_right = int64(0)
                    for i in range(size):
                        row = node_rows[i]
                        rows[np.uint64(start + n_left)] = node_rows[np.uint64(n_right)] = row
                        n_right += values[np.uint64(best_column), row] > best_threshold
                        n_left = i + 1 - n_right
                    for i in range(n_right):
                        rows[np.uint64(start + n_left + i)] = node_rows[i]
                    for side in range(2):
                        stack[pending, 0] = start + side * n_left
                        stack[pending, 1] = n_right if side else n_left
                        stack[pending, 2], stack[pending, 3] = n_constant, 2 * link + side
                        pending += 1
                else:
                    link = ~n_leaves
                    for label in range(room.leaves.shape[1]):
                        room.leaves[n_leaves, label] = 0.0
                    for i in range(size):
                        share = totals[work.node_labels[i]] / weight
                        room.leaves[n_leaves, labels[node_rows[i]]] = share
                    if len(numbers):
                        room.leaves[n_leaves, 0] = mean
                    n_leaves += 1
            if slot < 0:
                room.roots[tree] = link
            else:
                room.children[slot >> 1, slot & 1] = link
        _add_out_of_bag(values, weights, room, room.roots[tree], out_of_bag)
    return n_splits, n_leaves
