"""Atomic writing: a file is replaced only by a finished one."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeGuard

from covey._errors import CoveyError

PathLike = str | os.PathLike[str]

MARKS_FILE = "training-rows.npz"  # beside a model, by which its own patients are recognised
PAGE = "report.html"

# For whoever ends the process without unwinding it: the scratch files to remove, and a lock that
# is held while a folder is between two sets of files.
unfinished: set[Path] = set()
uninterrupted = threading.Lock()


def is_path(given: object) -> TypeGuard[PathLike]:
    return isinstance(given, str | os.PathLike)


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a scratch file that takes the place of `path` if the block ends normally."""
    path = Path(path)
    try:
        # A pipe or a device is written to, and a link keeps pointing to its file.
        is_special = path.exists() and not path.is_file()
        with path.open("wb") if is_special else _scratch_for(path.resolve()) as file:
            yield file
    except OSError as error:
        raise CoveyError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Choose a folder that exists, is writable and has free space."
        ) from error


@contextmanager
def _scratch_for(path: Path) -> Iterator[IO[bytes]]:
    scratch = path.with_name(f".{path.name}.covey-{os.getpid()}.partial")
    unfinished.add(scratch)
    try:
        with scratch.open("wb") as file:
            with suppress(OSError):
                scratch.chmod(path.stat().st_mode)  # a private file stays private
            yield file
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        unfinished.discard(scratch)
        scratch.unlink(missing_ok=True)


def remove_scratch_files(folder: Path) -> None:
    """Remove what a killed run was writing. No other run may be at work in `folder`."""
    for scratch in folder.glob(".*.covey-*.partial"):
        scratch.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Replace `path` by `text`, in UTF-8."""
    with replacing(path) as file:
        file.write(text.encode())


def make_folder(path: Path) -> None:
    """Make sure that `path` is a folder in which files can be written."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=path) as trial:
            trial.write(b"\0")  # an empty file fits even on a full disk
    except OSError as error:
        reason = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
        raise CoveyError(
            f"Cannot write in the folder {path}: {reason}. Choose another folder."
        ) from error
