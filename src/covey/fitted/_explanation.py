"""Each predictor's contribution to each prediction, against a typical row.

The typical row has each number's mean and each category's commonest value, so it is nobody's. A
contribution is a Shapley value (Sundararajan and Najmi 2020): the mean change in the prediction
when that predictor goes from its typical value to the row's own, over the orders in which all the
predictors could do so. In a formula the order makes no difference.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from covey.fitted._model import Model

TYPICAL = "(typical)"
_MOST_EXACT = 7  # predictors, of which every subset is tried
_ORDERS = 6  # of more predictors, and each is also taken backwards
# Of still more, only the strongest move alone, and the others in a few teams.
_MOST_ALONE, _TEAMS = 48, 16
_BLOCK_CELLS = 4_000_000

Explained = Callable[[np.ndarray], np.ndarray]


def contributions(model: Model, values: np.ndarray, n_jobs: int | None = None) -> pd.DataFrame:
    """For encoded rows: the prediction on the link's scale, and the parts that add up to it.

    A model that has several scores explains that of the predicted class.
    """
    typical, used = typical_row(model), model.used_columns
    results = model.results(values, n_jobs)
    name, totals = model.link.explained(results)
    chosen = results["predicted"] if totals.shape[1] > 1 else np.zeros(len(values), int)

    def explained(rows: np.ndarray) -> np.ndarray:
        return model.link.explained(model.results(rows, n_jobs))[1]

    if model.formula is not None and len(model.printed.labels) == 1:
        formula = model.link.printed(model.formula, model.recalibration).formula
        start, parts = formula.sums(typical[None])[0], np.zeros((len(values), len(used)))
        for term in formula.terms:
            change = term.inputs(values) - term.inputs(typical[None])
            parts[:, used.searchsorted(term.column)] += term.coefficients[0] * change
    else:
        start = explained(typical[None])[0]
        parts = _shapley_values(explained, model, typical, values, chosen)
    labels = model.labels
    names = [f"contribution_{own}" for own in [TYPICAL, *(labels[at] for at in used.tolist())]]
    table = np.column_stack([totals[np.arange(len(values)), chosen], start[chosen], parts + 0.0])
    return pd.DataFrame(table, columns=[name, *names])


def typical_row(model: Model) -> np.ndarray:
    """Encoded. A cell of which the model remembers nothing is blank."""
    columns, row = model.recipe.get("columns", {}), np.full(model.schema.n_columns, np.nan)
    row[:] = columns.get("means", np.nan)
    if (own := model.abundances) is not None:
        row[own.columns] = own.detected * 2**own.centre if own.is_raw else own.centre
        row = replace(own, normalise="none").apply(row[None])[0]
    for term in model.formula.terms if model.formula else ():
        row[term.column] = row[term.column] if np.isnan(term.fill) else term.fill
    for at, declared in model.schema.categories.items():
        name, row[at] = model.labels[at], np.nan
        if counts := columns.get("counts", {}).get(name):
            commonest = columns["categories"][name][np.argmax(counts)]
            row[at] = declared.index(commonest) if commonest in declared else np.nan
    return row


def _shapley_values(
    explained: Explained, model: Model, typical: np.ndarray, values: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    used = model.used_columns
    teams, guesses = np.arange(len(used)), np.zeros((len(values), len(used)))
    if len(used) > _MOST_ALONE + _TEAMS:
        teams, guesses = _teams(explained, model, typical, values, chosen)
    is_own, weights = _coalitions(teams.max(initial=-1) + 1)
    masks = np.zeros((len(is_own), len(typical)), bool)
    masks[:, used] = is_own[:, teams]
    by_team, step = np.empty((len(values), weights.shape[1])), max(_BLOCK_CELLS // masks.size, 1)
    for first in range(0, len(values), step):
        rows = slice(first, first + step)
        mixed = np.where(masks, values[rows, None], typical)
        found = explained(mixed.reshape(-1, len(typical))).reshape(len(mixed), len(masks), -1)
        by_team[rows] = found[np.arange(len(mixed)), :, chosen[rows]] @ weights
    # What a team's guesses leave unexplained goes to its members by the size of their guesses.
    members, sizes = np.eye(weights.shape[1])[teams], np.abs(guesses) + 1e-300
    shares = sizes / (sizes @ members)[:, teams]
    return guesses + shares * (by_team - guesses @ members)[:, teams]


def _coalitions(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Which players have their own values in each trial, and each trial's weight for each."""
    if count <= _MOST_EXACT:
        is_own = np.array(list(product([False, True], repeat=count)), bool)
        shares = np.array([1 / count / math.comb(count - 1, others) for others in range(count)])
        return is_own, shares[is_own.sum(axis=1, keepdims=True) - is_own] * (2 * is_own - 1)
    rng = np.random.default_rng(0)
    turns = np.array([rng.permutation(count) for _ in range(_ORDERS)])
    turns = np.vstack([turns, count - 1 - turns])[:, None]
    steps = np.arange(count + 1)[:, None]
    weights = ((turns == steps - 1) * 1.0 - (turns == steps)) / len(turns)
    return (turns < steps).reshape(-1, count), weights.reshape(-1, count)


def _teams(
    explained: Explained, model: Model, typical: np.ndarray, values: np.ndarray, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each predictor's team, and its contributions if it acted as it does on the typical row."""
    used, sizes = model.used_columns, model.schema.sizes[model.used_columns]
    deviations = model.recipe.get("columns", {}).get("deviations", np.ones(len(typical))).copy()
    if (treated := model.abundances) is not None and treated.transform == "log":
        deviations[treated.columns] = treated.spread
    deviations = deviations[used]
    steps, start = np.where(deviations > 0, deviations, 1.0), np.nan_to_num(typical[used])
    moved = np.where(sizes > 0, (start + 1) % np.maximum(sizes, 1), start + steps)
    effects = []
    for own in np.array_split(np.arange(len(used)), len(used) * len(typical) // _BLOCK_CELLS + 1):
        rows = np.tile(typical, (len(own), 1))
        rows[np.arange(len(own)), used[own]] = moved[own]
        effects.append(explained(rows))
    changes = np.vstack(effects) - explained(typical[None])
    places = np.argsort(np.argsort(-np.abs(changes).max(axis=1), kind="stable"))
    teams = np.where(places < _MOST_ALONE, places, _MOST_ALONE + places % _TEAMS)
    distances = np.nan_to_num(values[:, used] - start)
    return teams, np.where(sizes > 0, distances != 0, distances / steps) * changes.T[chosen]
