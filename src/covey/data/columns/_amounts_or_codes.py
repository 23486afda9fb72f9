"""Whether a target of numbers holds amounts, or codes for classes."""

from typing import Literal

import numpy as np

# Up to so many values are classes, as the ten digits are. Beyond the second they are amounts.
MOST_CODES, MOST_IN_DOUBT = 10, 20
# No classes have fractions for names, unless they are a handful, like 0, 0.5 and 1.
_MOST_FRACTIONS = 5
_FEWEST_IN_A_CLASS = 5


def amounts_or_codes(numbers: np.ndarray) -> Literal["amounts", "codes", "either"]:
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    if len(values) <= _MOST_FRACTIONS:
        return "codes"
    is_whole = (values == np.rint(values)).all()
    if (counts == 1).mean() > 0.5 or (not is_whole and len(values) > MOST_CODES):
        return "amounts"
    if is_whole and len(values) <= MOST_CODES and counts.min() > 1:
        return "codes"
    # Neighbouring amounts are about equally common, and one row could not be a class anyway.
    sizes = np.log(counts) - np.log(counts).mean()
    if counts.min() == 1 and sizes[1:] @ sizes[:-1] > 0.25 * sizes @ sizes:
        return "amounts"
    # Numbered classes lack the thin tail of a measurement.
    could_be_numbered = are_numbered(values) and counts.min() >= _FEWEST_IN_A_CLASS
    return "either" if len(values) <= MOST_IN_DOUBT or could_be_numbered else "amounts"


def are_numbered(values: np.ndarray) -> bool:
    """Whether sorted values run from 0 or 1 without a gap."""
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())
