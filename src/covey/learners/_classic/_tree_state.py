"""The state of a growing tree. It lives in arrays, so that the kernel can pause and go on."""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from covey.learners._classic._base import Sample

C45, PARTIAL, REDUCED_ERROR = range(3)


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


@lru_cache(maxsize=16)
def count_logs(bits: int) -> np.ndarray:
    """n·log₂ n for the counts up to 2 ** bits, which spares most logarithms."""
    counts = np.arange(2**bits + 1.0)
    return counts * np.log2(np.maximum(counts, 1))


def layout(nodes: np.ndarray) -> np.ndarray:
    """NODE records in the form of ``Tree.nodes``."""
    return nodes.view(np.int64).reshape(len(nodes), -1)[:, :4].copy()
