"""A finished model, without what it would give away of single rows.

Every rule is the same: what was one row's cell becomes the mean of five. Models in the folds are
thrown away, so they are spared the work.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from hashlib import sha256
from typing import Any

import numpy as np

from covey._privacy import FEWEST_ROWS
from covey.fitted import (
    BinaryTrees,
    Forest,
    Machine,
    Member,
    Mixture,
    Model,
    Network,
    Pairwise,
    Preprocessor,
    Transform,
)
from covey.learners._lone_leaves import without_lone_leaves
from covey.learners._synthetic_centres import Clusters, RowModel, with_synthetic_centres

_MOST_KNOTS = 32


def without_rows(
    model: Model, values: np.ndarray, strata: np.ndarray, groups: np.ndarray | None
) -> Model:
    """`model`, which was fitted on the encoded rows `values`, as it may be shared.

    `strata` and `groups` number each row's kind of outcome and its subject.
    """
    rng = np.random.default_rng(_digest(values))
    subjects = np.arange(len(values)) if groups is None else groups
    members = _parts(replace(model, baseline=None), Member)
    transforms = {id(own.transform): own.transform for own in members}
    inputs = {key: transform(values) for key, transform in transforms.items()}
    pooled = {key: _with_pooled_knots(own, values) for key, own in transforms.items()}
    stand_ins = _stand_ins(members, inputs, strata, subjects, rng)

    def shareable(member: Member) -> Member:
        x, transform = inputs[id(member.transform)], pooled[id(member.transform)]
        scorer = _changed(member.scorer, RowModel, lambda own: stand_ins[id(own)])
        scorer = _changed(scorer, BinaryTrees, lambda own: _with_pooled_cuts(own, x, rng))
        scorer = _changed(
            scorer, Forest, lambda own: Forest(without_lone_leaves(own.trees, x, subjects, rng))
        )
        member = replace(member, transform=transform, scorer=scorer)
        return _on_z_scores(member, x) if _parts(scorer, Network) else member

    own = _changed(replace(model, baseline=None), Member, shareable)
    fences = None if model.fences is None else _rounded_outward(model.fences)
    return replace(own, fences=fences, baseline=model.baseline)


def _digest(values: np.ndarray) -> int:
    """A seed that only the holder of the rows can know, so that nobody can take the noise away."""
    return int.from_bytes(sha256(np.nan_to_num(values).astype(np.float32).tobytes()).digest())


def _stand_ins(
    members: list[Member],
    inputs: dict[int, np.ndarray],
    strata: np.ndarray,
    subjects: np.ndarray,
    rng: np.random.Generator,
) -> dict[int, Any]:
    """What replaces each kernel model, by its ``id``."""
    alike: dict[tuple[int, float], list[RowModel]] = defaultdict(list)
    is_centre = np.zeros(len(subjects), bool)
    for member in members:
        for own in _parts(member.scorer, RowModel):
            alike[id(member.transform), own.gamma].append(own)
            centres = own.vectors if isinstance(own, Machine) else own.centres
            mixing = rng.random(centres.shape[1])
            marks = [
                (rows * mixing).sum(axis=1) for rows in (inputs[id(member.transform)], centres)
            ]
            is_centre |= np.isin(*marks)
    if not alike:
        return {}
    if len(np.unique(subjects[is_centre])) < 2 * FEWEST_ROWS:
        is_centre[:] = True
    # All share their clusters, as the means of two that differ by a row would give that row away.
    x = inputs[next(iter(alike))[0]]
    apart = np.sqrt(x.var(axis=0).sum()) * (strata[:, None] == np.unique(strata))
    clusters = Clusters.of(np.hstack([x, apart]), np.flatnonzero(is_centre), subjects)
    return {
        id(old): Pairwise(new) if isinstance(old, Machine) else new
        for (key, _), models in alike.items()
        for old, new in zip(
            models, with_synthetic_centres(models, inputs[key], clusters, strata, rng), strict=True
        )
    }


def _run_means(ordered: np.ndarray, n_runs: int) -> np.ndarray:
    """The means of so many runs of sorted rows, of nearly equal length."""
    starts = np.arange(n_runs + 1) * len(ordered) // n_runs
    return np.add.reduceat(ordered, starts[:-1]) / np.diff(starts)[:, None]


def _with_pooled_knots(transform: Transform, values: np.ndarray) -> Transform:
    """The map to normal scores, through the means of five cells in place of quantiles."""
    own = transform.preprocessor
    if not len(own.knots):
        return transform
    plain = replace(own, knots=own.knots[:0], scores=own.scores[:0])
    n_runs = max(len(values) // FEWEST_ROWS, 2)
    # The map bends most in the tails, so the runs that are kept crowd there.
    kept = np.unique(np.rint((1 - np.cos(np.linspace(0, np.pi, _MOST_KNOTS))) / 2 * (n_runs - 1)))
    knots, scores = (
        _run_means(np.sort(x[:, : len(own.numeric)], axis=0), n_runs)[kept.astype(int)].T
        for x in (replace(transform, preprocessor=each)(values) for each in (plain, own))
    )
    # A run's mean is about half way to its end, so each tail goes on as far again.
    knots, scores = (
        np.column_stack([2 * each[:, 0] - each[:, 1], each, 2 * each[:, -1] - each[:, -2]])
        for each in (knots, scores)
    )
    scores = scores.clip(own.scores[:, :1], own.scores[:, -1:])
    return replace(transform, preprocessor=replace(own, knots=knots, scores=scores))


def _with_pooled_cuts(trees: BinaryTrees, x: np.ndarray, rng: np.random.Generator) -> BinaryTrees:
    """Each threshold, which lay between two rows, is drawn anew between two runs of five."""
    used, columns = np.unique(trees.columns, return_inverse=True)
    ordered, n_runs = np.sort(x[:, used], axis=0), max(len(x) // FEWEST_ROWS, 2)
    n_below = np.empty(len(columns))
    order = np.argsort(columns, kind="stable")
    for column, splits in enumerate(np.split(order, np.cumsum(np.bincount(columns)))[:-1]):
        n_below[splits] = ordered[:, column].searchsorted(trees.thresholds[splits], "right")
    above = np.rint(n_below * n_runs / len(x)).astype(int).clip(1, n_runs - 1)
    means = _run_means(ordered, n_runs)
    low, high = means[above - 1, columns], means[above, columns]
    return replace(trees, thresholds=low + rng.random(len(low)) * (high - low))


def _on_z_scores(member: Member, x: np.ndarray) -> Member:
    """The same networks for inputs that are not scaled by each column's least and greatest cell."""
    own: Preprocessor = member.transform.preprocessor
    numeric = slice(len(own.numeric))
    means, deviations = x[:, numeric].mean(axis=0), x[:, numeric].std(axis=0)

    def rescaled(network: Network) -> Network:
        weights = network.weights[0].astype(float)
        biases = network.biases[0] + means @ weights[numeric]
        weights[numeric] *= deviations[:, None]
        return replace(
            network, weights=[weights, *network.weights[1:]], biases=[biases, *network.biases[1:]]
        )

    own = replace(own, offset=own.offset + own.scale * means, scale=own.scale * deviations)
    transform = replace(member.transform, preprocessor=own)
    return replace(member, transform=transform, scorer=_changed(member.scorer, Network, rescaled))


def _rounded_outward(fences: np.ndarray) -> np.ndarray:
    """Fences follow from a column's extremes, which rounding by a tenth of their span hides."""
    with np.errstate(all="ignore"):
        step = 2 ** np.floor(np.log2((fences[1] - fences[0]) / 10))
        rounded = np.array([np.floor(fences[0] / step), np.ceil(fences[1] / step)]) * step
    return np.where(np.isfinite(rounded), rounded, fences)


def _changed(record: Any, kind: Any, change: Callable[[Any], Any]) -> Any:
    """`record`, with each of its parts of a `kind` changed, however deep it lies."""
    if isinstance(record, kind):
        return change(record)
    if isinstance(record, list | tuple):
        return type(record)(_changed(item, kind, change) for item in record)
    if isinstance(record, Mixture):
        families = {name: _changed(own, kind, change) for name, own in record.families.items()}
        return replace(record, families=families)
    if is_dataclass(record) and not isinstance(record, type):
        parts = {own.name: getattr(record, own.name) for own in fields(record) if own.init}
        return replace(record, **{name: _changed(own, kind, change) for name, own in parts.items()})
    return record


def _parts(record: Any, kind: Any) -> list[Any]:
    found: list[Any] = []

    def note(part: Any) -> Any:
        found.append(part)
        return part

    _changed(record, kind, note)
    return found
