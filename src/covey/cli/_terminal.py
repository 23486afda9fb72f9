"""What the command shows. Progress and warnings go to stderr, so that stdout holds only results."""

import errno
import io
import os
import re
import stat
import sys
import tempfile
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from typing import Any

from covey import runtime
from covey._errors import CoveyWarning
from covey.study import Progress, Watcher

# What a terminal obeys instead of showing: control characters, and changes of writing direction.
_COMMANDING = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Windows' older console would show the code for this, rather than obey it.
_CLEAR_LINE = f"\r{' ' * 79}\r" if sys.platform == "win32" else "\r\x1b[K"


class _PlainStream:
    """Writes what `stream` would obey, or cannot encode, as a backslash escape."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        shown = _COMMANDING.sub(lambda found: ascii(found[0])[1:-1], text)
        encoding = self.stream.encoding or "utf-8"
        self.stream.write(shown.encode(encoding, "backslashreplace").decode(encoding))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def _bare(stream: Any) -> Any:
    return stream.stream if isinstance(stream, _PlainStream) else stream


@contextmanager
def plain_streams() -> Iterator[None]:
    """Make it safe to print users' text, and an error if only part of it can be written."""
    with ExitStack() as stack:
        stdout: Any = sys.stdout
        if isinstance(getattr(stdout, "buffer", None), io.RawIOBase):
            # Unbuffered, Python ignores a write that was cut short. A buffer goes on, or raises.
            stdout = stack.enter_context(
                open(stdout.fileno(), "w", buffering=1, encoding=stdout.encoding, closefd=False)
            )
        stack.enter_context(redirect_stdout(_PlainStream(stdout)))
        stack.enter_context(redirect_stderr(_PlainStream(sys.stderr)))
        yield


def print_data(text: str) -> None:
    """Send a file or a pipe the very bytes that ``--out`` would get, whatever its encoding."""
    if sys.stdout.isatty() or not hasattr(sys.stdout, "buffer"):
        sys.stdout.write(text)
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()


def is_closed_pipe(error: OSError) -> bool:
    """Whether the reader of stdout has gone, which Windows reports as an invalid argument."""
    if sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None:
        with suppress(OSError):
            return stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return isinstance(error, BrokenPipeError)


def say(text: str) -> None:
    with suppress(OSError):  # the work goes on even if nobody reads of its progress
        stream = _bare(sys.stderr)
        stream.write(_CLEAR_LINE if stream.isatty() else "")  # of a progress bar
        print(text, file=_PlainStream(stream), flush=True)


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say, once among this process and its workers, that kernels are being compiled."""
    token = f"covey-compiling-{uuid.uuid4().hex}"
    try:
        with runtime.announcing_compilation(partial(_announce_compilation, token)):
            yield
    finally:
        with suppress(OSError):
            Path(tempfile.gettempdir(), token).unlink()


def _announce_compilation(token: str) -> None:
    with suppress(OSError):
        Path(tempfile.gettempdir(), token).touch(exist_ok=False)  # only the first to ask can
        say(
            "Compiling covey's kernels for this machine, which can take half a minute. This "
            "happens once: later runs load them from disk."
        )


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
def watching() -> Iterator[Watcher]:
    """Follow the fits with a bar, or in a log with a line at each quarter."""
    if not sys.stderr.isatty():
        yield Watcher(_logger())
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
    console = Console(file=_bare(sys.stderr))
    with bars.Progress(*columns, console=console, transient=True, **plain) as bar:
        console.show_cursor()  # a killed process could not bring it back
        task = bar.add_task("", total=None, visible=False)

        def draw(event: Progress) -> None:
            bar.update(task, description=event.words, completed=event.done, total=event.total)
            bar.update(task, visible=event.total > 0, refresh=True)

        yield Watcher(draw)


def _logger() -> Callable[[Progress], None]:
    quarters = set()

    def log(event: Progress) -> None:
        if event.total and (quarter := 4 * event.done // event.total) not in quarters:
            quarters.add(quarter)
            say(str(event))

    return log
