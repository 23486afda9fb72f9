import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from covey import BlendClassifier, CoveyError, CoveyWarning
from covey.learners import J48, IBk, NaiveBayes

X, y = make_classification(200, 6, n_informative=4, n_classes=3, class_sep=2, random_state=0)


@parametrize_with_checks([BlendClassifier([NaiveBayes(), J48()], cv=2)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_useless_member_keeps_only_its_equal_share():
    blend = BlendClassifier([("svc", SVC()), DummyClassifier()], random_state=0)
    blend.fit(X[:150], y[:150])
    assert blend.weights_ == pytest.approx({"svc": 0.75, "DummyClassifier": 0.25}, abs=0.03)
    assert blend.score(X[150:], y[150:]) > 0.85


def test_weights_come_from_held_out_groups_not_from_memory():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 2)
    labels = groups % 2
    twins = rng.normal(size=(100, 12))[groups] + np.eye(12)[0] * 1.5 * labels[:, None]
    blend = BlendClassifier([IBk(), NaiveBayes()], random_state=0)
    assert blend.fit(twins, labels).weights_["IBk"] > 0.5
    assert blend.fit(twins, labels, groups).weights_["IBk"] < 0.5


def test_failures_are_dropped_and_named():
    with pytest.warns(CoveyWarning, match="SVC failed with"):
        blend = BlendClassifier([SVC(C=-1), LogisticRegression()]).fit(X, y)
    assert blend.weights_ == {"LogisticRegression": 1.0}
    with pytest.raises(CoveyError, match=r"No classifier of the pool works.*'C' parameter"):
        BlendClassifier([SVC(C=-1)]).fit(X, y)


def test_a_store_spares_the_inner_folds(tmp_path, monkeypatch):
    blend = BlendClassifier([NaiveBayes(), J48()], store=tmp_path / "store", random_state=0)
    first = blend.fit(X, y).predict_proba(X)
    fits, fit = [], J48.fit
    monkeypatch.setattr(J48, "fit", lambda self, X, y: fits.append(len(y)) or fit(self, X, y))
    np.testing.assert_array_equal(blend.fit(X, y).predict_proba(X), first)
    assert fits == [len(y)]
