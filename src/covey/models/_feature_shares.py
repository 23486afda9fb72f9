"""How much a model of many columns rests on each."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from covey.data import MANY_COLUMNS, Task
from covey.fitted import Mixture, Model
from covey.models._training_set import TrainingSet, training_set
from covey.runtime import one_thread

_MOST_CELLS = 1_500_000
_FEWEST_TRIED = 300


def with_feature_shares(model: Any, task: Task) -> Any:
    """`model` with its ``importance``, if it is one of covey's own and has many columns."""
    if not isinstance(model, Model) or model.panel is not None:
        return model
    is_wide = model.schema.n_columns > MANY_COLUMNS or model.abundances is not None
    if not (is_wide and isinstance(model.predictor, Mixture)):
        return model
    with one_thread():
        shares = _shares(model, training_set(task, omics=model.abundances))
    return replace(model, importance=shares)


def _shares(model: Model, rows: TrainingSet) -> np.ndarray:
    """Each column's share of the variances that they give a typical row's prediction, in turn."""
    values, sizes = rows.table.values, rows.table.sizes
    targets = rows.outcome.targets(rows.table.labels)
    targets = targets - targets.mean(axis=0)
    known = np.maximum(np.count_nonzero(values == values, axis=0), 1)
    typical = np.nansum(values, axis=0) / known
    centred = np.nan_to_num(values - typical)
    steps = np.sqrt(np.einsum("rc,rc->c", centred, centred) / known)
    # How much of the targets each column explains on its own.
    together = ((targets.T @ centred) ** 2).sum(axis=0) / np.maximum(steps**2, 1e-300)
    of_categories = {}
    for column in np.flatnonzero(sizes).tolist():
        members = values[:, [column]] == np.arange(sizes[column])
        counts = members.sum(axis=0)
        typical[column], of_categories[column] = counts.argmax(), counts / known[column]
        together[column] = len(values) * np.sum((targets.T @ members) ** 2 / counts.clip(1))

    def moves(column: int) -> Iterable[tuple[float, float]]:
        if column in of_categories:
            return enumerate(of_categories[column])
        return (typical[column] - steps[column], 0.5), (typical[column] + steps[column], 0.5)

    # Only the columns that go most with the outcome are tried, and the rest are set in proportion.
    used = model.used_columns[np.argsort(-together[model.used_columns], kind="stable")]
    tried, rest = np.split(used, [max(_FEWEST_TRIED, _MOST_CELLS // len(sizes))])
    shares, weakest = np.zeros(len(sizes)), tried[len(tried) // 2 :]
    if len(tried):
        shares[tried] = _variances(model, typical, {own: moves(own) for own in tried.tolist()})
    if len(rest):
        shares[rest] = together[rest] * np.median(shares[weakest] / together[weakest].clip(1e-300))
    return (shares / max(shares.sum(), 1e-300)).astype(np.float32)


def _variances(
    model: Model, row: np.ndarray, moves: Mapping[int, Iterable[tuple[float, float]]]
) -> np.ndarray:
    """Of the prediction for `row`, as each column alone takes some values with some weights."""
    each = [(at, *move) for at, own in enumerate(moves.values()) for move in own]
    places, cells, weights = map(np.array, zip(*each, strict=True))
    columns, parts = np.array(list(moves))[places], []
    for start in range(0, len(cells), len(moves)):
        part = slice(start, start + len(moves))
        moved = np.tile(row, (len(cells[part]), 1))
        moved[np.arange(len(moved)), columns[part]] = cells[part]
        parts.append(model.link.explained(model.results(moved))[1])
    variances = np.zeros(len(moves))
    for scores in np.vstack(parts).T:
        errors = scores - np.bincount(places, weights * scores)[places]
        variances += np.bincount(places, weights * np.nan_to_num(errors**2))
    return variances
