"""The outer folds' predictions as arrays of repeats × rows, from which every figure follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from covey.data import Task
from covey.evaluation._fits import Fit
from covey.evaluation._outer import Outcome
from covey.folds import Split
from covey.stats import Metric, Tuning, effective_rows, fold_scores, summarise, tuning_verdict


@dataclass(frozen=True)
class OutOfFold:
    """`folds` holds each row's test fold in each repeat, or −1 where that repeat did not test it.

    `arrays` holds each of an outcome's arrays in the same layout.
    """

    labels: np.ndarray
    folds: np.ndarray
    arrays: dict[str, np.ndarray]
    records: list[dict[str, Any]]
    test_share_ratio: float
    positive: int | None
    groups: np.ndarray | None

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
        arrays = {
            name: np.zeros((len(folds), len(labels), *first.shape[1:]), first.dtype)
            for name, first in outcomes[0].arrays.items()
            if all(name in outcome.arrays for outcome in outcomes)
        }
        for split, outcome, record in zip(splits, outcomes, records, strict=True):
            for name, array in arrays.items():
                array[record["repeat"], split.test] = outcome.arrays[name]
        ratio = float(np.mean([len(test) / len(train) for train, test in splits]))
        return cls(labels, np.array(folds), arrays, records, ratio, task.positive, task.groups)

    @property
    def n_classes(self) -> int:
        return self.arrays["scores"].shape[2]

    def metrics(self) -> dict[str, Metric]:
        return summarise(
            *self._predictions(),
            n_classes=self.n_classes,
            positive=self.positive,
            groups=self.groups,
        )

    def fold_scores(self, metric: str, prefix: str = "") -> np.ndarray:
        """The metric in each repeat and fold; of the untuned model with ``prefix="untuned_"``."""
        predictions = self._predictions(prefix)
        return fold_scores(metric, *predictions, n_classes=self.n_classes, positive=self.positive)

    def tuning(self, metric: str) -> Tuning | None:
        if "untuned_scores" not in self.arrays:
            return None
        return tuning_verdict(
            self.fold_scores(metric) - self.fold_scores(metric, "untuned_"),
            test_share_ratio=self.test_share_ratio,
            n_effective=effective_rows(metric, self.labels, self.groups),
        )

    def frame(self, classes: np.ndarray, index: pd.Index, score_name: str) -> pd.DataFrame:
        """One line for each repeat and tested row."""
        repeats, rows = np.nonzero(self.folds >= 0)
        columns = {
            "repeat": repeats,
            "fold": self.folds[repeats, rows],
            "label": classes[self.labels[rows]],
            "prediction": classes[self.arrays["predicted"][repeats, rows]],
        }
        for name, scores in zip(classes, self.arrays["scores"][repeats, rows].T, strict=True):
            columns[f"{score_name}_{name}"] = scores
        return pd.DataFrame(columns, index=index[rows])

    def _predictions(
        self, prefix: str = ""
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        predicted, scores = self.arrays[f"{prefix}predicted"], self.arrays[f"{prefix}scores"]
        return self.labels, predicted, scores, self.folds
