"""A text file, gzipped or not, as lines that can be walked more than once."""

import gzip
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from covey._errors import CoveyError
from covey.data import _limits

_CHUNK = 2**20


class TextFile:
    """Opening one walks the file once, to refuse an oversized one before it is parsed."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        self.encoding = encoding or "utf-8"
        self.n_lines = self._measure()

    def __iter__(self) -> Iterator[str]:
        with self._open() as file:
            yield file.readline().removeprefix("\ufeff")
            yield from file

    def head(self, n_lines: int = 200) -> list[str]:
        """The lines at the start: `n_lines` that are not blank, or fewer if they are long."""
        lines, filled, size = [], 0, 0
        for line in self:
            lines.append(line)
            filled += not line.isspace()
            size += len(line)
            if filled >= n_lines or (size > _CHUNK and filled >= 8):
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
