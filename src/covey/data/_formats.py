"""Recognising a file's format by its content."""

import zlib
from pathlib import Path

from covey._errors import CoveyError
from covey._files import PathLike
from covey.data._arff import is_arff, read_arff
from covey.data._delimited import read_delimited
from covey.data._raw import Layout, RawTable
from covey.data._text import TextFile


def load(path: PathLike, layout: Layout) -> RawTable:
    path = Path(path)
    try:
        text = TextFile(path, layout.encoding)
        if is_arff(text.head()) or ".arff" in path.suffixes:
            return read_arff(text)
        return read_delimited(text, layout)
    except (OSError, EOFError, zlib.error) as error:
        raise CoveyError(f"Cannot read {path}: {error}. Check the path.") from error
