"""What surrounds numba's compiler: one process compiles a kernel, and the others load it.

This wraps each dispatcher's ``compile``, because numba's events can report a compilation but not
recover from one. Left alone, numba lets every worker compile the same kernel, and two that save at
once can file one signature's code under another's. It fails when its cache's disk is full, and
fails or crashes on a damaged file there.
"""

import signal
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from numba.core import event

from covey import _jit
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


class _CachedFiles:
    """A function's files in numba's cache, and a checksum that we keep beside them."""

    def __init__(self, folder: str | None, function: Any) -> None:
        module, (major, minor) = function.__module__.rpartition(".")[2], sys.version_info[:2]
        self._folder = Path(folder) if folder else None
        self._stem = f"{module}.{function.__qualname__}"
        self._version = f"py{major}{minor}"
        self._checksum_file = Path(folder or "", f"{self._stem}.{self._version}.crc")

    def are_sound(self) -> bool:
        with suppress(OSError):
            return not self._folder or self._checksum_file.read_bytes() == self._checksum()
        return False

    def remove(self) -> None:
        for path in self._paths():
            with suppress(OSError):
                path.unlink()

    def seal(self) -> None:
        if self._folder:
            with suppress(OSError):
                self._checksum_file.write_bytes(self._checksum())

    def _paths(self) -> list[Path]:
        pattern = f"{self._stem}-*.{self._version}*.nb[ic]"
        return sorted(self._folder.glob(pattern)) if self._folder else []

    def _checksum(self) -> bytes:
        return str([zlib.crc32(path.read_bytes()) for path in self._paths()]).encode()


def supervise(dispatcher: Any) -> None:
    """Make a numba function load only sound code, and wait for its turn to compile."""
    load_or_compile, folder = dispatcher.compile, dispatcher.stats.cache_path
    files = _CachedFiles(folder, dispatcher.py_func)

    def attempt(signature: Any, on_miss: Callable[[], None]) -> Any:
        with event.install_listener("numba:compile", _OnCacheMiss(dispatcher, on_miss)):
            try:
                return load_or_compile(signature)
            except OSError:  # the disk is full: the code is compiled, though it was not saved
                return load_or_compile(signature)

    def compile_once(signature: Any) -> Any:
        with _one_thread_at_a_time, _keeping_interrupts():
            with suppress(_NotCached):
                if files.are_sound():
                    return attempt(signature, _decline)
            with _turn(folder, dispatcher.__module__):
                if not files.are_sound():
                    files.remove()
                compiled = attempt(signature, _announce)
                files.seal()
                return compiled

    dispatcher.compile = compile_once


def _decline() -> None:
    raise _NotCached


def _announce() -> None:
    if _jit.before_compiling:
        _jit.before_compiling()


@contextmanager
def _turn(folder: str | None, module: str) -> Iterator[None]:
    """Wait until no other process is compiling `module` into this cache."""
    global _has_turn
    had_turn = _has_turn  # as a helper of the kernel in hand has
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with ExitStack() as held:
        while folder and not had_turn and time.monotonic() < deadline:
            if try_lock(Path(folder, f"{module}.lock"), held):
                break
            if rehearsals := _jit.rehearsals.get():
                rehearsals.pop()()
            else:
                time.sleep(0.02)
        _has_turn = True
        try:
            yield
        finally:
            _has_turn = had_turn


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
