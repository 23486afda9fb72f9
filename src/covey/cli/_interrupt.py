"""Ctrl-C ends the command at once.

A KeyboardInterrupt waits for a kernel or the compiler to return, and libraries can swallow it or
turn it into another error. So a thread ends the process instead, which the store and the output
files are built to survive.
"""

import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from covey import _files

INTERRUPTED = 130
HOW_TO_RESUME = "Interrupted. Run the same command again to resume."
_LONGEST_WAIT_SECONDS = 5  # for results that are being saved


@contextmanager
def ending_on_interrupt(wanted: bool) -> Iterator[None]:
    """Within the block Ctrl-C ends the process, unless that is not `wanted` or it is ignored."""
    is_main = threading.current_thread() is threading.main_thread()
    if not (wanted and is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler):
        yield
        return
    # joblib's helper process clears up after such an end, and need not complain that it had to.
    sys.warnoptions.append("ignore:resource_tracker")
    listening, signalling = socket.socketpair()
    signalling.setblocking(False)
    watcher = threading.Thread(target=_watch, args=[listening], daemon=True)
    watcher.start()
    previous = signal.set_wakeup_fd(signalling.fileno())
    signal.signal(signal.SIGINT, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.set_wakeup_fd(previous)
        signalling.send(b"\0")
        watcher.join()
        signalling.close()
        listening.close()


def _watch(listening: socket.socket) -> None:
    while number := listening.recv(1)[0]:
        if number == signal.SIGINT:
            _end()


def _end() -> None:
    _files.uninterrupted.acquire(timeout=_LONGEST_WAIT_SECONDS)
    with suppress(OSError):
        # Not through sys.stderr, whose lock the main thread may hold.
        os.write(2, b"\n" * os.isatty(2) + HOW_TO_RESUME.encode() + b"\n")
    for scratch in list(_files.unfinished):
        with suppress(OSError):
            scratch.unlink()
    os._exit(INTERRUPTED)  # the workers notice, and follow
