"""Timing the ``covey`` command in a process of its own."""

import os
import subprocess
import sys
import time
from typing import Any, NamedTuple

# The command, with a line on stderr for the seconds that its folds took.
_STOPWATCH = """
import sys, time
from covey.cli import main
from covey.evaluation import _evaluate
run_units = _evaluate.run_units
def timed(*arguments, **keywords):
    start = time.perf_counter()
    outcomes = run_units(*arguments, **keywords)
    print("folds:", time.perf_counter() - start, file=sys.stderr)
    return outcomes
_evaluate.run_units = timed
raise SystemExit(main())
"""


class Timing(NamedTuple):
    """Seconds of the whole command, and of its folds alone: without start-up and the report."""

    whole: float
    folds: float
    stderr: str


def time_command(*arguments: Any, env: dict[str, str] | None = None) -> Timing:
    command = [sys.executable, "-c", _STOPWATCH, *map(str, arguments)]
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))
    whole = time.perf_counter() - start
    if done.returncode:
        raise SystemExit(done.stderr)
    return Timing(whole, float(done.stderr.rpartition("folds:")[2].split()[0]), done.stderr)
