"""``results.sqlite``: blocks of named arrays, filed by scope and checked when they are read."""

import itertools
import json
import os
import sqlite3
import threading
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np

from covey._errors import CoveyError, CoveyWarning
from covey.fitted import Results
from covey.folds._identity import numerics_version

Answer = TypeVar("Answer")

USUAL_NAME = "results.sqlite"
_MARK = b"covy"  # SQLite's application id, at this place in the file's header
_MARK_PLACE = slice(68, 72)
_BLOCK_BYTES = 32 * 2**20
_LARGEST_ARRAY_BYTES = 900 * 10**6  # SQLite refuses a row of 10⁹
# SQLite takes a disk without locks for one that is busy, so this is how long that takes to show.
_WAIT_SECONDS = 10

_FAULTS_OF_THE_PLACE = {
    sqlite3.SQLITE_BUSY: "its disk has no locks, or another program keeps it locked",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened or created",
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "its disk has no locks, is full or is failing",
    sqlite3.SQLITE_PERM: "it is not writable",
    sqlite3.SQLITE_READONLY: "it is not writable",
}


class Unavailable(Exception):
    """No store can be kept in this place. The argument says why."""


class _Unusable(Exception):
    """The file is covey's, but its contents cannot serve. The argument says why."""


def is_marked_store(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(100)[_MARK_PLACE] == _MARK


class Database:
    """An open store, which other threads and processes may use at the same time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._opened_file: tuple[int, int] | None = None
        self._lock = threading.Lock()  # joblib reads the next unit from a thread of its own

    def open(self) -> None:
        if self._file_now() and not os.access(self._path, os.W_OK):
            raise Unavailable("it is not writable")
        self._attempt(lambda connection: None)

    def read(self, scope: str) -> Results:
        def select(connection: sqlite3.Connection) -> Results:
            results: Results = {}
            query = "SELECT checksum, block FROM blocks WHERE scope = ?"
            for checksum, block in connection.execute(query, [scope]):
                if not isinstance(block, bytes) or checksum != _checksum(scope, block):
                    raise _Unusable("is damaged")
                results |= _unpack(block)
            return results

        return self._attempt(select)

    def write(self, scope: str, results: Results) -> None:
        """Add all of `results`, or none of them if the process dies."""

        def insert(connection: sqlite3.Connection) -> None:
            rows = ((scope, _checksum(scope, block), block) for block in _blocks(results))
            with connection:
                connection.executemany("INSERT INTO blocks VALUES (?, ?, ?)", rows)

        if all(array.nbytes <= _LARGEST_ARRAY_BYTES for array in results.values()):
            self._attempt(insert)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _attempt(self, operation: Callable[[sqlite3.Connection], Answer]) -> Answer:
        """Run `operation`, on a new file if the old one is gone or proves unusable."""
        with self._lock:
            try:
                return operation(self._connection or self._connect())
            except (sqlite3.DatabaseError, UnicodeDecodeError, _Unusable) as error:
                self.close()
                if self._opened_file == self._file_now():
                    self._set_aside(error)
            try:
                return operation(self._connect())
            except (sqlite3.DatabaseError, UnicodeDecodeError, _Unusable) as error:
                self.close()
                raise Unavailable(_fault_of_the_place(error) or str(error)) from error

    def _connect(self) -> sqlite3.Connection:
        self._opened_file = self._file_now()
        connection = self._connection = sqlite3.connect(
            self._path.absolute(), timeout=_WAIT_SECONDS, check_same_thread=False
        )
        self._opened_file = self._file_now()
        # The rollback journal survives a kill, and works on network disks, as a write-ahead log
        # does not. Only a power cut needs syncing, and the checksums notice what that breaks.
        connection.execute("PRAGMA synchronous = OFF")
        mark, version = int.from_bytes(_MARK), int(numerics_version()[:7], 16)
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            found_mark, found_version, n_changes = (
                connection.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "user_version", "schema_version")
            )
            if found_mark == found_version == n_changes == 0:
                connection.execute(f"PRAGMA application_id = {mark}")
                connection.execute(f"PRAGMA user_version = {version}")
                connection.execute("CREATE TABLE blocks (scope TEXT, checksum INTEGER, block BLOB)")
                connection.execute("CREATE INDEX by_scope ON blocks (scope)")
            elif found_mark != mark:
                raise _Unusable("is not one of covey's")
            elif found_version != version:
                raise _Unusable("was written with another version of covey or its libraries")
        return connection

    def _file_now(self) -> tuple[int, int] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_dev, status.st_ino

    def _set_aside(self, error: Exception) -> None:
        path = self._path
        # A damaged header can call a writable file read-only.
        is_read_only = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_READONLY
        fault = _fault_of_the_place(error)
        if fault and not (is_read_only and os.access(path, os.W_OK)):
            raise Unavailable(fault) from error
        try:
            if not (is_marked_store(path) or path.name == USUAL_NAME):
                raise CoveyError(
                    f"{path} is not a covey store, and was left as it is. Give the store a path "
                    "of its own."
                ) from error
            names = (path.with_name(f"{path.name}.old{n or ''}") for n in itertools.count())
            aside = next(name for name in names if not os.path.lexists(name))
            with suppress(FileNotFoundError):  # another process was quicker
                path.rename(aside)
        except OSError as failure:
            raise Unavailable(str(failure.strerror)) from failure
        reason = error if isinstance(error, _Unusable) else "is damaged"
        warnings.warn(
            f"The store {path} {reason}, so a new one is begun and its work is done again. "
            f"The old file is now {aside.name}; covey has no more use for it.",
            CoveyWarning,
            stacklevel=2,
        )


def _fault_of_the_place(error: Exception) -> str | None:
    return _FAULTS_OF_THE_PLACE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)


def _checksum(scope: str, block: bytes) -> int:
    """It covers scope and version too, so a damaged index cannot lead to another's block."""
    return zlib.crc32(block, zlib.crc32(f"{numerics_version()}{scope}".encode()))


def _blocks(results: Results) -> Iterator[bytes]:
    part, size = {}, 0
    for key, array in results.items():
        part[key] = array
        size += array.nbytes
        if size >= _BLOCK_BYTES:
            yield _pack(part)
            part, size = {}, 0
    if part:
        yield _pack(part)


def _pack(results: Results) -> bytes:
    """A line of JSON with each array's key, type and shape, and then their bytes."""
    contents = [(key, array.dtype.str, array.shape) for key, array in results.items()]
    arrays = (array.tobytes() for array in results.values())
    return b"".join([json.dumps(contents).encode(), b"\n", *arrays])


def _unpack(block: bytes) -> Results:
    results, offset = {}, block.index(b"\n") + 1
    for key, dtype, shape in json.loads(block[:offset]):
        results[key] = np.ndarray(shape, dtype, block, offset).copy()
        offset += results[key].nbytes
    return results
