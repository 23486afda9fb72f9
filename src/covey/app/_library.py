"""The app's folder: the tables that were dropped in, the studies, and what is being typed.

A request names a table or a study by its key, which is looked up here. No path comes from it.
"""

import json
import os
import re
import shutil
import stat
import tempfile
from contextlib import suppress
from dataclasses import asdict, dataclass
from hashlib import file_digest, sha256
from itertools import count
from pathlib import Path
from typing import Any, Self

from covey._errors import CoveyError
from covey._files import make_folder, write_text
from covey.study import Origin, remove_study

_TABLES, _NOTES = "covey-data", ".covey-app"
_JOB = ".covey-job.json"  # in a study's folder until it has finished
_KEY_LENGTH = 12


class NotFound(CoveyError):
    def __init__(self) -> None:
        super().__init__("There is no such file or study here. It may have been deleted.")


@dataclass(frozen=True)
class Entry:
    """A study's folder. `error` says why an unfinished one stopped, unless it was stopped."""

    key: str
    folder: Path
    origin: Origin | None
    is_done: bool
    error: str | None
    changed: float

    @property
    def url(self) -> str:
        return f"/studies/{self.key}"

    @property
    def has_model(self) -> bool:
        return (self.folder / "model.covey").is_file()


@dataclass(frozen=True)
class Library:
    root: Path

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Make the folder, or take it over, so that only its owner can read it."""
        root = folder.expanduser().resolve()
        make_folder(root)
        status = root.stat()
        is_anothers = hasattr(os, "getuid") and status.st_uid != os.getuid()
        if is_anothers or status.st_mode & stat.S_ISVTX:  # the sticky bit, as of /tmp
            raise CoveyError(f"{root} is shared with other users. Give a folder of your own.")
        root.chmod(0o700)
        for name in (_TABLES, _NOTES):
            make_folder(root / name)
        for scratch in (root / _NOTES).glob("*.upload"):
            scratch.unlink()
        return cls(root)

    def holds(self, path: Path | str | None) -> bool:
        return bool(
            path and Path(path).is_file() and Path(path).resolve().is_relative_to(self.root)
        )

    def tables(self) -> dict[str, Path]:
        """By their keys, the latest first. A key is the start of the contents' checksum."""
        paths = filter(self.holds, (self.root / _TABLES).glob("*/*"))
        return {p.parent.name: p for p in sorted(paths, key=lambda p: -p.stat().st_mtime)}

    def table(self, key: str) -> Path:
        if (path := self.tables().get(key)) is None:
            raise NotFound
        return path

    def scratch_file(self) -> Path:
        descriptor, name = tempfile.mkstemp(".upload", dir=self.root / _NOTES)
        os.close(descriptor)
        return Path(name)

    def add_table(self, scratch: Path, name: str) -> str:
        """Give a `scratch_file` its place, unless the same contents have one. Return its key."""
        with scratch.open("rb") as file:
            key = file_digest(file, "sha256").hexdigest()[:_KEY_LENGTH]
        if key not in self.tables():
            home = self.root / _TABLES / key
            home.mkdir(exist_ok=True)
            scratch.replace(home / _plain_name(name))
        scratch.unlink(missing_ok=True)
        return key

    def table_key(self, path: str | None, checksum: str | None = None) -> str | None:
        """The key of a study's input, if that or a copy of it is in this folder."""
        if checksum and checksum[:_KEY_LENGTH] in self.tables():
            return checksum[:_KEY_LENGTH]
        if path is None or not self.holds(path):
            return None
        return self.add_table(shutil.copyfile(path, self.scratch_file()), Path(path).name)

    def remove_table(self, key: str) -> None:
        shutil.rmtree(self.table(key).parent)
        self._forget(key)

    def studies(self) -> dict[str, Entry]:
        """Those in this folder and two levels below, whoever made them; the latest first."""
        patterns = (f"{'*/' * n}{name}" for n in range(3) for name in ("summary.json", _JOB))
        found = (path for pattern in patterns for path in self.root.glob(pattern))
        folders = {path.parent for path in found if self.holds(path)}
        entries = filter(None, map(self._entry, folders))
        return {own.key: own for own in sorted(entries, key=lambda own: -own.changed)}

    def study(self, key: str) -> Entry:
        if (entry := self.studies().get(key)) is None:
            raise NotFound
        return entry

    def add_study(self, origin: Origin) -> Entry:
        stem = Path(str(origin.inputs[-1])).name.partition(".")[0][:40]
        stem += "-validation" * (origin.command == "validate")
        for number in count(1):
            with suppress(FileExistsError):
                (folder := self.root / f"{stem}-{number}").mkdir()
                break
        self.note_job(folder, origin)
        return self.study(self._key(folder))

    def note_job(self, folder: Path, origin: Origin, error: str | None = None) -> None:
        """Say what an unfinished study is to do, or that a finished one has nothing left."""
        if error is None and (folder / "summary.json").exists():
            (folder / _JOB).unlink(missing_ok=True)
        else:
            write_text(folder / _JOB, json.dumps({"origin": asdict(origin), "error": error}))

    def remove_study(self, entry: Entry) -> None:
        """Its analysis still counts among those that were tried."""
        if entry.is_done and entry.origin and entry.origin.command == "fit":
            deleted = self.recall("deleted") or []
            self.remember("deleted", [*deleted, [entry.origin.checksum, entry.origin.options]])
        remove_study(entry.folder)
        (entry.folder / _JOB).unlink(missing_ok=True)
        self._forget(entry.key)
        with suppress(OSError):  # a file of the user's stays, and so does its folder
            entry.folder.rmdir()

    def count_analyses(self, checksum: str | None) -> int:
        """The different studies that were finished on the table whose checksum starts so."""
        origins = (own.origin for own in self.studies().values() if own.is_done and own.origin)
        tried = [[own.checksum, own.options] for own in origins if own.command == "fit"]
        tried += self.recall("deleted") or []
        same = (options for own, options in tried if checksum and str(own).startswith(checksum))
        return len({json.dumps(options, sort_keys=True) for options in same})

    def note_path(self, name: str) -> Path:
        """A file of the app's. If its name starts with a key, it goes with that table or study."""
        return self.root / _NOTES / name

    def recall(self, name: str) -> Any:
        return _read_json(self.note_path(f"{name}.json"))

    def remember(self, name: str, value: Any) -> None:
        scratch = self.scratch_file()
        scratch.write_text(json.dumps(value))
        scratch.replace(self.note_path(f"{name}.json"))

    def _forget(self, key: str) -> None:
        for note in (self.root / _NOTES).glob(f"{key}-*"):
            note.unlink()

    def _key(self, folder: Path) -> str:
        return sha256(os.fsencode(folder.relative_to(self.root))).hexdigest()[:_KEY_LENGTH]

    def _entry(self, folder: Path) -> Entry | None:
        key, summary = self._key(folder), folder / "summary.json"
        with suppress(OSError, LookupError, TypeError):
            if summary.exists() and (folder / "details.json").exists():
                return Entry(key, folder, Origin.read(folder), True, None, summary.stat().st_mtime)
            job, changed = _read_json(folder / _JOB), (folder / _JOB).stat().st_mtime
            return Entry(key, folder, Origin(**job["origin"]), False, job["error"], changed)
        return None


def _read_json(path: Path) -> Any:
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    return None


def _plain_name(name: str) -> str:
    """A name that is one file's on any system. Its end is kept, as that tells the format."""
    last = re.split(r"[/\\]", name)[-1]
    return re.sub(r'[\x00-\x1f<>:"|?*]', "_", last)[-60:].strip(". ") or "table"
