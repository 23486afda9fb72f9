"""What evolved bagging and heterogeneous boosting both promise."""

from functools import partial

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import covey
from covey import CoveyError, CoveyWarning
from covey.learners import IBk, NaiveBayes, OneR
from covey.models import EvolvedBaggingClassifier, HeterogeneousBoostingClassifier
from tests.mixed_tables import mixed_table

SMALL = {
    "evolved": partial(EvolvedBaggingClassifier, n_slots=3, n_generations=2, cv=2, random_state=0),
    "plain": partial(EvolvedBaggingClassifier, n_slots=3, n_generations=0, random_state=0),
    "boosted": partial(HeterogeneousBoostingClassifier, n_rounds=3, random_state=0),
}
each = pytest.mark.parametrize("ensemble", SMALL.values(), ids=SMALL)


class Broken(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise RuntimeError("out of order")

    def predict(self, X):
        raise AssertionError


@parametrize_with_checks([make() for make in SMALL.values()])
def test_estimator_checks(estimator, check):
    check(estimator)


@each
def test_shares_are_the_weighted_votes_of_the_members(ensemble):
    (X, y), (new, truth) = mixed_table(0), mixed_table(1)
    model = ensemble().fit(X, y)
    votes = [member.predict(new)[:, None] == model.classes_ for member in model.estimators_]
    shares = np.average(votes, axis=0, weights=model.estimator_weights_)
    np.testing.assert_allclose(model.predict_proba(new), shares)
    assert sum(model.composition_.values()) == len(model.estimator_names_) == len(votes)
    assert model.score(new, truth) > 0.6


@each
def test_the_model_file_keeps_an_ensemble(ensemble, tmp_path):
    X, y = mixed_table()
    model = ensemble([("near", IBk(3)), OneR()]).fit(X, y)
    covey.save(model, tmp_path / "model.covey")
    loaded = covey.load(tmp_path / "model.covey")
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert loaded.composition_ == model.composition_
    np.testing.assert_equal(loaded.history_, model.history_)


def test_the_model_file_keeps_each_of_the_ten(tmp_path):
    X, y = mixed_table()
    model = EvolvedBaggingClassifier(n_generations=0, random_state=0).fit(X, y)
    covey.save(model, tmp_path / "model.covey")
    members = covey.load(tmp_path / "model.covey").estimators_
    assert len({type(member) for member in members}) == 10
    for loaded, original in zip(members, model.estimators_, strict=True):
        np.testing.assert_array_equal(loaded.predict_proba(X), original.predict_proba(X))
        assert str(loaded) == str(original)


@each
def test_other_classifiers_get_the_original_columns_and_a_seed(ensemble):
    X, y = mixed_table()
    by_name = make_column_transformer((SimpleImputer(), ["dose", "age"]))
    pool = [make_pipeline(by_name, ExtraTreeClassifier())]
    first, second = (ensemble(pool).fit(X, y).predict_proba(mixed_table(1)[0]) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert pool[0][-1].random_state is None


@each
def test_a_failing_learner_is_left_out_with_a_warning(ensemble):
    with pytest.warns(CoveyWarning, match="Broken failed with RuntimeError: out of order"):
        model = ensemble([Broken(), NaiveBayes()]).fit(*mixed_table())
    assert set(model.composition_) == {"NaiveBayes"}


@each
@pytest.mark.parametrize(
    ("pool", "message"),
    [
        ([Broken()], "No learner of the pool could be fitted. Broken failed"),
        ([IBk(0)], "n_neighbors must be"),
        ([LinearRegression()], "not a class"),
        ([], "one or more classifiers"),
        (OneR(), "must be a list"),
        ([OneR], "Give instances"),
    ],
)
def test_an_unusable_pool_is_explained(ensemble, pool, message):
    X, y = mixed_table(missing=0)
    with pytest.raises(CoveyError, match=message):
        ensemble(pool).fit(X[["dose"]], y.cat.codes)


@each
@pytest.mark.filterwarnings("ignore::covey.CoveyWarning")
def test_samples_may_lack_a_class(ensemble):
    X, y = np.arange(12.0)[:, None], np.array(["common"] * 11 + ["rare"])
    for pool in (None, [LogisticRegression(), NaiveBayes()]):
        probabilities = ensemble(pool).fit(X, y).predict_proba(X)
        assert probabilities.shape == (12, 2)
        assert probabilities[0, 0] > 0.5
