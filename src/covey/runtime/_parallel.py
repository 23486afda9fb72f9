"""The one parallel map. Only the outermost units run side by side, each on one thread."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, Literal, TypeVar

from covey._errors import CoveyError
from covey.runtime import _kernels
from covey.runtime._threads import one_thread
from covey.runtime._workers import WORKER_DIED, become_worker, map_forked, postponing_ctrl_c

Shared = TypeVar("Shared")
Unit = TypeVar("Unit")
Result = TypeVar("Result")

_inside_unit: ContextVar[bool] = ContextVar("inside_unit", default=False)
_may_fork: ContextVar[bool] = ContextVar("may_fork", default=False)


def map_units(
    function: Callable[[Shared, Unit], Result],
    shared: Shared,
    units: Iterable[Unit],
    *,
    n_jobs: int | None,
    prefer: Literal["threads"] | None = None,
) -> Iterator[tuple[int, Result]]:
    """Yield ``(position, function(shared, unit))`` for each unit, as soon as it finishes.

    `shared` is the large data that every unit reads. `units` is read only as workers come free.
    """
    items = enumerate(units)
    backend, n_workers = _choose_workers(n_jobs, prefer)
    if backend is None:
        yield from (_run(function, shared, item) for item in items)
        return
    work = partial(_run, function)
    if scikit_learn := sys.modules.get("sklearn"):
        work = partial(_run_configured, scikit_learn.get_config(), function)
    if hasattr(backend, "client"):
        from covey.runtime._cluster import map_on_cluster

        yield from map_on_cluster(backend, work, shared, items)
        return
    with one_thread():
        if _starts_processes(backend) and _may_fork.get():
            yield from map_forked(partial(work, shared), items, n_workers)
        else:
            yield from _map_with_joblib(backend, work, shared, items, n_workers)


@contextmanager
def forking() -> Iterator[None]:
    """Let workers be copies of this process, which saves each the seconds of its imports.

    That is safe only on Linux, and only where covey knows every thread and all code that runs.
    """
    token = _may_fork.set(sys.platform == "linux")
    try:
        yield
    finally:
        _may_fork.reset(token)


def _choose_workers(n_jobs: int | None, prefer: str | None) -> tuple[Any, int]:
    """joblib's back end and its number of workers. No back end means this thread alone."""
    if n_jobs == 1 or _inside_unit.get():
        return None, 1
    if n_jobs == 0:
        raise CoveyError("n_jobs cannot be 0. Give 1 or more, or -1 for all cores.")
    from joblib.parallel import get_active_backend

    backend, configured = get_active_backend(**({"prefer": prefer} if prefer else {}))
    n_jobs = n_jobs or configured or backend.default_n_jobs
    if n_jobs == 1:
        return None, 1
    n_workers = backend.effective_n_jobs(n_jobs)
    return backend if n_workers > 1 or hasattr(backend, "client") else None, n_workers


def _starts_processes(backend: Any) -> bool:
    from joblib.parallel import LokyBackend

    return isinstance(backend, LokyBackend)


def _map_with_joblib(
    backend: Any, work: Callable[..., Any], shared: Any, items: Iterator[Any], n_workers: int
) -> Iterator[Any]:
    from multiprocessing import resource_tracker

    from joblib import Parallel, delayed

    options: dict[str, Any] = {}
    if _starts_processes(backend):
        # Large arrays are written once and mapped by every worker. They are mapped copy-on-write,
        # because a read-only array would be copied for the kernels.
        options = {"mmap_mode": "c", "initializer": become_worker}
        options["initargs"] = os.getpid(), list(_kernels.announcers)
        if sys.platform != "win32":  # else it starts with the first worker, and lets Ctrl-C through
            resource_tracker.ensure_running()
    workers = Parallel(n_workers, backend, "generator_unordered", batch_size=1, **options)
    try:
        with workers:
            with postponing_ctrl_c():
                results = workers(delayed(work)(shared, item) for item in items)
            yield from results
    except BrokenExecutor as error:
        if type(error).__name__ != "TerminatedWorkerError":  # such as a failure to unpickle
            raise
        raise CoveyError(WORKER_DIED) from error


def _run_configured(
    config: dict[str, Any], function: Callable[..., Any], shared: Any, item: tuple[int, Any]
) -> tuple[int, Any]:
    from sklearn import config_context

    with config_context(**config):  # scikit-learn's settings do not follow work to other threads
        return _run(function, shared, item)


def _run(function: Callable[..., Any], shared: Any, item: tuple[int, Any]) -> tuple[int, Any]:
    position, unit = item
    token = _inside_unit.set(True)
    try:
        with one_thread():
            return position, function(shared, unit)
    finally:
        _inside_unit.reset(token)
