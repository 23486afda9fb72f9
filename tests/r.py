"""Asking R, an independent reference, for its results."""

import atexit
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest

# Runs each file that it is given in an environment of its own, and answers with one line.
SERVER = """input <- file("stdin", "r")
while (length(path <- readLines(input, 1))) {
    answer <- tryCatch({
        capture.output(source(path, local = own <- new.env(), chdir = TRUE))
        sprintf("%.12g", own$result)
    }, packageNotFoundError = function(e) "missing", error = function(e) paste("failed:", e))
    cat(gsub("\\n", " ", answer), "\\n")
    flush(stdout())
}"""


@cache
def _session():
    """One serves all tests, as R's packages take seconds to load."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    session = subprocess.Popen(["Rscript", "-e", SERVER], text=True, **pipes)
    atexit.register(session.communicate)
    return session


def from_r(packages, program, frame):
    """The numbers in `result`, after `program` has seen `frame` as `d`. Skips without R."""
    if not shutil.which("Rscript"):
        pytest.skip("needs R")
    loading = [f"suppressMessages(library({name}))" for name in packages]
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(Path(folder, "d.csv"), index=False)
        script = Path(folder, "program.R")
        script.write_text("\n".join([*loading, 'd <- read.csv("d.csv")', program]))
        print(script, file=_session().stdin, flush=True)
        answer = _session().stdout.readline().strip()
    if answer == "missing":
        pytest.skip(f"needs R's {', '.join(packages)}")
    assert answer and not answer.startswith("failed"), answer
    return np.array(answer.split(), float)
