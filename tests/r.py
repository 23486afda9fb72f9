"""Asking R, an independent reference, for its results."""

import io
import shutil
import subprocess

import numpy as np
import pytest


def from_r(packages, program, frame):
    """The numbers in `result`, after `program` has seen `frame` as `d`. Skips without R."""
    if not shutil.which("Rscript"):
        pytest.skip("needs R")
    loading = [f"if (!suppressMessages(require({name}))) quit(status = 9)" for name in packages]
    lines = [*loading, 'd <- read.csv("stdin")', program, 'cat(sprintf("%.12g", result))']
    command = ["Rscript", "-e", "\n".join(lines)]
    done = subprocess.run(command, input=frame.to_csv(index=False), capture_output=True, text=True)
    if done.returncode == 9:
        pytest.skip(f"needs R's {', '.join(packages)}")
    assert done.returncode == 0, done.stderr
    return np.loadtxt(io.StringIO(done.stdout))
