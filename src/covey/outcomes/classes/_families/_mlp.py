"""The neural network with one hidden layer."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from covey.fitted import LogProbabilities, Scorer, log_scores
from covey.folds import Options, Prepared, Solver
from covey.learners import MLPFold, MLPSetting, default_units
from covey.models import Family, ParameterWords, PublishedRules, SearchPlan, Shape


class MLPSolver(Solver):
    """A setting is trained ``n_repeats`` times from fresh weights, and the networks averaged."""

    name = "mlp"

    def __init__(self, fold: Prepared, seed: int) -> None:
        super().__init__(fold, seed)
        self._networks = MLPFold(
            fold.x_train, fold.labels, fold.n_classes, fold.x_test, fold.groups, seed
        )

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


class MLPVotes(MLPSolver):
    """The share of trainings that predict each class, which gives their mean error."""

    name = "mlp-votes"

    def held_out(self, batch: Sequence[Options]) -> list[np.ndarray]:
        repeats = (self._networks.probabilities(*self._read(options)) for options in batch)
        return [np.eye(own.shape[-1])[own.argmax(axis=-1)].mean(axis=0) for own in repeats]


def _plan(shape: Shape) -> SearchPlan:
    """The 11,000 settings of Rossi (2009), each trained fewer times as rows become plentiful."""
    n_repeats = 10 if shape.n_rows <= 150 else 3 if shape.n_rows <= 500 else 1
    fixed = {"scaling": "range", "n_repeats": n_repeats}
    space: dict[str, list[Any]] = {
        "hidden_units": list(range(2, 101, 2)),
        "learning_rate": [step / 20 for step in range(1, 21)],
        "momentum": [step / 10 for step in range(11)],
        **{name: [value] for name, value in fixed.items()},
    }
    units = default_units(shape.n_default_inputs, shape.n_classes)
    default = {"hidden_units": units, "learning_rate": 0.3, "momentum": 0.2, **fixed}
    return SearchPlan([space], default, n_trials=30).with_genes(shape, most=250)


MLP_FAMILY = Family(
    name="mlp",
    noun="neural network",
    sentence="a neural network with one hidden layer",
    parameters={
        "n_repeats": ParameterWords(
            "trainings", "mean of {} trainings", remark="each was the mean of {} trainings"
        ),
        "hidden_units": ParameterWords("hidden units", "{} hidden units"),
        "learning_rate": ParameterWords("learning rate", "learning rate {:g}"),
        "momentum": ParameterWords("momentum", "momentum {:g}"),
    },
    solver=MLPSolver,
    plan=_plan,
    n_inner_folds=5,
    published=PublishedRules(MLPVotes),
)
