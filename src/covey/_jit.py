"""How covey compiles its kernels: lazily, without the GIL, once, and cached on disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

# Lets sums vectorise. Full fastmath would also assume that nothing is NaN, our missing value.
REORDER = {"reassoc", "contract", "nsz"}

# Called when a kernel is about to be compiled rather than loaded. The command sets it.
before_compiling: Callable[[], None] | None = None
rehearsals: ContextVar[list[Callable[[], Any]] | None] = ContextVar("rehearsals", default=None)


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function with numba, as ``@kernel`` or ``@kernel(option=...)``.

    The cache does not notice edits to another file, so a kernel calls only its file's helpers.
    """
    import numba

    from covey._compiling import supervise

    def compile_lazily(function: Callable[..., Any]) -> Any:
        settings = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
        try:
            compiled = numba.njit(cache=True, **settings)(function)
        except RuntimeError:  # numba found no writable folder for its cache
            compiled = numba.njit(**settings)(function)
        if compiled is not function:  # as it is under NUMBA_DISABLE_JIT
            supervise(compiled)
        return compiled

    return compile_lazily if function is None else compile_lazily(function)


def helper(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function that only kernels call. Without a Python wrapper it compiles faster."""
    # A process that has just compiled calls the helper itself, and one that loads the cache calls
    # the kernel's own copy. Under fastmath the two may round differently, so leave no call.
    inlining = {"forceinline": "fastmath" in options}
    return kernel(function, no_cpython_wrapper=True, **inlining | options)


@contextmanager
def rehearsing(jobs: list[Callable[[], Any]]) -> Iterator[None]:
    """Rather than wait for another process to compile a kernel, run `jobs`, the last first.

    They are tiny versions of later work, so that each process compiles other kernels.
    """
    token = rehearsals.set(jobs)
    try:
        yield
    finally:
        rehearsals.reset(token)
