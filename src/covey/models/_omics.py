"""Which steps suit a table of abundances. Where that is unclear, folds of its training rows say."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey.data import LOGGED, Abundances, Treatment, kind_of, measured_columns
from covey.folds import Split, make_splits, stratified_sample

if TYPE_CHECKING:
    from covey.models._training_set import TrainingSet

_JUDGED_ROWS, _FEWEST_SUBJECTS = 200, 20
_JUDGED_SIZES = (25, 250, 2000)
# How many standard errors a rival must gain. Among a few dozen rows the lowest loss is mostly luck.
_MARGIN, _MARGIN_TO_NORMALISE = 1.0, 0.5
_LEAST_GAIN = 0.003  # of the outcome's variance. Less is not worth an assay of the whole matrix.


def learn_abundances(
    rows: "TrainingSet", asked: Treatment, max_features: int | None
) -> Abundances | None:
    """The treatment of the numeric columns of `rows`; None if they are best used as read."""
    values = rows.table.values
    candidates = np.setdiff1d(np.flatnonzero(rows.table.sizes == 0), rows.covariates)
    if asked.kind == "none" or not len(candidates):
        return None
    kind: str | None = asked.kind
    if kind == "auto":
        kind = rows.task.recipe.get("kind") or kind_of(values.take(candidates, axis=1))
    if kind is None:
        if asked == Treatment():
            return None
        raise CoveyError(
            "The features do not look like counts, intensities or proportions. Say what they are "
            "with --omics, or leave out the options for treating them."
        )
    measured = measured_columns(values, candidates, kind)
    if len(measured) < len(candidates) / 2:
        raise CoveyError(
            f"Most features have negative values, so they are no {kind}. If they are logarithms, "
            f"give --omics '{LOGGED}'."
        )
    usual = _usual_steps(replace(asked, kind=kind), is_short=max_features is not None)
    chosen = Abundances.learn(values, measured, usual)
    rivals: list[tuple[Abundances | None, float]] = []
    if asked.normalise == "auto" and chosen.is_raw and not chosen.normalises:
        normalised = Abundances.learn(values, measured, replace(usual, normalise="median"))
        rivals.append((normalised, _MARGIN_TO_NORMALISE))
    cells = values.take(measured, axis=1)
    if asked.blanks == "auto" and np.isnan(cells).any():
        rivals.append((replace(chosen, blanks="missing"), _MARGIN))
    if asked == Treatment():
        rivals.append((None, _MARGIN))
    return _best(chosen, rivals, rows, (max_features,) if max_features else _JUDGED_SIZES)


def _best(
    usual: Abundances,
    rivals: list[tuple[Abundances | None, float]],
    rows: "TrainingSet",
    sizes: tuple[int, ...],
) -> Abundances | None:
    """The `usual` steps, unless a rival beats them by its margin."""
    judged = stratified_sample(np.arange(len(rows.table)), rows.strata, _JUDGED_ROWS, rows.seed)
    groups = None if rows.groups is None else pd.factorize(rows.groups[judged])[0]
    if not rivals or len(judged if groups is None else np.unique(groups)) < _FEWEST_SUBJECTS:
        return usual
    splits = make_splits(5, rows.strata[judged], groups, rows.seed)
    values, targets = rows.table.values[judged], rows.outcome.targets(rows.table.labels)[judged]

    def losses(own: Abundances | None) -> np.ndarray:
        treated = values if own is None else own.apply(values)
        return _held_out_losses(treated.take(usual.columns, axis=1), targets, splits, sizes)

    best: Abundances | None = usual
    usual_losses, most = losses(usual), _LEAST_GAIN * targets.var(axis=0).sum()
    for rival, margin in rivals:
        gains = usual_losses - losses(rival)
        if (sure := gains.mean() - margin * gains.std() / np.sqrt(len(gains))) > most:
            best, most = rival, sure
    return best


def _usual_steps(asked: Treatment, *, is_short: bool) -> Treatment:
    """A short signature is not normalised, since an assay for it would need every feature."""
    is_raw = asked.kind != LOGGED
    needs_depth = asked.kind == "counts" or not is_short
    usual: dict[str, Any] = {
        "transform": "log" if is_raw else "none",
        "normalise": "median" if is_raw and needs_depth else "none",
        "blanks": "low",
    }
    return replace(asked, **{k: v for k, v in usual.items() if getattr(asked, k) == "auto"})


def _held_out_losses(
    x: np.ndarray, targets: np.ndarray, splits: list[Split], sizes: tuple[int, ...]
) -> np.ndarray:
    """Each row's squared error, by ridge regressions on so many of each fold's best columns."""
    known = np.maximum(np.count_nonzero(x == x, axis=0), 1)
    x = np.nan_to_num(x - np.nansum(x, axis=0) / known)
    x = (x / np.maximum(x.std(axis=0), 1e-300)).clip(-5, 5).astype(np.float32)
    predicted = np.zeros(targets.shape)
    for train, test in splits:
        mean = targets[train].mean(axis=0)
        centred = targets[train] - mean
        order = np.argsort(-((centred.T.astype(np.float32) @ x[train]) ** 2).sum(axis=0))
        for size in sizes:
            best = x.take(order[:size], axis=1)
            best -= best[train].mean(axis=0)
            kernel = best @ best[train].T
            penalty = max(0.5 * best.shape[1], 0.2 * len(train)) * np.eye(len(train))
            weights = np.linalg.solve(kernel[train] + penalty, centred)
            predicted[test] += (mean + kernel[test] @ weights) / len(sizes)
    bounded = predicted.clip(targets.min(axis=0), targets.max(axis=0))
    return ((bounded - targets) ** 2).sum(axis=1)
