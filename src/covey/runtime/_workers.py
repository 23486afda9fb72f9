"""Worker processes on this machine. They leave Ctrl-C to their parent, and never outlive it.

No library's pool serves. joblib's workers each spend seconds on imports, and outlive a killed
parent. ``multiprocessing.Pool`` waits for ever for a worker that dies, and ``ProcessPoolExecutor``
for one that dies while sending its result, as all share one pipe. Here each has its own.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import islice
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar, cast

from covey._errors import CoveyError
from covey.runtime import _kernels

Job = TypeVar("Job")

WORKER_DIED = (
    "A worker process died, most often for lack of memory. Run the same job again, with fewer "
    "workers (--jobs, n_jobs) if it recurs; what the store holds is not repeated."
)


def become_worker(parent: int, announcers: list[Callable[[], None]]) -> None:
    """Set up a new worker process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _kernels.announcers = announcers
    threading.Thread(target=_exit_after, args=[parent], daemon=True).start()


def staggered(jobs: Sequence[Job]) -> Sequence[Job]:
    """Independent jobs, reversed in every second worker.

    In the first run after installing, two workers then compile different kernels, which halves
    the wait.
    """
    is_second = multiprocessing.current_process().name.endswith(tuple("02468"))
    return jobs[::-1] if is_second else jobs


@contextmanager
def postponing_ctrl_c() -> Iterator[None]:
    """A process started in the block inherits this, until it has begun to ignore Ctrl-C."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


def _exit_after(parent: int) -> None:
    if sys.platform == "win32":  # where the id of a parent stays the same when it dies
        cast(Any, multiprocessing.parent_process()).join()
    else:
        while os.getppid() == parent:
            time.sleep(0.1)
    os._exit(1)


def map_forked(work: Callable[[Any], Any], items: Iterator[Any], n_workers: int) -> Iterator[Any]:
    """Yield ``work(item)`` for each item, in any order, from copies of this process.

    A copy starts in milliseconds, with the libraries imported and the data in shared pages.
    """
    _start_numba_once()
    workers: dict[Connection, Any] = {}
    try:
        for item in islice(items, n_workers):
            _fork(work, item, workers)
        busy = list(workers)
        while busy:
            for connection in cast(list[Connection], wait(busy)):
                failed, result = _talk(connection.recv)
                if failed:
                    raise result
                # The caller stores a result before its worker goes on, so a crash loses one each.
                yield result
                if following := list(islice(items, 1)):
                    _talk(connection.send, *following)
                else:
                    busy.remove(connection)
                    workers[connection].kill()
    finally:
        for connection, process in workers.items():
            process.kill()
            process.join()
            connection.close()


@cache
def _start_numba_once() -> None:
    """The first kernel is slow to load, whichever it is. The copies inherit that work."""
    _kernels.kernel(_nothing)()


def _nothing() -> None:
    pass


def _fork(work: Callable[[Any], Any], item: Any, workers: dict[Connection, Any]) -> None:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(
        target=_serve, args=[work, item, theirs, os.getpid()]
    )
    # Python warns if there are other threads. Those that covey allows hold no lock.
    quiet = warnings.catch_warnings(action="ignore", category=DeprecationWarning)
    with postponing_ctrl_c(), theirs, quiet:
        process.start()
        workers[ours] = process


def _talk(operation: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return operation(*arguments)
    except (EOFError, OSError) as error:
        raise CoveyError(WORKER_DIED) from error


def _serve(work: Callable[[Any], Any], item: Any, connection: Connection, parent: int) -> None:
    become_worker(parent, _kernels.announcers)
    while True:
        try:
            answer = False, work(item)
        except Exception as error:
            error.add_note(f"In a worker:\n{traceback.format_exc()}")
            answer = True, error
        connection.send(answer)
        del answer
        item = connection.recv()
