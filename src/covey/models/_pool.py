"""A pool of learners, and members of an ensemble fitted from it on resampled rows."""

import warnings
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from covey import learners
from covey._errors import CoveyError, CoveyWarning
from covey.data import take_rows
from covey.folds import groups_argument
from covey.learners import ClassicLearner, Model, Sample, winners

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
            y, groups = (
                take_rows(data, train.numbers) for data in (train.training.y, train.training.groups)
            )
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


def composition(members: list[PoolMember]) -> dict[str, int]:
    return dict(Counter(member.name for member in members).most_common())


def report_failures(failures: Failures, *, any_member: bool) -> None:
    causes = " ".join(
        f"{name} failed with {error.rstrip('.')}." for name, error in sorted(failures.items())
    )
    if not any_member:
        raise CoveyError(f"No learner of the pool could be fitted. {causes}")
    if failures:
        message = f"Some members could not be fitted, and were left out of the vote. {causes}"
        warnings.warn(message, CoveyWarning, stacklevel=3)
