import numpy as np
import pytest
from scipy import stats

from covey.stats import Jackknife


def interval(values, groups=None, *, cross_validated=False):
    tested = np.ones(values.shape, bool)
    jackknife = Jackknife.of(tested, groups, cross_validated=cross_validated)
    means = jackknife.totals(values) / jackknife.totals(tested)
    np.testing.assert_allclose(means, jackknife.kept @ values.T / jackknife.kept.sum(1)[:, None])
    return np.array(jackknife.figure(means, unit=1e-9).interval)


def test_the_mean_of_new_rows_gets_students_interval():
    values = np.random.default_rng(0).uniform(size=40)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    np.testing.assert_allclose(interval(values[None]), expected)


def test_a_group_counts_once():
    values, groups = np.random.default_rng(0).normal(size=(1, 30)), np.arange(30).repeat(5)
    np.testing.assert_allclose(interval(values[:, groups], groups), interval(values))


def test_repeats_that_disagree_widen_it_as_the_rule_says():
    rng = np.random.default_rng(0)
    values = rng.uniform(size=40) + rng.uniform(size=(3, 40))
    between = (values - values.mean(axis=1, keepdims=True)).var(axis=0, ddof=1).mean()
    factor = 1 + 7 * between / values.mean(axis=0).var()
    widths = [np.ptp(interval(values, cross_validated=own)) for own in (False, True)]
    assert widths[1] / widths[0] == pytest.approx(factor**0.5)


@pytest.mark.parametrize("n_repeats", [1, 3])
def test_one_set_of_folds_is_not_taken_for_stability(n_repeats):
    values = np.tile(np.random.default_rng(0).uniform(size=49), (n_repeats, 1))
    widths = [np.ptp(interval(values, cross_validated=own)) for own in (False, True)]
    assert widths[1] / widths[0] == pytest.approx((1 + 14 / 49**0.5) ** 0.5)


def test_one_group_gives_no_interval():
    with np.errstate(invalid="ignore"):
        assert np.isnan(interval(np.arange(9.0)[None], np.zeros(9, int))).all()
