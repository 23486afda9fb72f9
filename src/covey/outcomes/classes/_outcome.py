"""Reading and describing labels that are classes."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from covey._errors import CoveyError, CoveyWarning
from covey._findings import Finding, note
from covey._outcome import Labelled, Outcome
from covey._sample_size import SampleSize
from covey._storable import storable
from covey.data import (
    MOST_IN_DOUBT,
    Dataset,
    Examination,
    amounts_or_codes,
    are_numbered,
    class_numbers,
    encode_labels,
    listing,
    positive_class,
    quoted,
)
from covey.outcomes.classes._sample_size import for_classes
from covey.outcomes.classes.checks._follow_up import find_follow_up
from covey.outcomes.classes.checks._giveaways import find_giveaways
from covey.outcomes.classes.checks._sizes import check_classes, refuse_hopeless_classes


@storable("classes")
@dataclass(frozen=True, eq=False)
class Classes(Outcome):
    """A label is a position among the `classes`. So is `positive`, if there are two."""

    classes: np.ndarray
    positive: int | None

    name: ClassVar = "classes"
    values_title: ClassVar = "Classes"
    learning_path: ClassVar = "covey.outcomes.classes._learning:ClassLearning"
    assessment_path: ClassVar = "covey.outcomes.classes._assessment:ClassAssessment"
    account_path: ClassVar = "covey.outcomes.classes.report._account:ClassAccount"

    @classmethod
    def suits(cls, dataset: Dataset, **options: Any) -> bool:
        return True

    @classmethod
    def suits_estimator(cls, estimator: Any, y: Any) -> bool:
        return True

    @classmethod
    def from_y(cls, y: Any, n_rows: int, *, positive: Any = None, **options: Any) -> Labelled:
        classes, labels = encode_labels(y, n_rows)
        if len(classes) < 2:
            raise CoveyError("A classifier needs at least two classes, but y has one class.")
        outcome = cls(classes, positive_class(classes, labels, positive))
        return Labelled(outcome, labels, _doubts_about_numbers(classes, labels))

    @classmethod
    def from_file(cls, dataset: Dataset, **options: Any) -> Labelled:
        """The classes are in the file's order, if it declares one."""
        refuse_hopeless_classes(dataset)
        read, y = super().from_file(dataset, **options), dataset.y
        assert y is not None and isinstance(read.outcome, cls)
        if not getattr(y.dtype, "ordered", False):
            return read
        classes, positive = read.outcome.classes, read.outcome.positive
        order = y.cat.categories.get_indexer(classes).argsort()
        places = order.argsort()
        outcome = cls(classes[order], None if positive is None else int(places[positive]))
        return read._replace(outcome=outcome, labels=places[read.labels])

    @classmethod
    def of_estimator(cls, estimator: Any, y: Any) -> Self:
        """Its positive class is its own, or else the second of two."""
        classes = list(estimator.classes_)
        label = getattr(estimator, "positive_", classes[1] if len(classes) == 2 else None)
        return cls(np.asarray(estimator.classes_), None if label is None else classes.index(label))

    def new_labels(self, y: Any, n_rows: int) -> Labelled:
        names = self.classes.tolist()
        spelled, codes = encode_labels(y, n_rows)
        labels, unknown = class_numbers(pd.Series(spelled[codes]), names)
        if unknown:
            raise CoveyError(
                f"The model does not know the labels {listing(unknown)}. Its classes are "
                f"{listing(names, 10)}: recode the labels to those, or remove their rows."
            )
        present = np.unique(labels)
        if len(present) < 2:
            raise CoveyError(
                f"Every row is of the class {quoted(names[present[0]])}, and validation "
                "needs at least two classes. Add rows of another, or use 'covey predict'."
            )
        absent = np.delete(self.classes, present).tolist()
        text = f"No row is labelled {listing(absent)}, so the figures say nothing of that."
        return Labelled(self, labels, [note("absent_class", text)] if absent else [])

    def as_y(self, labels: np.ndarray, given: Any) -> Any:
        # The classic learners break ties by the order of declared categories, so those stay.
        is_categorical = isinstance(getattr(given, "dtype", None), pd.CategoricalDtype)
        return pd.Series(given) if is_categorical else self.classes[labels]

    @property
    def positive_label(self) -> Any:
        return None if self.positive is None else self.classes.tolist()[self.positive]

    @property
    def leading_stratum(self) -> int | None:
        return self.positive

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def for_whom(self) -> str:
        return ""

    def strata(self, labels: np.ndarray) -> np.ndarray:
        return labels

    def targets(self, labels: np.ndarray) -> np.ndarray:
        return np.equal.outer(labels, np.arange(len(self.classes))).astype(float)

    def describe(self, labels: np.ndarray) -> dict[str, Any]:
        counts = np.bincount(labels, minlength=len(self.classes)).tolist()
        return {"classes": dict(zip(map(str, self.classes), counts, strict=True))}

    def sample_size(self, labels: np.ndarray, n_parameters: int) -> SampleSize:
        sizes = np.unique(labels, return_counts=True)[1].tolist()
        return SampleSize.of(
            for_classes(sizes, n_parameters), len(labels), n_parameters, min(sizes)
        )

    def subsets(self, labels: np.ndarray) -> list[np.ndarray]:
        return [labels == own for own in range(labels.max() + 1)]

    def check(self, table: Examination) -> Iterator[Finding]:
        yield from check_classes(table, self.classes.tolist())
        times = list(find_follow_up(table, self.classes.tolist(), self.positive))
        timed = {name for finding in times for name in finding.columns}
        yield from times
        yield from (
            own for own in find_giveaways(table, self.positive) if timed.isdisjoint(own.columns)
        )

    def can_learn_from(self, labels: np.ndarray, groups: np.ndarray | None) -> bool:
        """Two classes need two subjects each."""
        subjects = np.arange(len(labels)) if groups is None else groups
        pairs = np.unique(np.column_stack([labels, subjects]), axis=0)
        return int(np.count_nonzero(np.bincount(pairs[:, 0]) > 1)) >= 2

    def check_folds(self, labels: np.ndarray, training_rows: Sequence[np.ndarray]) -> None:
        n_classes = len(self.classes)
        counts = np.array([np.bincount(labels[own], minlength=n_classes) for own in training_rows])
        absent = self.classes[(counts == 0).any(axis=0)].tolist()
        if (np.count_nonzero(counts, axis=1) < 2).any():
            raise CoveyError(
                f"A training fold has only one class, because all rows of {absent} fall in one "
                "test fold. Each class needs at least two rows, in different groups."
            )
        if absent:
            warnings.warn(
                f"All rows of {absent} fall in one test fold, whose model cannot predict them. "
                "Merge so rare a class with another, or collect more rows.",
                CoveyWarning,
                stacklevel=4,
            )

    def is_like(self, other: Outcome) -> bool:
        return isinstance(other, Classes) and list(other.classes) == list(self.classes)

    def among(self, labels: np.ndarray) -> tuple[Self, np.ndarray]:
        present, numbers = np.unique(labels, return_inverse=True)
        if len(present) < 2:
            raise CoveyError("A classifier needs at least two classes, but y has one class.")
        if len(present) == len(self.classes):
            return self, labels
        classes = self.classes[present]
        return type(self)(classes, positive_class(classes, numbers, None)), numbers


def _doubts_about_numbers(classes: np.ndarray, labels: np.ndarray) -> list[Finding]:
    """A measurement in whole numbers is refused, or noted if it may be numbered classes."""
    if classes.dtype.kind not in "iuf" or amounts_or_codes(classes[labels]) == "codes":
        return []
    text = (
        f"y has {len(classes):,} different numbers, each of which a classifier takes for a class. "
        "If they are amounts, use CoveyRegressor or another regressor. If they are classes, give "
        "them as text, with y.astype(str)."
    )
    is_many = len(classes) > MOST_IN_DOUBT and not are_numbered(classes)
    if is_many and amounts_or_codes(classes[labels]) == "amounts":
        raise CoveyError(text)
    return [note("outcome", text)]
