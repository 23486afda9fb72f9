"""A run's files replace those of the earlier run as one set.

No portable call replaces several files at once. So the new set is first written whole into a hidden
folder; then all the old files leave; and only then do the new ones arrive. Files of two runs never
stand side by side. A failure undoes the moves, and after a kill the next command finishes them.
"""

import json
import os
import shutil
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from covey import _files
from covey._errors import CoveyError, CoveyWarning

Inputs = Iterable[Path | None]

# Each file that covey wrote in the folder, with its kind of set. No other file is ever removed.
_LIST = ".covey-files.json"
_SWAP = ".covey-swap"
FIGURES = "figures"
# These leave first and arrive last, so that where one stands its whole set does.
_HEADS = ("summary.json", "comparison.json")
# What the first release wrote. It kept no list.
_USUAL = {
    "run": "summary.json details.json predictions.csv model.covey report.html",
    "comparison": "comparison.json comparison.csv comparison.tex folds.csv pairs.csv "
    "standings.csv grids.csv report.html",
}


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other runs out of `folder`, and finish what a killed one left there."""
    with ExitStack() as held:
        if not _files.try_lock(folder, held):
            raise CoveyError(
                f"Another covey run is working in {folder}. Wait for it to finish, or choose "
                "another folder with --out."
            )
        _files.remove_scratch_files(folder)
        if (folder / _SWAP).exists():
            _swap(folder)
        yield


def settle(folder: Path) -> None:
    """Before reading from `folder`, put in place the set whose arrival a kill cut short."""
    if (folder / _SWAP).exists():
        with suppress(CoveyError, OSError), claimed(folder):
            pass


def spare_inputs(outputs: Iterable[Path], inputs: Inputs) -> None:
    """Refuse to go on if an output is an input, under whatever name or link."""
    present = [path for path in inputs if path and path.is_file()]
    for output in outputs:
        if output.is_file() and any(map(output.samefile, present)):
            raise CoveyError(
                f"The results would replace the input {output}. Choose another place with --out."
            )


def names_at_stake(folder: Path, kind: str) -> set[str]:
    """The files that a new set of this kind will replace or remove, as far as is known yet."""
    earlier = {name for name, own in _written_before(folder).items() if own in (kind, FIGURES)}
    return earlier | set(_USUAL[kind].split())


def write_set(
    folder: Path, files: Mapping[str, bytes], inputs: Inputs = (), *, kind: str = "run"
) -> None:
    """Put `files` in a folder that is `claimed`, all or none. A name may be ``"tables/a.csv"``.

    The earlier set of this `kind` goes, and so do the saved figures, unless these are figures too.
    If a file cannot be replaced, the folder stays as it was and the new set is kept inside it.
    """
    earlier = _written_before(folder)
    outdated = () if kind == FIGURES else (kind, FIGURES)
    staying = {name: own for name, own in earlier.items() if own not in outdated}
    leaving = sorted({*files, *earlier.keys() - staying.keys()})
    listed = staying | dict.fromkeys(files, kind)
    if outdated and not (folder / _LIST).exists() and any(folder.glob(f"{FIGURES}/*")):
        # They may be the user's own, or from the first release, which kept no list.
        message = f"The figures in {folder / FIGURES} are not of this run, and are left there."
        warnings.warn(message, CoveyWarning, stacklevel=2)
    with _files.uninterrupted:
        _stage(folder, {**files, _LIST: json.dumps(listed).encode()}, [*leaving, _LIST])
        try:
            spare_inputs((folder / name for name in leaving), inputs)
            for name in leaving:
                _check_replaceable(folder / name)
            (folder / _SWAP / "staged").rename(folder / _SWAP / "waiting")
            _swap(folder)
        except (OSError, CoveyError) as error:
            raise _set_aside(folder, error, keep=kind != FIGURES) from error


def _written_before(folder: Path) -> dict[str, str]:
    try:
        listed = dict(json.loads((folder / _LIST).read_bytes()))
        return {name: kind for name, kind in listed.items() if _is_within(folder, name)}
    except (OSError, ValueError, TypeError):
        is_run = all((folder / name).exists() for name in ("summary.json", "details.json"))
        return dict.fromkeys(_USUAL["run"].split(), "run") if is_run else {}


def _stage(folder: Path, files: Mapping[str, bytes], leaving: list[str]) -> None:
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


def _swap(folder: Path) -> None:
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
                if _is_within(folder, name) and (folder / name).is_file():
                    move(folder / name, swap / "old" / name)
            move(waiting, arriving)
        new = [path.relative_to(arriving) for path in arriving.rglob("*") if path.is_file()]
        for name in sorted(new, key=lambda name: str(name) in _HEADS):
            move(arriving / name, folder / name)
    except BaseException:
        for source, target in reversed(done):
            source.replace(target)
        raise
    for subfolder in swap.glob("old/*/"):
        with suppress(OSError):
            (folder / subfolder.name).rmdir()  # only if nothing is left in it
    shutil.rmtree(swap, ignore_errors=True)


def _set_aside(folder: Path, error: Exception, *, keep: bool) -> CoveyError:
    """Give the new set a folder of its own, and say what happened."""
    swap, message = folder / _SWAP, str(error)
    if isinstance(error, OSError):
        name = Path(error.filename or folder).name
        message = (
            f"Cannot replace {name} in {folder}: {error.strerror or error}. If a program such as "
            "Excel has it open, close it and run the same command again."
        )
    if any(path.is_file() for path in swap.glob("old/**/*")):  # not even undoing worked
        return CoveyError(message)
    if keep:
        names = (folder / f"new-run{f'-{n}' if n > 1 else ''}" for n in count(1))
        aside = next(name for name in names if not os.path.lexists(name))
        (swap / ("waiting" if (swap / "waiting").exists() else "staged")).rename(aside)
        message += f" The earlier results are unchanged, and the new ones are in {aside}."
    shutil.rmtree(swap, ignore_errors=True)
    return CoveyError(message)


def _is_within(folder: Path, name: str) -> bool:
    """A folder may come from anybody, so the names in its lists must not lead out of it."""
    return (folder / name).parent.resolve().is_relative_to(folder.resolve())
