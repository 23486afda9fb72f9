"""Gradient boosting on the log-loss, by Newton steps, with one tree per round for all classes."""

from dataclasses import dataclass

import numpy as np

from covey._storable import storable
from covey.learners._forest_trees import BinaryTrees, Room, rank_columns
from covey.learners._gradient_kernel import Options, Work, boost_rounds

# Rows × columns tried × outputs × depth × rounds in one call of the kernel.
_UPDATES_PER_CALL = 200_000_000
# Keeps a Newton step finite where the model is already certain.
_LEAST_L2 = 1e-6


@storable("booster")
@dataclass(frozen=True)
class Booster:
    """Starting logits and the trees that add to them. Two classes need only the second's."""

    start: np.ndarray
    trees: BinaryTrees

    def scores(self, x: np.ndarray) -> np.ndarray:
        """Logits of shape (n_rows, n_classes), whose softmax gives the probabilities."""
        totals = self.trees.total(x)
        scores = np.tile(self.start, (len(totals), 1))
        scores[:, -totals.shape[1] :] += totals
        return scores


def boost(
    x: np.ndarray,
    labels: np.ndarray,
    n_classes: int,
    *,
    n_rounds: int = 200,
    learning_rate: float = 0.06,
    max_depth: int = 6,
    min_leaf: int = 2,
    l2: float | None = None,
    subsample: float = 0.6,
    max_features: int | None = None,
    seed: int,
) -> Booster:
    """Fit boosted trees. Fewer rounds give the first trees of more rounds.

    Parameters
    ----------
    x : finite array of shape (n_rows, n_columns)
    labels : array of class numbers below `n_classes`
    min_leaf : int
        The fewest rows of a round's sample in a leaf.
    l2 : float, optional
        The penalty on squared leaf values. By default 6 / `n_classes`, because it is added to
        curvatures that shrink as classes multiply.
    subsample : float
        Each row's chance of entering a round.
    max_features : int, optional
        The columns tried at each node. By default the square root of their number, rounded up.
    """
    x = np.require(x, np.float64, ["C", "W", "E"])
    labels = np.array(labels, np.int64)
    n_rows, n_columns = x.shape
    if max_features is None:
        max_features = int(np.ceil(np.sqrt(n_columns)))
    options = Options(
        float(learning_rate),
        int(max_depth),
        max(1, int(min_leaf)),
        6 / n_classes if l2 is None else max(_LEAST_L2, float(l2)),
        float(subsample),
        int(max_features),
    )
    start = np.log(np.bincount(labels, minlength=n_classes) + 0.5)
    start -= start[0]
    n_outputs = 1 if n_classes == 2 else n_classes
    scores = np.tile(start[-n_outputs:], (n_rows, 1))
    ranks = rank_columns(x.T.copy())
    work = Work.reserve(n_rows, n_columns, n_outputs, seed)
    most_leaves = min(n_rows, 2**options.max_depth)
    updates = n_rows * max_features * (n_outputs + 4) * max_depth
    step = max(1, _UPDATES_PER_CALL // max(1, updates))

    parts = []
    for done in range(0, max(1, n_rounds), step):
        n_trees = min(step, n_rounds - done)
        room = Room.reserve(n_trees, n_trees * most_leaves, n_outputs)
        parts.append(room.trees(*boost_rounds(x, ranks, labels, options, scores, room, work)))
    return Booster(start, BinaryTrees.join(parts))
