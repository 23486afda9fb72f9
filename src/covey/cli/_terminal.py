"""Progress and warnings, which go to stderr so that stdout holds only results."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from covey import _jit
from covey._errors import CoveyWarning


def say(text: str) -> None:
    with suppress(OSError):  # the work goes on even if nobody reads of its progress
        clear_line = "\r\x1b[K" if sys.stderr.isatty() else ""  # of a progress bar, or of ^C
        print(clear_line + text, file=sys.stderr, flush=True)


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say, once among this process and its copies, that kernels are being compiled."""
    _token()
    _jit.before_compiling = _announce_compilation
    try:
        yield
    finally:
        _jit.before_compiling = None


def _announce_compilation() -> None:
    if os.read(_token(), 1):
        say(
            "Compiling covey's kernels for this machine, which can take half a minute. This "
            "happens once: later runs load them from disk."
        )


@cache
def _token() -> int:
    """A pipe with one byte in it, which only the first process to ask will get."""
    reading, writing = os.pipe()
    os.write(writing, b"!")
    os.close(writing)
    return reading


@contextmanager
def plain_warnings() -> Iterator[None]:
    """Show each distinct warning once, as a sentence without a source line."""
    shown = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            say(f"Warning: {message}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", CoveyWarning)
        warnings.showwarning = show
        yield


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """A function of (done, total) that draws a bar, or in a log prints a line at each quarter."""
    if not sys.stderr.isatty():
        yield _logger(description)
        return
    from rich import progress as bars
    from rich.console import Console

    text = bars.TextColumn("{task.description}", markup=False)
    columns = text, bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn()
    # No thread redraws the bar and no stream is diverted, so that workers can be forked.
    plain: dict[str, Any] = {
        "auto_refresh": False,
        "redirect_stdout": False,
        "redirect_stderr": False,
    }
    console = Console(stderr=True)
    with bars.Progress(*columns, console=console, transient=True, **plain) as bar:
        console.show_cursor()  # a killed process could not bring it back
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)


def _logger(description: str) -> Callable[[int, int], None]:
    quarters = set()

    def log(done: int, total: int) -> None:
        if (quarter := 4 * done // total) not in quarters:
            quarters.add(quarter)
            say(f"{description}: {done} of {total}")

    return log
