"""Rossi's (2009) rules: settings are judged by their error, and searches stop by iterations."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from covey.comparison._design import Design
from covey.folds import MLPSolver, Options, Solver, SVMSolver
from covey.learners import SVMSetting, votes
from covey.models import Family
from covey.optimize import OPTIMIZERS


class SVMVotes(SVMSolver):
    """1 for the class that LIBSVM's vote predicts."""

    name = "svm-votes"

    def held_out(self, batch: Sequence[Options]) -> list[np.ndarray]:
        decisions = self._ladders.decisions([SVMSetting(**options) for options in batch])
        winners = votes(np.array(decisions), self._n_classes).argmax(axis=-1)
        return list(np.eye(self._n_classes, dtype=np.float32)[winners])


class MLPVotes(MLPSolver):
    """The share of trainings that predict each class, which gives their mean error."""

    name = "mlp-votes"

    def held_out(self, batch: Sequence[Options]) -> list[np.ndarray]:
        repeats = (self._networks.probabilities(*self._read(options)) for options in batch)
        return [np.eye(own.shape[-1])[own.argmax(axis=-1)].mean(axis=0) for own in repeats]


VOTERS: dict[str, type[Solver]] = {"svm": SVMVotes, "mlp": MLPVotes}


def published_family(family: Family, protocol: str, optimizer: str) -> Family:
    """The number of genes is fixed, and protocol A has real values of C and γ."""
    space: dict[str, Any] = dict(family.space[0])
    if family.name == "svm" and protocol == "A":
        space |= {"C": _powers(-2, 12, optimizer), "gamma": _powers(-10, 4, optimizer)}
    if "n_genes" in space:
        space["n_genes"] = [family.default["n_genes"]]
    return replace(family, space=[space], n_averaged=1)


def published_stopping(family: str, optimizer: str, design: Design) -> dict[str, Any]:
    """The optimizer and its iterations. Random search draws as many points as a swarm."""
    if family == "svm" and design.protocol != "A":
        population, n_iterations = 5, design.max_iter or 20
    else:
        population, n_iterations = 30, design.max_iter or 100
        if optimizer == "csa":
            population, n_iterations = 40, max(round(0.6 * n_iterations), 1)
    population *= 2 if design.n_inner_folds == 1 else 1
    sized = replace(OPTIMIZERS[optimizer], population=population)
    return {"optimizer": sized, "max_iter": n_iterations}


def _powers(lowest: int, highest: int, optimizer: str) -> Any:
    if optimizer == "grid":
        return [2.0**k for k in range(lowest, highest + 1)]
    from scipy.stats import loguniform  # slow to import

    return loguniform(2.0**lowest, 2.0**highest)
