"""The one parallel map. Only the outermost units run side by side, each on one thread."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, Literal, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController

Shared = TypeVar("Shared")
Unit = TypeVar("Unit")
Result = TypeVar("Result")

_inside_unit: ContextVar[bool] = ContextVar("inside_unit", default=False)
_held_to_one_thread: ContextVar[bool] = ContextVar("held_to_one_thread", default=False)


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
    if _inside_unit.get() or effective_n_jobs(n_jobs) == 1:
        for position, unit in enumerate(units):
            yield _run(function, shared, position, unit)
        return
    workers = Parallel(n_jobs, prefer=prefer, return_as="generator_unordered", batch_size=1)
    with one_thread():
        yield from workers(delayed(_run)(function, shared, *item) for item in enumerate(units))


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold BLAS to one thread, so that its sums do not depend on the number of cores."""
    if _held_to_one_thread.get():
        yield
        return
    token = _held_to_one_thread.set(True)
    try:
        with _thread_pools().limit(limits=1):
            yield
    finally:
        _held_to_one_thread.reset(token)


def _run(function: Callable[..., Any], shared: Any, position: int, unit: Any) -> tuple[int, Any]:
    token = _inside_unit.set(True)
    try:
        with one_thread():
            return position, function(shared, unit)
    finally:
        _inside_unit.reset(token)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()  # finding the libraries takes milliseconds, so do it once
