from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from scipy import stats as reference

from covey import stats
from covey._errors import CoveyError
from covey.stats._differences import effective_rows, tuning_verdict


def table_with_mean_ranks(mean_ranks, n_datasets):
    """Rankings, some with ties, found by swapping and tying until the means are right."""
    rng = np.random.default_rng(0)
    k = len(mean_ranks)
    table = np.tile(np.arange(1.0, k + 1), (n_datasets, 1))

    def distance(ranks):
        return np.square(ranks.mean(axis=0) - mean_ranks).sum()

    while distance(table) > 1e-12:
        trial, row = table.copy(), rng.integers(n_datasets)
        trial[row, rng.integers(k, size=2)] = rng.integers(2 * k + 3, size=2) / 2
        trial[row] = reference.rankdata(trial[row])
        if distance(trial) <= distance(table) + 1e-12:
            table = trial
    return table


def test_t_test_is_the_paired_test_with_a_wider_variance():
    differences = np.random.default_rng(0).normal(0.02, 0.05, 30)
    plain = reference.ttest_1samp(differences, 0)
    found = stats.corrected_t_test([*differences, np.nan], test_share_ratio=0)
    assert (found.statistic, found.p_value) == pytest.approx((plain.statistic, plain.pvalue))
    found = stats.corrected_t_test(differences, test_share_ratio=1 / 9)
    assert found.statistic == pytest.approx(plain.statistic / np.sqrt(1 + 30 / 9))
    assert found.p_value == pytest.approx(2 * reference.t.sf(abs(found.statistic), 29))


def test_t_test_without_variance():
    assert stats.corrected_t_test([0, 0.1 + 0.2 - 0.3], test_share_ratio=0.5).p_value == 1
    found = stats.corrected_t_test([0.7 - 0.8, 0.2 - 0.3, -0.1], test_share_ratio=0.5)
    assert (found.statistic, found.p_value) == (-np.inf, 0.25)


def test_holm():
    found = stats.holm_adjust([[0.01, 0.04, np.nan], [0.03, 0.005, 0.9]])
    np.testing.assert_allclose(found, [[0.04, 0.09, np.nan], [0.09, 0.025, 0.9]])
    assert stats.holm_adjust([0.6, 0.6]).tolist() == [1, 1]
    assert stats.holm_adjust([]).size == 0


@pytest.mark.parametrize(
    ("mean_ranks", "published"),
    [([3.6, 5.2, 3.3, 1.6, 1.5, 5.8], 85.88), ([4.1, 4.2, 3.65, 2.65, 2.8, 3.6], 1.22)],
)
def test_friedman_gives_the_published_statistic(mean_ranks, published):
    found = stats.friedman_test(table_with_mean_ranks(mean_ranks, 10))
    assert found.mean_ranks == pytest.approx(mean_ranks)
    assert found.statistic == pytest.approx(published, abs=0.005)
    assert found.p_value == pytest.approx(reference.f.sf(found.statistic, 5, 45), abs=0.02)


@pytest.mark.parametrize(("wins", "losses", "ties"), [(4, 1, 0), (7, 1, 0), (8, 2, 3), (30, 15, 0)])
def test_friedman_of_two_methods_is_the_sign_test(wins, losses, ties):
    errors = [[0, 1]] * wins + [[1, 0]] * losses + [[1, 1]] * ties
    expected = reference.binomtest(wins, wins + losses).pvalue
    assert stats.friedman_test(errors).p_value == pytest.approx(expected)


@pytest.mark.parametrize(("most_deals", "tolerance"), [(99_999, 1e-12), (60, 0.1)])
def test_friedman_counts_every_arrangement_of_the_ranks(most_deals, tolerance, monkeypatch):
    monkeypatch.setattr("covey.stats._significance._MOST_DEALS", most_deals)
    errors = np.array([[1, 2, 3, 4], [1, 1, 4, 3], [2, 1, 3, 4]])
    ranks = reference.rankdata(errors, axis=1)
    tables = np.array([ranks, *product(*map(permutations, ranks))])
    observed, *dealt = np.square(tables.sum(axis=1)).sum(axis=1)
    expected = np.mean(np.array(dealt) >= observed)
    assert stats.friedman_test(errors).p_value == pytest.approx(expected, abs=tolerance)


def test_friedman_matches_scipy():
    errors = np.random.default_rng(0).random((12, 4))
    expected = reference.friedmanchisquare(*errors.T).statistic
    assert stats.friedman_test(errors).chi_square == pytest.approx(expected)


def test_ranks_at_the_extremes():
    tied = [[0.3, 0.1 + 0.2, 0.3]] * 4
    assert stats.friedman_test(tied).p_value == 1
    assert (stats.nemenyi_test(tied).p_values == 1).all()
    unanimous = stats.friedman_test([[1, 2, 3]] * 2)
    assert (unanimous.statistic, unanimous.p_value) == (np.inf, pytest.approx(1 / 6))


@pytest.mark.parametrize(("n_datasets", "published"), [(4, 3.77), (10, 2.38)])
def test_nemenyi(n_datasets, published):
    posthocs = pytest.importorskip("scikit_posthocs")
    errors = (np.random.default_rng(0).random((n_datasets, 6)) + np.arange(6) / 5).round(1)
    found = stats.nemenyi_test(errors)
    assert found.critical_difference == pytest.approx(published, abs=0.005)
    np.testing.assert_allclose(found.p_values, posthocs.posthoc_nemenyi_friedman(errors), atol=1e-8)


@pytest.mark.parametrize("successes", [0, 7, 20])
def test_wilson_matches_scipy(successes):
    expected = reference.binomtest(successes, 20).proportion_ci(0.9, "wilson")
    assert stats.wilson_interval(successes, 20, confidence=0.9) == pytest.approx(tuple(expected))


def test_permutation_p_value_counts_ties_and_failures():
    assert stats.permutation_p_value(0.1 + 0.2, [0.3, 0.1, 0.2, np.nan]) == 3 / 5
    assert stats.permutation_p_value(0.9, [0.5] * 99) == 0.01
    assert stats.permutation_p_value(np.nan, [0.5]) == 1


def test_q_statistic():
    first = np.repeat([True, True, False, False], [5, 2, 1, 3])
    second = np.repeat([True, False, True, False], [5, 2, 1, 3])
    perfect = np.ones(11, bool)
    assert stats.q_statistic([first, second]) == pytest.approx(13 / 17)
    assert stats.q_statistic([first, first, ~first]) == pytest.approx(-1 / 3)
    assert stats.q_statistic([perfect, perfect]) == 1
    assert stats.q_statistic([perfect, first]) == 0
    assert np.isnan(stats.q_statistic([first]))


def test_stability_is_kunchevas_index_for_sets_of_one_size():
    selected = np.zeros((2, 50), bool)
    selected[0, :10] = selected[1, 4:14] = True
    assert stats.selection_stability(selected) == pytest.approx((6 * 50 - 100) / (10 * 40))
    assert stats.selection_stability(selected[[0, 0, 0]]) == 1
    assert np.isnan(stats.selection_stability(np.ones((3, 5), bool)))


def test_random_sets_of_different_sizes_are_not_stable():
    selected = np.random.default_rng(0).random((30, 2000)) < np.linspace(0.01, 0.2, 30)[:, None]
    assert abs(stats.selection_stability(selected)) < 0.01


@pytest.mark.parametrize(
    "call",
    [
        lambda: stats.corrected_t_test([0.1], test_share_ratio=0.1),
        lambda: stats.corrected_t_test([0.1, 0.2], test_share_ratio=-1),
        lambda: stats.holm_adjust([5]),
        lambda: stats.friedman_test([[1, 2, 3]]),
        lambda: stats.friedman_test([[1, 2], [1, np.nan]]),
        lambda: stats.nemenyi_test([[1, 2], [1, 2]], alpha=5),
        lambda: stats.wilson_interval(3, 2),
        lambda: stats.wilson_interval(1, 2, confidence=95),
        lambda: stats.q_statistic([[0, 2], [1, 1]]),
        lambda: stats.selection_stability([True, False]),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(CoveyError):
        call()


@pytest.mark.parametrize(
    ("differences", "n_effective", "verdict"),
    [
        ([0.1, 0.12] * 5, 100, "better"),
        ([-0.1, -0.12] * 5, 100, "worse"),
        ([0.0] * 10, 200, "equivalent"),
        ([0.0] * 10, 190, "inconclusive"),
        ([0.3, -0.1] * 5, 1000, "inconclusive"),
        ([0.5, np.nan], 1000, "inconclusive"),
        ([np.nan], 1000, "inconclusive"),
    ],
)
def test_tuning_verdict(differences, n_effective, verdict):
    found = tuning_verdict(differences, test_share_ratio=1 / 9, n_effective=n_effective)
    assert found.verdict == verdict


def test_tuning_interval():
    found = tuning_verdict([0.0, 0.1] * 5, test_share_ratio=1 / 9, n_effective=98)
    radius = np.hypot(2.262157 * np.sqrt(0.025 / 9 * (1 / 10 + 1 / 9)), 0.04)
    assert found.interval == pytest.approx((0.05 - radius, 0.05 + radius))


def test_effective_rows():
    labels = np.repeat([0, 1], [80, 20])
    rows = stats.ClassPredictions.of_one_model(labels, labels, np.eye(2)[labels])
    assert effective_rows(stats.ACCURACY, rows) == 100
    assert effective_rows(stats.AUC, rows) == pytest.approx(64)
    grouped = replace(rows, groups=np.arange(100) // 4)
    assert effective_rows(stats.AUC, grouped) == pytest.approx(16)
