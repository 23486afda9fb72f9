"""How much a model of many columns rests on each."""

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
    """Each column's share of the squared changes that it makes to a typical row's prediction.

    A column moves from one deviation below its mean to one above.
    """
    values, sizes = rows.table.values, rows.table.sizes
    known = np.maximum(np.count_nonzero(values == values, axis=0), 1)
    typical = np.nansum(values, axis=0) / known
    centred = np.nan_to_num(values - typical)
    steps = np.sqrt(np.einsum("rc,rc->c", centred, centred) / known)
    ends = np.where(
        sizes > 0, [np.zeros(len(sizes)), sizes - 1], [typical - steps, typical + steps]
    )
    typical = np.where(sizes > 0, typical.round(), typical)

    # Only the columns that go most with the outcome are tried, and the rest are set in proportion.
    targets = rows.outcome.targets(rows.table.labels)
    together = (((targets - targets.mean(axis=0)).T @ centred) ** 2).sum(axis=0)
    together /= np.maximum(steps**2, 1e-300)
    used = model.used_columns[np.argsort(-together[model.used_columns], kind="stable")]
    tried, rest = np.split(used, [max(_FEWEST_TRIED, _MOST_CELLS // len(sizes))])
    scores = []
    for end in ends:
        moved = np.tile(typical, (len(tried), 1))
        moved[np.arange(len(tried)), tried] = end[tried]
        scores.append(model.link.explained(model.results(moved))[1])
    shares, weakest = np.zeros(len(sizes)), tried[len(tried) // 2 :]
    shares[tried] = np.nan_to_num((scores[1] - scores[0]) ** 2).sum(axis=1)
    if len(rest):
        shares[rest] = together[rest] * np.median(shares[weakest] / together[weakest].clip(1e-300))
    return (shares / max(shares.sum(), 1e-300)).astype(np.float32)
