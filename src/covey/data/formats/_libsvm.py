"""LIBSVM's sparse format: a label, then index:value for each feature that is not zero."""

import re
from collections.abc import Iterator

import numpy as np

from covey._errors import CoveyError
from covey.data import _limits
from covey.data._raw import RawTable
from covey.data._wording import quoted
from covey.data.formats._text import TextFile

PREFIX = "feature_"

_START = re.compile(r"\s*(?:[^\s,;:]+\s+)?(?:qid:\d+\s+)?\d+:[-+.\deE]+(?:\s|$)")
_INDEX = re.compile(r"(?<!\S)([0-9]{1,30}):")


def is_libsvm(head: list[str]) -> bool:
    lines = [line for _, line in _content(head)]
    first = next((line for line in lines if len(line.split(None, 1)) > 1), "")
    return bool(_START.match(first)) and "," not in lines[0]


def read_libsvm(text: TextFile) -> RawTable:
    start, stop, n_rows = 1, 1, 0
    for _, line in _content(text):
        indices = list(map(int, _INDEX.findall(line))) or [1]
        start, stop, n_rows = min(start, *indices), max(stop, max(indices) + 1), n_rows + 1
        _limits.check_shape(n_rows, stop - start)
    numbers = np.zeros((n_rows, stop - start + 1))
    labels, lines = [], []
    for row, (number, line) in enumerate(_content(text)):
        pairs = line.split()
        labels.append("" if ":" in pairs[0] else pairs.pop(0))
        lines.append(number)
        seen = set()
        for pair in pairs:
            index, _, value = pair.partition(":")
            try:
                if not _INDEX.match(pair) or int(index) in seen:
                    raise ValueError
                numbers[row, int(index) - start] = float(value)
            except ValueError:
                raise CoveyError(
                    f"Line {number} of the LIBSVM file has {quoted(pair)} where a new index and "
                    "its value, such as 3:0.5, should be. Correct or remove it."
                ) from None
            seen.add(int(index))
    return RawTable(
        [*(f"{PREFIX}{index}" for index in range(start, stop)), "label"],
        numbers,
        lines,
        texts={stop - start: np.array(labels, object)},
        decimal=".",
        as_declared=True,
        omits_zeros=True,
    )


def _content(lines: TextFile | list[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, 1):
        if content := line.partition("#")[0].strip():
            yield number, content
