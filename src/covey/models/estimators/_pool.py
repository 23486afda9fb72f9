"""What bagging and boosting share: a pool of learners, members fitted from it, and their vote."""

import warnings
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import clone

from covey import learners
from covey._errors import CoveyError, CoveyWarning
from covey.data import group_codes, take_rows
from covey.learners import ClassicLearner, Model, Sample, TableClassifier, declared_sample, winners
from covey.models._description import Description, EnsembleRecord
from covey.models.estimators._groups import groups_argument, warn_if_groups_ignored

# In the order of the published alleles, which creep mutation makes neighbours.
PUBLISHED_POOL = (
    "NaiveBayes",
    "RBFNetwork",
    "SMO",
    "J48",
    "REPTree",
    "IBk",
    "DecisionStump",
    "OneR",
    "PART",
    "DecisionTable",
)

Pool = dict[str, Any]
# The first error of each learner that failed, by its name.
Failures = dict[str, str]


def named_pool(estimators: Any) -> Pool:
    """Name each classifier of a list, which may also hold (name, classifier) pairs."""
    if estimators is None:
        return {name: getattr(learners, name)() for name in PUBLISHED_POOL}
    if not isinstance(estimators, list | tuple) or not estimators:
        raise CoveyError(
            f"estimators must be a list of one or more classifiers, not {estimators!r}. "
            "Leave it out for the ten classic learners."
        )
    pool: Pool = {}
    for entry in estimators:
        is_pair = isinstance(entry, list | tuple) and len(entry) == 2
        name, estimator = entry if is_pair else (type(entry).__name__, entry)
        is_estimator = all(hasattr(estimator, need) for need in ("fit", "predict", "get_params"))
        if isinstance(estimator, type) or not is_estimator:
            raise CoveyError(
                f"estimators holds {entry!r}, which is not a classifier. Give instances, such as "
                "J48(), or (name, instance) pairs."
            )
        unique, count = str(name), 1
        while unique in pool:
            count += 1
            unique = f"{name}-{count}"
        pool[unique] = estimator
    return pool


def is_classic(estimator: Any) -> bool:
    """Whether it can skip ``fit``. A user's subclass may have changed that, so it cannot."""
    return isinstance(estimator, ClassicLearner) and type(estimator).__module__.startswith("covey.")


def seeded(estimator: Any, seed: int) -> Any:
    """A copy in which every ``random_state`` that was left open is `seed`."""
    open_seeds = {
        name: seed
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }
    return clone(estimator).set_params(**open_seeds)


@dataclass(frozen=True)
class Training:
    """An ensemble's training rows, both as the user gave them and encoded.

    `labels` are positions in `classes`, and `declared` renumbers those as in `sample`.
    """

    X: Any
    y: Any
    own_groups: Any
    groups: np.ndarray | None
    sample: Sample
    labels: np.ndarray
    classes: np.ndarray
    declared: np.ndarray


@dataclass(frozen=True)
class Rows:
    """Some of the training rows. Each form of them is made at most once, for all learners."""

    training: Training
    numbers: np.ndarray

    @cached_property
    def sample(self) -> Sample:
        return self.training.sample.take(self.numbers)

    @cached_property
    def X(self) -> Any:
        return take_rows(self.training.X, self.numbers)


@dataclass(frozen=True)
class PoolMember:
    """A fitted learner: a classic one with its bare `model`, or any other on its own."""

    name: str
    estimator: Any
    model: Model | None

    def votes(self, rows: Rows) -> np.ndarray:
        """The class that it predicts for each row, as a position in the classes."""
        if self.model is None:
            return class_positions(self.estimator.predict(rows.X), rows.training.classes)
        return winners(self.model.probabilities(rows.sample.values), rows.training.declared)


def try_member(
    name: str, estimator: Any, seed: int, train: Rows, test: Rows, failures: Failures
) -> tuple[PoolMember, np.ndarray] | None:
    """Fit on `train` and vote on `test`. A failure is noted, and gives None."""
    try:
        if is_classic(estimator):
            member = PoolMember(name, estimator, estimator._learn(train.sample))
        else:
            given = train.training.y, train.training.own_groups
            y, groups = (take_rows(data, train.numbers) for data in given)
            fitted = seeded(estimator, seed)
            fitted.fit(train.X, y, **groups_argument(fitted, groups))
            member = PoolMember(name, fitted, None)
        return member, member.votes(test)
    except Exception as error:
        failures.setdefault(name, f"{type(error).__name__}: {error}")
        return None


def class_positions(predicted: Any, classes: np.ndarray) -> np.ndarray:
    predicted = np.asarray(predicted).ravel()
    positions = classes.searchsorted(predicted).clip(max=len(classes) - 1)
    if (classes[positions] != predicted).any():
        raise CoveyError("A member predicted something that is not a class. Is it a classifier?")
    return positions


def report_failures(failures: Failures, *, any_member: bool) -> None:
    causes = " ".join(
        f"{name} failed with {error.rstrip('.')}." for name, error in sorted(failures.items())
    )
    if not any_member:
        raise CoveyError(f"No learner of the pool could be fitted. {causes}")
    if failures:
        message = f"Some members could not be fitted, and were left out of the vote. {causes}"
        warnings.warn(message, CoveyWarning, stacklevel=3)


class PoolClassifier(TableClassifier):
    """``fit`` starts with :meth:`_training` and ends with :meth:`_keep`."""

    history_: dict[str, np.ndarray]
    q_statistic_: float
    _method_name: ClassVar[str]
    _stored = (
        *TableClassifier._stored,
        "estimators_",
        "estimator_names_",
        "estimator_weights_",
        "composition_",
        "history_",
        "q_statistic_",
    )

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's share of the members' votes, in the order of ``classes_``."""
        values = self._read_rows(X)
        rows, shares = np.arange(len(values)), np.zeros((len(values), len(self.classes_)))
        for member, weight in zip(self.estimators_, self.estimator_weights_, strict=True):
            if is_classic(member):
                votes = winners(member.model_.probabilities(values), member.declared_)
            else:
                votes = class_positions(member.predict(_indexable(X)), self.classes_)
            shares[rows, votes] += weight
        return shares / shares.sum(axis=1, keepdims=True)

    def _description(self) -> Description:
        options = self.get_params(deep=False)
        return Description(
            ensemble=EnsembleRecord(
                composition=self.composition_,
                q_statistic=self.q_statistic_,
                history=self.history_,
                method=self._method_name,
                options={
                    name: options[name]
                    for name in ("n_slots", "population_size", "n_generations", "n_rounds", "cv")
                    if isinstance(options.get(name), Real)
                },
            )
        )

    def _training(self, X: Any, y: Any, groups: Any, pool: Pool) -> Training:
        table = self._read_training(X, y)
        sample, declared = declared_sample(table, y, self.classes_)
        codes = group_codes(groups, len(table))
        for estimator in pool.values():
            warn_if_groups_ignored(estimator, codes)
        if not isinstance(y, pd.Series | pd.Categorical):
            y = self.classes_[table.labels]
        return Training(
            _indexable(X), y, groups, codes, sample, table.labels, self.classes_, declared
        )

    def _keep(self, members: list[PoolMember], weights: np.ndarray, training: Training) -> None:
        self.estimators_ = [self._as_estimator(member, training) for member in members]
        self.estimator_names_ = [member.name for member in members]
        self.estimator_weights_ = weights
        self.composition_ = dict(Counter(self.estimator_names_).most_common())

    def _as_estimator(self, member: PoolMember, training: Training) -> Any:
        """Give a classic member all that its own ``fit`` would, so that it predicts and prints."""
        if member.model is None:
            return member.estimator
        fitted = clone(member.estimator)
        for name in TableClassifier._stored:
            if hasattr(self, name) and name != "recipe_":
                setattr(fitted, name, getattr(self, name))
        fitted.declared_, fitted.model_ = training.declared, member.model
        return fitted


def _indexable(X: Any) -> Any:
    """Tables keep their column names, and all else becomes an array."""
    return X if hasattr(X, "columns") else np.asarray(X)
