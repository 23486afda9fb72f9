"""The one rule for writing: covey removes or replaces only what it wrote and can make again.

A hidden list holds the checksum of each file that covey wrote in a folder. A file that is not on
it is the user's, and a command that needs its name is refused. A file that was edited, or that
belongs to another study, is moved to a folder such as ``earlier-1``.
"""

import json
import os
import shutil
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from covey import _files
from covey._errors import CoveyError, CoveyWarning
from covey.runtime import try_lock
from covey.study._names import BUDGET, COMPARISON, MANUSCRIPT, RUN, STORE, Kind
from covey.study._swap import finish_swap, free_folder, is_swapping, is_within, swap_in

LIST = ".covey-files.json"
_EARLIER = "earlier"


class _Entry(NamedTuple):
    kind: str
    checksum: str | None = None  # earlier releases kept none


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other runs out of `folder`, and finish what a killed one left there."""
    with ExitStack() as held:
        if not try_lock(folder, held):
            raise CoveyError(
                f"Another covey run is working in {folder}. Wait for it to finish, or choose "
                "another folder with --out."
            )
        _files.remove_scratch_files(folder)
        if is_swapping(folder):
            finish_swap(folder)
        yield


def settle(folder: Path) -> None:
    """Before reading from `folder`, put in place the set whose arrival a kill cut short."""
    if is_swapping(folder):
        with suppress(CoveyError, OSError), claimed(folder):
            pass


def written_in(folder: Path, kind: Kind) -> list[str]:
    """The names of the files of this kind that covey wrote there."""
    return [name for name, entry in _listed(folder).items() if entry.kind == kind.name]


def make_room(folder: Path, kind: Kind, names: Iterable[str], inputs: Iterable[Path]) -> None:
    """Refuse, before any work, if files of these `names` would cost the user one of theirs."""
    names, listed = list(names), _listed(folder)
    spare_inputs((folder / name for name in [*names, *written_in(folder, kind)]), inputs)
    foreign = {folder / name for name in names if name not in listed and _exists(folder / name)}
    foreign |= {home for name in names if (home := (folder / name).parent).is_file()}
    if foreign:
        raise _not_ours(sorted(foreign))


def spare_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to go on if an output is an input, under whatever name or link."""
    present = [path for path in inputs if path.is_file()]
    for output in outputs:
        if output.is_file() and any(map(output.samefile, present)):
            raise CoveyError(
                f"The results would replace the input {output}. Choose another place with --out."
            )


def spare_foreign_store(path: Path) -> None:
    """Without its mark, a file may be a damaged store only if it is no database, beside results."""
    from covey.folds import is_marked_store

    with suppress(OSError), path.open("rb") as file:
        may_be_damaged = _listed(path.parent) and not file.read(16).startswith(b"SQLite format 3")
        if _exists(path) and not (is_marked_store(path) or may_be_damaged):
            raise _not_ours([path])


def write_set(
    folder: Path, files: Mapping[str, bytes], inputs: Iterable[Path] = (), *, kind: Kind = RUN
) -> None:
    """Put `files` in a folder that is `claimed`, all or none. A name may be ``"tables/a.csv"``.

    With the kind's head among them they are a whole set, and the earlier one goes. Without it
    they join the set that is there.
    """
    listed = _listed(folder)
    earlier = set(written_in(folder, kind)) if kind.head in files else set()
    leaving = {name for name in earlier | (listed.keys() & files) if (folder / name).is_file()}
    new = {name: _Entry(kind.name, _checksum(content)) for name, content in files.items()}
    is_another_study = kind.head in earlier and listed[kind.head] != new[kind.head]
    found = {name: _checksum((folder / name).read_bytes()) for name in leaving}
    edited = {name for name in leaving if found[name] != listed[name].checksum}
    # An edit that is written back, as by Study.open and save, stays and is still no work of ours.
    staying = {name for name in edited & new.keys() if found[name] == new[name].checksum}
    if not is_another_study:
        new |= {name: listed[name] for name in staying if listed[name].checksum}
    saved = leaving if is_another_study else edited - staying
    entries = {name: entry for name, entry in listed.items() if name not in earlier} | new
    aside = free_folder(folder, _EARLIER)
    swap_in(
        folder,
        {**files, LIST: json.dumps(entries).encode()},
        {name: aside.name if name in saved else None for name in leaving}
        | {LIST: aside.name if is_another_study else None},
        check=lambda: make_room(folder, kind, files, inputs),
    )
    if is_another_study and saved:
        _say(f"{folder} held the results of another study. They are now in {aside}.")
    elif saved:
        _say(f"Moved to {aside}, as covey could not make it again: {', '.join(sorted(saved))}.")


def write_file(path: Path, content: bytes, *, is_earlier_output: bool = False) -> None:
    """Write a file that belongs to no set. One that is there must be the same, or be covey's."""
    if _exists(path) and path.is_file() and path.read_bytes() != content:
        if not is_earlier_output:
            raise _not_ours([path])
        if path.name in _listed(path.parent):
            raise CoveyError(f"{path} belongs to a study. Choose another name with --out.")
        aside = free_folder(path.parent, _EARLIER) / path.name
        _files.make_folder(aside.parent)
        shutil.copy2(path, aside)
        _say(f"The earlier {path.name} was different, and is now {aside}.")
    with _files.replacing(path) as file:
        file.write(content)


def remove_study(folder: Path) -> None:
    """Delete a run's files and its store. Any other file stays, and so does one that was edited."""
    with claimed(folder):
        listed = _listed(folder)
        ours = [own for own in written_in(folder, RUN) if not _is_edited(folder / own, listed[own])]
        for name in [*ours, STORE, f"{STORE}-journal", BUDGET, LIST]:
            (folder / name).unlink(missing_ok=True)
            if "/" in name:
                with suppress(OSError):
                    (folder / name).parent.rmdir()  # only if nothing is left in it


def files_among(*tables: object) -> list[Path]:
    return [Path(table) for table in tables if _files.is_path(table)]


def _listed(folder: Path) -> dict[str, _Entry]:
    """The files that covey wrote there. A list of an earlier release names only their kinds."""
    try:
        listed = dict(json.loads((folder / LIST).read_bytes()))
        entries = {
            name: _Entry(RUN.name if own == "figures" else own)
            if isinstance(own, str)
            else _Entry(*own)
            for name, own in listed.items()
        }
    except (OSError, ValueError, TypeError):
        # The first release kept no list, and a copy of a folder often lacks its hidden files.
        kinds = [kind for kind in (COMPARISON, RUN) if _is_document(folder / kind.head)]
        entries = {name: _Entry(kind.name) for kind in kinds for name in kind.names}
        entries = {name: entry for name, entry in entries.items() if (folder / name).is_file()}
    return {name: entry for name, entry in entries.items() if is_within(folder, name)}


def _is_edited(path: Path, entry: _Entry) -> bool:
    """Without a checksum only the manuscript is taken to be, as it is there for editing."""
    if entry.checksum is None or not path.is_file():
        return path.name == MANUSCRIPT
    return _checksum(path.read_bytes()) != entry.checksum


def _is_document(path: Path) -> bool:
    with suppress(OSError, ValueError, TypeError):
        return "format_version" in json.loads(path.read_bytes())
    return False


def _exists(path: Path) -> bool:
    """An empty file, such as ``mktemp`` makes, holds nothing to lose."""
    return os.path.lexists(path) and not (path.is_file() and path.stat().st_size == 0)


def _not_ours(paths: list[Path]) -> CoveyError:
    return CoveyError(
        f"The results would replace {', '.join(map(str, paths))}, which covey did not write. "
        "Choose another place with --out, or move what is there."
    )


def _checksum(content: bytes) -> str:
    return sha256(content).hexdigest()


def _say(message: str) -> None:
    warnings.warn(message, CoveyWarning, stacklevel=3)
