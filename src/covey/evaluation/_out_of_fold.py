"""The outer folds' outcomes, put together as held-out predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from covey.data import Task
from covey.evaluation._fits import Fit
from covey.evaluation._outer import Outcome
from covey.folds import Split
from covey.stats import ClassPredictions, Metric, Tuning, paired_verdict


@dataclass(frozen=True)
class OutOfFold:
    """The predictions of a procedure and of its untuned twin, if any, and each fold's record.

    `by_panel_size` has those of a logistic regression on the first so many chosen columns.
    """

    predictions: ClassPredictions
    untuned: ClassPredictions | None
    records: list[dict[str, Any]]
    test_share_ratio: float
    by_panel_size: dict[int, ClassPredictions]

    @classmethod
    def gather(cls, task: Task, units: Sequence[Fit], outcomes: Sequence[Outcome]) -> Self:
        """A new repeat begins with the first unit that tests a row again."""
        labels = task.labels if units[0].shuffle is None else task.labels[units[0].shuffle]
        splits = [Split(unit.train, np.asarray(unit.test)) for unit in units]
        folds, records = [np.full(len(labels), -1)], []
        for split, outcome in zip(splits, outcomes, strict=True):
            if (folds[-1][split.test] >= 0).any():
                folds.append(np.full(len(labels), -1))
            fold = folds[-1][split.test] = int(folds[-1].max()) + 1
            records.append({**outcome.record, "repeat": len(folds) - 1, "fold": fold})

        def assembled(prefix: str) -> ClassPredictions:
            arrays = []
            for name in f"{prefix}predicted", f"{prefix}scores":
                first = outcomes[0].arrays[name]
                arrays.append(np.zeros((len(folds), len(labels), *first.shape[1:]), first.dtype))
                for split, outcome, record in zip(splits, outcomes, records, strict=True):
                    arrays[-1][record["repeat"], split.test] = outcome.arrays[name]
            return ClassPredictions(
                labels,
                predicted=arrays[0],
                scores=arrays[1],
                folds=np.array(folds),
                positive=task.outcome.positive,
                groups=task.groups,
                has_probabilities=hasattr(units[0].procedure, "predict_proba"),
            )

        has_twin = all("untuned_scores" in outcome.arrays for outcome in outcomes)
        ratio = float(np.mean([len(test) / len(train) for train, test in splits]))
        twin, sizes = assembled("untuned_") if has_twin else None, records[0].get("panel_sizes", ())
        return cls(
            assembled(""), twin, records, ratio, {n: assembled(f"first_{n}_") for n in sizes}
        )

    def tuning(self, metric: Metric) -> Tuning | None:
        if self.untuned is None:
            return None
        ratio = self.test_share_ratio
        return paired_verdict(metric, self.predictions, self.untuned, test_share_ratio=ratio)

    def frame(self, classes: np.ndarray, index: pd.Index) -> pd.DataFrame:
        """One line for each repeat and tested row."""
        own = self.predictions
        repeats, rows = np.nonzero(own.tested)
        columns = {
            "repeat": repeats,
            "fold": own.folds[repeats, rows],
            "label": classes[own.labels[rows]],
            "prediction": classes[own.predicted[repeats, rows]],
        }
        kind = "probability" if own.has_probabilities else "score"
        for name, scores in zip(classes, own.scores[repeats, rows].T, strict=True):
            columns[f"{kind}_{name}"] = scores
        return pd.DataFrame(columns, index=index[rows])
