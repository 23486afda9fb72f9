"""What stands in the way of an honest estimate for a number."""

from collections.abc import Iterator

import numpy as np

from covey._errors import CoveyError
from covey._findings import Answer, Finding, question
from covey.data import Examination, afterwards, listing, quoted
from covey.outcomes.numeric._leaks import parts_of_outcome, single_leaks


def check_numbers(table: Examination) -> Iterator[Finding]:
    if not np.ptp(table.labels):
        raise CoveyError(
            f"The target {quoted(table.target)} has one value in all rows, so there is nothing to "
            "predict. Name another column as the target."
        )
    leaks = list(single_leaks(table.columns, table.labels))
    for name, reason, is_certain in leaks:
        yield afterwards(name, reason, certain=is_certain)
    found = {leak.name for leak in leaks}
    others = [column for column in table.columns if column.name not in found]
    parts, verb = parts_of_outcome(others, table.labels)
    # With one part left, as the first of two measurements whose change is predicted, all is well.
    if len(unsettled := [name for name in parts if name in table.unsettled]) > 1:
        yield question(
            "parts",
            f"{listing(parts, 8)} {verb} the outcome {quoted(table.target)}, so a model would "
            "only repeat the arithmetic. Are they known at the time of prediction?",
            Answer.of("No, they are measured with the outcome", drop=unsettled),
            Answer.of("Yes, they are known beforehand", keep=unsettled),
            columns=unsettled,
        )
