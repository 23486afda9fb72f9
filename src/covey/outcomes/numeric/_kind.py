"""Whether a target of numbers is a measurement, or classes that are coded as numbers."""

import numpy as np

from covey._findings import Answer, OpenQuestions, question
from covey.data import quoted

# Up to so many values are classes, as the ten digits are. Beyond the second they are a measurement.
_MOST_CLASSES, _MOST_IN_DOUBT = 10, 20
# No classes have fractions for names, unless they are a handful, like 0, 0.5 and 1.
_MOST_FRACTIONS = 5
_FEWEST_IN_A_CLASS = 5


def is_measurement(numbers: np.ndarray, name: object) -> bool:
    """Where it could be either, this asks."""
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    if len(values) <= _MOST_FRACTIONS:
        return False
    is_whole = (values == np.rint(values)).all()
    if (counts == 1).mean() > 0.5 or (not is_whole and len(values) > _MOST_CLASSES):
        return True
    if is_whole and len(values) <= _MOST_CLASSES and counts.min() > 1:
        return False
    if len(values) > _MOST_IN_DOUBT and not _are_numbered_classes(values, counts):
        return True
    raise OpenQuestions(
        [
            question(
                "outcome",
                f"The target {quoted(name)} has {len(values)} different numbers. Are they amounts, "
                "such as a score or a count, or codes for classes?",
                Answer.of("Amounts, so that a near miss is a small error", outcome="numeric"),
                Answer.of("Classes, in no order", outcome="classes"),
                columns=[name],
                n_values=len(values),
            )
        ]
    )


def _are_numbered_classes(values: np.ndarray, counts: np.ndarray) -> bool:
    """Whether they run from 0 or 1 without a gap, and without the thin tail of a measurement."""
    is_run = values[0] in (0, 1) and (np.diff(values) == 1).all()
    return bool(is_run and counts.min() >= _FEWEST_IN_A_CLASS)
