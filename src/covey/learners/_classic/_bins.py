"""The values and intervals into which OneR and DecisionTable divide a column."""

from itertools import pairwise

import numpy as np

from covey.learners._classic._readable import Names


def midpoints(inclusive: np.ndarray, exclusive: np.ndarray) -> np.ndarray:
    """Halfway between the two, but never rounded onto `exclusive`."""
    halfway = inclusive / 2 + exclusive / 2
    return np.where(halfway == exclusive, inclusive, halfway)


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
