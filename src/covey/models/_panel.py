"""A model on few columns: the covariates, and at most so many others by a method that is tuned."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from covey._errors import CoveyError
from covey.data import listing, quoted
from covey.fitted import Panel
from covey.folds import HeldOut
from covey.learners import best_columns
from covey.models._families._logistic import LogisticSolver
from covey.models._family import PANEL_METHOD, Shape
from covey.models._training_set import TrainingSet

_RIVAL_METHODS = ("lasso", "bss_wss")
_JUDGING_COSTS = (4.0**-3, 4.0**-1, 4.0)


def best_panel(rows: TrainingSet, train: np.ndarray, method: str, size: int) -> Panel:
    chosen = best_columns(rows.table, train, method, size, rows.covariates)
    return Panel(chosen, np.array(rows.covariates, int))


class _Entry(NamedTuple):
    """A method's inner folds, and the log-loss of each row that they hold out."""

    method: str
    held_out: HeldOut
    losses: np.ndarray


def tune_method(shape: Shape, folds_by: Callable[[Shape], HeldOut]) -> tuple[Shape, HeldOut]:
    """`shape` with the ranking that suits the table, and the inner folds that rank by it.

    A logistic regression judges each method's panels. Among a few dozen rows the lowest loss is
    mostly luck, so forward selection stays unless another gains two standard errors.
    """
    if shape.gene_score != PANEL_METHOD:
        return shape, folds_by(shape)
    usual, *rivals = (
        _judge(replace(shape, gene_score=method), folds_by)
        for method in (PANEL_METHOD, *_RIVAL_METHODS)
    )

    def sure_gain(entry: _Entry) -> float:
        gains = usual.losses - entry.losses
        return gains.mean() - 2 * gains.std() / np.sqrt(len(gains))

    winner = max([usual, *rivals], key=sure_gain)
    return replace(shape, gene_score=winner.method), winner.held_out


def _judge(shape: Shape, folds_by: Callable[[Shape], HeldOut]) -> _Entry:
    held_out, [size] = folds_by(shape), shape.gene_counts(())
    settings = [
        {"C": cost, "scaling": scaling, "n_genes": size}
        for cost in _JUDGING_COSTS
        for scaling in shape.scalings
    ]
    tried = held_out.calibrated(LogisticSolver, settings)
    scores, calibration, _ = min(tried, key=lambda own: own[2])
    right = calibration.apply(scores)[np.arange(len(scores)), held_out.labels]
    return _Entry(str(shape.gene_score), held_out, -np.log(np.maximum(right, 1e-12)))


def covariate_positions(covariates: Any, names: Sequence[Any]) -> tuple[int, ...]:
    """Where each covariate is among the columns' `names`. One may be given by its position."""
    if covariates is None:
        return ()
    given = [covariates] if np.ndim(covariates) == 0 else list(covariates)
    positions = set()
    for name in given:
        if name in names:
            positions.add(names.index(name))
        elif isinstance(name, Integral) and 0 <= int(name) < len(names):
            positions.add(int(name))
        else:
            raise CoveyError(
                f"The covariate {quoted(name)} is not among the features, which are "
                f"{listing(names, 10)}. Correct its name, or leave it out."
            )
    return tuple(sorted(positions))
