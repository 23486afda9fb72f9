"""What the plots and the report read: an evaluation's two documents, fresh or from its files."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from covey._errors import CoveyError
from covey.stats import METRICS, ClassPredictions, Metric, first_rule_figures


@dataclass(frozen=True)
class Results:
    """The contents of ``summary.json`` and ``details.json``, with the held-out predictions."""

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
    def predictions(self) -> ClassPredictions:
        details, groups = self.details, self.details["groups"]
        return ClassPredictions(
            np.array(details["labels"], int),
            np.array(details["predicted"], int),
            np.array(details["scores"], float),
            np.array(details["folds"], int),
            positive=self.positive,
            groups=None if groups is None else np.array(groups),
            cross_validated=not self.summary["procedure"].get("external"),
            has_probabilities=self.summary["procedure"]["probabilities"],
        )

    @property
    def metric(self) -> Metric:
        """The headline."""
        return METRICS[self.summary["metric"]]

    @cached_property
    def per_class(self) -> list[dict[str, dict[str, Any]]]:
        """Each class's figures. The first release saved none, so they follow from its own rule."""
        if "per_class" in self.details:
            return self.details["per_class"]
        classes = map(self.predictions.against_rest, range(len(self.classes)))
        return [{k: asdict(v) for k, v in first_rule_figures(own).items()} for own in classes]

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
