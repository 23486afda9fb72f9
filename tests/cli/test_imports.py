"""Much of a short run is imports, so each command leaves out what it does not use."""

import subprocess
import sys

import numpy as np
import pandas as pd

WATCHED = """
import sys
from covey.cli import main
for command in {commands}:
    assert main(command.split()) == 0, command
    assert not (found := {unwanted} & set(sys.modules)), (command, found)
"""
SLOW = {"sklearn", "matplotlib", "docx", "scipy.stats", "scipy.optimize"}


def assert_never_import(unwanted, commands):
    script = WATCHED.format(commands=commands, unwanted=unwanted)
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_default_commands_import_no_slow_library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(80, 3)), columns=list("abc"))
    features.to_csv("new.csv", index=False)
    labelled = features.assign(y=rng.choice(["yes", "no"], 80))
    labelled.to_csv("classes.csv", index=False)
    labelled.assign(days=rng.exponential(300, 80)).to_csv("survival.csv", index=False)
    features.assign(y=rng.normal(size=80)).to_csv("numeric.csv", index=False)

    outcomes = {"classes": "", "numeric": "", "survival": "--time days"}
    quick = "--target y --folds 2 --repeats 1 --jobs 1"
    fits = [f"fit {name}.csv {quick} {own} --out {name}" for name, own in outcomes.items()]
    assert_never_import(SLOW, fits)
    predictions = [f"predict {name}/model.covey new.csv" for name in outcomes]
    assert_never_import({*SLOW, "numba"}, predictions)
