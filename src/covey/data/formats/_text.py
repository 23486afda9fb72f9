"""Text files, gzipped or not: their lines, and the cells of CSV, TSV and their relatives."""

import csv
import gzip
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO

from covey._errors import CoveyError
from covey.data import _limits
from covey.data._raw import Layout, RawTable, Row
from covey.data.formats._grid import read_grid

_CHUNK = 2**20
_HEAD_LINES, _HEAD_CHARACTERS = 200, 200_000
# In a tie the comma loses, because it may be a decimal mark.
_SEPARATORS = "\t;|,"
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_PADDING = "  "  # stands for any run of spaces
_QUOTED_OR_DECIMAL = re.compile(
    r'"(?:\\"|[^"])*+"|(?<![^ ])-?[0-9]+,[0-9]+(?:e[-+][0-9]+)?(?![^ \n])'
)


class TextFile:
    """Lines that can be walked more than once. An oversized file is refused before it is parsed."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        self.encoding = encoding or "utf-8"
        self.n_lines = self._measure()

    def __iter__(self) -> Iterator[str]:
        with self._open() as file:
            yield file.readline().removeprefix("\ufeff")
            yield from file

    @cached_property
    def head(self) -> list[str]:
        """The lines at the start, which show the format: fewer if they are long."""
        lines, filled, size = [], 0, 0
        for line in self:
            lines.append(line)
            filled += not line.isspace()
            size += len(line)
            if filled >= _HEAD_LINES or (size > _HEAD_CHARACTERS and filled >= 8):
                break
        return lines

    def _open(self) -> IO[str]:
        with self.path.open("rb") as file:
            is_packed = file.read(2) == b"\x1f\x8b"
        if is_packed:
            return gzip.open(self.path, "rt", encoding=self.encoding)
        _limits.check_bytes(self.path.stat().st_size)
        return self.path.open(encoding=self.encoding)

    def _measure(self) -> int:
        size, n_lines, line_length = 0, 1, 0
        try:
            with self._open() as file:
                while chunk := file.read(_CHUNK):
                    if "\0" in chunk:
                        raise UnicodeError
                    size += len(chunk)
                    n_lines += chunk.count("\n")
                    end = chunk.rfind("\n")
                    line_length = line_length + len(chunk) if end < 0 else len(chunk) - end
                    _limits.check_bytes(size)
                    _limits.check_line(line_length)
                    _limits.check_shape(n_lines, 1)
        except UnicodeError as error:
            raise CoveyError(
                f"{self.path} is not {self.encoding} text, or has NUL bytes. If it is a table, "
                "save it as UTF-8 or name its encoding: Windows programs write --encoding cp1252 "
                "or --encoding utf-16."
            ) from error
        except LookupError as error:
            raise CoveyError(
                f"There is no text encoding {self.encoding!r}. Try utf-8, cp1252 or utf-16."
            ) from error
        return n_lines


def read_delimited(text: TextFile, layout: Layout) -> RawTable:
    head = text.head
    sep = _SEPARATOR_NAMES.get(layout.sep or "", layout.sep) or _find_separator(head)
    if len(sep) != 1 or sep in '"\r\n':
        raise CoveyError(f"The separator must be one character, 'tab' or 'space', not {sep!r}.")
    if sep == " ":  # R, which quotes the names, writes single spaces round an empty cell
        is_single = head[0][:1] == '"' and _agreement(head, " ") >= _agreement(head, _PADDING)
        sep = " " if is_single else _PADDING
    return read_grid(lambda: split(text, sep), text.n_lines, layout, sep)


def split(lines: Iterable[str], sep: str, first_line: int = 1) -> Iterator[Row]:
    """The rows of delimited text, each with the number of the line on which it starts."""
    source = enumerate(map(str.strip, lines) if sep == _PADDING else lines, first_line)
    for number, line in source:
        if '"' in line or sep == _PADDING:
            yield number, _split_quoted(number, line, source, sep)
        else:
            yield number, line.rstrip("\n").split(sep)


def _split_quoted(number: int, line: str, rest: Iterator[tuple[int, str]], sep: str) -> list[str]:
    def lines() -> Iterator[str]:
        for part in chain([line], (following for _, following in rest)):
            yield _with_doubled_quotes(part, sep[0]) if '\\"' in part else part
        raise csv.Error  # the reader asks for more only inside quotes

    try:
        return next(csv.reader(lines(), delimiter=sep[0], skipinitialspace=sep != " "))
    except csv.Error as error:
        raise CoveyError(
            f"Row {number} opens a quotation mark that is not closed, or has an enormous cell. "
            "Close or remove the mark."
        ) from error


def _with_doubled_quotes(line: str, sep: str) -> str:
    """R's write.table escapes a quotation mark with a backslash, where CSV doubles it."""
    if sep == " ":
        return line.replace('\\"', '""')
    # In CSV, a backslash may end a cell or stand before a doubled mark.
    end = f"(?:{re.escape(sep)}|$)"
    return re.sub(rf'\\"(?!{end}|"(?!{end}))', '""', line)


def _agreement(lines: list[str], sep: str) -> int:
    """The most rows that `sep` splits into one number of cells."""
    if not any(sep[0] in line for line in lines):
        return 0
    widths: Counter[int] = Counter()
    with suppress(CoveyError):  # the sample may end inside quotes
        widths.update(len(cells) for _, cells in split(lines, sep) if len(cells) > 1)
    # R leaves the header one cell short.
    return max((count + (widths[width - 1] == 1) for width, count in widths.items()), default=0)


def _find_separator(lines: list[str]) -> str:
    scores = {sep: _agreement(lines, sep) for sep in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    filled = [line for line in lines if not line.isspace() and not line.startswith("#")]
    # Between spaces, the others may stand inside quotes, and the comma as a decimal mark.
    bare = (_QUOTED_OR_DECIMAL.sub("", line) for line in filled)
    may_be_spaced = len(filled) > 1 and not (scores[best] and any(best in line for line in bare))
    if may_be_spaced and any(_agreement(lines, s) > 0.8 * len(filled) for s in (_PADDING, " ")):
        return " "
    return best if scores[best] else ","
