"""What the rows say about a model's few columns: their directions, stand-ins and worth."""

from dataclasses import replace
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from covey.data import Task
from covey.fitted import Model, formula_table
from covey.folds import FoldFeatures, Results, View, stratified_sample
from covey.learners import fit_preprocessor, input_sources
from covey.models._predicting import own_model
from covey.models._training_set import TrainingSet, training_set
from covey.runtime import one_thread

# Two columns whose rank correlation is at least this, either way, could stand in for each other.
STAND_IN_CORRELATION = 0.8
_MOST_STAND_INS = 5
_MOST_LEADING = 200
_MOST_ROWS = 5000
_MOST_CELLS = 5_000_000
_FEWEST_ROWS = 300
_PANEL_SIZES = (0, 1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100, 200)


class SignatureFeature(TypedDict):
    """A column of the final model. A category is known by its most telling `level`.

    `by_class` is its mean percentile in each stratum.
    `stand_ins` pairs each other column's position with its rank correlation.
    """

    column: int
    level: str | None
    by_class: list[float]
    stand_ins: list[tuple[int, float]]


def describe_signature(fitted: Any, task: Task) -> dict[str, Any]:
    """A model's ``signature`` or its ``leading`` features, and its ``formula`` if it is one."""
    if (model := own_model(fitted)) is None:
        return {}
    if (shares := model.importance) is not None:
        columns = np.argsort(-shares, kind="stable")[: min(_MOST_LEADING, np.count_nonzero(shares))]
        described = _described(model, task, columns)
        features = [own | {"importance": float(shares[own["column"]])} for own in described]
        return {"leading": {"features": features}}
    if (panel := model.panel) is None:
        return _formula_record(model)
    chosen = _described(model, task, np.r_[panel.chosen, panel.covariates])
    return {"signature": {"features": chosen}} | _formula_record(model)


def _described(model: Model, task: Task, columns: np.ndarray) -> list[SignatureFeature]:
    rows = training_set(task, omics=model.abundances)
    table, n_strata = rows.table, rows.strata.max() + 1
    most = np.clip(_MOST_CELLS // len(table.sizes), _FEWEST_ROWS, _MOST_ROWS)
    sample = stratified_sample(np.arange(len(table)), rows.strata, int(most), 0)
    table, strata = table.take(sample), rows.strata[sample]
    preprocessor = fit_preprocessor(table)
    sources, members = input_sources(preprocessor), np.eye(n_strata)[strata]
    ranks = pd.DataFrame(preprocessor.transform(table.values)).rank().to_numpy()
    percentiles = (ranks - 0.5) * 100 / len(table)
    by_class = members.T @ percentiles / np.maximum(members.sum(axis=0), 1)[:, None]
    gaps = by_class - by_class.mean(axis=0)
    leading = rows.outcome.leading_stratum
    telling = gaps.max(axis=0) if leading is None else gaps[leading]
    centred = percentiles - 50
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
    is_outside, features = ~np.isin(sources, columns), []
    for column in columns.tolist():
        own = np.flatnonzero(sources == column)
        if not len(own):  # it is constant
            features.append(_constant(column, n_strata))
            continue
        best = own[telling[own].argmax()]
        code = np.r_[np.full(len(preprocessor.numeric), np.nan), preprocessor.levels][best]
        values = [*model.schema.categories.get(column, ()), "blank"]
        correlations = centred[:, best] @ centred * is_outside
        features.append(
            SignatureFeature(
                column=column,
                level=None if np.isnan(code) else str(values[int(code)]),
                by_class=by_class[:, best].round(1).tolist(),
                stand_ins=_stand_ins(correlations, sources),
            )
        )
    return features


def _formula_record(model: Model) -> dict[str, Any]:
    if model.formula is None:
        return {}
    formula = formula_table(model)
    for name in formula.columns.intersection(["class", "column", "level"]):
        formula[name] = [None if cell is None else str(cell) for cell in formula[name]]
    return {"formula": formula.astype(object).where(formula.notna(), None).to_dict("records")}


def _constant(column: int, n_strata: int) -> SignatureFeature:
    return SignatureFeature(column=column, level=None, by_class=[50.0] * n_strata, stand_ins=[])


def _stand_ins(correlations: np.ndarray, sources: np.ndarray) -> list[tuple[int, float]]:
    close = np.flatnonzero(np.abs(correlations) >= STAND_IN_CORRELATION)
    found: dict[int, float] = {}
    for at in close[np.argsort(-np.abs(correlations[close]), kind="stable")]:
        found.setdefault(int(sources[at]), round(float(correlations[at]), 2))
    return list(found.items())[:_MOST_STAND_INS]


def predict_by_panel_size(
    fitted: Any, training: Task, X: Any, max_features: int | None
) -> dict[int, Results]:
    """Predictions for `X` from the covariates and the first few columns that a model chose.

    Each is a ridge regression fitted on `training`, since fitting the model itself for every size
    would cost ten times as much. All folds of a table give the same sizes.
    """
    if (model := own_model(fitted)) is None or (panel := model.panel) is None:
        return {}
    rows, n_covariates = training_set(training, omics=model.abundances), len(panel.covariates)
    most = min(max_features or _PANEL_SIZES[-1], model.schema.n_columns - n_covariates)
    sizes = [size for size in _PANEL_SIZES if size < most and (size or n_covariates)]
    train = stratified_sample(np.arange(len(training)), rows.strata, _MOST_ROWS, 0)
    both = rows.with_unlabelled(X)
    test = np.arange(len(training), len(both.table))
    by_length = {}
    with one_thread():
        for length in {min(size, len(panel.chosen)) for size in [*sizes, most]}:
            columns = np.r_[panel.covariates, panel.chosen[:length]]
            results = _plain_predictions(both, columns, n_covariates, train, test)
            by_length[length] = training.outcome.learning.lined_up(results, rows.outcome)
    return {size: by_length[min(size, len(panel.chosen))] for size in [*sizes, most]}


def _plain_predictions(
    rows: TrainingSet, columns: np.ndarray, n_covariates: int, train: np.ndarray, test: np.ndarray
) -> Results:
    table = replace(
        rows.table, values=rows.table.values.take(columns, axis=1), sizes=rows.table.sizes[columns]
    )
    features = FoldFeatures(table, rows.outcome, None, train, test, None, (*range(n_covariates),))
    learning = rows.outcome.learning
    solver = learning.plain.solver(features.prepare(View()), rows.seed)
    return learning.plain_predictions(
        solver.held_out([learning.plain.firm])[0], table.labels[train]
    )
