"""Each learner behind one interface: many settings on one prepared fold, sharing their work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from covey._storable import storable
from covey.folds._features import Prepared
from covey.learners import (
    Forest,
    LogisticPath,
    MLPFold,
    MLPSetting,
    Network,
    SVMFold,
    SVMSetting,
    class_scores,
    grow_forest,
)

Options = Mapping[str, Any]


class Scorer(Protocol):
    """A fitted, storable model."""

    def scores(self, x: np.ndarray) -> np.ndarray:
        """One uncalibrated score per row and class; larger is more likely."""


class Solver:
    """Fits settings on one prepared fold. A result depends only on the fold, setting and seed."""

    name: ClassVar[str]

    def __init__(self, fold: Prepared, seed: int) -> None:
        self.fold, self.seed = fold, seed

    def model(self, options: Options) -> Scorer:
        raise NotImplementedError

    def held_out(self, batch: Sequence[Options]) -> list[np.ndarray]:
        """For each setting, the scores of the fold's test rows."""
        return [self.model(options).scores(self.fold.x_test) for options in batch]


class SVMSolver(Solver):
    name = "svm"

    def __init__(self, fold: Prepared, seed: int) -> None:
        self._n_classes = fold.n_classes
        self._ladders = SVMFold(fold.x_train, fold.labels, fold.n_classes, fold.x_test)

    def model(self, options: Options) -> Scorer:
        return self._ladders.machine(SVMSetting(**options))

    def held_out(self, batch: Sequence[Options]) -> list[np.ndarray]:
        decisions = self._ladders.decisions([SVMSetting(**options) for options in batch])
        return [class_scores(pairwise, self._n_classes) for pairwise in decisions]


class LogisticSolver(Solver):
    name = "logistic"

    def __init__(self, fold: Prepared, seed: int) -> None:
        super().__init__(fold, seed)
        self._path = LogisticPath(fold.x_train, fold.labels, fold.n_classes)

    def model(self, options: Options) -> Scorer:
        return self._path.model(options["C"])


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


class MLPSolver(Solver):
    """A setting is trained ``n_repeats`` times from fresh weights, and the networks averaged."""

    name = "mlp"

    def __init__(self, fold: Prepared, seed: int) -> None:
        self._networks = MLPFold(*fold[1:], seed)

    def model(self, options: Options) -> Scorer:
        return LogProbabilities(self._networks.train(*self._read(options)))

    def held_out(self, batch: Sequence[Options]) -> list[np.ndarray]:
        repeats = (self._networks.probabilities(*self._read(options)) for options in batch)
        return [log_scores(probabilities.mean(axis=0)) for probabilities in repeats]

    @staticmethod
    def _read(options: Options) -> tuple[MLPSetting, int]:
        own = dict(options)
        n_repeats = own.pop("n_repeats")
        return MLPSetting(**own), n_repeats


class ForestSolver(Solver):
    name = "forest"

    def model(self, options: Options) -> Scorer:
        return self.with_out_of_bag(options)[0]

    def with_out_of_bag(self, options: Options) -> tuple[Scorer, np.ndarray]:
        """The model, and each training row's scores from the trees that never saw it."""
        fold = self.fold
        forest, out_of_bag = grow_forest(
            fold.x_train,
            fold.labels,
            fold.n_classes,
            n_trees=options["n_trees"],
            randomised=options["random_thresholds"],
            max_features=round(fold.x_train.shape[1] ** 0.5),
            count_constant=True,
            bootstrap=True,
            seed=self.seed,
        )
        assert out_of_bag is not None
        return LogProbabilities([forest]), log_scores(out_of_bag)
