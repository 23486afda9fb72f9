"""What an outcome is: classes, a time to an event, or a number. Each is one package.

An outcome has four parts. This one reads and describes the labels, and imports nothing heavy. The
others load on first use: a `Learning` fits models, an `Assessment` judges their predictions, and
an `Account` tells the report.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from covey._choices import DEFAULT_OUTCOME, OUTCOMES, own_options
from covey._errors import CoveyError
from covey._findings import Finding
from covey._sample_size import SampleSize

if TYPE_CHECKING:
    from covey.data import Dataset, Examination
    from covey.evaluation import Assessment
    from covey.models import Learning

_FEWEST_SUBJECTS = 4


class Labelled(NamedTuple):
    """An outcome, with each row's label. A row whose label holds NaN has none, and is left out."""

    outcome: "Outcome"
    labels: np.ndarray
    findings: Sequence[Finding] = ()

    @property
    def is_labelled(self) -> np.ndarray:
        return ~np.isnan(self.labels.reshape(len(self.labels), -1)).any(axis=1)


class Outcome(ABC):
    """What is predicted, without any rows. A subclass is a frozen dataclass of plain values.

    Its *labels* are an array with one entry, of any shape, for each row: a class's number, a
    measurement, or a time and a status. Shared code moves the entries about, and never reads them.
    """

    name: ClassVar[str]
    values_title: ClassVar[str] = ""  # under which ``covey check`` counts the target's values
    # The classes of its other parts, as "module:name".
    learning_path: ClassVar[str]
    assessment_path: ClassVar[str]
    account_path: ClassVar[str]

    @classmethod
    @abstractmethod
    def suits(cls, dataset: "Dataset", **options: Any) -> bool:
        """Whether a target is of this kind, where no option says. If that is in doubt, it asks."""

    @classmethod
    @abstractmethod
    def suits_estimator(cls, estimator: Any, y: Any) -> bool:
        """Whether a scikit-learn estimator that is given `y` predicts this kind."""

    @classmethod
    @abstractmethod
    def from_y(cls, y: Any, n_rows: int, **options: Any) -> Labelled:
        """Read what an estimator's ``fit`` takes. `options` may hold other outcomes' too."""

    @classmethod
    def from_file(cls, dataset: "Dataset", **options: Any) -> Labelled:
        """Read a file's target, and any columns that were set aside for it."""
        return cls.from_y(dataset.y, len(dataset.X), **options)

    @classmethod
    def of_estimator(cls, estimator: Any, y: Any) -> "Outcome":
        """That of a fitted scikit-learn estimator, which is to be validated against `y`."""
        return cls.from_y(y, len(y)).outcome

    @abstractmethod
    def new_labels(self, y: Any, n_rows: int) -> Labelled:
        """Read the `y` of rows on which a finished model is to be validated."""

    def new_file_labels(self, dataset: "Dataset", **options: Any) -> Labelled:
        return self.new_labels(dataset.y, len(dataset.X))

    @property
    def aside(self) -> dict[str, Sequence[str]]:
        """The columns that it was read from besides the target, by the option that named them."""
        return {}

    def as_y(self, labels: np.ndarray, given: Any) -> Any:
        """The labels as an estimator's ``fit`` gets them. They were read from `given`."""
        return labels

    @abstractmethod
    def strata(self, labels: np.ndarray) -> np.ndarray:
        """A few codes from 0, each of which folds and samples share out evenly."""

    @abstractmethod
    def targets(self, labels: np.ndarray) -> np.ndarray:
        """Floats of shape (n_rows, k), with which a column that predicts the outcome correlates."""

    @abstractmethod
    def describe(self, labels: np.ndarray) -> dict[str, Any]:
        """Its own keys in the results of any set of rows, such as the classes' sizes."""

    @abstractmethod
    def sample_size(self, labels: np.ndarray, n_parameters: int) -> SampleSize:
        """How many rows like these it takes to develop a model with so many parameters."""

    def subsets(self, labels: np.ndarray) -> list[np.ndarray]:
        """Masks of the rows that a table of characteristics shows side by side."""
        return []

    def check(self, table: "Examination") -> Iterable[Finding]:
        """What is suspect in the predictors for this kind of outcome, such as its own leaks."""
        return ()

    def can_learn_from(self, labels: np.ndarray, groups: np.ndarray | None) -> bool:
        """Whether these training rows are enough to fit and tune anything."""
        return len(labels if groups is None else np.unique(groups)) >= _FEWEST_SUBJECTS

    def check_folds(self, labels: np.ndarray, training_rows: Sequence[np.ndarray]) -> None:
        """Refuse folds on which no model could be fitted."""
        if not all(self.can_learn_from(labels[rows], None) for rows in training_rows):
            raise CoveyError(
                "A training fold has too little to learn from. Add rows, or use more folds."
            )

    def is_like(self, other: "Outcome") -> bool:
        """Whether a model of the `other` can be set beside one of this."""
        return other.name == self.name

    def among(self, labels: np.ndarray) -> tuple[Self, np.ndarray]:
        """The outcome and the labels as a fit on these rows alone would read them."""
        return self, labels

    @property
    def leading_stratum(self) -> int | None:
        """That by which a column's direction is told: the last, or None if all count alike."""
        return -1

    @property
    def n_classes(self) -> int:
        """For the kernels that count classes; 0 if the labels are none."""
        return 0

    @property
    def for_whom(self) -> str:
        """Ends a refusal of something that another outcome may offer."""
        return f" for a {self.name} outcome"

    @property
    def learning(self) -> "Learning":
        return resolve_name(self.learning_path)(self)

    @property
    def assessment(self) -> "Assessment":
        return resolve_name(self.assessment_path)(self)


def outcome_named(name: str) -> type[Outcome]:
    if name not in OUTCOMES:
        raise CoveyError(f"There is no outcome {name!r}. Choose from {', '.join(OUTCOMES)}.")
    return resolve_name(OUTCOMES[name].path)


def outcome_of_file(dataset: "Dataset", name: str | None = None, **options: Any) -> type[Outcome]:
    """The kind that the user named or gave an option of, or else the first that suits."""
    implied = _implied_outcomes(dataset, options)
    if name is None and not implied:
        return next(kind for kind in _kinds() if kind.suits(dataset, **options))
    kind = outcome_named(name or next(iter(implied)))
    for other, option in implied.items():
        if other != kind.name:
            raise CoveyError(f"--{option} does not go with --outcome {kind.name}. Leave one out.")
    return kind


def outcome_of_estimator(estimator: Any, y: Any) -> type[Outcome]:
    return next(kind for kind in _kinds() if kind.suits_estimator(estimator, y))


def outcome_of_model(model: Any, y: Any) -> Outcome:
    """That of a finished model: covey's own, or any estimator that is validated against `y`."""
    own = getattr(getattr(model, "fitted_", model), "outcome", None)
    return (
        own if isinstance(own, Outcome) else outcome_of_estimator(model, y).of_estimator(model, y)
    )


def _kinds() -> Iterator[type[Outcome]]:
    return map(outcome_named, sorted(OUTCOMES, key=lambda name: name == DEFAULT_OUTCOME))


def _implied_outcomes(dataset: "Dataset", options: Mapping[str, Any]) -> dict[str, str]:
    """Each outcome of whose own options any was given, with the first of those."""
    implied: dict[str, str] = {}
    for name in OUTCOMES:
        for option in own_options(name):
            if option in dataset.aside or options.get(option):
                implied.setdefault(name, option)
    return implied
