"""The result store: a SQLite cache that only the parent process touches.

Results are filed by *scope*, a fingerprint of one unit's data. The parent reads a scope into a
:class:`Memo`, sends it with the unit, and commits the memo's new results as one block::

    with open_store(store) as opened:       # a path, a Memo handed down by a caller, or None
        memo = opened.memo(scope)
        ...                                 # memo.get(key), memo.put(key, array), maybe in a worker
        opened.commit(scope, memo.added)
"""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np

from covey._errors import CoveyError
from covey.folds._identity import numerics_version

Results = dict[str, np.ndarray]


class Memo:
    """One unit's results, by a key that covers everything that determines them.

    A key of None stands for a result that cannot be identified: it is never found or kept.
    A memo can stand in for the store of an estimator that is fitted inside the unit.
    """

    def __init__(self, known: Results | None = None) -> None:
        self._known = known or {}
        self.added: Results = {}

    def get(self, key: str | None) -> np.ndarray | None:
        return None if key is None else self._known.get(key)

    def __getitem__(self, key: str) -> np.ndarray:
        return self._known[key]

    def put(self, key: str | None, result: np.ndarray) -> None:
        if key is not None and key not in self._known:
            self._known[key] = self.added[key] = result

    def memo(self, scope: str | None) -> "Memo":
        return Memo(dict(self._known))

    def commit(self, scope: str | None, results: Results) -> None:
        for key, result in results.items():
            self.put(key, result)

    def __deepcopy__(self, copies: dict[int, Any]) -> Self:
        return self  # a cloned estimator must still write to its unit's memo


class NoStore:
    """Stands in when the user wants nothing kept."""

    def memo(self, scope: str | None) -> Memo:
        return Memo()

    def commit(self, scope: str | None, results: Results) -> None:
        pass


class Store:
    """An open ``results.sqlite``."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()  # joblib reads the next unit from a thread of its own
        connection.execute(
            "CREATE TABLE IF NOT EXISTS blocks (scope TEXT, contents TEXT, arrays BLOB)"
        )
        connection.execute("CREATE INDEX IF NOT EXISTS by_scope ON blocks (scope)")

    def memo(self, scope: str | None) -> Memo:
        known: Results = {}
        query = "SELECT contents, arrays FROM blocks WHERE scope = ?"
        with self._lock:
            blocks = self._connection.execute(query, [f"{numerics_version()}{scope}"]).fetchall()
        for contents, arrays in blocks:
            known |= _unpack(contents, arrays)
        return Memo(known)

    def commit(self, scope: str | None, results: Results) -> None:
        if scope is not None and results:
            with self._lock, self._connection:
                self._connection.execute(
                    "INSERT INTO blocks VALUES (?, ?, ?)",
                    [f"{numerics_version()}{scope}", *_pack(results)],
                )


@contextmanager
def open_store(store: Any) -> Iterator[Store | Memo | NoStore]:
    """Open what an estimator's ``store`` argument names."""
    if store is None or isinstance(store, Memo):
        yield NoStore() if store is None else store
    elif isinstance(store, str | os.PathLike):
        with closing(sqlite3.connect(Path(store), check_same_thread=False)) as connection:
            yield Store(connection)
    else:
        raise CoveyError(f"store must be the path of a file, or None, not {store!r}.")


def _pack(results: Results) -> tuple[str, bytes]:
    contents = [(key, array.dtype.str, array.shape) for key, array in results.items()]
    return json.dumps(contents), b"".join(array.tobytes() for array in results.values())


def _unpack(contents: str, arrays: bytes) -> Results:
    results, offset = {}, 0
    for key, dtype, shape in json.loads(contents):
        results[key] = np.ndarray(shape, dtype, arrays, offset).copy()
        offset += results[key].nbytes
    return results
