"""Forests in which no path leads to one patient, and so to that patient's class."""

from dataclasses import replace

import numpy as np

from covey.fitted import BinaryTrees
from covey.runtime import kernel

_NOBODY, _SEVERAL = -1, -2
_STEPS = 8  # of a leaf's shares; exact ones would count its rows


def without_lone_leaves(
    trees: BinaryTrees, x: np.ndarray, subjects: np.ndarray, rng: np.random.Generator
) -> BinaryTrees:
    """Each leaf has two or more `subjects`, and the mean of the votes that their rows had.

    Lone leaves are mostly a rare class's, so without their votes its risk would fall.
    """
    x, subjects = np.require(x, np.float64, ["C", "W"]), np.array(subjects, np.int64)
    visitors, exits = _walk(trees, x, subjects)
    old_leaves = ~_links(trees)[exits.ravel()]
    pruned = _pruned(trees, visitors)
    exits, links = _walk(pruned, x, subjects)[1].ravel(), _links(pruned)
    votes = np.column_stack(
        [np.bincount(exits, own[old_leaves], len(links))[links < 0] for own in trees.leaves.T]
    )
    votes *= _STEPS / votes.sum(axis=1, keepdims=True)
    # Rounding the running totals at a random offset keeps both the sum and the expected shares.
    totals = np.floor(votes.cumsum(axis=1) + rng.uniform(0.01, 0.99, (len(votes), 1)))
    steps = np.diff(totals, prepend=0).astype(np.uint8)
    kinds, numbers = np.unique(steps.view(f"V{steps.shape[1]}").ravel(), return_inverse=True)
    links[links < 0] = ~numbers
    children, roots = np.split(links, [pruned.children.size])
    leaves = kinds.view(np.uint8).reshape(len(kinds), -1) / np.float32(_STEPS)
    return replace(pruned, roots=roots, children=children.reshape(-1, 2), leaves=leaves)


def _links(trees: BinaryTrees) -> np.ndarray:
    return np.append(trees.children, trees.roots)


def _pruned(trees: BinaryTrees, visitors: np.ndarray) -> BinaryTrees:
    """A split with fewer than two subjects on a side gives way to its other side."""
    is_kept = (visitors == _SEVERAL).all(axis=1)
    successors = np.where(visitors[:, 0] == _SEVERAL, *trees.children.T)
    numbers = np.cumsum(is_kept) - 1
    roots, children = trees.roots.copy(), trees.children[is_kept]
    for links in roots, children.ravel():
        at = np.flatnonzero(links >= 0)
        while len(at := at[~is_kept[links[at]]]):
            links[at] = successors[links[at]]
            at = at[links[at] >= 0]
        links[links >= 0] = numbers[links[links >= 0]]
    columns, thresholds = trees.columns[is_kept], trees.thresholds[is_kept]
    return replace(trees, roots=roots, columns=columns, thresholds=thresholds, children=children)


def _walk(trees: BinaryTrees, x: np.ndarray, subjects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The one subject on each side of each split, if there is just one; and for each tree and row,
    the position among the `_links` of that which leads to its leaf."""
    visitors = np.full(trees.children.size, _NOBODY, np.int64)
    exits = np.empty((len(trees), len(x)), np.int32)
    _descend(_links(trees), trees.columns, trees.thresholds, x, subjects, visitors, exits)
    return visitors.reshape(-1, 2), exits


@kernel(_nrt=False)
def _descend(
    links: np.ndarray,
    columns: np.ndarray,
    thresholds: np.ndarray,
    x: np.ndarray,
    subjects: np.ndarray,
    visitors: np.ndarray,
    exits: np.ndarray,
) -> None:
    for tree in range(len(exits)):
        for row in range(len(x)):
            at, subject = len(visitors) + tree, subjects[row]
            while links[at] >= 0:
                split = links[at]
                at = 2 * split + (x[row, columns[split]] > thresholds[split])
                is_alone = (visitors[at] == _NOBODY) | (visitors[at] == subject)
                visitors[at] = subject if is_alone else _SEVERAL
            exits[tree, row] = at
