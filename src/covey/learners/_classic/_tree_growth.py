"""The split search and the depth-first growth of J48, PART and REPTree.

C4.5 (Quinlan, 1993) and PART (Frank and Witten, 1998) prune a node as its visit ends. Nothing is
sorted: a child's sorted lists are its parent's, filtered. The parts stay in one file because
numba's cache does not see across files. They allocate nothing, and so need no reference counts.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from covey.learners._classic._base import Sample
from covey.learners._classic._cells import count_logs
from covey.learners._classic._tree import AT_MOST, BELOW, EACH_VALUE, LEAF
from covey.runtime import helper, kernel

C45, PARTIAL, REDUCED_ERROR = range(3)
# A visit grows a subtree, recounts and prunes a raised one, or tries one on its parent's rows.
_GROW, _RECOUNT, _TRY = range(3)
_STARTING, _ENTERING, _DESCENDING, _TRIED = range(4)

_TOLERANCE = 1e-6  # C4.5 treats smaller differences as ties
_ROUNDING = 1e-11  # REPTree has no such tolerance, but rounding should not settle its ties
_LEAST_GAP = 1e-5  # C4.5 does not cut between closer values
_PRUNING_SLACK = 0.1  # the estimated errors by which C4.5 favours the smaller tree
_CELLS_PER_CALL = 10_000_000


class Settings(NamedTuple):
    method: int
    min_leaf: float
    max_depth: int
    prune: bool = False
    raising: bool = False
    confidence: float = 0.25
    z: float = 0.0  # the normal deviate that is exceeded with probability `confidence`


def _record(integers: str, floats: str = "") -> np.dtype:
    kinds = ((integers, np.int64), (floats, np.float64))
    return np.dtype([(name, kind) for names, kind in kinds for name in names.split()], align=True)


NODE = _record(
    # The first four are as in Tree.nodes. A node is `pending` until its subtree has been visited.
    "test column first width pending "
    # In a partial tree, the child on the way to the expanded leaf that weighs most: `heaviest`.
    "chosen",
    "operand share weight heaviest "
    # Siblings are visited by ascending `priority`. `flow` is the share in the visit under way.
    "priority flow "
    # Training errors and estimated errors, as a leaf and summed over the subtree's leaves.
    "errors estimate subtree_errors subtree_estimate",
)
# A visit to a node. Its `size` rows start at `start` in `rows`, and at `lists` in `sorted_rows`.
VISIT = _record("node mode stage start size lists last_child")
# PART's finished rules are the nodes before `root`.
PROGRESS = _record("depth root n_nodes lists_needed rows_needed", "trial_estimate")


class Data(NamedTuple):
    """A sample, as the kernel reads it."""

    values: np.ndarray
    columns: np.ndarray
    order: np.ndarray
    sizes: np.ndarray
    labels: np.ndarray
    nominal: np.ndarray  # the nominal columns
    logs: np.ndarray

    @classmethod
    def of(cls, sample: Sample) -> Self:
        arrays = sample.values, sample.columns, sample.order, sample.sizes, sample.labels
        return cls(*arrays, sample.sizes.nonzero()[0], count_logs(len(sample).bit_length()))


class State(NamedTuple):
    """A growing tree. It lives in arrays, so that the kernel can pause and go on."""

    progress: np.ndarray
    visits: np.ndarray  # the stack
    nodes: np.ndarray
    counts: np.ndarray  # (nodes, classes)
    rows: np.ndarray
    weights: np.ndarray  # of `rows`
    sorted_rows: np.ndarray  # for each visit, its rows in the order of each numeric column
    weight_of: np.ndarray  # by row number, in the node being split
    table: np.ndarray  # (branches, classes): one split's counts, then every nominal column's
    offsets: np.ndarray  # where each nominal column starts in `table`
    tallies: np.ndarray  # whole class counts on either side of a cut
    merits: np.ndarray  # each column's gain, gain ratio and threshold

    @classmethod
    def start(cls, sample: Sample, weight_of: np.ndarray) -> Self:
        """The state before growing on the rows that have a weight."""
        n_rows, sizes = len(sample), sample.sizes
        lists = sample.order[sizes == 0].ravel()
        sorted_rows = np.empty(3 * len(lists) + 1, np.int32)
        sorted_rows[: len(lists)] = lists
        rows = np.empty(8 * n_rows, np.int32)
        rows[:n_rows] = np.arange(n_rows)
        widest = max(2, int(sizes.max()))
        ends = (sizes + 1).cumsum() + (widest + 1)
        n_nodes = 64 + widest + n_rows // 2
        visits = np.empty(n_rows + 3, VISIT)
        visits[0] = (0, 0, 0, 0, n_rows, 0, 0)
        return cls(
            np.zeros(1, PROGRESS),
            visits,
            np.zeros(n_nodes, NODE),
            np.empty((n_nodes, sample.n_classes)),
            rows,
            np.empty(len(rows)),
            sorted_rows,
            weight_of,
            np.empty((ends[-1], sample.n_classes)),
            ends - sizes - 1,
            np.empty((2, sample.n_classes), np.uint32),
            np.empty((len(sizes), 3)),
        )

    def enlarged(self) -> Self:
        """The same state with the room that the paused kernel asked for."""
        progress = self.progress[0]
        n_nodes = progress["n_nodes"] + self.offsets[0] + 1
        return self._replace(
            nodes=_with_room(self.nodes, n_nodes),
            counts=_with_room(self.counts, n_nodes),
            rows=_with_room(self.rows, progress["rows_needed"]),
            weights=_with_room(self.weights, progress["rows_needed"]),
            sorted_rows=_with_room(self.sorted_rows, progress["lists_needed"]),
        )


def _with_room(array: np.ndarray, length: int) -> np.ndarray:
    if length <= len(array):
        return array
    larger = np.zeros((2 * length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def layout(nodes: np.ndarray) -> np.ndarray:
    """NODE records in the form of ``Tree.nodes``."""
    return nodes.view(np.int64).reshape(len(nodes), -1)[:, :4].copy()


def grow(sample: Sample, settings: Settings, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Grow on the rows that have `weights`. Return the NODE records and their class counts.

    A tree's nodes include those that pruning cut off. PART's are the paths of its rules, in turn.
    """
    data, state = Data.of(sample), State.start(sample, weights)
    while not _advance(data, settings, state, _CELLS_PER_CALL):
        state = state.enlarged()
    n_nodes = state.progress["n_nodes"][0]
    return state.nodes[:n_nodes], state.counts[:n_nodes]


@helper(_nrt=False)
def _x_log_x(count: float, logs: np.ndarray) -> float:
    whole = np.int64(count)
    if whole == count:
        return logs[np.uint64(whole)]
    return count * np.log2(count) if count > 0 else 0.0


@helper(_nrt=False)
def _entropy(counts: np.ndarray, total: float, logs: np.ndarray) -> float:
    information = _x_log_x(total, logs)
    for label in range(len(counts)):
        information -= _x_log_x(counts[label], logs)
    return information / total


@helper(_nrt=False)
def _clear(table: np.ndarray, n_rows: int) -> None:
    for branch in range(n_rows):
        for label in range(table.shape[1]):
            table[branch, label] = 0.0


@helper(_nrt=False)
def _estimated_errors(weight: float, errors: float, settings: Settings) -> float:
    """The upper confidence limit of a leaf's errors (Quinlan 1993, chapter 4).

    It is Wilson's limit with a continuity correction. With no errors it is the exact binomial one,
    and below one error it is interpolated between the two.
    """
    if weight < _TOLERANCE:
        return 0.0
    counted, z = errors if errors > 1 else 1.0, settings.z
    if counted + 0.5 >= weight:
        added = weight - counted if weight > counted else 0.0
    else:
        rate = (counted + 0.5) / weight
        margin = z * np.sqrt((rate - rate * rate + z * z / (4 * weight)) / weight)
        added = weight * (rate + z * z / (2 * weight) + margin) / (1 + z * z / weight) - counted
    if errors < 1:
        if_pure = weight * (1 - settings.confidence ** (1 / weight))
        added = if_pure + errors * (added - if_pure)
    return errors + added


@helper(_nrt=False)
def _make_leaf(node: Any, counts: np.ndarray, settings: Settings) -> None:
    """Set what a node's class counts say of it as a leaf. Its test is left alone."""
    weight = most = 0.0
    for label in range(len(counts)):
        weight += counts[label]
        most = counts[label] if counts[label] > most else most
    node.weight = node.heaviest = weight
    node.errors = node.subtree_errors = weight - most
    node.estimate = _estimated_errors(weight, weight - most, settings) if settings.prune else 0.0
    node.subtree_estimate = node.estimate


@helper(_nrt=False)
def _can_split(node: Any, depth: int, settings: Settings) -> bool:
    heavy = node.weight > 2 * settings.min_leaf - _TOLERANCE
    return heavy and node.errors >= _TOLERANCE and depth < settings.max_depth


@helper(_nrt=False)
def _scan_weighted(
    cells: np.ndarray, rows: np.ndarray, limits: tuple, data: Data, state: State
) -> tuple[int, int]:
    """Count the candidate cuts of `rows`, and the rows before the one that leaves least entropy.

    The second row of the table holds their class counts. The first gets those before the cut.
    """
    weight, least, gap, margin = limits
    left, known, logs, weight_of = state.table[0], state.table[1], data.logs, state.weight_of
    best, best_end, n_candidates, on_left = np.inf, 0, 0, 0.0
    for i in range(len(rows) - 1):
        row = np.uint32(rows[i])
        left[np.uint64(data.labels[row])] += weight_of[row]
        on_left += weight_of[row]
        if cells[row] + gap < cells[np.uint32(rows[i + 1])] and least <= on_left <= weight - least:
            n_candidates += 1
            information = _x_log_x(on_left, logs) + _x_log_x(weight - on_left, logs)
            for label in range(len(left)):
                information -= _x_log_x(left[label], logs)
                information -= _x_log_x(known[label] - left[label], logs)
            if information < best - margin:
                best, best_end = information, i + 1
    for label in range(len(left)):
        left[label] = 0.0
    for i in range(best_end):
        row = np.uint32(rows[i])
        left[np.uint64(data.labels[row])] += weight_of[row]
    return n_candidates, best_end


@helper(_nrt=False)
def _scan_whole(
    cells: np.ndarray, rows: np.ndarray, limits: tuple, data: Data, state: State
) -> tuple[int, int]:
    """As `_scan_weighted` if every row weighs 1: a row changes just two terms of the entropy."""
    _, least, gap, margin = limits
    left, right, logs, n_rows = state.tallies[0], state.tallies[1], data.logs, len(rows)
    for label in range(len(left)):
        left[label], right[label] = 0, np.int64(state.table[1, label] + 0.5)
    one, fewest = np.uint32(1), np.int64(np.ceil(least))
    best, best_end, n_candidates, terms = np.inf, 0, 0, 0.0
    for i in range(n_rows - (fewest if fewest > 1 else 1)):
        row = np.uint32(rows[i])
        own = np.uint64(data.labels[row])
        before, after = left[own], right[own] - one
        left[own], right[own] = before + one, after
        terms += (logs[before + one] - logs[before]) - (logs[after + one] - logs[after])
        information = logs[i + 1] + logs[np.uint64(n_rows - 1 - i)] - terms
        candidate = (cells[row] + gap < cells[np.uint32(rows[i + 1])]) & (i + 1 >= fewest)
        n_candidates += candidate
        if candidate & (information < best):
            best, best_end = information - margin, i + 1
    for label in range(len(left)):
        left[label] = 0
    for i in range(best_end):
        left[np.uint64(data.labels[np.uint32(rows[i])])] += one
    for label in range(len(left)):
        state.table[0, label] = left[label]
    return n_candidates, best_end


@helper(_nrt=False, forceinline=True)
def _best_cut(
    column: int, rows: np.ndarray, visit: Any, data: Data, settings: Settings, state: State
) -> tuple[int, float]:
    """Return the number of candidate cuts of a node's sorted `rows`, and the best one's place.

    Leave the counts of its two sides, and of missing values, at the top of the table.
    """
    cells, counts, table = data.columns[column], state.counts[visit.node], state.table
    for label in range(len(counts)):
        table[0, label], table[1, label], table[2, label] = 0.0, counts[label], 0.0
    weight = known = state.nodes[visit.node].weight
    n_known = len(rows)
    while n_known and np.isnan(cells[rows[n_known - 1]]):
        n_known -= 1
        row = rows[n_known]
        table[1, data.labels[row]] -= state.weight_of[row]
        table[2, data.labels[row]] += state.weight_of[row]
        known -= state.weight_of[row]
    least, gap, margin = 0.0, 0.0, _ROUNDING * weight
    if settings.method != REDUCED_ERROR:
        # C4.5 wants a tenth of the mean class on each side, but never more than 25 rows.
        least = 0.1 * known / len(counts)
        least = settings.min_leaf if least <= settings.min_leaf else least if least < 25 else 25.0
        least, gap, margin = least - _TOLERANCE, _LEAST_GAP, _TOLERANCE * weight
    if n_known < 2 or n_known < 2 * least or cells[rows[0]] == cells[rows[n_known - 1]]:
        return 0, 0.0
    limits = known, least, gap, margin
    if known == n_known:
        n_candidates, end = _scan_whole(cells, rows[:n_known], limits, data, state)
    else:
        n_candidates, end = _scan_weighted(cells, rows[:n_known], limits, data, state)
    for label in range(len(counts)):
        table[1, label] -= table[0, label]
    low, high = cells[rows[end - 1]], cells[rows[end]]
    middle = low / 2 + high / 2
    if settings.method == REDUCED_ERROR:
        return n_candidates, middle if middle > low else high
    return n_candidates, middle + _TOLERANCE if middle + _TOLERANCE < high else low


@helper(_nrt=False)
def _merit(
    table: np.ndarray, width: int, weight: float, logs: np.ndarray, settings: Settings
) -> tuple[float, float, bool]:
    """The gain and split entropy of `width` branches, and whether two are heavy enough.

    The row after the branches holds the counts of missing values.
    """
    missing = 0.0
    for label in range(table.shape[1]):
        missing += table[width, label]
    known, spread = weight - missing, settings.method == REDUCED_ERROR
    if known < _TOLERANCE:
        return 0.0, 0.0, False
    gain = _x_log_x(weight if spread else known, logs)
    split = _x_log_x(weight, logs) - _x_log_x(missing, logs)
    n_heavy = 0
    for label in range(table.shape[1]):
        total = table[width, label] if spread else 0.0
        for branch in range(width):
            total += table[branch, label]
        gain -= _x_log_x(total, logs)
    for branch in range(width):
        total = 0.0
        for label in range(table.shape[1]):
            total += table[branch, label]
        if total > 0:
            share = total / known if spread else 0.0
            for label in range(table.shape[1]):
                gain += _x_log_x(table[branch, label] + share * table[width, label], logs)
            total += share * missing
            term = _x_log_x(total, logs)
            gain, split = gain - term, split - term
            n_heavy += total > settings.min_leaf - _TOLERANCE
    return gain / weight, split / weight, n_heavy >= 2


@helper(_nrt=False)
def _largest_up_to(cells: np.ndarray, order: np.ndarray, limit: float) -> float:
    low, high = 0, len(order)
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if cells[order[middle]] <= limit else (low, middle)
    return cells[order[low]]


@helper(_nrt=False)
def _choose_test(visit: Any, data: Data, settings: Settings, state: State) -> None:
    """Give the visited node its best test, if it has one."""
    node = state.nodes[visit.node]
    table, merits, sizes, size = state.table, state.merits, data.sizes, visit.size
    by_ratio = settings.method != REDUCED_ERROR
    _clear(table, len(table))
    for i in range(size):
        row = np.uint32(state.rows[visit.start + i])
        label, weight = data.labels[row], state.weight_of[row]
        for k in range(len(data.nominal)):
            at = np.uint64(data.nominal[k])
            value = data.values[row, at]
            branch = sizes[at] if np.isnan(value) else np.int64(value)
            table[np.uint64(state.offsets[at] + branch), np.uint64(label)] += weight

    # A column that nearly names each row would inflate the mean gain, so C4.5 leaves it out.
    many_values, all_many = 0.3 * len(data.labels) - _TOLERANCE, True
    for column in range(len(sizes)):
        all_many &= sizes[column] > 0 and sizes[column] >= many_values
    lists, summed_gain, n_summed = visit.lists, 0.0, 0
    for column in range(len(sizes)):
        width, offset, n_candidates, allowed = sizes[column], state.offsets[column], 1, False
        if width == 0:
            width, offset = 2, 0
            rows = state.sorted_rows[lists : lists + size]
            n_candidates, merits[column, 2] = _best_cut(column, rows, visit, data, settings, state)
            lists += size
        gain = split = 0.0
        if n_candidates:
            gain, split, allowed = _merit(table[offset:], width, node.weight, data.logs, settings)
        if not by_ratio:
            # REPTree makes a leaf, not its second choice, if the best column is not allowed.
            merits[column, 0], merits[column, 1] = 0.0 if allowed else -1.0, gain
            continue
        if n_candidates and sizes[column] == 0:
            # The bits that it takes to name one cut among the candidates (Quinlan 1996).
            gain -= np.log2(np.float64(n_candidates)) / node.weight
            allowed = gain >= _TOLERANCE
        merits[column, 0] = gain if allowed else -1.0
        merits[column, 1] = gain / split if split * node.weight >= _TOLERANCE else 0.0
        if allowed and (sizes[column] == 0 or sizes[column] < many_values or all_many):
            summed_gain += gain
            n_summed += 1

    best, best_column = 0.0, -1
    least_gain = -np.inf
    if by_ratio:
        # A ratio can be large only because the split is lopsided, so the gain must be average.
        least_gain = summed_gain / n_summed - 1e-3 if n_summed else np.inf
    for column in range(len(sizes)):
        better = merits[column, 1] > best + (_TOLERANCE if by_ratio else _ROUNDING)
        if better and merits[column, 0] >= least_gain:
            best, best_column = merits[column, 1], column
    if best <= _TOLERANCE or merits[best_column, 0] == -1.0:
        return
    node.column, node.test, node.width = best_column, EACH_VALUE, sizes[best_column]
    if node.width == 0:
        node.test, node.width, node.operand = BELOW, 2, merits[best_column, 2]
        if by_ratio:
            cells, order = data.columns[best_column], data.order[best_column]
            node.test, node.operand = AT_MOST, _largest_up_to(cells, order, node.operand)


@helper(_nrt=False)
def _branch(node: Any, value: float) -> int:
    """The branch that a value takes, or the number of branches if it is missing."""
    if np.isnan(value):
        return node.width
    if node.test == EACH_VALUE:
        return int(value)
    return int((value > node.operand) | ((value == node.operand) & (node.test == BELOW)))


@helper(_nrt=False)
def _keep_weighted(
    lists: np.ndarray, source: int, target: int, length: int, weight_of: np.ndarray
) -> int:
    """Copy the rows that have a weight, perhaps in place, and return where the copy ends."""
    for i in range(length):
        row = lists[np.uint64(target)] = lists[np.uint64(source + i)]
        target += weight_of[np.uint32(row)] > 0
    return target


@helper(_nrt=False)
def _count_branches(visit: Any, depth: int, data: Data, settings: Settings, state: State) -> None:
    """Divide the visit's rows among the node's children, and mark those that need a visit."""
    node, table, spare = state.nodes[visit.node], state.table, state.nodes[len(state.nodes) - 1]
    cells, width = data.columns[node.column], node.width
    _clear(table, width + 1)
    known = 0.0
    for i in range(visit.start, visit.start + visit.size):
        row = np.uint32(state.rows[i])
        branch = _branch(node, cells[row])
        table[np.uint64(branch), np.uint64(data.labels[row])] += state.weights[i]
        known += state.weights[i] if branch < width else 0.0
    for branch in range(width):
        child, counts = state.nodes[node.first + branch], table[branch]
        total = 0.0
        for label in range(len(counts)):
            total += counts[label]
        child.flow = total / known if known > 0 else 1 / width
        for label in range(len(counts)):
            counts[label] += child.flow * table[width, label]
        if visit.mode == _GROW:
            child.test = LEAF
        child.pending = child.test != LEAF
        _make_leaf(spare if visit.mode == _TRY else child, counts, settings)
        if visit.mode == _TRY:
            state.progress[0].trial_estimate += 0.0 if child.pending else spare.estimate
            continue
        for label in range(len(counts)):
            state.counts[node.first + branch, label] = counts[label]
        # With the heaviest child last, its sorted lists can take the place of its parent's.
        child.share, child.priority = child.flow, child.weight
        if settings.method == PARTIAL and child.weight > 0:
            child.priority = _entropy(counts, child.weight, data.logs)
        if visit.mode == _GROW:
            child.pending = _can_split(child, depth + 1, settings)


@helper(_nrt=False)
def _comes_before(nodes: np.ndarray, one: int, other: int) -> bool:
    difference = nodes[one].priority - nodes[other].priority
    return difference < -_TOLERANCE or (difference <= _TOLERANCE and one <= other)


@helper(_nrt=False)
def _choose_path(node: Any, stop: int, nodes: np.ndarray, settings: Settings) -> None:
    """Find the heaviest leaf that was expanded before the child `stop`, if any, or within it."""
    node.heaviest = -1.0
    for child in range(node.first, node.first + node.width):
        expanded = not nodes[child].pending and (stop < 0 or _comes_before(nodes, child, stop))
        heavy = nodes[child].weight > settings.min_leaf - _TOLERANCE
        if expanded and heavy and nodes[child].heaviest > node.heaviest + _TOLERANCE:
            node.heaviest, node.chosen = nodes[child].heaviest, child


@helper(_nrt=False)
def _take_rule(data: Data, state: State) -> None:
    """Keep only the chosen path of the partial tree, and take what it covers from the weights."""
    progress, nodes, n_rows = state.progress[0], state.nodes, state.visits[0].size
    for i in range(n_rows):
        row, node, covered = state.rows[i], nodes[progress.root], 1.0
        while node.test != LEAF and covered > 0:
            branch = _branch(node, data.columns[node.column, row])
            passed = 1.0 if node.first + branch == node.chosen else 0.0
            covered *= nodes[node.chosen].share if branch == node.width else passed
            node = nodes[node.chosen]
        state.weight_of[row] = state.weights[i] * (1 - covered) if covered < 1 - _TOLERANCE else 0.0
    step = progress.root
    while step >= 0:
        nodes[progress.root] = nodes[step]
        for label in range(state.counts.shape[1]):
            state.counts[progress.root, label] = state.counts[step, label]
        step = -1 if nodes[step].test == LEAF else nodes[step].chosen
        progress.root += 1


@kernel(_nrt=False)
def _advance(data: Data, settings: Settings, state: State, most_cells: int) -> bool:
    """Go on growing. Return False to pause, for more room or to let Python handle signals."""
    progress, nodes, weight_of = state.progress[0], state.nodes, state.weight_of
    rows, weights = state.rows, state.weights
    n_lists = len(data.sizes) - len(data.nominal)
    cells_read = 0
    while cells_read < most_cells:
        depth = progress.depth
        visit, below = state.visits[depth], state.visits[depth + 1]
        node, size = nodes[visit.node], visit.size
        progress.rows_needed = visit.start + 2 * size + 1
        progress.lists_needed = visit.lists + 2 * size * n_lists + 1 if visit.mode == _GROW else 0
        if (
            progress.rows_needed > len(rows)
            or progress.lists_needed > len(state.sorted_rows)
            or progress.n_nodes + state.offsets[0] + 1 > len(nodes)
        ):
            return False

        if visit.stage == _STARTING:
            _keep_weighted(state.sorted_rows, visit.lists, visit.lists, size * n_lists, weight_of)
            visit.size = _keep_weighted(rows, visit.start, visit.start, size, weight_of)
            visit.node, visit.stage, progress.n_nodes = progress.root, _ENTERING, progress.root + 1
            counts, node = state.counts[visit.node], nodes[visit.node]
            for label in range(len(counts)):
                counts[label] = 0.0
            for i in range(visit.size):
                weights[i] = weight_of[rows[i]]
                counts[data.labels[rows[i]]] += weights[i]
            node.test, node.share = LEAF, 1.0
            _make_leaf(node, counts, settings)
            continue

        if visit.stage == _ENTERING:
            if visit.mode == _GROW and _can_split(node, depth, settings):
                _choose_test(visit, data, settings, state)
                node.first = progress.n_nodes
                progress.n_nodes += 0 if node.test == LEAF else node.width
                cells_read += size * len(data.sizes)
            if node.test != LEAF:
                _count_branches(visit, depth, data, settings, state)
            visit.stage, visit.last_child = _DESCENDING, -1
            cells_read += size

        if node.test != LEAF:
            following, heaviest, n_pending, errors, estimate = -1, node.first, 0, 0.0, 0.0
            for child in range(node.first, node.first + node.width):
                errors += nodes[child].subtree_errors
                estimate += nodes[child].subtree_estimate
                if nodes[child].weight > nodes[heaviest].weight - _TOLERANCE:
                    heaviest = child
                if nodes[child].pending:
                    n_pending += 1
                    if following < 0 or not _comes_before(nodes, following, child):
                        following = child
            stop = visit.last_child  # a partial tree stops at the first child that stays a subtree
            if settings.method != PARTIAL or stop < 0 or nodes[stop].test == LEAF:
                stop = -1

            if n_pending and stop < 0:
                cells, flow = data.columns[node.column], nodes[following].flow
                below.node, below.mode, below.stage = following, visit.mode, _ENTERING
                end = below.start = visit.start + size
                for i in range(visit.start, visit.start + size):
                    row = np.uint32(rows[i])
                    branch = _branch(node, cells[row])
                    part = flow if branch == node.width else 0.0
                    part += np.float64(branch == following - node.first)
                    rows[end] = row
                    weight_of[row] = weights[end] = weights[i] * part
                    end += weight_of[row] > 0
                below.size, below.lists = end - below.start, visit.lists
                if visit.mode == _GROW:
                    length = size * n_lists
                    below.lists += length if n_pending > 1 or depth == 0 else 0
                    _keep_weighted(state.sorted_rows, visit.lists, below.lists, length, weight_of)
                nodes[following].pending, visit.last_child = False, following
                progress.depth += 1
                cells_read += size * (1 + n_lists) // 4
                continue

            if visit.mode != _TRY:
                node.subtree_errors, node.subtree_estimate = errors, estimate
                pruning = settings.prune and stop < 0
                raised = node.estimate
                if settings.method == C45 and visit.mode == _GROW and errors >= node.errors - 1e-3:
                    node.test, pruning = LEAF, False
                elif visit.stage == _TRIED:
                    raised = progress.trial_estimate
                elif pruning and settings.raising and nodes[heaviest].test != LEAF:
                    below.node, below.mode, below.stage = heaviest, _TRY, _ENTERING
                    below.start, below.size = visit.start, size
                    visit.stage, progress.trial_estimate = _TRIED, 0.0
                    progress.depth += 1
                    continue
                slack = _PRUNING_SLACK + _TOLERANCE
                if pruning and node.estimate < estimate + slack and node.estimate < raised + slack:
                    node.test = LEAF
                elif pruning and raised < estimate + slack:
                    top = nodes[heaviest]
                    node.test, node.column, node.operand = top.test, top.column, top.operand
                    node.first, node.width = top.first, top.width
                    visit.mode, visit.stage = _RECOUNT, _ENTERING
                    continue
                if node.test == LEAF:
                    node.subtree_estimate = node.estimate
                elif settings.method == PARTIAL:
                    _choose_path(node, stop, nodes, settings)

        if depth:
            progress.depth -= 1
        elif settings.method == PARTIAL and node.test != LEAF:
            _take_rule(data, state)
            visit.stage = _STARTING
        else:
            if settings.method == PARTIAL:
                progress.n_nodes = progress.root + 1
            return True
    return False
