"""The app's other processes: one that reads, one that compiles kernels, and one for each study."""

import gc
import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Self, cast

from covey import runtime, study
from covey._errors import CoveyError
from covey._options import FitOptions, ValidateOptions
from covey.study import Origin, Progress, Watcher

_CONTEXT = multiprocessing.get_context("spawn")  # the server has threads, so it must not fork
_ENDED = (
    "The work ended unexpectedly, most often for lack of memory. Close other programs, or use "
    "fewer rows or columns, and try again. Nothing that was finished is lost."
)


@dataclass
class Job:
    """A running study. It `is_under_way` once nothing more can be refused or asked."""

    process: Any
    pipe: Connection
    progress: Progress = field(default_factory=lambda: Progress("reading"))
    error: CoveyError | None = None
    is_cancelled: bool = False
    is_under_way: threading.Event = field(default_factory=threading.Event)
    has_ended: threading.Event = field(default_factory=threading.Event)

    @classmethod
    def waiting(cls) -> Self:
        """A process that loads the libraries, and then waits to be told its study."""
        ours, theirs = _CONTEXT.Pipe()
        with theirs:
            (process := _CONTEXT.Process(target=_run_study, args=[theirs])).start()
        return cls(process, ours)

    def cancel(self) -> None:
        """At once: the store and the folder are built to survive a kill."""
        self.is_cancelled = True
        self.process.kill()
        self.has_ended.wait()


class Processes:
    def __init__(self, n_jobs: int) -> None:
        self.running: dict[Path, Job] = {}
        self._n_jobs, self._lock = n_jobs, threading.Lock()
        self._reader = _start_reader()
        self._compiler = _CONTEXT.Process(target=_compile_kernels)
        self._compiler.start()
        self._spare: Job | None = Job.waiting()

    def view(self, name: str, *arguments: Any) -> Any:
        """The result of a function of ``_views``, from the process that reads."""
        reader = self._reader
        try:
            return reader.submit(_view, name, *arguments).result()
        except (BrokenExecutor, MemoryError) as error:
            with self._lock:
                if reader is self._reader:
                    reader.shutdown(wait=False)
                    self._reader = _start_reader()
            raise CoveyError(_ENDED) from error

    def start(self, folder: Path, origin: Origin, on_end: Callable[[Job], None]) -> Job:
        with self._lock:
            if folder not in self.running:
                self._compiler.kill()  # the study compiles what it lacks, and needs the cores
                spare = self._spare
                job = spare if spare and spare.process.is_alive() else Job.waiting()
                self._spare, self.running[folder] = None, job
                job.pipe.send((folder, origin, self._n_jobs))
                following = folder, job, on_end
                threading.Thread(target=self._follow, args=following, daemon=True).start()
            return self.running[folder]

    def close(self) -> None:
        for job in list(self.running.values()):
            job.cancel()
        for process in multiprocessing.active_children():
            process.kill()

    def _follow(self, folder: Path, job: Job, on_end: Callable[[Job], None]) -> None:
        with job.pipe:
            try:
                while isinstance(message := job.pipe.recv(), Progress):
                    job.progress = message
                    if message.stage != "reading":
                        job.is_under_way.set()
                job.error = message
            except (EOFError, OSError):
                job.error = None if job.is_cancelled else CoveyError(_ENDED)
        job.process.join()
        try:
            on_end(job)
        finally:
            with self._lock:
                del self.running[folder]
                self._spare = self._spare or Job.waiting()
            job.has_ended.set()
            job.is_under_way.set()


def _start_reader() -> ProcessPoolExecutor:
    reader = ProcessPoolExecutor(1, _CONTEXT, _become_child)
    reader.submit(_view, "warm_up")
    return reader


def _become_child() -> None:
    """Leave Ctrl-C to the app, end with it, and be the first to go when memory runs out."""

    def end_with_parent() -> None:
        cast(Any, multiprocessing.parent_process()).join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("500")
    warnings.simplefilter("ignore")  # the pages and the report show what matters
    gc.set_threshold(100_000)


def _view(name: str, *arguments: Any) -> Any:
    return getattr(import_module("covey.app._views"), name)(*arguments)


def _compile_kernels() -> None:
    _become_child()
    if hasattr(os, "nice"):
        os.nice(10)
    for example in study.EXAMPLES.values():
        study.fit(example.make()[:150], **example.options, folds=2, repeats=1, jobs=1)


def _run_study(pipe: Connection) -> None:
    _become_child()
    fit_study = study.fit_study
    gc.freeze()  # what was imported lives to the end, in the workers too
    try:
        folder, origin, n_jobs = pipe.recv()
    except EOFError:  # the app has ended
        os._exit(0)
    inputs: list[Any] = origin.inputs
    keywords, failure = origin.options | {"out": folder}, None
    try:
        if origin.command == "validate":
            study.validate_model(inputs[0], inputs[1], ValidateOptions.of(keywords))
        else:
            options = FitOptions.of(keywords | {"jobs": n_jobs})
            with runtime.forking():
                fit_study(inputs[0], options, Watcher(pipe.send))
    except CoveyError as error:
        failure = error
    except MemoryError:
        failure = CoveyError(_ENDED)
    except Exception as error:
        failure = CoveyError(f"covey failed ({type(error).__name__}: {error}).")
    pipe.send(failure)
    os._exit(0)  # everything is on disk, and unloading the libraries takes long
