"""Evolutionary heterogeneous bagging (Nascimento and Coelho)."""

from typing import Any, Self

import numpy as np

from covey._storable import storable
from covey.folds import fixed_seed, make_splits
from covey.learners import share, whole_number
from covey.models.estimators._bagging_evolution import Ballots, Evolution
from covey.models.estimators._bagging_votes import Bag, held_out_votes
from covey.models.estimators._pool import (
    Failures,
    PoolClassifier,
    PoolMember,
    Rows,
    named_pool,
    report_failures,
    try_member,
)
from covey.runtime import map_units
from covey.stats import q_statistic

_PUBLISHED_FOLDS = 10
# Each final member must predict this many training rows, which also give Q if no folds do.
_PROBED_ROWS = 200


@storable("evolved_bagging")
class EvolvedBaggingClassifier(PoolClassifier):
    """Bagging in which a genetic algorithm chooses the learner of each bootstrap sample.

    A chromosome gives each slot a learner from the pool, or leaves it empty. Its fitness blends
    the cross-validated error of the members' majority vote with their number. The best one ever
    seen is fitted on all rows. A member that fails is left out of the vote, with a warning.

    Parameters
    ----------
    estimators : list of classifiers or of (name, classifier) pairs, optional
        The pool. By default, the ten classic learners of :mod:`covey.learners`.
    n_slots : int, default=10
        The number of bootstrap samples, and so the most members.
    population_size : int, default=20
    n_generations : int, default=20
        With 0 nothing is evolved or cross-validated: the pool's learners fill all slots in turn.
        For a pool of one, that is plain bagging.
    crossover_rate : float, default=0.8
        The chance that two parents swap their genes after one point.
    mutation_rate : float, default=0.1
        The chance that a gene moves to the next or the previous learner.
    size_weight : float, default=0.1
        Fitness is ``(1 - size_weight) * error + size_weight * members / n_slots``.
    cv : int, splitter or list of (train, test) pairs, default=10
        The inner folds that measure the error.
    store : path, optional
        A file that keeps the members' held-out votes, for later fits on the same rows and seed.
    n_jobs : int, optional
        The number of workers. It does not change the result.
    random_state : int, optional

    Attributes
    ----------
    estimators_ : list of fitted classifiers
        The members. There is always at least one.
    estimator_names_ : list of str
    composition_ : dict
        The number of members of each learner, commonest first.
    chromosome_ : array of shape (n_slots,)
        0 for an empty slot, else the learner's position in the pool, counted from 1.
    history_ : dict of arrays of shape (n_generations + 1,)
        ``mean_fitness`` of the population, and ``best_fitness``, ``inner_error`` and
        ``n_members`` of the best chromosome so far. Empty without evolution. The inner error
        chose the winner, so it is optimistic; :func:`covey.evaluate` gives an estimate.
    q_statistic_ : float
        Yule's Q, averaged over pairs of members; lower is more diverse. It is measured on the
        inner folds, or without evolution on up to 200 training rows. A pair whose Q is 0/0 counts
        as 1 if the two are right on the same rows, else as 0. It is NaN for a single member.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from covey.learners import NaiveBayes, OneR
    >>> bagging = EvolvedBaggingClassifier([NaiveBayes(), OneR()], n_slots=4, random_state=0)
    >>> X, y = load_iris(return_X_y=True)
    >>> bagging.fit(X, y).predict(X[[0, 50, 100]]).tolist()
    [0, 1, 2]
    >>> len(bagging.chromosome_)
    4
    """

    _method_name = "bagging"
    _stored = (*PoolClassifier._stored, "chromosome_")

    def __init__(
        self,
        estimators: Any = None,
        *,
        n_slots: int = 10,
        population_size: int = 20,
        n_generations: int = 20,
        crossover_rate: float = 0.8,
        mutation_rate: float = 0.1,
        size_weight: float = 0.1,
        cv: Any = _PUBLISHED_FOLDS,
        store: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimators = estimators
        self.n_slots = n_slots
        self.population_size = population_size
        self.n_generations = n_generations
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.size_weight = size_weight
        self.cv = cv
        self.store = store
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Evolve and fit the ensemble. No inner fold divides one of the `groups`."""
        evolution, bag = self._evolution(), self._bag(X, y, groups)
        failures: Failures = {}
        ballots = None
        if evolution.n_generations:
            ballots = self._ballots(bag, failures)
            chromosome, self.history_ = evolution.run(ballots, np.random.default_rng(bag.seed))
        else:
            chromosome, self.history_ = 1 + np.arange(bag.n_slots) % len(bag.pool), {}

        self.chromosome_, members, correct = self._fit_members(bag, chromosome, failures)
        report_failures(failures, any_member=bool(members))
        self._keep(members, np.ones(len(members)), bag.training)
        self.q_statistic_ = q_statistic(ballots.correct(self.chromosome_) if ballots else correct)
        return self

    def _evolution(self) -> Evolution:
        return Evolution(
            whole_number(self, "population_size", 2),
            whole_number(self, "n_generations", 0),
            share(self, "crossover_rate"),
            share(self, "mutation_rate"),
            share(self, "size_weight"),
        )

    def _bag(self, X: Any, y: Any, groups: Any) -> Bag:
        pool, n_slots = named_pool(self.estimators), whole_number(self, "n_slots")
        return Bag(self._training(X, y, groups, pool), pool, n_slots, fixed_seed(self.random_state))

    def _ballots(self, bag: Bag, failures: Failures) -> Ballots:
        labels, cv = bag.training.labels, _PUBLISHED_FOLDS if self.cv is None else self.cv
        given = bag.training.X, bag.training.y, bag.training.own_groups
        splits = make_splits(cv, labels, bag.training.groups, bag.seed, given=given)
        votes = held_out_votes(bag, splits, self.store, self.n_jobs, failures)
        truth = np.concatenate([labels[split.test] for split in splits])
        return Ballots(votes, truth, len(self.classes_))

    def _fit_members(
        self, bag: Bag, chromosome: np.ndarray, failures: Failures
    ) -> tuple[np.ndarray, list[PoolMember], list[np.ndarray]]:
        """The chromosome without its failed members, the others, and their probed rows' hits.

        Should all fail, the pool's first learner that works anywhere fills every slot it can.
        """
        fallbacks = [np.full(bag.n_slots, 1 + learner) for learner in range(len(bag.pool))]
        for attempt in [chromosome, *fallbacks]:
            genes = [(slot, allele) for slot, allele in enumerate(attempt.tolist()) if allele]
            results = dict(map_units(_fit_member, bag, genes, n_jobs=self.n_jobs))
            kept, members, correct = np.zeros_like(attempt), [], []
            for position, (slot, allele) in enumerate(genes):
                fitted, failure = results[position]
                failures.update(failure)
                if fitted:
                    kept[slot] = allele
                    members.append(fitted[0])
                    correct.append(fitted[1])
            if members:
                break
        return kept, members, correct


def _fit_member(
    bag: Bag, gene: tuple[int, int]
) -> tuple[tuple[PoolMember, np.ndarray] | None, Failures]:
    (slot, allele), labels = gene, bag.training.labels
    name, estimator = list(bag.pool.items())[allele - 1]
    rows = np.arange(len(labels))
    probe = Rows(bag.training, rows[:: -(-len(rows) // _PROBED_ROWS)])
    failures: Failures = {}
    train = bag.bootstrap(rows, slot)
    tried = try_member(name, estimator, bag.member_seed(slot), train, probe, failures)
    return tried and (tried[0], tried[1] == labels[probe.numbers]), failures
