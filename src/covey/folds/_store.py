"""The result store: a SQLite cache that only the parent process touches.

Results are filed by *scope*, a fingerprint of one unit's data. The parent reads a scope into a
:class:`Memo`, sends it with the unit, and commits the memo's new results as one block::

    with open_store(store) as opened:       # a path, a Memo handed down by a caller, or None
        memo = opened.memo(scope)
        ...                                 # memo.get(key), memo.put(key, array), maybe in a worker
        opened.commit(scope, memo.added)
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np

from covey._errors import CoveyError, CoveyWarning
from covey._files import is_path
from covey.folds._database import Database, Results, Unavailable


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
    """A store in a file. Without a `path`, or once the file fails, it keeps nothing."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._database = None if path is None else Database(path)
        self._use(Database.open)

    def memo(self, scope: str | None) -> Memo:
        return Memo(None if scope is None else self._use(Database.read, scope))

    def commit(self, scope: str | None, results: Results) -> None:
        if scope is not None and results:
            self._use(Database.write, scope, results)

    def close(self) -> None:
        self._use(Database.close)

    def _use(self, operation: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return (database := self._database) and operation(database, *arguments)
        except Unavailable as fault:
            self._database = None
            warnings.warn(
                f"Cannot use the store {self._path}: {fault}. The work goes on without it, but "
                "could not resume if stopped. Put the store on a local disk with --store, or "
                "switch it off.",
                CoveyWarning,
                stacklevel=2,
            )


@contextmanager
def open_store(store: Any) -> Iterator[Store | Memo]:
    """Open what an estimator's ``store`` argument names."""
    if isinstance(store, Memo):
        yield store
    elif store is None or is_path(store):
        with closing(Store(None if store is None else Path(store).expanduser())) as opened:
            yield opened
    else:
        raise CoveyError(f"store must be the path of a file, or None, not {store!r}.")
