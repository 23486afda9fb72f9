"""A lasso's calibrated model as a formula, and as a list of its columns by strength."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from covey.fitted import ClassLink, Linear, Member, Mixture, Panel, Schema, linear_formula, lines_of
from covey.learners import input_sources, weighted_columns
from covey.models._training_set import TrainingSet


def weighted_panel(mixture: Mixture, rows: TrainingSet) -> Panel:
    """The columns that have a coefficient, by how far their terms vary over the training rows."""
    member, linear = _calibrated(mixture)
    transform, covariates = member.transform, np.array(rows.covariates, int)
    x, sources = transform(rows.table.values), input_sources(transform.preprocessor)
    used = weighted_columns(transform.preprocessor, linear)
    inputs = (np.flatnonzero(sources == column) for column in used)
    spreads = np.array([(x[:, own] @ linear.weights[own]).var(axis=0).sum() for own in inputs])
    ordered = transform.columns[used[np.argsort(-spreads, kind="stable")]]
    return Panel(ordered[~np.isin(ordered, covariates)], covariates)


def formula_of(
    mixture: Mixture,
    panel: Panel,
    names: Sequence[Any],
    categories: Mapping[int, list[Any]],
    classes: list[Any],
    positive: Any,
) -> pd.DataFrame:
    """The lines of ``formula.csv``, with the covariates first."""
    [member], schema = mixture.members, Schema(len(names), dict(categories))
    assert isinstance(member.scorer, Linear)
    columns = np.r_[panel.covariates, panel.chosen].tolist()
    formula = linear_formula(member.transform, member.scorer, member.calibration, schema, columns)
    own = None if positive is None else classes.index(positive)
    link = ClassLink(np.array(classes, object), own, np.ones(len(classes)))
    return lines_of(*link.printed(formula, None), names, schema)


def _calibrated(mixture: Mixture) -> tuple[Member, Linear]:
    """The only member, and its logits. Calibration is linear in the scores, so it folds in."""
    [[member]] = mixture.families.values()
    raw, slope = member.scorer, member.calibration.slope
    assert isinstance(raw, Linear)
    return member, Linear(
        slope * raw.weights, slope * raw.intercepts + member.calibration.intercepts
    )
