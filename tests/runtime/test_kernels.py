import os
import subprocess
import sys
import threading
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import pytest

from covey.runtime import announcing_compilation, try_lock

SCRIPT = """
import covey
from covey.learners._svm_solver import _advance
from sklearn.datasets import load_wine

X, y = load_wine(return_X_y=True)
model = covey.CoveyClassifier("svm", n_trials=12, random_state=0).fit(X, y)
print("fresh" if _advance.stats.cache_misses else "cached", model.predict_proba(X).tolist())
"""


def answer(**environment):
    """How a new process got the SVM's kernel, and what it predicted."""
    command = [sys.executable, "-c", SCRIPT]
    how, _, risks = subprocess.check_output(command, env=os.environ | environment).partition(b" ")
    return {how.decode(): risks}


def test_freshly_compiled_kernels_answer_exactly_as_cached_ones(tmp_path):
    answers = answer()  # in a new checkout this compiles, and the other tests need not
    answers |= answer() if "fresh" in answers else answer(NUMBA_CACHE_DIR=str(tmp_path))
    assert answers["fresh"] == answers["cached"]


KERNELS = """
from covey.runtime import helper, kernel

@helper
def double(x):
    return 2 * x

@kernel
def total(values):
    return double(values[0]) + values[1]
"""


@pytest.fixture
def new_process(tmp_path, monkeypatch):
    """Gives the kernel as a process would get it that has compiled nothing yet."""
    (tmp_path / "kernels.py").write_text(KERNELS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))

    def start():
        sys.modules.pop("kernels", None)
        return import_module("kernels").total

    yield start
    sys.modules.pop("kernels")


def test_only_compiling_is_announced_and_not_loading(new_process):
    def n_announcements():
        heard = []
        with announcing_compilation(lambda: heard.append(True)):
            assert new_process()((20, 2)) == 42
        return len(heard)

    assert [n_announcements(), n_announcements()] == [2, 0]


def test_other_numba_code_compiles_as_it_did_before_a_kernel(tmp_path):
    script = """
import numba, numpy as np
from covey.runtime import kernel

def total(values):
    found = 0.0
    for value in values:
        found += value
    return found

for jit in numba.njit, kernel, numba.njit:
    compiled = jit(total)
    compiled(np.ones(3))
    print(compiled.inspect_llvm(compiled.signatures[0]).count("fadd"))
"""
    (tmp_path / "script.py").write_text(script)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    counts = subprocess.check_output([sys.executable, tmp_path / "script.py"], env=environment)
    before, ours, after = map(int, counts.split())
    assert ours == 1 and after == before


def test_a_kernel_waits_while_another_process_compiles_its_module(new_process):
    total, answers = new_process(), []
    caller = threading.Thread(target=lambda: answers.append(total((20, 2))))
    with ExitStack() as other_process, announcing_compilation(lambda: answers.append("compiling")):
        assert try_lock(Path(total.stats.cache_path, "kernels.lock"), other_process)
        caller.start()
        caller.join(0.2)
        assert answers == []
    caller.join()
    assert answers[-1] == 42
