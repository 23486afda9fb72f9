"""How covey compiles its kernels: lazily, without the GIL, once, and cached on disk."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from covey.runtime._locks import try_lock

# Lets sums vectorise. Full fastmath would also assume that nothing is NaN, our missing value.
REORDER = {"reassoc", "contract", "nsz"}
# The process whose turn it is may have been suspended. After this long, compile regardless.
_PATIENCE_SECONDS = 120

# Each is called when a kernel is about to be compiled rather than loaded. Workers inherit them.
announcers: list[Callable[[], None]] = []
_one_thread_at_a_time = threading.RLock()
_turns: set[Path] = set()


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function with numba, as ``@kernel`` or ``@kernel(option=...)``.

    The cache does not notice edits to another file, so a kernel calls only its file's helpers.
    """

    def compile_lazily(function: Callable[..., Any]) -> Any:
        settings = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
        try:
            compiled = _numba().njit(cache=True, **settings)(function)
        except RuntimeError:  # numba found no writable folder for its cache
            return _numba().njit(**settings)(function)
        if compiled is not function:  # as it is under NUMBA_DISABLE_JIT
            lock = Path(compiled.stats.cache_path, f"{function.__module__}.lock")
            compiled.compile = _in_turn(lock)(compiled.compile)
        return compiled

    return compile_lazily if function is None else compile_lazily(function)


def helper(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function that only kernels call. Without a Python wrapper it compiles faster."""
    # A process that has just compiled calls the helper itself, and one that loads the cache calls
    # the kernel's own copy. Under fastmath the two may round differently, so leave no call.
    inlining = {"forceinline": "fastmath" in options}
    return kernel(function, no_cpython_wrapper=True, **inlining | options)


@contextmanager
def announcing_compilation(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` whenever this process or one of its workers starts to compile."""
    announcers.append(announce)
    try:
        yield
    finally:
        announcers.remove(announce)


@cache
def _numba() -> Any:
    import numba
    import scipy.linalg  # noqa: F401  numba would load this BLAS later, unseen by `one_thread`
    from numba.core import event

    class Announcing(event.Listener):
        def on_start(self, event: Any) -> None:
            for announce in announcers:
                announce()

        def on_end(self, event: Any) -> None:
            pass

    event.register("numba:compile", Announcing())
    return numba


@contextmanager
def _in_turn(lock: Path) -> Iterator[None]:
    """Wait until no other process is compiling or loading the module that `lock` stands for.

    Left alone, every worker compiles the same kernel, and two that save at once can file one
    signature's code under another's.
    """
    with _one_thread_at_a_time, ExitStack() as held:
        if lock not in _turns:  # it is there for the helpers of the kernel in hand
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not try_lock(lock, held) and time.monotonic() < deadline:
                time.sleep(0.005)
            _turns.add(lock)
            held.callback(_turns.remove, lock)
            held.enter_context(_without_unrolling())
        yield


@contextmanager
def _without_unrolling() -> Iterator[None]:
    """Unrolled loops take LLVM up to twice as long, and the kernels are no faster for them.

    The option holds for the whole process, so it is put back for other people's code.
    """
    from llvmlite.binding import set_option

    set_option("covey", "-unroll-max-count=1")
    try:
        yield
    finally:
        set_option("covey", f"-unroll-max-count={2**32 - 1}")
