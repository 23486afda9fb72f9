"""How the rows of a validation differ from those of development."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from covey.data import Task, as_read, describe_columns, profile, standardised_differences
from covey.evaluation._study_rows import MOST_COLUMNS

_FEWEST_VALUES = 10  # for a standardised difference
_MOST_COMPARED = 30
_BEYOND_CHANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Populations:
    """The columns as described in development and now, and a mask of those that the model uses."""

    then: dict[str, Any]
    now: dict[str, Any]
    is_used: np.ndarray

    @classmethod
    def of(cls, task: Task, model: Any) -> Self | None:
        """None if the model kept no description of its table."""
        then, frame = (getattr(model, "recipe_", None) or {}).get("columns"), as_read(task.X)
        if then is None or frame is None:
            return None
        is_used = frame.columns.isin(getattr(model, "used_features_", frame.columns))
        return cls(then, describe_columns(frame), is_used)

    def by_column(self) -> list[dict[str, Any]]:
        """The used columns in ``development`` and ``validation``, the most different first."""
        then, now, used = self.then, self.now, np.flatnonzero(self.is_used)
        differences = standardised_differences(then, now)
        differences[now["n_rows"] - now["n_missing"] < _FEWEST_VALUES] = np.nan
        blanks = now["n_missing"] / now["n_rows"] - then.get("n_missing", 0) / then.get("n_rows", 1)
        sizes = np.fmax(np.abs(differences), 2 * np.abs(blanks))[used]
        return [
            {
                "column": str(then["names"][at]),
                "development": profile(then, at),
                "validation": profile(now, at),
                "standardised_difference": float(differences[at]),
            }
            for at in used[np.argsort(-sizes, kind="stable")[:MOST_COLUMNS]].tolist()
        ]

    def are_the_same(self) -> bool:
        """Whether the used columns are distributed exactly alike, in any order of rows."""
        then, now, used = self.then, self.now, self.is_used
        if "n_rows" in then:
            differences = np.nan_to_num(np.abs(standardised_differences(then, now)[used]))
            return bool(then["n_rows"] == now["n_rows"] and differences.max() < 1e-9)
        # Format 1 has only quantiles, which can agree by chance where columns have few values.
        old, new = (np.asarray(own["quantiles"])[:, used] for own in (then, now))
        is_telling = np.count_nonzero((np.diff(old, axis=0) > 0).all(axis=0)) >= 3
        return bool(is_telling and np.allclose(old, new, equal_nan=True))

    def are_nearly_the_same(self, frame: pd.DataFrame) -> bool:
        """Whether tables of like size have means far closer than two samples of patients would."""
        then, now = self.then, self.now
        if not 0.8 <= then.get("n_rows", 0) / now["n_rows"] <= 1.25:
            return False
        differences = standardised_differences(then, now)
        # Columns that were centred, or are balanced by design, agree in any two tables.
        is_free = (np.abs(then["means"]) > then["deviations"] / 100) & (np.abs(differences) > 1e-6)
        at = np.flatnonzero(is_free & (now["deviations"] > 0))[:_MOST_COMPARED]
        if not len(at):
            return False
        scores = (frame.iloc[:, at].to_numpy(float) - now["means"][at]) / now["deviations"][at]
        scores = np.nan_to_num(scores)
        variances, axes = np.linalg.eigh(scores.T @ scores / len(scores))
        variances, axes = variances[variances > 0.01], axes[:, variances > 0.01]
        distance = np.sum((differences[at] @ axes) ** 2 / variances)
        distance /= 1 / then["n_rows"] + 1 / now["n_rows"]
        return bool(special.chdtr(len(variances), distance) < _BEYOND_CHANCE)
