"""Who was studied: the flow of rows, and their characteristics."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from covey.data import Task, as_pandas, as_read, describe_columns, profile

# A table for a paper has no more lines. Of a wider table, the model's first columns stand in it.
MOST_COLUMNS = 60


@dataclass(frozen=True, eq=False)
class StudyRows:
    """`table` has the columns worth describing, if the task has a frame."""

    flow: dict[str, Any]
    table: pd.DataFrame | None
    samples: dict[str, Any] | None = None

    @classmethod
    def of(cls, task: Task, model: Any = None) -> Self:
        frame, names = as_pandas(task.X), task.feature_names
        left_out = dict(_left_out(task))
        flow = {
            "n_read": len(task) + task.n_unlabelled + sum(left_out.values()),
            **({"left_out": left_out} if left_out else {}),
            "n_unlabelled": task.n_unlabelled,
            "n_used": len(task),
            "n_incomplete": None,
        }
        samples = None if task.samples is None else vars(task.samples) | {"strata": task.strata}
        if not (isinstance(frame, pd.DataFrame) and frame.columns.is_unique):
            return cls(flow, None, samples)
        flow["n_incomplete"] = int(frame.isna().to_numpy().any(axis=1).sum())
        if len(names) > MOST_COLUMNS:
            used = getattr(model, "used_features_", names)
            strongest = getattr(model, "signature_", used)
            names = [*sorted(set(used).difference(strongest), key=str), *strongest]
        return cls(flow, frame[names[:MOST_COLUMNS]].copy(), samples)

    def characteristics(self, subsets: list[np.ndarray]) -> list[dict[str, Any]]:
        """For each column, its `profile` in ``all`` rows and in the `subsets`, as ``by_class``."""
        if (table := as_read(self.table)) is None:
            return []
        whole, *by_class = (
            describe_columns(table[rows]) if rows.any() else None
            for rows in [np.ones(len(table), bool), *subsets]
        )
        assert whole is not None
        return [
            {
                "column": str(name),
                "all": profile(whole, at),
                "by_class": [own and profile(own, at) for own in by_class],
            }
            for at, name in enumerate(table)
        ]


def _left_out(task: Task) -> Iterator[tuple[str, int]]:
    """How many rows went for each reason, besides the lack of a label."""
    for finding in task.findings:
        counts = finding.evidence
        if finding.code == "where":
            yield finding.code, counts["n_in_file"] - counts["n_rows"]
        elif finding.code == "own-patients":
            yield finding.code, counts["n_own"]
        elif finding.code in ("copies", "not-predicted"):
            yield finding.code, counts["n_rows"]
