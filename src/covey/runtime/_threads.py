"""Settings of the whole process, made safe for units that share it, as on a Dask worker."""

import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

from covey._errors import CoveyWarning

Noted = list[tuple[type[Warning], str]]

_held_to_one_thread: ContextVar[bool] = ContextVar("held_to_one_thread", default=False)
_noted: ContextVar[Noted | None] = ContextVar("noted", default=None)


class _WhileAnyNeedsIt:
    """A context that the first thread to come enters, and the last to go leaves."""

    def __init__(self, context: Callable[[], AbstractContextManager[Any]]) -> None:
        self._context, self._entered = context, ExitStack()
        self._lock, self._n_users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._n_users:
                self._entered.enter_context(self._context())
            self._n_users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._n_users -= 1
            if not self._n_users:
                self._entered.close()


def _thread_pools(kind: str) -> Any:
    return _loaded_libraries(len(sys.modules)).select(user_api=kind)


@lru_cache(1)
def _loaded_libraries(n_modules: int) -> Any:
    """Finding them takes milliseconds, so look again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def _routed_warnings() -> Iterator[None]:
    show = warnings.showwarning

    def route(message: Any, category: type[Warning], *origin: Any, **more: Any) -> None:
        if (noted := _noted.get()) is None:
            show(message, category, *origin, **more)
        else:
            noted.append((category, str(message)))

    with warnings.catch_warnings():
        warnings.simplefilter("always", CoveyWarning)
        # By default a warning comes once, and so only to the unit that happened to be first.
        warnings.simplefilter("always", append=True)
        warnings.showwarning = route
        yield


# threadpoolctl may let only the thread that set a limit lift it. Then it stays, which is safe.
_one_blas_thread = _WhileAnyNeedsIt(lambda: _thread_pools("blas").limit(limits=1))
_routing = _WhileAnyNeedsIt(_routed_warnings)


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold BLAS and OpenMP to one thread, so that sums do not depend on the number of cores."""
    if _held_to_one_thread.get():
        yield
        return
    token = _held_to_one_thread.set(True)
    try:
        # BLAS has one limit for the process, and OpenMP one for each thread.
        with _one_blas_thread, _thread_pools("openmp").limit(limits=1):
            yield
    finally:
        _held_to_one_thread.reset(token)


@contextmanager
def noting_warnings() -> Iterator[Noted]:
    """Collect the category and text of this thread's warnings instead of showing them."""
    noted: Noted = []
    token = _noted.set(noted)
    try:
        with _routing:
            yield noted
    finally:
        _noted.reset(token)
