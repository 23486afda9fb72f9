"""Heterogeneous boosting: SAMME (Zhu et al. 2009) by resampling, with a learner per round."""

from typing import Any, NamedTuple, Self

import numpy as np

from covey._storable import storable
from covey.folds import fixed_seed
from covey.learners import whole_number
from covey.models.estimators._pool import (
    Failures,
    Pool,
    PoolClassifier,
    PoolMember,
    Rows,
    Training,
    named_pool,
    report_failures,
    try_member,
)
from covey.runtime import one_thread
from covey.stats import q_statistic


class _Round(NamedTuple):
    member: PoolMember
    left_out_error: float
    weighted_error: float
    correct: np.ndarray
    say: float


@storable("heterogeneous_boosting")
class HeterogeneousBoostingClassifier(PoolClassifier):
    """Boosting in which every round takes the best learner of a pool.

    A round draws rows by their weights and fits the whole pool on them. It keeps the learner with
    the lowest weighted error on the rows left out. That member's weight in the vote, and the
    rows' new weights, follow SAMME from its weighted error on all training rows.

    A round no better than guessing is dropped. After such a round, or one without errors, the rows
    start again from equal weights. A member that fails is passed over, with a warning.

    Parameters
    ----------
    estimators : list of classifiers or of (name, classifier) pairs, optional
        The pool. By default, the ten classic learners of :mod:`covey.learners`.
    n_rounds : int, default=20
    random_state : int, optional

    Attributes
    ----------
    estimators_ : list of fitted classifiers
        The members. There is always at least one.
    estimator_names_ : list of str
    estimator_weights_ : array of shape (n_members,)
    composition_ : dict
        The number of members of each learner, commonest first.
    history_ : dict of arrays of shape (n_members,)
        Each member's ``left_out_error`` and ``weighted_error``. Both are under that round's row
        weights, so neither estimates the ensemble's error.
    q_statistic_ : float
        Yule's Q on the training rows, as :func:`covey.stats.q_statistic` defines it.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from covey.learners import DecisionStump
    >>> X, y = load_iris(return_X_y=True)
    >>> round(DecisionStump().fit(X, y).score(X, y), 2)  # one stump names only two classes
    0.67
    >>> boosting = HeterogeneousBoostingClassifier([DecisionStump()], random_state=0)
    >>> boosting.fit(X, y).score(X, y) > 0.9
    True
    """

    _method_name = "boosting"

    def __init__(
        self, estimators: Any = None, *, n_rounds: int = 20, random_state: Any = None
    ) -> None:
        self.estimators = estimators
        self.n_rounds = n_rounds
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the ensemble. With `groups`, each round leaves out whole groups."""
        pool, n_rounds = named_pool(self.estimators), whole_number(self, "n_rounds")
        training = self._training(X, y, groups, pool)
        rng = np.random.default_rng(fixed_seed(self.random_state))
        failures: Failures = {}
        with one_thread():
            rounds = _boost(training, pool, n_rounds, rng, failures)
        report_failures(failures, any_member=bool(rounds))
        kept = [one for one in rounds if one.say > 0] or [rounds[0]._replace(say=1.0)]
        members, left_out_errors, weighted_errors, correct, says = zip(*kept, strict=True)
        self._keep(list(members), np.array(says), training)
        self.history_ = {
            "left_out_error": np.array(left_out_errors),
            "weighted_error": np.array(weighted_errors),
        }
        self.q_statistic_ = q_statistic(np.array(correct))
        return self


def _boost(
    training: Training, pool: Pool, n_rounds: int, rng: np.random.Generator, failures: Failures
) -> list[_Round]:
    labels, n_classes = training.labels, len(training.classes)
    all_rows = Rows(training, np.arange(len(labels)))
    weights = equal = np.full(len(labels), 1 / len(labels))
    rounds = []
    for _ in range(n_rounds):
        chosen = _best_member(training, pool, weights, rng, failures)
        if chosen is None:
            weights = equal
            continue
        correct = chosen[0].votes(all_rows) == labels
        error = float(weights[~correct].sum())
        # Errors are counted as at least half a row, so that no member has an infinite say.
        bounded = min(max(error, equal[0] / 2), 1 - equal[0] / 2)
        # α = log((1 − err) / err) + log(K − 1), as in SAMME.
        say = float(np.log((1 - bounded) / bounded * max(n_classes - 1, 1)))
        rounds.append(_Round(*chosen, error, correct, say))
        if say <= 0 or correct.all():
            weights = equal
        else:
            # The floor keeps a row that is always right from underflowing to no weight at all.
            weights = np.maximum(np.where(correct, weights, weights * np.exp(say)), 1e-100)
            weights /= weights.sum()
    return rounds


def _best_member(
    training: Training,
    pool: Pool,
    weights: np.ndarray,
    rng: np.random.Generator,
    failures: Failures,
) -> tuple[PoolMember, float] | None:
    """The learner with the lowest weighted error on the rows left out of a sample, and that."""
    drawn, left_out = resample(weights, training.groups, rng)
    train, test, seed = Rows(training, drawn), Rows(training, left_out), int(rng.integers(2**31))
    best = None
    for name, estimator in pool.items():
        if tried := try_member(name, estimator, seed, train, test, failures):
            wrong = tried[1] != training.labels[left_out]
            error = float(np.average(wrong, weights=weights[left_out]))
            if best is None or error < best[1]:
                best = tried[0], error
    return best


def resample(
    weights: np.ndarray, groups: np.ndarray | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rows drawn by weight, and the rows left out: all rows, if none are.

    Groups are drawn first, and rows only from those, so that whole groups are left out.
    """
    n_rows = len(weights)
    if groups is None:
        groups = np.arange(n_rows)
    else:
        totals = np.bincount(groups, weights)
        weights = weights * (rng.multinomial(len(totals), totals / totals.sum()) / totals)[groups]
    drawn = rng.choice(n_rows, n_rows, p=weights / weights.sum())
    left_out = np.flatnonzero(~np.isin(groups, groups[drawn]))
    return drawn, left_out if len(left_out) else np.arange(n_rows)
