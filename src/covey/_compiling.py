"""What surrounds numba's compiler: one process compiles a kernel, and the others load it.

This wraps each dispatcher's ``compile``, because numba's events can report a compilation but not
recover from one. Left alone, numba lets every worker compile the same kernel, and two that save at
once can file one signature's code under another's; it also fails when its cache's disk is full.
"""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from numba.core import event

from covey._files import try_lock

# The process whose turn it is may have been suspended. After this long, compile regardless.
_PATIENCE_SECONDS = 120

_one_thread_at_a_time = threading.RLock()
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
        with _one_thread_at_a_time:
            if _has_turn:  # a helper of the kernel in hand
                return attempt(signature, announce)
            with _keeping_interrupts():
                with suppress(_NotCached):
                    return attempt(signature, _decline)
                with _turn(dispatcher.stats.cache_path, dispatcher.__module__):
                    return attempt(signature, announce)

    dispatcher.compile = compile_once


def _decline() -> None:
    raise _NotCached


@contextmanager
def _turn(cache_folder: str | None, module: str) -> Iterator[None]:
    """Wait until no other process is compiling `module` into this cache."""
    global _has_turn
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with ExitStack() as held:
        while cache_folder and time.monotonic() < deadline:
            if try_lock(Path(cache_folder, f"{module}.lock"), held):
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
