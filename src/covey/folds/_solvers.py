"""The interface of a family's solver: many settings on one prepared fold, sharing their work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from covey._storable import storable
from covey.folds._features import Prepared
from covey.learners import Forest, Network

Options = Mapping[str, Any]


class Scorer(Protocol):
    """A fitted, storable model."""

    def scores(self, x: np.ndarray) -> np.ndarray:
        """One uncalibrated score per row and class; larger is more likely."""


class Solver:
    """Fits settings on one prepared fold. A result depends only on the fold, setting and seed."""

    name: ClassVar[str]  # heads the keys of its results in the store

    def __init__(self, fold: Prepared, seed: int) -> None:
        self.fold, self.seed = fold, seed

    def model(self, options: Options) -> Scorer:
        raise NotImplementedError

    def held_out(self, batch: Sequence[Options]) -> list[np.ndarray]:
        """For each setting, the scores of the fold's test rows."""
        return [self.model(options).scores(self.fold.x_test) for options in batch]


class OutOfBagSolver(Solver):
    """One fit on all rows scores each of them, and so can stand in for the inner folds."""

    def model(self, options: Options) -> Scorer:
        return self.with_out_of_bag(options)[0]

    def with_out_of_bag(self, options: Options) -> tuple[Scorer, np.ndarray]:
        """The model, and each training row's scores from the parts of it that never saw the row."""
        raise NotImplementedError


@storable("log_probabilities")
@dataclass(frozen=True)
class LogProbabilities:
    """Scores from the mean probabilities of several models."""

    models: Sequence[Forest | Network]

    def scores(self, x: np.ndarray) -> np.ndarray:
        return log_scores(np.mean([model.probabilities(x) for model in self.models], axis=0))


def log_scores(probabilities: np.ndarray) -> np.ndarray:
    """Probabilities on the scale that calibration takes. A share of 0 is not a certainty."""
    return np.log(probabilities + 0.01)
