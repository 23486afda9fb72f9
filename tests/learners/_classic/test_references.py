"""The fast code of six learners against slow, obvious twins."""

import math
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp
from scipy.stats import entropy, norm
from sklearn.cluster import KMeans
from sklearn.svm import SVC

from covey.fitted import Schema
from covey.learners import SMO, IBk, NaiveBayes, OneR
from covey.learners._classic import _logistic
from covey.learners._classic._base import Sample
from covey.learners._classic._decision_table import select_columns
from covey.learners._classic._discretise import cuts_of, discretise
from covey.learners._classic._k_means import _first_centres, k_means
from tests.mixed_tables import mixed_table

seeds = pytest.mark.parametrize("seed", range(4))


def encoded(seed, **options):
    X, y = mixed_table(seed, **options)
    schema = Schema.infer(X)
    return Sample(schema.encode(X), schema.sizes, y.cat.codes.to_numpy(np.int64), 4)


def test_order_is_a_stable_sort_even_of_numbers_that_differ_in_their_last_bit():
    rng = np.random.default_rng(0)
    close = 1 + rng.integers(50, size=300) * np.finfo(float).eps
    extreme = rng.choice([-1e308, -5e-324, -0.0, 0.0, 5e-324, 1e308, np.nan, -np.nan], 300)
    codes = rng.choice([0, 1, 3, np.nan], 300)
    values = np.column_stack([rng.normal(size=300).round(1), close, codes, extreme, -close])
    sample = Sample(values, np.array([0, 0, 4, 0, 0]), np.zeros(300, np.int64), 1)
    np.testing.assert_array_equal(sample.order, np.argsort(values.T, axis=1, kind="stable"))


@seeds
def test_naive_bayes(seed):
    sample, new = encoded(seed), encoded(seed + 10).values
    expected = np.tile(np.bincount(sample.labels, minlength=4) + 1.0, (len(new), 1))
    for column, size in enumerate(sample.sizes):
        cells, known = sample.values[:, column], ~np.isnan(new[:, column])
        gap = np.diff(np.unique(cells[~np.isnan(cells)])).mean()
        for label in range(4):
            own, asked = cells[(sample.labels == label) & ~np.isnan(cells)], new[known, column]
            if size:
                mass = ((own == asked[:, None]).sum(axis=1) + 1) / (len(own) + size)
            else:
                own, asked = (
                    np.rint(own / gap) * gap if len(own) else [0],
                    np.rint(asked / gap) * gap,
                )
                law = norm(np.mean(own), max(np.std(own), gap / 6))
                mass = np.maximum(law.cdf(asked + gap / 2) - law.cdf(asked - gap / 2), 1e-75)
            expected[known, label] *= mass
    expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(NaiveBayes()._learn(sample).probabilities(new), expected, atol=1e-9)


@seeds
@pytest.mark.parametrize("k", [1, 4])
def test_ibk(seed, k):
    sample, new = encoded(seed), encoded(seed + 10).values
    sample = sample.take(np.random.default_rng(seed).integers(120, size=120))  # twins tie
    low, high = np.nanmin(sample.values, axis=0), np.nanmax(sample.values, axis=0)
    train, expected = (sample.values - low) / (high - low), []
    for row in (new - low) / (high - low):
        other = np.fmax(train, row)
        gaps = np.where(np.isnan(train - row), np.maximum(other, 1 - other), train - row)
        gaps = np.where(sample.sizes > 0, train != row, np.nan_to_num(gaps, nan=1.0))
        distances = (gaps**2).sum(axis=1)
        near = distances <= np.sort(distances)[k - 1] + 1e-12
        votes = np.bincount(sample.labels[near], minlength=4) + 1 / 120
        expected.append(votes / votes.sum())
    np.testing.assert_allclose(IBk(k)._learn(sample).probabilities(new), expected)


@seeds
@pytest.mark.parametrize("cost", [0.01, 1.0, 3.0])
def test_smo_finds_the_weights_that_libsvm_does(seed, cost):
    X, y = mixed_table(seed, n_classes=2)
    X, y = pd.concat([X, X[:40]]), pd.concat([y, y[:40]])
    filled = X.fillna({**X.mode().iloc[0], **X.mean(numeric_only=True)})
    features = pd.get_dummies(filled, dtype=float).drop(columns=["site_west", "smoker_yes"])
    features = (features - features.min()) / (features.max() - features.min())
    reference = SVC(kernel="linear", C=cost, tol=1e-7).fit(features, y.cat.codes)
    model = SMO(cost, tol=1e-5).fit(X, y).model_
    outputs = model.coding.features(Schema.infer(X).encode(X)) @ model.weights[0]
    expected = -reference.decision_function(features)
    np.testing.assert_allclose(outputs + model.intercepts[0], expected, atol=5e-3)


def slow_one_r(cells, labels, least):
    """The predictions of one numeric column's rule for its own training rows."""
    buckets = []

    def counts(rows):
        return np.bincount(labels[rows], minlength=4)

    for value in np.unique(cells[~np.isnan(cells)]):
        rows = cells == value
        last = counts(buckets[-1]) if buckets else None
        if buckets and (last.max() < least or last.argmax() == counts(rows).argmax()):
            buckets[-1] |= rows
        else:
            buckets.append(rows)
    return sum(rows * counts(rows).argmax() for rows in [*buckets, np.isnan(cells)])


@seeds
@pytest.mark.parametrize("least", [1, 6])
def test_one_r(seed, least):
    sample = encoded(seed)
    rules = [
        slow_one_r(cells, sample.labels, 0 if size else least)
        for cells, size in zip(sample.columns, sample.sizes, strict=True)
    ]
    best = max(rules, key=lambda rule: (rule == sample.labels).sum())
    predicted = OneR(least)._learn(sample).probabilities(sample.values).argmax(axis=1)
    np.testing.assert_array_equal(predicted, best)


def slow_cuts(cells, labels):
    def bits(part):
        return entropy(np.bincount(part), base=2)

    distinct = np.unique(cells)
    candidates = (distinct[1:] + distinct[:-1]) / 2
    if not len(candidates):
        return []
    sides = [(labels[cells <= cut], labels[cells > cut]) for cut in candidates]
    left = [round(sum(len(side) * bits(side) for side in pair), 8) for pair in sides]
    best = np.argmin(left)
    cost = math.log2(len(candidates) * (3 ** len(set(labels)) - 2))
    cost += sum(len(set(side)) * bits(side) for side in sides[best]) - len(set(labels)) * bits(
        labels
    )
    if len(labels) * bits(labels) - left[best] <= max(cost, 1e-8):
        return []
    low = cells <= candidates[best]
    lower, upper = (slow_cuts(cells[rows], labels[rows]) for rows in (low, ~low))
    return [*lower, candidates[best], *upper]


@seeds
def test_discretisation(seed):
    sample = encoded(seed)
    bins = discretise(sample)
    assert len(cuts_of(sample, bins, 0))
    for column in np.flatnonzero(sample.sizes == 0):
        known = ~np.isnan(sample.columns[column])
        expected = slow_cuts(sample.columns[column, known], sample.labels[known])
        np.testing.assert_allclose(cuts_of(sample, bins, column), expected)


def slow_merit(bins, labels, subset):
    cells = defaultdict(list)
    for row, label in enumerate(labels):
        cells[tuple(bins[sorted(subset), row])].append(label)
    correct = 0
    for members in cells.values():
        for label in members:
            scores = np.bincount(members[1:], minlength=4) - (np.arange(4) == label)
            if scores.max() <= 0:
                scores = np.bincount(labels, minlength=4) - (np.arange(4) == label)
            correct += scores.argmax() == label
    return correct


@seeds
def test_decision_table_search(seed):
    rng = np.random.default_rng(seed)
    bins = rng.integers(3, size=(6, 90), dtype=np.int32)
    labels = np.where(rng.random(90) < 0.8, (bins[1] > 0) + (bins[4] > 1) * 2, bins[2])
    open_list = [best := (slow_merit(bins, labels, ()), frozenset())]
    n_stale = 0
    while open_list and n_stale < 5:
        subset, n_stale = open_list.pop(0)[1], n_stale + 1
        for column in sorted(set(range(6)) - subset):
            child = slow_merit(bins, labels, subset | {column}), subset | {column}
            open_list = sorted([*open_list, child], key=lambda entry: -entry[0])[:5]
            if child[0] > best[0]:
                best, n_stale = child, 0
    assert select_columns(bins, labels, 4, 5) == sorted(best[1])


@seeds
def test_k_means_settles_where_lloyd_does(seed):
    rows = np.random.default_rng(seed).normal(size=(80, 3))
    scaled = rows / np.ptp(rows, axis=0)
    start = scaled[_first_centres(rows, 3, seed)]
    # Only differences beyond a column's range would be cut short, and there are none.
    expected = KMeans(3, init=start, n_init=1, tol=0).fit(scaled).labels_
    np.testing.assert_array_equal(k_means(rows, np.zeros(3, np.int64), 3, seed), expected)


@pytest.mark.parametrize("most_for_newton", [0, 1000])
def test_logistic_regression(most_for_newton, monkeypatch):
    monkeypatch.setattr(_logistic, "_MOST_NEWTON_WEIGHTS", most_for_newton)
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=100)
    features = np.vstack([np.ones(100), rng.normal(labels, size=(2, 100))])

    def loss(flat):
        weights = flat.reshape(2, 3)
        scores = np.vstack([weights @ features, np.zeros(100)])
        fit = logsumexp(scores, axis=0).sum() - scores[labels, np.arange(100)].sum()
        return fit + 0.5 * np.square(weights[:, 1:]).sum()

    found = _logistic.fit_logistic(features, labels, 3, 0.5 * np.eye(2))
    np.testing.assert_allclose(found.ravel(), minimize(loss, np.zeros(6)).x, atol=2e-3)
