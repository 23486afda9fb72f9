"""Real processes for tests. They are awaited by conditions, never for fixed times."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil
import pytest

PATIENCE = 300  # seconds, for a loaded machine that may also have to compile


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (answer := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return answer


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def write_table(path, n_rows=60):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n_rows, 4)).round(3), columns=list("abcd"))
    table["label"] = np.where(table["a"] + rng.normal(size=n_rows) > 0, "yes", "no")
    table.to_csv(path, index=False)
    return path


def answer_in(folder):
    names = "summary.json", "predictions.csv", "details.json", "model.covey"
    return {name: (folder / name).read_bytes() for name in names}


def heed_ctrl_c():
    """A shell that runs the tests in the background makes them ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Python:
    """A Python program in a process group of its own, with its stderr in a file."""

    def __init__(self, log, *arguments, env=None, stdout=subprocess.DEVNULL):
        self._log = log
        with log.open("w") as stderr:
            self.process = psutil.Popen(
                [sys.executable, *map(str, arguments)],
                stdout=stdout,
                stderr=stderr,
                env=os.environ | (env or {}),
                start_new_session=True,
                preexec_fn=None if sys.platform == "win32" else heed_ctrl_c,
            )
        self._seen = []

    @property
    def stderr(self):
        return self._log.read_text()

    def wait_until(self, condition):
        wait_until(lambda: self.process.poll() is not None or condition())
        assert self.process.poll() is None, f"ended early:\n{self.stderr}"

    def children(self):
        children = self.process.children(recursive=True)
        self._seen += children
        return children

    def press_ctrl_c(self):
        """As a terminal does, signal the whole group. Returns the exit status."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.status()

    def status(self):
        wait_until(lambda: self.process.poll() is not None)
        return self.process.returncode

    def close(self):
        with suppress(psutil.NoSuchProcess):
            self.children()
        for process in [self.process, *self._seen]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.status()


@pytest.fixture
def python(tmp_path_factory):
    """Starts Python programs, and ends whatever is left of them after the test."""
    started = []

    def start(*arguments, **options):
        log = tmp_path_factory.mktemp("process") / "stderr"
        started.append(Python(log, *arguments, **options))
        return started[-1]

    yield start
    for program in started:
        program.close()
