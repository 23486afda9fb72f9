"""Reading and describing labels that are numbers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Answer, Finding, OpenQuestions, question
from covey._outcome import Labelled, Outcome
from covey._sample_size import SampleSize
from covey._storable import storable
from covey.data import Dataset, Examination, amounts_or_codes, fenced, quoted, written_target
from covey.outcomes.numeric._checks import check_numbers
from covey.outcomes.numeric._sample_size import for_numbers

_MOST_STRATA, _ROWS_PER_STRATUM = 5, 10


@storable("numeric")
@dataclass(frozen=True)
class Numeric(Outcome):
    """A label is the measurement itself."""

    name: ClassVar = "numeric"
    learning_path: ClassVar = "covey.outcomes.numeric._learning:NumberLearning"
    assessment_path: ClassVar = "covey.outcomes.numeric._assessment:NumberAssessment"
    account_path: ClassVar = "covey.outcomes.numeric.report._account:NumberAccount"

    @classmethod
    def suits(cls, dataset: Dataset, *, positive: Any = None, **options: Any) -> bool:
        if positive is not None or not (target := written_target(dataset)).is_numeric:
            return False
        if (kind := amounts_or_codes(target.numbers, dataset.X)) != "either":
            return kind == "amounts"
        asked = question(
            "outcome",
            f"The target {quoted(target.name)} has {target.n_distinct_numbers} different numbers. "
            "Are they amounts, such as a score or a count, or codes for classes?",
            Answer.of("Amounts, so that a near miss is a small error", outcome="numeric"),
            Answer.of("Classes, in no order", outcome="classes"),
            columns=[target.name],
        )
        raise OpenQuestions([asked])

    @classmethod
    def suits_estimator(cls, estimator: Any, y: Any) -> bool:
        from sklearn.base import is_regressor

        return is_regressor(estimator)

    @classmethod
    def from_y(cls, y: Any, n_rows: int, **options: Any) -> Labelled:
        _refuse_positive(options)
        return Labelled(cls(), _numbers(y, n_rows))

    @classmethod
    def from_file(cls, dataset: Dataset, **options: Any) -> Labelled:
        _refuse_positive(options)
        if not (target := written_target(dataset)).has_many_numbers:
            raise CoveyError(
                f"The target {quoted(target.name)} holds words, not numbers. Name a column of "
                "numbers as the target."
            )
        return Labelled(cls(), target.to_numbers())

    def new_labels(self, y: Any, n_rows: int) -> Labelled:
        return Labelled(self, _numbers(y, n_rows))

    def new_file_labels(self, dataset: Dataset, **options: Any) -> Labelled:
        return self.from_file(dataset, **options)

    def strata(self, labels: np.ndarray) -> np.ndarray:
        """Bands with about equally many rows."""
        return _bands(labels, min(len(labels) // _ROWS_PER_STRATUM, _MOST_STRATA))

    def targets(self, labels: np.ndarray) -> np.ndarray:
        return _without_leverage(labels)[:, None]

    def describe(self, labels: np.ndarray) -> dict[str, Any]:
        return {"observed": {"mean": float(labels.mean()), "sd": float(pd.Series(labels).std())}}

    def sample_size(self, labels: np.ndarray, n_parameters: int) -> SampleSize:
        criteria = for_numbers(labels.mean(), labels.std(ddof=1), n_parameters)
        return SampleSize.of(criteria, len(labels), n_parameters, None)

    def check(self, table: Examination) -> Iterator[Finding]:
        return check_numbers(table)

    def among(self, labels: np.ndarray) -> tuple[Self, np.ndarray]:
        return self, _without_leverage(labels)


def _refuse_positive(options: dict[str, Any]) -> None:
    if options.get("positive") is not None:
        raise CoveyError("An outcome that is a number has no positive class. Leave that out.")


def _numbers(y: Any, n_rows: int) -> np.ndarray:
    from sklearn.utils.validation import column_or_1d

    if y is None:
        raise CoveyError("A regressor requires y to be passed, but the target y is None.")
    cells = y.to_numpy(object, na_value=np.nan) if isinstance(y, pd.Series) else y
    cells = column_or_1d(cells, warn=True)
    try:
        numbers = cells.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise CoveyError(f"A regressor needs numbers as y ({error}).") from error
    if len(numbers) != n_rows:
        raise CoveyError(f"X has {n_rows} rows but y has {len(numbers)}. Give one number per row.")
    if n_unknown := np.count_nonzero(~np.isfinite(numbers)):
        raise CoveyError(
            f"y is NaN or infinity in {n_unknown} of {n_rows} rows. Leave those rows out."
        )
    return numbers


def _bands(labels: np.ndarray, count: int) -> np.ndarray:
    """Equal numbers share a band, so there may be fewer than `count`."""
    _, places, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    middles = (sizes.cumsum() - sizes / 2) / len(labels)
    return np.unique((middles * count).astype(np.int64), return_inverse=True)[1][places]


def _without_leverage(labels: np.ndarray) -> np.ndarray:
    """A wild number is learned from as if it lay just beyond the others, but tested as it is."""
    return labels.clip(*fenced(labels[:, None], np.array([True]))[1][:, 0])
