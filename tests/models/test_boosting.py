import numpy as np
import pytest
from sklearn.datasets import make_classification, make_gaussian_quantiles
from sklearn.dummy import DummyClassifier

from covey.learners import DecisionStump, IBk, NaiveBayes
from covey.models import HeterogeneousBoostingClassifier
from covey.models.estimators._boosting import resample


def boost(pool, X, y, n_rounds=10, groups=None):
    model = HeterogeneousBoostingClassifier(pool, n_rounds=n_rounds, random_state=0)
    return model.fit(X, y, groups=groups)


def test_weights_follow_samme():
    X, y = make_gaussian_quantiles(n_samples=300, n_classes=3, random_state=0)
    model = boost([DecisionStump()], X, y)
    assert len(model.estimators_) == 10
    weights = np.ones(300)
    for member, say in zip(model.estimators_, model.estimator_weights_, strict=True):
        wrong = member.predict(X) != y
        error = np.average(wrong, weights=weights)
        assert say == pytest.approx(np.log((1 - error) / error) + np.log(2))
        weights *= np.exp(say * wrong)


def test_boosted_stumps_learn_a_circle():
    X, y = make_gaussian_quantiles(n_samples=900, n_classes=2, random_state=0)
    assert DecisionStump().fit(X[:400], y[:400]).score(X[400:], y[400:]) < 0.7
    assert boost([DecisionStump()], X[:400], y[:400], 50).score(X[400:], y[400:]) > 0.9


def test_a_learner_is_judged_on_rows_and_groups_that_it_has_not_seen():
    X, y = make_classification(150, 30, n_redundant=0, n_clusters_per_class=1, random_state=0)
    pool = [IBk(), NaiveBayes()]
    assert boost(pool, X, y, 1).composition_ == {"NaiveBayes": 1}
    # Among five copies of each row, the nearest neighbour only seems to be the best.
    rows = np.arange(150).repeat(5)
    assert boost(pool, X[rows], y[rows], 1).composition_ == {"IBk": 1}
    assert boost(pool, X[rows], y[rows], 1, groups=rows).composition_ == {"NaiveBayes": 1}


@pytest.mark.parametrize("groups", [None, np.arange(12) // 3])
def test_rows_are_drawn_in_proportion_to_their_weights(groups):
    rng, weights = np.random.default_rng(0), np.arange(1, 13) / 78
    drawn = np.hstack([resample(weights, groups, rng)[0] for _ in range(2000)])
    np.testing.assert_allclose(np.bincount(drawn) / len(drawn), weights, atol=0.008)


def test_perfect_and_useless_learners_still_make_an_ensemble():
    X, y = np.repeat([[0.0], [1.0]], 20, axis=0), np.repeat([0, 1], 20)
    perfect = boost([DecisionStump()], X, y)
    assert np.isfinite(perfect.estimator_weights_).all()
    assert perfect.score(X, y) == 1
    useless = boost([DummyClassifier(strategy="constant", constant=1)], X[:30], y[:30])
    assert useless.estimator_weights_.tolist() == [1.0]
