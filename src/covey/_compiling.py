"""What surrounds numba's compiler: one process compiles a kernel, and the others load it."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

# The process whose turn it is may have been suspended. After this long, compile regardless.
_PATIENCE_SECONDS = 120

_has_turn = False


class _NotCached(Exception):
    pass


class _OnCacheMiss(event.Listener):
    def __init__(self, dispatcher: Any, action: Callable[[], None]) -> None:
        self._dispatcher, self._action = dispatcher, action

    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"] is self._dispatcher:
            self._action()

    def on_end(self, event: Any) -> None:
        pass


def supervise(dispatcher: Any, announce: Callable[[], None]) -> None:
    """Make a numba function wait for its turn to compile, and call `announce` if it must."""
    load_or_compile = dispatcher.compile

    def attempt(signature: Any, on_miss: Callable[[], None]) -> Any:
        with event.install_listener("numba:compile", _OnCacheMiss(dispatcher, on_miss)):
            try:
                return load_or_compile(signature)
            except OSError:  # the disk is full: the code is compiled, though it was not saved
                return load_or_compile(signature)

    def compile_once(signature: Any) -> Any:
        with global_compiler_lock:
            if _has_turn:  # a helper of the kernel in hand
                return attempt(signature, announce)
            with _keeping_interrupts():
                with suppress(_NotCached):
                    return attempt(signature, _decline)
                with _turn(dispatcher.stats.cache_path, dispatcher.__module__):
                    return attempt(signature, announce)

    dispatcher.compile = compile_once


def start_numba() -> None:
    """Do now what makes the first kernel slow to load, so that forked workers inherit it."""
    with global_compiler_lock:
        cpu_target.target_context.refresh()


def _decline() -> None:
    raise _NotCached


@contextmanager
def _turn(cache_folder: str | None, module: str) -> Iterator[None]:
    """Wait until no other process is compiling `module` into this cache."""
    global _has_turn
    with ExitStack() as stack:
        if cache_folder and sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # without a lock, work is merely repeated
                lock = stack.enter_context(Path(cache_folder, f"{module}.lock").open("a"))
                deadline = time.monotonic() + _PATIENCE_SECONDS
                while time.monotonic() < deadline:
                    with suppress(BlockingIOError):
                        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        break
                    time.sleep(0.02)
        _has_turn = True
        try:
            yield
        finally:
            _has_turn = False


@contextmanager
def _keeping_interrupts() -> Iterator[None]:
    """Raise Ctrl-C again if it struck in one of LLVM's callbacks, which discard exceptions."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    struck = []

    def interrupt(*_: Any) -> None:
        struck.append(True)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if struck and not isinstance(sys.exception(), KeyboardInterrupt):
            raise KeyboardInterrupt
