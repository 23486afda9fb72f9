"""J48, PART, REPTree and DecisionStump against slow, recursive versions of themselves."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from scipy.special import xlogy
from scipy.stats import norm

from covey.learners import J48, PART, DecisionStump, REPTree
from covey.learners._classic import _tree_growth
from covey.learners._classic._base import Sample
from covey.learners._classic._rep_tree import stratified_order

TIE = 1e-6
Z = norm.isf(0.25)


def noisy_sample(seed, n_rows=90):
    """Two numeric and two nominal columns. Odd seeds have missing values."""
    rng = np.random.default_rng(seed)
    values = np.column_stack(
        [rng.normal(size=(n_rows, 2)).round(1), rng.integers([3, 2], size=(n_rows, 2))]
    )
    signal = values[:, 0] + values[:, 1] * values[:, 3] + (values[:, 2] == 1)
    labels = np.digitize(signal + rng.normal(size=n_rows), [0, 1])
    values[rng.random(values.shape) < 0.1 * (seed % 2)] = np.nan
    return Sample(values, np.array([0, 0, 4, 2]), labels, 3)


def information(counts):
    return (xlogy(counts.sum(), counts.sum()) - xlogy(counts, counts).sum()) / np.log(2)


def estimate(counts):
    n, errors = counts.sum(), counts.sum() - counts.max()

    def added(errors):
        if errors < 1:
            pure = n * (1 - 0.25 ** (1 / n))
            return pure + errors * (added(1) - pure)
        if errors + 0.5 >= n:
            return max(n - errors, 0)
        f = (errors + 0.5) / n
        upper = f + Z**2 / (2 * n) + Z * np.sqrt(f * (1 - f) / n + Z**2 / (4 * n**2))
        return n * upper / (1 + Z**2 / n) - errors

    return errors + added(errors) if n else 0


@dataclass
class Node:
    counts: np.ndarray
    test: np.ndarray | None = None  # (branches, rows): which branch each row takes, if any
    children: list = field(default_factory=list)

    def leaves(self):
        return [leaf for child in self.children for leaf in child.leaves()] or [self]

    def estimate(self):
        return sum(estimate(leaf.counts) for leaf in self.leaves())

    def errors(self):
        return sum(leaf.counts.sum() - leaf.counts.max() for leaf in self.leaves())


class Slow:
    """A node's rows are a weight for every row of the sample."""

    def __init__(self, sample):
        self.sample, self.classes = sample, np.eye(sample.n_classes)[sample.labels]

    def tests(self, column, weights):
        cells, size = self.sample.values[:, column], self.sample.sizes[column]
        if size:
            return [cells == np.arange(size)[:, None]]
        seen = np.unique(cells[(weights > 0) & ~np.isnan(cells)])
        middles = (seen[1:] + seen[:-1]) / 2
        return [np.array([cells <= middle + TIE, cells > middle + TIE]) for middle in middles]

    def gain(self, parts):
        table = parts @ self.classes
        return information(table.sum(axis=0)) - sum(map(information, table))

    def routes(self, test, weights):
        return test + np.outer(test @ weights / (test @ weights).sum(), ~test.any(axis=0))

    def is_settled(self, weights):
        return weights.sum() < 4 - TIE or np.count_nonzero(weights @ self.classes) < 2

    def by_gain_ratio(self, weights):
        total, found = weights.sum(), []
        for column in range(0 if self.is_settled(weights) else 4):
            tests = self.tests(column, weights)
            known = weights * ~np.isnan(self.sample.values[:, column])
            numeric = not self.sample.sizes[column]
            least = np.clip(0.1 * known.sum() / 3, 2, 25) if numeric else 2
            tests = [test for test in tests if np.sum(test @ weights > least - TIE) >= 2]
            if tests:
                test = max(tests, key=lambda test: round(self.gain(test * weights), 8))
                gain = (self.gain(test * weights) - np.log2(len(tests))) / total
                split = information(np.append(test @ weights, max(0, total - known.sum()))) / total
                if gain > TIE or not numeric:
                    found.append((gain, gain / split, test))
        good = [one for one in found if one[0] >= np.mean([gain for gain, *_ in found]) - 1e-3]
        _, ratio, test = max(good, key=lambda one: round(one[1], 8), default=(0, 0, None))
        return test if ratio > TIE else None

    def grow(self, weights):
        node = Node(weights @ self.classes, self.by_gain_ratio(weights))
        if node.test is not None:
            node.children = [self.grow(part) for part in self.routes(node.test, weights) * weights]
        return node if node.errors() < Node(node.counts).errors() - 1e-3 else Node(node.counts)

    def recount(self, node, weights):
        parts = self.routes(node.test, weights) * weights if node.children else []
        return Node(
            weights @ self.classes, node.test, list(map(self.recount, node.children, parts))
        )

    def prune(self, node, weights, raising):
        if not node.children:
            return node
        parts = self.routes(node.test, weights) * weights
        node.children = [
            self.prune(child, part, raising)
            for child, part in zip(node.children, parts, strict=True)
        ]
        heaviest = max(reversed(node.children), key=lambda child: round(child.counts.sum(), 8))
        raised = self.recount(heaviest, weights)
        if_raised = raised.estimate() if raising else np.inf
        if estimate(node.counts) <= min(node.estimate(), if_raised) + 0.1:
            return Node(node.counts)
        return self.prune(raised, weights, raising) if if_raised <= node.estimate() + 0.1 else node

    def predict(self, node, weights):
        if not node.children:
            return np.outer(weights, node.counts / max(node.counts.sum(), 1e-300))
        return sum(map(self.predict, node.children, self.routes(node.test, weights) * weights))

    def partial_tree(self, weights):
        """The counts of its heaviest leaf, how far that covers each row, and if it is the root."""
        leaf, test = (weights @ self.classes, 1.0, True), self.by_gain_ratio(weights)
        if test is None:
            return leaf
        routes, rules = self.routes(test, weights), {}
        table = routes * weights @ self.classes
        heavy = np.flatnonzero(table.sum(axis=1) > 2 - TIE)
        for branch in sorted(heavy, key=lambda b: round(information(table[b]) / table[b].sum(), 8)):
            counts, coverage, is_leaf = self.partial_tree(routes[branch] * weights)
            rules[branch] = counts, coverage * routes[branch], False
            if not is_leaf:
                break
        else:
            if estimate(leaf[0]) <= sum(map(estimate, table)) + 0.1:
                return leaf
        return rules[max(sorted(rules), key=lambda branch: round(rules[branch][0].sum(), 8))]

    def reduced_error(self, weights, held_out, parent=None):
        """The pruned tree's errors on the held-out rows, and its leaves' counts."""
        counts, pruning = weights @ self.classes, held_out @ self.classes
        majority = counts.round(8).argmax() if counts.any() else parent
        leaf = pruning.sum() - pruning[majority], [counts + pruning]
        offers = [self.tests(column, weights) for column in range(4)]
        offers = [
            max(tests, key=lambda test: round(self.gain(test * weights), 8))
            for tests in offers
            if tests and (tests[0] @ weights).any()
        ]
        if self.is_settled(weights) or not offers:
            return leaf
        options = [self.routes(test, weights) for test in offers]
        routes = max(options, key=lambda routes: round(self.gain(routes * weights), 8))
        if self.gain(routes * weights) < TIE or np.sum(routes @ weights > 2 - TIE) < 2:
            return leaf
        below = [self.reduced_error(way * weights, way * held_out, majority) for way in routes]
        errors = sum(errors for errors, _ in below)
        leaves = [counts for _, leaves in below for counts in leaves]
        return leaf if leaf[0] <= errors + 1e-9 else (errors, leaves)


@pytest.mark.parametrize("seed", range(10))
def test_j48(seed):
    sample = noisy_sample(seed)
    slow, ones = Slow(sample), np.ones(len(sample))
    grown = slow.grow(ones)
    for prune, raising in ((False, False), (True, False), (True, True)):
        expected = slow.prune(slow.recount(grown, ones), ones, raising) if prune else grown
        tree = J48(prune=prune, subtree_raising=raising)._learn(sample)
        assert tree.n_leaves == len(expected.leaves())
        np.testing.assert_allclose(tree.probabilities(sample.values), slow.predict(expected, ones))


def test_those_samples_exercise_subtree_raising():
    def n_leaves(raising):
        return [J48(subtree_raising=raising)._learn(noisy_sample(s)).n_leaves for s in range(10)]

    assert n_leaves(True) != n_leaves(False)


@pytest.mark.parametrize("seed", range(6))
def test_part(seed):
    sample = noisy_sample(seed, 70)
    slow, weights, expected, n_rules = Slow(sample), np.ones(len(sample)), 0, 0
    while weights.any():
        counts, coverage, _ = slow.partial_tree(weights)
        expected += np.outer(weights * coverage, counts / counts.sum())
        weights, n_rules = weights * (1 - coverage), n_rules + 1
    rules = PART()._learn(sample)
    assert rules.n_leaves == n_rules
    np.testing.assert_allclose(rules.probabilities(sample.values), expected, atol=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_rep_tree(seed):
    sample = noisy_sample(seed, 120)
    sample.values[:, :2] += np.random.default_rng(seed).normal(0, 0.01, (120, 2))  # none on a cut
    held_out = np.isin(np.arange(120), stratified_order(sample.labels, seed)[::4]) * 1.0
    _, leaves = Slow(sample).reduced_error(1 - held_out, held_out)
    tree = REPTree(n_folds=4, seed=seed)._learn(sample)
    weights = tree.weights[tree.nodes[:, 3] == 0]
    np.testing.assert_allclose(np.sort(weights), np.sort(np.sum(leaves, axis=1)))


@pytest.mark.parametrize("seed", range(10))
def test_decision_stump(seed):
    sample = noisy_sample(seed, 25)
    slow, tests = Slow(sample), []
    for cells, size in zip(sample.values.T, sample.sizes, strict=True):
        missing = np.isnan(cells)
        for value in np.unique(cells[~missing]):
            yes = cells == value if size else cells <= value
            tests.append(np.array([yes, ~yes & ~missing, missing]))
    best = max(tests, key=lambda test: round(slow.gain(test), 8))
    expected = best.T @ (best @ slow.classes)
    found = DecisionStump()._learn(sample).probabilities(sample.values)
    np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("learner", [J48(), PART(), REPTree()], ids=repr)
def test_pausing_at_every_step_changes_nothing(learner, monkeypatch):
    sample = noisy_sample(1, 300)
    expected = learner._learn(sample).probabilities(sample.values)
    monkeypatch.setattr(_tree_growth, "_CELLS_PER_CALL", 1)
    np.testing.assert_array_equal(learner._learn(sample).probabilities(sample.values), expected)
