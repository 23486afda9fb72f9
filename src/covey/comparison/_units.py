"""The units of a comparison: one family, or one estimator, on a data set's outer fold."""

import json
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from covey._errors import CoveyError, CoveyWarning
from covey.comparison._contenders import Search
from covey.comparison._design import Design
from covey.comparison._judging import SearchRun, fold_record, judge
from covey.comparison._searches import Searches
from covey.comparison._surface import fit_scope
from covey.comparison._tasks import Fold, SplitData
from covey.data import take_rows
from covey.evaluation import as_json, fit_with_twin, predict_fold
from covey.folds import Memo, Results, fingerprint, map_units, open_store
from covey.models import CoveyClassifier

Record = dict[str, Any]


class _Unit(NamedTuple):
    """`team` is one estimator, or the searches of one family. `folds` share their choices."""

    task: SplitData
    folds: list[Fold]
    team: dict[str, Any]


def run_comparison(
    tasks: Sequence[SplitData],
    contenders: dict[str, Any],
    design: Design,
    *,
    store: Any,
    n_jobs: int | None,
    progress: Callable[[int, int], None] | None,
) -> dict[tuple[str, str, int], Record]:
    """The record of each data set, model and fold, from the store where it is there."""
    # Every model meets every data set early, so that one which cannot be fitted stops all at once.
    units = sorted(_units(tasks, contenders, design), key=lambda unit: unit.folds[0].number)
    records, pending = {}, []

    def file(unit: _Unit, name: str, text: np.ndarray) -> None:
        for fold, record in zip(unit.folds, json.loads(text.tobytes()), strict=True):
            records[unit.task.name, name, fold.number] = record

    with open_store(store) as opened:
        for unit in units:
            finished, left = opened.memo(_scope(unit)), {}
            for name, contender in unit.team.items():
                if (text := finished.get(_key(unit, contender, design))) is None:
                    left[name] = contender
                else:
                    file(unit, name, text)
            pending += [unit._replace(team=left)] if left else []
        report = progress or (lambda done, total: None)
        report(len(units) - len(pending), len(units))
        jobs = ((unit, [opened.memo(s) for s in _fit_scopes(unit, design)]) for unit in pending)
        results = map_units(_run, design, jobs, n_jobs=n_jobs if len(pending) > 1 else 1)
        for done, (position, (texts, added)) in enumerate(results, len(units) - len(pending) + 1):
            unit, kept = pending[position], Memo()
            for scope, fits in zip(_fit_scopes(unit, design), added, strict=True):
                opened.commit(scope, fits)
            for (name, contender), text in zip(unit.team.items(), texts, strict=True):
                file(unit, name, text)
                kept.put(_key(unit, contender, design), text)
            opened.commit(_scope(unit), kept.added)
            report(done, len(units))
    return records


def _units(
    tasks: Sequence[SplitData], contenders: dict[str, Any], design: Design
) -> Iterator[_Unit]:
    families: dict[str, dict[str, Search]] = defaultdict(dict)
    for name, contender in contenders.items():
        if isinstance(contender, Search):
            families[contender.family][name] = contender
        else:
            yield from (_Unit(t, [fold], {name: contender}) for t in tasks for fold in t.folds)
    for task in tasks:
        together = [[fold] for fold in task.folds] if design.protocol == "C" else task.repeats
        yield from (_Unit(task, folds, team) for folds in together for team in families.values())


def _scope(unit: _Unit) -> str | None:
    data = unit.task.data
    return data.data_hash and fingerprint("compare", data.data_hash, data.positive, unit.folds)


def _key(unit: _Unit, contender: Any, design: Design) -> str | None:
    scope = _scope(unit)
    return scope and fingerprint(scope, contender, isinstance(contender, Search) and design)


def _fit_scopes(unit: _Unit, design: Design) -> list[str | None]:
    first = next(iter(unit.team.values()))
    if not isinstance(first, Search):
        return []
    return [fit_scope(unit.task.data, fold, first.family, design) for fold in unit.folds]


def _run(design: Design, job: tuple[_Unit, list[Memo]]) -> tuple[list[np.ndarray], list[Results]]:
    """Each model's records as JSON, so that fresh ones equal stored ones, and the new fits."""
    (task, folds, team), memos = job
    name, first = next(iter(team.items()))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CoveyWarning)
        try:
            if isinstance(first, Search):
                name, searches = (
                    first.family,
                    Searches(task.data, folds, memos, first.family, design),
                )
                records = searches.records(list(team.values()))
            else:
                records = [[fold_record([_fit_estimator(first, task, folds[0])])]]
        except (ValueError, TypeError, ArithmeticError) as error:
            raise CoveyError(f"{task.name}: the model {name!r} failed. {error}") from error
    noted = list(dict.fromkeys(f"{name}: {warning.message}" for warning in caught))
    plain = [as_json([record | {"warnings": noted} for record in own]) for own in records]
    texts = [np.frombuffer(json.dumps(own, default=repr).encode(), np.uint8) for own in plain]
    return texts, [memo.added for memo in memos]


def _fit_estimator(estimator: Any, task: SplitData, fold: Fold) -> SearchRun:
    data = task.data
    training = [take_rows(part, fold.train) for part in (data.X, data.y, data.groups)]
    start = time.perf_counter()
    model = fit_with_twin(estimator, *training, memo=None, with_untuned=False)[0]
    seconds = time.perf_counter() - start
    found = predict_fold(model, take_rows(data.X, fold.test), data.classes)
    shares = np.eye(len(data.classes))[found["predicted"]]
    test = judge(data.labels[fold.test], shares, found["scores"], data.positive)
    return SearchRun(*_own_search(model), seconds, dict(getattr(model, "best_params_", {})), test)


def _own_search(model: Any) -> tuple[float, float]:
    """The validation error and the number of settings of an estimator that tunes itself."""
    if isinstance(model, CoveyClassifier):
        accuracy = model.inner_.get("score", np.nan) if model.metric == "accuracy" else np.nan
        return 1 - accuracy, sum(len(own["settings"]) for own in model.searches_.values()) or np.nan
    if not hasattr(model, "cv_results_"):
        return np.nan, np.nan
    by_accuracy = getattr(model, "scoring", "") in (None, "accuracy")
    accuracy = getattr(model, "best_score_", np.nan) if by_accuracy else np.nan
    return 1 - accuracy, len({repr(setting) for setting in model.cv_results_["params"]})
