"""Exchanging one set of files for another, all or none.

No portable call replaces several files at once. So the new set is first written whole into a hidden
folder; then all the old files leave; and only then do the new ones arrive. Files of two runs never
stand side by side. A failure undoes the moves, and after a kill the next command finishes them.
"""

import json
import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from covey import _files
from covey._errors import CoveyError
from covey.study._names import COMPARISON, RUN

_SWAP = ".covey-swap"
# These leave first and arrive last, so that where one stands its whole set does.
_HEADS = RUN.head, COMPARISON.head


def swap_in(
    folder: Path,
    files: Mapping[str, bytes],
    leaving: Mapping[str, str | None],
    check: Callable[[], None],
) -> None:
    """Put `files` in `folder`. Each of `leaving` goes to the subfolder that it names, or for good.

    If `check` refuses or a file cannot be replaced, the folder stays as it was, and a whole new set
    is kept inside it.
    """
    with _files.uninterrupted:
        _stage(folder, files, leaving)
        present = [folder / name for name in leaving if (folder / name).is_file()]
        try:
            for name in {*files, *leaving}:
                _check_replaceable(folder / name)
            check()
            (folder / _SWAP / "staged").rename(folder / _SWAP / "waiting")
            finish_swap(folder)
        except (OSError, CoveyError) as error:
            message = _why_not(folder, error)
            is_undone = (
                all(map(Path.exists, present)) and not (folder / _SWAP / "arriving").exists()
            )
            with suppress(OSError):  # then, as without undoing, the next command finishes
                if is_undone and any(head in files for head in _HEADS):
                    message += _keep_new_set(folder)
                if is_undone:
                    shutil.rmtree(folder / _SWAP)
            raise CoveyError(message) from error


def is_swapping(folder: Path) -> bool:
    return (folder / _SWAP).exists()


def finish_swap(folder: Path) -> None:
    """The name of the new set's folder records how far this got: staged, waiting or arriving."""
    swap, done = folder / _SWAP, []
    waiting, arriving = swap / "waiting", swap / "arriving"

    def move(source: Path, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)
        done.append((target, source))

    try:
        if waiting.exists():
            leaving = json.loads((swap / "leaving.json").read_bytes())
            for name in sorted(leaving, key=lambda name: name not in _HEADS):
                place = f"{leaving[name] or f'{_SWAP}/old'}/{name}"
                is_safe = is_within(folder, name) and is_within(folder, place)
                if is_safe and (folder / name).is_file():
                    move(folder / name, folder / place)
            move(waiting, arriving)
        new = [path.relative_to(arriving) for path in arriving.rglob("*") if path.is_file()]
        for file in sorted(new, key=lambda file: str(file) in _HEADS):
            move(arriving / file, folder / file)
    except BaseException:
        for source, target in reversed(done):
            source.replace(target)
        raise
    for subfolder in {source.parent for _, source in done} - {folder}:
        with suppress(OSError):
            subfolder.rmdir()  # only if nothing is left in it
    shutil.rmtree(swap, ignore_errors=True)


def free_folder(folder: Path, stem: str) -> Path:
    """The first of ``stem-1``, ``stem-2`` and so on that `folder` does not have."""
    paths = (folder / f"{stem}-{number}" for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def is_within(folder: Path, name: str) -> bool:
    """A folder may come from anybody, so the names in its lists must not lead out of it."""
    return (folder / name).parent.resolve().is_relative_to(folder.resolve())


def _stage(folder: Path, files: Mapping[str, bytes], leaving: Mapping[str, str | None]) -> None:
    swap = folder / _SWAP
    contents = {f"staged/{name}": content for name, content in files.items()}
    try:
        for name, content in (contents | {"leaving.json": json.dumps(leaving).encode()}).items():
            (swap / name).parent.mkdir(parents=True, exist_ok=True)
            with (swap / name).open("wb") as file:
                with suppress(OSError):  # a private file stays private
                    shutil.copymode(folder / name.removeprefix("staged/"), swap / name)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
    except OSError as error:
        shutil.rmtree(swap, ignore_errors=True)
        raise CoveyError(
            f"Cannot write the results in {folder}: {error.strerror or error}. Make room and run "
            "the same command again; what the store holds is not repeated."
        ) from error


def _check_replaceable(path: Path) -> None:
    if path.is_file():
        path.replace(path)  # on Windows this fails while a program such as Excel holds the file
    elif path.exists():
        raise OSError(0, "it is not a plain file", path)


def _why_not(folder: Path, error: Exception) -> str:
    if not isinstance(error, OSError):
        return str(error)
    return (
        f"Cannot replace {Path(error.filename or folder).name} in {folder}: "
        f"{error.strerror or error}. If a program such as Excel has it open, close it and run the "
        "same command again."
    )


def _keep_new_set(folder: Path) -> str:
    swap, aside = folder / _SWAP, folder / "new-run"
    aside = free_folder(folder, aside.name) if os.path.lexists(aside) else aside
    (swap / ("waiting" if (swap / "waiting").exists() else "staged")).rename(aside)
    return f" The earlier results are unchanged, and the new ones are in {aside}."
