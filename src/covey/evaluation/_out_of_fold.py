"""The results of the outer folds, put together as held-out predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from covey.data import Task
from covey.evaluation._fits import Fit
from covey.evaluation._instability import instability_of
from covey.evaluation._outer import UnitResult
from covey.folds import Results, Split
from covey.results import Instability
from covey.stats import Predictions


@dataclass(frozen=True)
class OutOfFold:
    """The predictions of a procedure and of its untuned twin, if any, and each fold's record.

    `by_panel_size` has those of a ridge regression on the first so many chosen columns, and
    `rival` those of the plain formula that a blend should beat.
    """

    predictions: Predictions
    untuned: Predictions | None
    records: list[dict[str, Any]]
    test_share_ratio: float
    by_panel_size: dict[int, Predictions]
    rival: Predictions | None = None
    instability: Instability | None = None

    @classmethod
    def gather(cls, task: Task, units: Sequence[Fit], results: Sequence[UnitResult]) -> Self:
        labelled = task if units[0].shuffle is None else task.with_labels_of(units[0].shuffle)
        splits = [Split(unit.train, np.asarray(unit.test)) for unit in units]
        return cls.of_splits(labelled, splits, results, units[0].procedure.estimator)

    @classmethod
    def of_splits(
        cls, task: Task, splits: Sequence[Split], results: Sequence[UnitResult], estimator: Any
    ) -> Self:
        """A new repeat begins with the first split that tests a row again."""
        folds, records = [np.full(len(task), -1)], []
        for split, result in zip(splits, results, strict=True):
            if (folds[-1][split.test] >= 0).any():
                folds.append(np.full(len(task), -1))
            fold = folds[-1][split.test] = int(folds[-1].max()) + 1
            records.append({**result.record, "repeat": len(folds) - 1, "fold": fold})

        def stacked(name: str) -> np.ndarray | None:
            if not all(name in result.arrays for result in results):
                return None
            first = results[0].arrays[name]
            array = np.zeros((len(folds), len(task), *first.shape[1:]), first.dtype)
            for split, result, record in zip(splits, results, records, strict=True):
                array[record["repeat"], split.test] = result.arrays[name]
            return array

        def assembled(prefix: str) -> Any:
            if (scores := stacked(f"{prefix}scores")) is None:
                return None
            arrays = task.labels, stacked(f"{prefix}predicted"), scores, np.array(folds)
            own = Predictions(*arrays, **_design(task))
            return task.outcome.assessment.predictions(own, estimator)

        ratio = float(np.mean([len(test) / len(train) for train, test in splits]))
        by_size = {n: assembled(f"first {n}/") for n in records[0].get("panel_sizes", ())}
        probes = [result.arrays["probes"] for result in results if "probes" in result.arrays]
        further = by_size, assembled("rival/"), instability_of(probes, task.outcome)
        return cls(assembled(""), assembled("untuned/"), records, ratio, *further)


def of_one_model(task: Task, results: Results, estimator: Any) -> Predictions:
    """The rows of `task` are new to the one model that predicted them, and so are independent."""
    arrays = task.labels, results.get("predicted"), results["scores"]
    own = Predictions.of_one_model(*arrays, **_design(task))
    return task.outcome.assessment.predictions(own, estimator)


def _design(task: Task) -> dict[str, Any]:
    return {"groups": task.groups, "batches": task.batches, "outcome": task.outcome}
