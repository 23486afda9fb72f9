"""Atomic writing: a file is replaced only by a finished one."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from covey._errors import CoveyError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a scratch file that takes the place of `path` if the block ends normally."""
    path = Path(path)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        try:
            with scratch.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise CoveyError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Choose a folder that exists, is writable and has free space."
        ) from error


def write_text(path: PathLike, text: str) -> None:
    """Replace `path` by `text`, in UTF-8."""
    with replacing(path) as file:
        file.write(text.encode())


def make_folder(path: Path) -> None:
    """Make sure that `path` is a folder in which files can be written."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
    except OSError as error:
        raise CoveyError(
            f"Cannot write in the folder {path}: {error.strerror or error}. "
            "Choose another with --out."
        ) from error
