"""A model on few columns: the covariates, and at most so many others by a method that is tuned."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from covey.fitted import Linear, Mixture, Panel
from covey.folds import HeldOut
from covey.learners import input_sources
from covey.models._family import PANEL_METHOD, Shape
from covey.models._training_set import TrainingSet


def best_panel(rows: TrainingSet, train: np.ndarray, method: str, size: int) -> Panel:
    chosen = rows.outcome.learning.best_columns(rows.table, train, method, size, rows.covariates)
    return Panel(chosen, np.array(rows.covariates, int))


def weighted_panel(mixture: Mixture, rows: TrainingSet) -> Panel:
    """A formula's columns that have a coefficient, by how far their terms vary over the rows."""
    [member] = mixture.members
    assert isinstance(member.scorer, Linear)
    transform, covariates = member.transform, np.array(rows.covariates, int)
    x, sources = transform(rows.table.values), input_sources(transform.preprocessor)
    weights = member.scorer.weights[: len(sources)] * getattr(member.calibration, "slope", 1)
    used = np.unique(sources[weights.any(axis=1)])
    inputs = (np.flatnonzero(sources == column) for column in used)
    spreads = np.array([(x[:, own] @ weights[own]).var(axis=0).sum() for own in inputs])
    ordered = transform.columns[used[np.argsort(-spreads, kind="stable")]]
    return Panel(ordered[~np.isin(ordered, covariates)], covariates)


class _Entry(NamedTuple):
    """A method's inner folds, and the loss of each row that they hold out."""

    method: str
    held_out: HeldOut
    losses: np.ndarray


def tune_method(
    rows: TrainingSet, shape: Shape, folds_by: Callable[[Shape], HeldOut]
) -> tuple[Shape, HeldOut]:
    """`shape` with the ranking that suits the table, and the inner folds that rank by it.

    A ridge regression judges each method's panels. Among a few dozen rows the lowest loss is
    mostly luck, so forward selection stays unless another gains two standard errors.
    """
    if shape.gene_score != PANEL_METHOD:
        return shape, folds_by(shape)
    learning = rows.outcome.learning
    [size], plain = shape.gene_counts(()), learning.plain
    settings = [
        {**options, "scaling": scaling, "n_genes": size}
        for options in plain.tried
        for scaling in shape.scalings
    ]

    def judge(method: str) -> _Entry:
        held_out = folds_by(replace(shape, gene_score=method))
        tried = held_out.calibrated(plain.solver, settings)
        scores, calibration, _ = min(tried, key=lambda own: own[2])
        return _Entry(method, held_out, learning.losses(calibration.apply(scores), held_out.labels))

    usual, *rivals = map(judge, [PANEL_METHOD, *learning.rival_rankings, learning.ranking])

    def sure_gain(entry: _Entry) -> float:
        gains = usual.losses - entry.losses
        return gains.mean() - 2 * gains.std() / np.sqrt(len(gains))

    winner = max([usual, *rivals], key=sure_gain)
    return replace(shape, gene_score=winner.method), winner.held_out
