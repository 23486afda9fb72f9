"""The labels that SPSS, Stata and SAS give to codes: categories, or a few points of a scale."""

from collections.abc import Iterable, Iterator

import numpy as np

from covey._findings import Answer, Finding, done, question
from covey.data._raw import RawTable
from covey.data._wording import listing, quoted
from covey.data.columns._cells import categorical, is_non_answer
from covey.data.columns._outlier_bounds import is_code


def apply_value_labels(
    table: RawTable, position: int, labels: dict[str, str], measure: str | None
) -> None:
    """Make categories of a column's codes, unless only a few points of a scale have labels."""
    is_text = position in table.typed
    cells = table.spelled([position])[position]
    codes = sorted(set(cells) - {""}, key=str if is_text else float)
    labelled = [code for code in codes if code in labels]
    unanswered = [code for code in labels if is_non_answer(labels[code])]
    answers = [code for code in codes if code not in unanswered]
    named = [code for code in answers if code in labels]
    # A mistyped code leaves the column one of categories.
    is_covered = np.isin(cells, labelled).sum() >= 0.9 * (cells != "").sum()
    is_nominal = len(named) > len(answers) / 2 and (is_covered or measure == "nominal")
    if labelled and (is_text or is_nominal):
        values = list(dict.fromkeys(labels.get(code, code) for code in codes))
        table.typed[position] = categorical([labels.get(cell, cell) for cell in cells], values)
        table.coded[position] = (cells, labels)
    elif not is_text:
        name = table.names[position]
        table.labelled_points[position] = {code: labels[code] for code in named}
        table.non_answers += [f"{name}={code}" for code in unanswered if code[-1].isdigit()]
        if found := [labels[code] for code in labelled if code in unanswered]:
            table.blank(position, np.isin(cells, unanswered))
            text = f"In {quoted(name)}, the codes labelled {listing(found)} were read as missing."
            table.findings.append(done("non-answers", text, columns=[name]))


def questions_about_labels(table: RawTable, positions: Iterable[int]) -> Iterator[Finding]:
    """Ask about labelled values that lie apart from the measurements, whatever their words."""
    for position in sorted(table.labelled_points.keys() & set(positions)):
        labels, name = table.labelled_points[position], table.names[position]
        cells = table.numbers[:, position]
        values = np.unique(cells[np.isfinite(cells)])
        rest = np.setdiff1d(values, np.array(list(labels), np.float64))
        if len(rest) < 2:
            continue
        if apart := [c for c in labels if float(c) in values and _lies_apart(float(c), rest)]:
            shown = ", ".join(f"{code} ({quoted(labels[code])})" for code in apart)
            yield question(
                "labelled-code",
                f"In {quoted(name)}, the labelled value {shown} lies apart from the others. Is it "
                "a measurement?",
                Answer.of("It stands for no value", missing=[f"{name}={code}" for code in apart]),
                Answer.of("It is a measurement", keep=[name]),
                columns=[name],
            )


def _lies_apart(value: float, rest: np.ndarray) -> bool:
    """The ends of a scale have labels too, but they follow on from the other values."""
    gap = max(rest[0] - value, value - rest[-1])
    if value < 0 < rest[0] or (value < 0 == rest[0] and len(rest) > 5):
        return True
    is_far = gap > 0.25 * (rest[-1] - rest[0]) or bool(is_code(np.array(value)))
    return bool(is_far and gap > 1.5 * np.median(np.diff(rest)))
