"""The result store: a SQLite cache that only the parent process touches.

Results are filed by *scope*, a fingerprint of one unit's data. The parent reads a scope into a
:class:`Memo`, sends it with the unit, and commits the memo's new results as one block::

    with open_store(store) as opened:       # a path, a Memo handed down by a caller, or None
        memo = opened.memo(scope)
        ...                                 # memo.get(key), memo.put(key, array), maybe in a worker
        opened.commit(scope, memo.added)
"""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np

from covey._errors import CoveyError
from covey.folds._database import Database, Results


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
        prefix = f"{scope}/"
        own = (key for key in self._known if key.startswith(prefix))
        return Memo({key.removeprefix(prefix): self._known[key] for key in own})

    def commit(self, scope: str | None, results: Results) -> None:
        if scope is not None:
            for key, result in results.items():
                self.put(f"{scope}/{key}", result)

    def __deepcopy__(self, copies: dict[int, Any]) -> Self:
        return self  # a cloned estimator must still write to its unit's memo


class Store:
    """A store in a file or, without a `database`, one that keeps nothing."""

    def __init__(self, database: Database | None) -> None:
        self._database = database

    def memo(self, scope: str | None) -> Memo:
        return Memo(self._database.read(scope) if self._database and scope is not None else None)

    def commit(self, scope: str | None, results: Results) -> None:
        if self._database and scope is not None and results:
            self._database.write(scope, results)


@contextmanager
def open_store(store: Any) -> Iterator[Store | Memo]:
    """Open what an estimator's ``store`` argument names."""
    if store is None or isinstance(store, Memo):
        yield Store(None) if store is None else store
    elif isinstance(store, str | os.PathLike):
        with closing(Database(Path(store).expanduser())) as database:
            yield Store(database)
    else:
        raise CoveyError(f"store must be the path of a file, or None, not {store!r}.")
