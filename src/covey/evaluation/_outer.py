"""The one outer loop. It runs units side by side, and stores each as soon as it finishes.

A fold, a fold on shuffled labels, the final fit and a comparison's searches are all units.
"""

import json
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from covey.data import Task
from covey.folds import Memo, Results, fingerprint, open_store
from covey.runtime import map_units, noting_warnings

Progress = Callable[[int, int], None]


class UnitResult(NamedTuple):
    """`record` must suit JSON. A result that holds a `model` is not stored."""

    arrays: Results
    record: dict[str, Any]
    model: Any = None


class Unit(Protocol):
    """A named tuple of all that its result depends on, besides the data."""

    @property
    def task(self) -> int:
        """Its position among the loop's tasks."""

    def shared_work(self) -> list[Any]:
        """For each memo that it needs, what another unit must have in common to use that too."""

    def run(self, task: Task, memos: list[Memo]) -> UnitResult: ...


def data_hash(task: Task) -> str | None:
    return fingerprint(*task.as_given, *[task.batches] * (task.batches is not None))


def run_units(
    tasks: Sequence[Task],
    hashes: Sequence[str | None],
    units: Sequence[Unit],
    *,
    store: Any,
    n_jobs: int | None,
    progress: Progress | None = None,
) -> list[UnitResult]:
    """Each unit's result, from the store where it is there. `hashes` are those of `tasks`."""

    def filed_under(unit: Unit, what: Any) -> str | None:
        data = None if store is None else hashes[unit.task]
        return data and fingerprint(data, what)

    keys = [filed_under(unit, (tasks[unit.task].outcome, unit)) for unit in units]
    scopes = [[filed_under(unit, work) for work in unit.shared_work()] for unit in units]
    report = progress or (lambda done, total: None)
    with open_store(store) as opened:
        recalled = (_recall(opened.memo(key)) for key in keys)
        finished = {at: result for at, result in enumerate(recalled) if result}
        pending = [at for at in range(len(units)) if at not in finished]
        report(len(finished), len(units))
        jobs = ((units[at], list(map(opened.memo, scopes[at]))) for at in pending)
        workers = n_jobs if len(pending) > 1 else 1
        for position, (result, added) in map_units(_run, tasks, jobs, n_jobs=workers):
            at = pending[position]
            finished[at] = result
            for scope, results in zip(scopes[at], added, strict=True):
                opened.commit(scope, results)
            if result.model is None:
                opened.commit(keys[at], _as_results(result))
            report(len(finished), len(units))
    return [finished[at] for at in range(len(units))]


def issue_warnings(finished: Sequence[UnitResult]) -> list[str]:
    """Issue each of the units' warnings once, and return their texts."""
    distinct = {tuple(noted): None for result in finished for noted in result.record["warnings"]}
    for module, name, message in distinct:
        category = getattr(sys.modules.get(module), name, UserWarning)
        warnings.warn(message, category, stacklevel=4)
    return [message for _, _, message in distinct]


def _run(tasks: Sequence[Task], job: tuple[Unit, list[Memo]]) -> tuple[UnitResult, list[Results]]:
    unit, memos = job
    with noting_warnings() as caught:
        result = unit.run(tasks[unit.task], memos)
    noted = {(category.__module__, category.__name__, text): None for category, text in caught}
    # Through JSON even now, so that a fresh record equals a stored one.
    record = json.loads(json.dumps(result.record | {"warnings": list(noted)}, default=_plain))
    return result._replace(record=record), [memo.added for memo in memos]


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)


def _as_results(result: UnitResult) -> Results:
    text = json.dumps([list(result.arrays), result.record]).encode()
    return {"record": np.frombuffer(text, np.uint8), **result.arrays}


def _recall(memo: Memo) -> UnitResult | None:
    text = memo.get("record")
    if text is None:
        return None
    names, record = json.loads(text.tobytes())
    return UnitResult({name: memo[name] for name in names}, record)
