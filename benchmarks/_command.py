"""Timing whole processes, as a user waits for them."""

import os
import subprocess
import sys
import time
from typing import Any

COVEY = [sys.executable, "-m", "covey"]


def wall_seconds(*command: Any, env: dict[str, str] | None = None) -> float:
    start = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=os.environ | (env or {})
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.perf_counter() - start
