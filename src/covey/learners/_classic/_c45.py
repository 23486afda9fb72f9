"""J48 and PART, which choose splits and estimate errors as C4.5 does."""

from statistics import NormalDist
from typing import Any

import numpy as np

from covey._storable import storable
from covey.learners._classic._base import Sample
from covey.learners._classic._readable import ReadableLearner
from covey.learners._classic._tree import (
    ABOVE,
    EACH_VALUE,
    EQUALS,
    LEAF,
    Tree,
    reachable_tree,
)
from covey.learners._classic._tree_growth import C45, PARTIAL, Settings, grow, layout
from covey.learners._classic._tree_text import TreeLearner, rules_text
from covey.learners._option_checks import positive_number, switch, whole_number


@storable("j48")
class J48(TreeLearner):
    """A C4.5 decision tree: splits by gain ratio, pruned by a pessimistic estimate of its errors.

    A row whose value is missing goes down every branch in part. Numbers closer than 1e-5 count as
    equal, so rescale a column of very small ones. Print the fitted learner to see its tree.

    Parameters
    ----------
    confidence : float, default=0.25
        Above 0 and at most 0.5. Smaller values prune more.
    min_leaf_weight : int, default=2
        How many rows at least two branches of a split must hold.
    prune : bool, default=True
    subtree_raising : bool, default=True
        Whether pruning may replace a node by its heaviest branch.

    Attributes
    ----------
    n_leaves_, n_nodes_ : int

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(30, 70, 2)})
    >>> print(J48().fit(X, ["well"] * 10 + ["ill"] * 10))
    age <= 48: well (10)
    age > 48: ill (10)
    """

    def __init__(
        self,
        confidence: float = 0.25,
        *,
        min_leaf_weight: int = 2,
        prune: bool = True,
        subtree_raising: bool = True,
    ) -> None:
        self.confidence = confidence
        self.min_leaf_weight = min_leaf_weight
        self.prune = prune
        self.subtree_raising = subtree_raising

    def _learn(self, sample: Sample) -> Tree:
        nodes, counts = _grow(self, sample, C45, raising=switch(self, "subtree_raising"))
        return reachable_tree(layout(nodes), nodes["operand"], nodes["share"], counts)


@storable("part")
class PART(ReadableLearner):
    """An ordered list of rules, each the heaviest leaf of a partly grown C4.5 tree.

    The first rule that a row meets decides. A row whose value is missing meets a rule in part.
    Numbers closer than 1e-5 count as equal. Print the fitted learner to see its rules.

    Parameters
    ----------
    confidence : float, default=0.25
        Above 0 and at most 0.5. Smaller values prune more.
    min_leaf_weight : int, default=2
        How many rows a rule must cover, except the last.
    prune : bool, default=True

    Attributes
    ----------
    n_rules_ : int

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(30, 70, 2)})
    >>> print(PART().fit(X, ["well"] * 10 + ["ill"] * 10))
    if age <= 48: well (10)
    otherwise: ill (10)
    """

    def __init__(
        self, confidence: float = 0.25, *, min_leaf_weight: int = 2, prune: bool = True
    ) -> None:
        self.confidence = confidence
        self.min_leaf_weight = min_leaf_weight
        self.prune = prune

    def _learn(self, sample: Sample) -> Tree:
        return _rule_list(*_grow(self, sample, PARTIAL, raising=False))

    @property
    def n_rules_(self) -> int:
        """The number of rules, including the last, which has no condition."""
        return self._fitted()[0].n_leaves

    def to_text(self) -> str:
        """Return the rules, a line for each, with the names used in training.

        A rule shows its class, the training rows it covers and, after a slash, those of other
        classes. Rows with missing values count in part.
        """
        return rules_text(*self._fitted())


def _grow(
    learner: Any, sample: Sample, method: int, raising: bool
) -> tuple[np.ndarray, np.ndarray]:
    level = positive_number(learner, "confidence", most=0.5)
    least = float(whole_number(learner, "min_leaf_weight"))
    deviate = -NormalDist().inv_cdf(level)
    prune = switch(learner, "prune")
    settings = Settings(method, least, len(sample), prune, raising, level, deviate)
    return grow(sample, settings, np.ones(len(sample)))


def _rule_list(paths: np.ndarray, counts: np.ndarray) -> Tree:
    """Link the paths: a passed test leads to the next node, a failed one to the next rule."""
    nodes, branch = layout(paths), paths["chosen"] - paths["first"]
    positions, tests = np.arange(len(nodes)), paths["test"]
    is_leaf, nominal = tests == LEAF, tests == EACH_VALUE
    nodes[:, 0] = np.where(nominal, EQUALS, np.where(branch == 1, ABOVE, tests))
    nodes[:, 2], nodes[:, 3] = 2 * positions, 2
    nodes[is_leaf] = 0
    leaves = is_leaf.nonzero()[0]
    targets, shares = np.empty(2 * len(nodes), np.int64), np.zeros(2 * len(nodes))
    targets[::2], targets[1::2] = positions + 1, leaves[leaves.searchsorted(positions)] + 1
    shares[:-2:2] = paths["share"][1:]
    shares[1::2] = 1 - shares[::2]
    weights = paths["weight"].copy()
    operands = np.where(nominal, branch, paths["operand"])
    return Tree(nodes, operands, targets, shares, counts / weights[:, None], weights)
