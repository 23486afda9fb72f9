"""The outer folds: each is one unit of work, stored as soon as it finishes."""

import json
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone

from covey.data import take_rows
from covey.evaluation._records import describe_fit, describe_held_out
from covey.folds import (
    Memo,
    Results,
    class_scores,
    fingerprint,
    forking,
    groups_argument,
    map_units,
    noting_warnings,
    open_store,
)
from covey.models import CoveyClassifier


@dataclass(frozen=True)
class Study:
    """What every unit shares. `groups`, `labels` and `positive` are numbers from 0."""

    estimator: Any
    X: Any
    y: Any
    groups: np.ndarray | None
    classes: np.ndarray
    labels: np.ndarray
    positive: int | None
    seed: int
    data_hash: str | None


class Unit(NamedTuple):
    """Fit on `train` and predict `test`; with no `test`, hand back the fitted model instead.

    A `shuffle` gives each row the label of another. Such a unit keeps nothing but its predictions.
    """

    train: np.ndarray
    test: np.ndarray | None
    shuffle: np.ndarray | None = None
    with_importance: bool = False


class Outcome(NamedTuple):
    """`arrays` holds ``predicted`` and ``scores``, and the same for the untuned model, if any."""

    arrays: Results
    record: dict[str, Any]
    model: Any = None


def run_units(
    study: Study,
    units: Sequence[Unit],
    *,
    store: Any,
    n_jobs: int | None,
    progress: Callable[[int, int], None] | None = None,
) -> list[Outcome]:
    """Each unit's outcome, from the store where it is there."""
    if store is None:
        store = next(
            (part.store for part in _parts_with_store(study.estimator) if part.store), None
        )
    data = None if store is None else study.data_hash
    procedure = data and fingerprint(data, study.estimator, study.seed)
    keys = [
        None if unit.test is None else procedure and fingerprint(procedure, unit) for unit in units
    ]
    # Candidates are filed by their rows alone, so that another search finds them too.
    scopes = [data and fingerprint(data, u.train) if u.shuffle is None else None for u in units]
    with open_store(store) as opened, forking() if _is_safe_to_fork(study) else nullcontext():
        finished = opened.memo(procedure)
        outcomes = {at: found for at, key in enumerate(keys) if (found := _recall(finished, key))}
        pending = [at for at in range(len(units)) if at not in outcomes]

        def tasks() -> Iterator[tuple[Unit, Memo | None]]:
            for at in pending:
                yield units[at], opened.memo(scopes[at]) if scopes[at] else None

        if progress:
            progress(len(outcomes), len(units))
        workers = n_jobs if len(pending) > 1 else 1
        for position, (outcome, added) in map_units(_run, study, tasks(), n_jobs=workers):
            at = pending[position]
            outcomes[at] = outcome
            opened.commit(scopes[at], added)
            if key := keys[at]:
                opened.commit(procedure, _as_results(outcome, key))
            if progress:
                progress(len(outcomes), len(units))
    return [outcomes[at] for at in range(len(units))]


def _is_safe_to_fork(study: Study) -> bool:
    """Whether covey's own model meets data of a known kind, in a program with no other thread."""
    is_known = type(study.estimator) is CoveyClassifier and study.data_hash is not None
    return is_known and threading.active_count() == 1


def _run(study: Study, task: tuple[Unit, Memo | None]) -> tuple[Outcome, Results]:
    unit, memo = task
    with noting_warnings() as caught:
        outcome = _fit_and_predict(study, unit, memo)
    noted = {(category.__module__, category.__name__, text): None for category, text in caught}
    # Through JSON even now, so that a fresh record equals a stored one.
    record = json.loads(json.dumps(outcome.record | {"warnings": list(noted)}, default=_plain))
    return outcome._replace(record=record), memo.added if memo else {}


def _fit_and_predict(study: Study, unit: Unit, memo: Memo | None) -> Outcome:
    y = study.y if unit.shuffle is None else take_rows(study.y, unit.shuffle)
    training = study.X, y, study.groups
    if unit.test is not None:
        training = tuple(take_rows(part, unit.train) for part in training)
    in_full = unit.shuffle is None and unit.test is not None
    model, untuned = fit_with_twin(study.estimator, *training, memo=memo, with_untuned=in_full)
    record = describe_fit(model) if unit.shuffle is None else {}
    if unit.test is None:
        return Outcome({}, record, model)
    X_test = take_rows(study.X, unit.test)
    arrays = predict_fold(model, X_test, study.classes)
    if untuned is not None:
        arrays |= {
            f"untuned_{k}": v for k, v in predict_fold(untuned, X_test, study.classes).items()
        }
    if in_full:
        labels = study.labels[unit.test]
        donors = training[0] if unit.with_importance else None
        record |= describe_held_out(model, X_test, labels, study.classes, donors, study.seed)
    return Outcome(arrays, record)


def fit_with_twin(
    estimator: Any, X: Any, y: Any, groups: Any, *, memo: Memo | None, with_untuned: bool
) -> tuple[Any, Any]:
    """The fitted model and, where it tunes something and it is wanted, its untuned twin."""
    model = clone(estimator)
    # Only the parent may touch the store's file.
    for part in _parts_with_store(model):
        part.store = memo
    if isinstance(model, CoveyClassifier):
        untuned = model._fit(X, y, groups, with_untuned=with_untuned)
    else:
        model.fit(X, y, **groups_argument(model, groups))
        untuned = None
        if with_untuned and hasattr(model, "best_params_") and hasattr(model, "estimator"):
            untuned = _fit_default(clone(model.estimator), X, y, groups)
    for part in _parts_with_store(model):
        part.store = None
    return model, untuned


def _parts_with_store(estimator: Any) -> Iterator[Any]:
    """covey's estimators that take a store, among the settings and fitted parts of `estimator`."""
    waiting, seen = [estimator], set()
    while waiting:
        part = waiting.pop()
        if not isinstance(part, BaseEstimator | dict | list | tuple) or id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, BaseEstimator):
            is_ours = any(kind.__module__.startswith("covey.") for kind in type(part).__mro__)
            if is_ours and "store" in vars(part):
                yield part
            part = vars(part)
        waiting += part.values() if isinstance(part, dict) else part


def _fit_default(default: Any, X: Any, y: Any, groups: Any) -> Any:
    try:
        return default.fit(X, y, **groups_argument(default, groups))
    except (ValueError, TypeError, AttributeError):  # a search may start from a mere template
        return None


def predict_fold(model: Any, X: Any, classes: np.ndarray) -> Results:
    scores = class_scores(model, X, classes)
    if isinstance(model, CoveyClassifier):
        labels = model.classes_[model._decide(scores[:, np.searchsorted(classes, model.classes_)])]
    else:
        labels = model.predict(X)
    return {"predicted": np.searchsorted(classes, labels), "scores": scores}


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)


def _as_results(outcome: Outcome, key: str) -> Results:
    text = json.dumps([list(outcome.arrays), outcome.record]).encode()
    arrays = {f"{key}/{name}": array for name, array in outcome.arrays.items()}
    return {key: np.frombuffer(text, np.uint8), **arrays}


def _recall(memo: Memo, key: str | None) -> Outcome | None:
    text = memo.get(key)
    if text is None:
        return None
    names, record = json.loads(text.tobytes())
    return Outcome({name: memo[f"{key}/{name}"] for name in names}, record)


def issue_warnings(outcomes: list[Outcome]) -> list[str]:
    """Issue each of the units' warnings once, and return their texts."""
    distinct = {tuple(noted): None for outcome in outcomes for noted in outcome.record["warnings"]}
    for module, name, message in distinct:
        category = getattr(sys.modules.get(module), name, UserWarning)
        warnings.warn(message, category, stacklevel=4)
    return [message for _, _, message in distinct]
