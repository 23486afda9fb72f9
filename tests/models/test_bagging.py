from itertools import product
from typing import ClassVar

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline

from covey import CoveyError, CoveyWarning
from covey.folds._store import Memo
from covey.learners import J48, IBk, NaiveBayes, OneR
from covey.models import EvolvedBaggingClassifier
from covey.models.estimators._bagging_evolution import (
    Ballots,
    Evolution,
    creep,
    crossover,
    roulette,
)
from tests.mixed_tables import mixed_table


def small(estimators=None, **options):
    defaults = {"n_slots": 4, "n_generations": 5, "cv": 3, "random_state": 0}
    return EvolvedBaggingClassifier(estimators, **defaults | options)


def assert_same(first, second):
    np.testing.assert_equal(first.history_, second.history_)
    np.testing.assert_array_equal(first.chromosome_, second.chromosome_)
    new = mixed_table(9)[0]
    np.testing.assert_array_equal(first.predict_proba(new), second.predict_proba(new))


@pytest.fixture
def fits(monkeypatch):
    """The samples on which IBk has been fitted."""
    samples, learn = [], IBk._learn
    monkeypatch.setattr(IBk, "_learn", lambda self, rows: samples.append(rows) or learn(self, rows))
    return samples


def test_errors_are_those_of_a_plain_majority_vote():
    rng = np.random.default_rng(0)
    votes, truth = rng.integers(-1, 3, (4, 2, 50), np.int8), rng.integers(3, size=50)
    chromosomes = np.array(list(product(range(3), repeat=4)))
    expected = []
    for genes in chromosomes:
        wrong = 0
        for row, label in enumerate(truth):
            cast = [votes[slot, allele - 1, row] for slot, allele in enumerate(genes) if allele]
            wrong += cast.count(label) == 0 or max(range(3), key=cast.count) != label
        expected.append(wrong / 50)
    np.testing.assert_allclose(Ballots(votes, truth, 3).errors(chromosomes), expected)


def test_the_operators_are_the_published_ones():
    rng = np.random.default_rng(0)
    assert roulette(np.array([0.1, 0.3]), 10_000, rng).mean() == pytest.approx(0.25, abs=0.02)

    children = crossover(np.zeros((2000, 5), int), np.ones((2000, 5), int), 0.8, rng)
    assert (children[:2000] + children[2000:] == 1).all()
    assert (np.diff(children[:2000]) >= 0).all()
    assert not children[:2000, 0].any()
    assert children[:2000, -1].mean() == pytest.approx(0.8, abs=0.03)

    alleles, counts = np.unique(creep(np.zeros((2000, 5), int), 10, 0.1, rng), return_counts=True)
    assert alleles.tolist() == [0, 1, 10]
    np.testing.assert_allclose(counts / 10_000, [0.9, 0.05, 0.05], atol=0.01)


@pytest.mark.parametrize("size_weight", [0.0, 0.1, 1.0])
def test_the_winner_is_the_best_ever_seen_and_never_empty(size_weight):
    rng = np.random.default_rng(0)
    ballots = Ballots(rng.integers(2, size=(3, 2, 6)), rng.integers(2, size=6), 2)
    evolution = Evolution(21, 40, 0.8, 0.3, size_weight)
    winner, history = evolution.run(ballots, rng)
    every = np.array(list(product(range(3), repeat=3))[1:])
    assert winner.any()
    assert history["best_fitness"][-1] == evolution.fitness(ballots, winner[None])[0]
    assert history["best_fitness"][-1] == evolution.fitness(ballots, every).min()
    assert (np.diff(history["best_fitness"]) <= 0).all()
    blend = (1 - size_weight) * history["inner_error"] + size_weight * history["n_members"] / 3
    np.testing.assert_allclose(history["best_fitness"], blend)
    assert len(blend) == 41


def test_each_member_is_fitted_once_on_a_sample_shared_by_the_pool(fits):
    model = small([IBk(1), IBk(3)], n_generations=50).fit(*mixed_table())
    assert len(fits) == 3 * 4 * 2 + len(model.estimators_)
    assert fits[0] is fits[1]
    assert set(model.composition_) <= {"IBk", "IBk-2"}


def test_without_evolution_the_pool_fills_the_slots_in_turn(fits):
    model = small([IBk(), OneR()], n_slots=5, n_generations=0).fit(*mixed_table())
    assert model.estimator_names_ == ["IBk", "OneR", "IBk", "OneR", "IBk"]
    assert model.composition_ == {"IBk": 3, "OneR": 2}
    assert len({sample.values.tobytes() for sample in fits}) == len(fits) == 3
    assert model.history_ == {}
    assert -1 <= model.q_statistic_ <= 1
    assert "dose" in str(model.estimators_[1])


def test_the_shortcut_for_classic_learners_changes_nothing():
    pool = [NaiveBayes(), J48(), OneR()]
    wrapped = [make_pipeline(learner) for learner in pool]
    assert_same(small(pool).fit(*mixed_table()), small(wrapped).fit(*mixed_table()))


def test_two_workers_agree_with_one():
    assert_same(small(n_jobs=1).fit(*mixed_table()), small(n_jobs=2).fit(*mixed_table()))


@pytest.mark.parametrize("in_file", [True, False])
def test_the_store_gives_back_only_what_is_the_same(fits, in_file, tmp_path):
    X, y = mixed_table()
    store = tmp_path / "results.sqlite" if in_file else Memo()

    def inner_fits(pool, X, y, **options):
        fits.clear()
        model = small(pool, store=store, **options).fit(X, y)
        count = len(fits) - len(model.estimators_)
        assert_same(model, small(pool, **options).fit(X, y))
        return count

    assert inner_fits([IBk()], X, y) == 12
    assert inner_fits([IBk()], X, y, size_weight=0.5) == 0
    assert inner_fits([IBk(2), IBk()], X, y) == 12
    assert inner_fits([IBk()], X, y, n_slots=5) == 3
    assert inner_fits([IBk()], X, y, random_state=1) == 12
    assert inner_fits([IBk()], X.assign(dose=-X.noise), y) == 12
    assert inner_fits([IBk()], X, y.astype(str)) == 12
    assert inner_fits([make_pipeline(IBk())], X, y) == 12
    assert inner_fits([make_pipeline(IBk())], X, y) == 0


class GroupSpy(DummyClassifier):
    """Its only column is the row's group."""

    overlaps: ClassVar[list] = []

    def fit(self, X, y, groups=None):
        np.testing.assert_array_equal(groups, X[:, 0])
        self.seen_ = set(groups)
        return super().fit(X, y)

    def predict(self, X):
        self.overlaps.append(bool(self.seen_ & set(X[:, 0])))
        return super().predict(X)


def test_inner_folds_keep_groups_whole_and_members_get_them():
    groups = np.arange(60) // 4
    small([GroupSpy()]).fit(groups[:, None], np.arange(60) % 2, groups=groups)
    assert GroupSpy.overlaps[:12] == [False] * 12


class FailsOnAllRows(NaiveBayes):
    def fit(self, X, y):
        if len(X) == 120:
            raise MemoryError("too many rows")
        return super().fit(X, y)


def test_another_learner_steps_in_if_every_winner_fails():
    model = small([FailsOnAllRows(), DummyClassifier()], n_slots=1)
    with pytest.warns(CoveyWarning, match="too many rows"):
        model.fit(*mixed_table())
    assert model.composition_ == {"DummyClassifier": 1}
    assert np.isnan(model.q_statistic_)


@pytest.mark.parametrize(
    "option",
    [{"n_slots": 0}, {"population_size": 1}, {"n_generations": -1}, {"size_weight": 2}],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(CoveyError, match=f"{next(iter(option))} must be"):
        small(**option).fit(*mixed_table())
