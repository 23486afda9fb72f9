"""Much of a short run is imports, so each command leaves out what it does not use."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

WATCHED = """
import sys
from covey.cli import main
assert main(sys.argv[1:]) == 0
print(*sys.modules)
"""
SLOW = {"sklearn", "matplotlib", "docx", "scipy.stats", "scipy.optimize"}


def imported_by(*arguments):
    command = [sys.executable, "-c", WATCHED, *map(str, arguments)]
    return set(subprocess.check_output(command, text=True).splitlines()[-1].split())


@pytest.mark.parametrize("outcome", ["classes", "numeric", "survival"])
def test_the_default_commands_import_no_slow_library(outcome, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(80, 3)), columns=list("abc"))
    frame["y"] = rng.normal(size=80) if outcome == "numeric" else rng.choice(["yes", "no"], 80)
    options = ["--folds", 2, "--repeats", 1, "--jobs", 1, "--target", "y"]
    if outcome == "survival":
        frame["days"] = rng.exponential(300, 80)
        options += ["--time", "days"]
    frame.to_csv(table := tmp_path / "table.csv", index=False)
    frame[list("abc")].to_csv(new := tmp_path / "new.csv", index=False)
    assert not SLOW & imported_by("fit", table, *options, "--out", tmp_path / "run")
    assert not {*SLOW, "numba"} & imported_by("predict", tmp_path / "run" / "model.covey", new)
