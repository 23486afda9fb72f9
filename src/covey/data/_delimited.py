"""CSV, TSV and their relatives."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from covey._errors import CoveyError
from covey.data._grid import read_grid
from covey.data._header import Row
from covey.data._raw import Layout, RawTable
from covey.data._text import TextFile

# In a tie the comma loses, because it may be a decimal mark.
_SEPARATORS = "\t;|,"
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def read_delimited(text: TextFile, layout: Layout) -> RawTable:
    sep = _SEPARATOR_NAMES.get(layout.sep or "", layout.sep) or _find_separator(text.head())
    if len(sep) != 1 or sep in '"\r\n':
        raise CoveyError(f"The separator must be one character, 'tab' or 'space', not {sep!r}.")
    return read_grid(lambda: split(text, sep), text.n_lines, layout, comma_likely=sep == ";")


def split(lines: Iterable[str], sep: str, first_line: int = 1) -> Iterator[Row]:
    """The rows of delimited text, each with the number of the line on which it starts."""
    source = enumerate(map(str.strip, lines) if sep == " " else lines, first_line)
    for number, line in source:
        if '"' in line or sep == " ":
            yield number, _split_quoted(number, line, source, sep)
        else:
            yield number, line.rstrip("\n").split(sep)


def _split_quoted(number: int, line: str, rest: Iterator[tuple[int, str]], sep: str) -> list[str]:
    def lines() -> Iterator[str]:
        yield line
        yield from (following for _, following in rest)
        raise csv.Error  # the reader asks for more only inside quotes

    try:
        return next(csv.reader(lines(), delimiter=sep, skipinitialspace=True))
    except csv.Error as error:
        raise CoveyError(
            f"Row {number} opens a quotation mark that is not closed, or has an enormous cell. "
            "Close or remove the mark."
        ) from error


def _find_separator(lines: list[str]) -> str:
    """The character that splits the most rows into one number of cells."""

    def agreement(sep: str) -> int:
        if not any(sep in line for line in lines):
            return 0
        widths: Counter[int] = Counter()
        with suppress(CoveyError):  # the sample may end inside quotes
            widths.update(len(cells) for _, cells in split(lines, sep) if len(cells) > 1)
        # R leaves the header one cell short.
        return max((count + (widths[width - 1] == 1) for width, count in widths.items()), default=0)

    scores = {sep: agreement(sep) for sep in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    n_filled = sum(not line.isspace() for line in lines)
    if scores[best] == 0 and n_filled > 1 and agreement(" ") > 0.8 * n_filled:
        return " "
    return best if scores[best] else ","
