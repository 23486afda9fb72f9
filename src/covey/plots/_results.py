"""What the plots and the report read: an evaluation's two documents, fresh or from its files."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from covey._errors import CoveyError


@dataclass(frozen=True)
class Results:
    """The contents of ``summary.json`` and ``details.json``, with the predictions as arrays."""

    summary: dict[str, Any]
    details: dict[str, Any]

    @classmethod
    def of(cls, evaluation: Any) -> Self:
        if isinstance(evaluation, cls):
            return evaluation
        if not hasattr(evaluation, "_details"):
            raise CoveyError(
                f"This plot needs the result of covey.evaluate, not a {type(evaluation).__name__}."
            )
        return cls(evaluation.summary(), evaluation._details())

    @cached_property
    def labels(self) -> np.ndarray:
        return np.array(self.details["labels"], int)

    @cached_property
    def folds(self) -> np.ndarray:
        return np.array(self.details["folds"], int)

    @cached_property
    def predicted(self) -> np.ndarray:
        return np.array(self.details["predicted"], int)

    @cached_property
    def scores(self) -> np.ndarray:
        return np.array(self.details["scores"], float)

    @property
    def classes(self) -> list[str]:
        return list(self.summary["classes"])

    @property
    def positive(self) -> int | None:
        name = self.summary["positive"]
        return None if name is None else self.classes.index(name)

    @property
    def curve_classes(self) -> list[int]:
        """The classes that are set against the rest: the positive one, or else each."""
        return list(range(len(self.classes))) if self.positive is None else [self.positive]

    @property
    def records(self) -> list[dict[str, Any]]:
        return self.details["records"]
