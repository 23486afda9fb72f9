"""What the rows say about a model's few columns: their directions, stand-ins and worth."""

from dataclasses import replace
from typing import Any, TypedDict

import numpy as np
from scipy.special import softmax
from scipy.stats import rankdata

from covey.data import Task
from covey.fitted import Panel
from covey.folds import FoldFeatures, View, stratified_sample
from covey.learners import fit_preprocessor, input_sources
from covey.models._families._logistic import LogisticSolver
from covey.models._training_set import TrainingSet, training_set
from covey.runtime import one_thread

# Two columns whose rank correlation is at least this, either way, could stand in for each other.
STAND_IN_CORRELATION = 0.8
_MOST_STAND_INS = 5
_MOST_ROWS = 5000
_MOST_CELLS = 5_000_000
_HEAT_MAP_SHAPE = (30, 300)
_PANEL_SIZES = (0, 1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100, 200)
# Untuned, and firm enough for a few dozen rows.
_PANEL_COST = 0.25


class SignatureFeature(TypedDict):
    """A column of the final model. A category is known by its most telling `level`.

    `by_class` is its mean percentile in each class, and `percentiles` those of the rows that the
    heat map shows. `stand_ins` pairs each other column's position with its rank correlation.
    """

    column: int
    level: str | None
    by_class: list[float]
    percentiles: list[int]
    stand_ins: list[tuple[int, float]]


def describe_signature(model: Any, task: Task) -> dict[str, Any]:
    """For a model with a panel, its ``signature`` and, if it has one, its ``formula``."""
    if not isinstance(getattr(model, "panel_", None), Panel):
        return {}
    table, panel = training_set(task).table, model.panel_
    most = np.clip(_MOST_CELLS // len(table.sizes), _HEAT_MAP_SHAPE[1], _MOST_ROWS)
    table = table.take(stratified_sample(np.arange(len(table)), table.labels, int(most), 0))
    preprocessor = fit_preprocessor(table)
    sources, members = input_sources(preprocessor), np.eye(table.n_classes)[table.labels]
    percentiles = (rankdata(preprocessor.transform(table.values), axis=0) - 0.5) * 100 / len(table)
    by_class = members.T @ percentiles / members.sum(axis=0)[:, None]
    gaps = by_class - by_class.mean(axis=0)
    telling = gaps.max(axis=0) if task.outcome.positive is None else gaps[task.outcome.positive]
    centred = percentiles - 50
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
    shown = stratified_sample(np.arange(len(table)), table.labels, _HEAT_MAP_SHAPE[1], 0)
    shown = shown[np.argsort(table.labels[shown], kind="stable")]
    is_outside, features = ~np.isin(sources, panel.columns), []
    for place, column in enumerate(np.r_[panel.chosen, panel.covariates].tolist()):
        own = np.flatnonzero(sources == column)
        if not len(own):  # it is constant
            features.append(_constant(column, table.n_classes))
            continue
        best = own[telling[own].argmax()]
        code = np.r_[np.full(len(preprocessor.numeric), np.nan), preprocessor.levels][best]
        values = [*model.schema_.categories.get(column, ()), "blank"]
        correlations = centred[:, best] @ centred * is_outside
        features.append(
            SignatureFeature(
                column=column,
                level=None if np.isnan(code) else str(values[int(code)]),
                by_class=by_class[:, best].round(1).tolist(),
                percentiles=percentiles[shown, best].astype(int).tolist()
                * (place < _HEAT_MAP_SHAPE[0]),
                stand_ins=_stand_ins(correlations, sources),
            )
        )
    counts = np.bincount(table.labels[shown], minlength=table.n_classes)
    record: dict[str, Any] = {"signature": {"features": features, "n_shown": counts}}
    if hasattr(model, "formula_"):
        formula = model.formula_
        for name in ("class", "column", "level"):
            formula[name] = [None if cell is None else str(cell) for cell in formula[name]]
        record["formula"] = formula.astype(object).where(formula.notna(), None).to_dict("records")
    return record


def _constant(column: int, n_classes: int) -> SignatureFeature:
    return SignatureFeature(
        column=column, level=None, by_class=[50.0] * n_classes, percentiles=[], stand_ins=[]
    )


def _stand_ins(correlations: np.ndarray, sources: np.ndarray) -> list[tuple[int, float]]:
    close = np.flatnonzero(np.abs(correlations) >= STAND_IN_CORRELATION)
    found: dict[int, float] = {}
    for at in close[np.argsort(-np.abs(correlations[close]), kind="stable")]:
        found.setdefault(int(sources[at]), round(float(correlations[at]), 2))
    return list(found.items())[:_MOST_STAND_INS]


def predict_by_panel_size(
    model: Any, training: Task, X: Any, classes: np.ndarray
) -> dict[int, np.ndarray]:
    """Probabilities for `X` from the covariates and the first few columns that `model` chose.

    Each is an L2-penalised logistic regression fitted on `training`, since fitting the model itself
    for every size would cost ten times as much. All folds of a table give the same sizes.
    """
    if not isinstance(getattr(model, "panel_", None), Panel):
        return {}
    panel, rows = model.panel_, training_set(training)
    most = min(model.max_features or _PANEL_SIZES[-1], model.n_features_in_ - len(panel.covariates))
    sizes = [size for size in _PANEL_SIZES if size < most and (size or len(panel.covariates))]
    train = stratified_sample(np.arange(len(training)), rows.table.labels, _MOST_ROWS, 0)
    both = rows.with_unlabelled(X)
    test = np.arange(len(training), len(both.table))
    widen = np.eye(len(classes))[np.searchsorted(classes, rows.classes)]
    by_length = {}
    with one_thread():
        for length in {min(size, len(panel.chosen)) for size in [*sizes, most]}:
            columns = np.r_[panel.covariates, panel.chosen[:length]]
            scores = _logistic_scores(both, columns, len(panel.covariates), train, test)
            by_length[length] = softmax(scores, axis=1) @ widen
    return {size: by_length[min(size, len(panel.chosen))] for size in [*sizes, most]}


def _logistic_scores(
    rows: TrainingSet, columns: np.ndarray, n_covariates: int, train: np.ndarray, test: np.ndarray
) -> np.ndarray:
    table = replace(
        rows.table, values=rows.table.values.take(columns, axis=1), sizes=rows.table.sizes[columns]
    )
    fold = FoldFeatures(table, None, train, test, None, tuple(range(n_covariates))).prepare(View())
    return LogisticSolver(fold, rows.seed).held_out([{"C": _PANEL_COST}])[0]
