"""The labels that SPSS, Stata and SAS give to codes: categories, or a few points of a scale."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from covey._findings import Answer, Finding, done, question
from covey.data._raw import RawTable
from covey.data._wording import folded, listing, quoted
from covey.data.columns._cells import categorical
from covey.data.columns._outlier_bounds import is_code

_NO_ANSWER = re.compile(
    r"(?:system |user )?missing(?: data| values?)?|unknown|unsure|refus(?:ed|al)(?: to \w+)?|"
    r"(?:don.?t|do not|does not|doesn.?t) know|can.?t say|n/?a|dk|inap|inapplicable|skipped|"
    r"no (?:answer|response|data|information)|declined?(?: to \w+)?|"
    r"(?:prefer(?:s|red)?|(?:would )?rather) not(?: to)? (?:say|answer|disclose)|"
    r"not (?:applicable|available|answered|asked|known|done|recorded|measured|stated|reported|"
    r"assessed|ascertained|sure)|keine angabe|weiss nicht|unbekannt|ne sait pas|no sabe"
)


def is_non_answer(label: str) -> bool:
    """Whether a label such as "Refused" or "99. Don't know/no answer" says that a value lacks."""
    label = re.sub(r"^[-\d.:=)\s]+", "", folded(label)).strip("()[]. ")
    return any(_NO_ANSWER.fullmatch(part.strip()) for part in [label, *re.split("[/,;]", label)])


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
