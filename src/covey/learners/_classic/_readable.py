"""Learners whose fitted model prints with the user's names for columns, values and classes."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from covey.learners._classic._base import ClassicLearner, winners


@dataclass(frozen=True)
class Names:
    columns: np.ndarray | None
    categories: dict[int, list[Any]]
    classes: np.ndarray
    declared: np.ndarray

    def column(self, position: int) -> str:
        return f"x{position}" if self.columns is None else self.columns[position]

    def winners(self, scores: np.ndarray) -> np.ndarray:
        """The class that is predicted for each row of scores of the declared classes."""
        return self.classes[winners(scores, self.declared)]


class ReadableLearner(ClassicLearner):
    def to_text(self) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.to_text() if hasattr(self, "model_") else repr(self)

    def _fitted(self) -> tuple[Any, Names]:
        check_is_fitted(self, "model_")
        columns = getattr(self, "feature_names_in_", None)
        return self.model_, Names(columns, self.schema_.categories, self.classes_, self.declared_)


def bin_names(names: Names, column: int, cuts: np.ndarray, *, upper_closed: bool) -> list[str]:
    """The test for each declared value or interval of a column, then that for missing."""
    name = names.column(column)
    if names.categories.get(column):
        tests = [f"{name} = {value}" for value in names.categories[column]]
    elif len(cuts):
        above, lower, upper = (">", "<", "<=") if upper_closed else (">=", "<=", "<")
        numbers = [f"{cut:.10g}" for cut in cuts]
        between = [f"{low} {lower} {name} {upper} {high}" for low, high in pairwise(numbers)]
        tests = [f"{name} {upper} {numbers[0]}", *between, f"{name} {above} {numbers[-1]}"]
    else:
        tests = [f"{name} is known"]
    return [*tests, f"{name} is missing"]
