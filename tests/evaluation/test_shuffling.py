from collections import Counter

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from covey import CoveyClassifier, evaluate
from covey.evaluation._shuffling import shuffle_labels


def table(seed, signal, n_rows=40):
    y = np.arange(n_rows) % 2
    return np.random.default_rng(seed).normal(size=(n_rows, 3)) + signal * y[:, None], y


def test_groups_with_one_label_swap_it_whole():
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.repeat(np.arange(8), np.arange(1, 9)))
    labels = (groups < 3).astype(int)
    outcomes = set()
    for _ in range(30):
        shuffled = labels[shuffle_labels(labels, groups, rng)]
        pairs = frozenset(zip(groups, shuffled, strict=True))
        assert sorted(label for _, label in pairs) == [0] * 5 + [1] * 3
        outcomes.add(pairs)
    assert len(outcomes) > 15


def test_mixed_groups_keep_their_sets_of_labels():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(8), [2, 2, 2, 2, 3, 3, 3, 5])
    labels = rng.integers(3, size=len(groups))

    def sets(own):
        return Counter(tuple(sorted(own[groups == group])) for group in range(8))

    shuffles = [labels[shuffle_labels(labels, groups, rng)] for _ in range(30)]
    assert all(sets(shuffled) == sets(labels) for shuffled in shuffles)
    assert len(set(map(tuple, shuffles))) == 30


def test_signal_gets_the_smallest_p():
    result = evaluate(GaussianNB(), *table(0, 2), cv=3, n_repeats=1, n_permutations=19)
    assert result.permutations.p_value == 1 / 20
    assert np.mean(result.permutations.estimates) == pytest.approx(0.5, abs=0.06)
    assert "p = 0.05" in str(result)


def test_p_is_spread_evenly_on_noise_that_groups_share():
    """Rows of a group are near copies, so shuffling rows would give too narrow a null."""
    groups, p_values, spreads = np.repeat(np.arange(12), 5), [], []
    for seed in range(16):
        X, y = table(seed, 0, 12)
        options = {"groups": groups, "cv": 2, "n_repeats": 1, "n_permutations": 9}
        result = evaluate(KNeighborsClassifier(1), X[groups], y[groups], **options)
        p_value, estimates = result.permutations
        assert p_value == (1 + np.sum(np.array(estimates) >= result.estimate - 1e-12)) / 10
        p_values.append(p_value)
        spreads.append(np.std(estimates, ddof=1))
    assert 0.4 < np.mean(p_values) < 0.8
    assert np.mean(spreads) > 1.5 * np.sqrt(0.25 / len(groups))


def test_the_store_and_the_workers_change_nothing(tmp_path, monkeypatch):
    def permutations(count, **options):
        model = CoveyClassifier("svm", n_trials=4, cv=2)
        design = {"cv": 2, "n_repeats": 1, "metric": "roc_auc", "n_permutations": count}
        return evaluate(model, *table(1, 0.5), **design, **options).permutations

    plain, store = permutations(4), tmp_path / "results.sqlite"
    assert permutations(2, store=store).estimates == plain.estimates[:2]
    assert permutations(4, store=store, n_jobs=2) == plain
    monkeypatch.setattr(
        "covey.models.Procedure.fit_in_unit", lambda *_, **__: pytest.fail("fitted again")
    )
    assert permutations(4, store=store) == plain


def sized_by_label(seed, signal):
    """Four in five rows are of one class, but only half of the groups."""
    groups = np.repeat(np.arange(24), [8, 2] * 12)
    y = groups % 2
    X = np.random.default_rng(seed).normal(size=(len(y), 2)) + signal * y[:, None]
    return evaluate(GaussianNB(), X, y, groups=groups, cv=2, n_repeats=1, n_permutations=9)


def test_noise_is_not_significant_where_a_groups_size_goes_with_its_label():
    results = [sized_by_label(seed, 0) for seed in range(12)]
    assert all(result.estimate > max(result.permutations.estimates) for result in results)
    assert 0.35 < np.mean([result.permutations.p_value for result in results]) < 0.75


def test_the_test_of_such_groups_finds_a_signal_and_says_what_it_compared():
    result = sized_by_label(0, 2)
    assert "the AUC has p = 0.1" in " ".join(str(result).split())
    page = result._repr_html_()
    assert "Histogram of the AUC" in page
    assert "(AUC − ½)·√(n₁n₀)" in page
