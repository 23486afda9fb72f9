import os
import subprocess
import sys
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import pytest

from covey._files import try_lock
from covey._jit import rehearsing

SCRIPT = """
import covey
from sklearn.datasets import load_wine

X, y = load_wine(return_X_y=True)
model = covey.CoveyClassifier("svm", n_trials=12, random_state=0).fit(X, y)
print(model.predict_proba(X).tolist())
"""


def test_freshly_compiled_kernels_answer_exactly_as_cached_ones(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (
        subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment) for _ in range(2)
    )
    assert list(tmp_path.rglob("*.nbc"))
    assert fresh == cached


KERNELS = """
from covey._jit import helper, kernel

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


def flip_a_bit(content):
    at = len(content) // 4  # in the machine code, where a pickle does not mind
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc", "*.crc"])
@pytest.mark.parametrize("damage", [lambda content: b"", flip_a_bit], ids=["empty", "flipped"])
def test_a_damaged_file_in_the_cache_is_rebuilt(pattern, damage, new_process, tmp_path):
    def was_compiled():
        total = new_process()
        assert total((20, 2)) == 42
        return sum(total.stats.cache_misses.values()) > 0

    assert was_compiled()
    for path in tmp_path.rglob(pattern):
        path.write_bytes(damage(path.read_bytes()))
    assert [was_compiled(), was_compiled()] == [True, False]


def test_a_process_that_must_wait_for_its_turn_rehearses_meanwhile(new_process):
    total, done = new_process(), []
    with ExitStack() as other_process:
        assert try_lock(Path(total.stats.cache_path, "kernels.lock"), other_process)
        jobs = [lambda: done.append("needless"), other_process.close, lambda: done.append("first")]
        with rehearsing(jobs):
            assert total((20, 2)) == 42
    assert done == ["first"]
