import multiprocessing
import os
import threading
import warnings
from contextlib import nullcontext

import numpy as np
import pytest
from sklearn import config_context, get_config
from sklearn.datasets import load_iris
from threadpoolctl import threadpool_info, threadpool_limits

from covey import CoveyClassifier, CoveyError
from covey.runtime import forking, map_units, noting_warnings, one_thread, staggered
from tests import processes
from tests.processes import PATIENCE, has_ended, wait_until

python = processes.python


@pytest.fixture(params=["serial", "threads", "spawned", "forked"])
def mapping(request):
    def run(function, shared, units):
        n_jobs = 1 if request.param == "serial" else 2
        prefer = "threads" if request.param == "threads" else None
        with forking() if request.param == "forked" else nullcontext():
            found = dict(map_units(function, shared, units, n_jobs=n_jobs, prefer=prefer))
        return [found[position] for position in range(len(found))]

    return run


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_each_unit_runs_once_on_one_thread_with_the_callers_settings(mapping):
    def work(shared, unit):
        inner = map_units(lambda *_: os.getpid(), None, range(2), n_jobs=2)
        assert {pid for _, pid in inner} == {os.getpid()}
        assert {pool["num_threads"] for pool in threadpool_info()} == {1}
        return shared + unit, get_config()["transform_output"]

    with config_context(transform_output="pandas"), threadpool_limits(2):
        assert mapping(work, 10, iter(range(7))) == [(10 + unit, "pandas") for unit in range(7)]
    assert mapping(work, 10, []) == []


def test_large_data_is_shared_and_needs_no_copy_for_the_kernels(mapping):
    def work(values, _):
        is_mapped = isinstance(values, np.memmap)
        ready = np.require(values, np.float64, ["C", "W", "E"])
        assert np.shares_memory(ready, values)
        return values.filename if is_mapped else values.ctypes.data

    assert len(set(mapping(work, np.ones((500, 1000)), range(6)))) == 1


def test_an_error_reaches_the_caller(mapping):
    with pytest.raises(ZeroDivisionError):
        mapping(lambda shared, unit: shared / unit, 1, [1, 0, 2])


@pytest.mark.parametrize("mapping", ["spawned", "forked"], indirect=True)
def test_a_dead_worker_is_explained(mapping):
    with pytest.raises(CoveyError, match="A worker process died"):
        mapping(lambda *_: os._exit(1), None, range(3))


STUCK = """
import pathlib, sys, time
from covey.runtime import map_units
def work(folder, unit):
    (folder / str(unit)).touch()
    time.sleep(3600)
list(map_units(work, pathlib.Path(sys.argv[1]), range(2), n_jobs=2))
"""


def test_spawned_workers_exit_with_their_parent(python, tmp_path):
    parent = python("-c", STUCK, tmp_path)
    parent.wait_until(lambda: len(list(tmp_path.iterdir())) == 2)
    children = parent.children()
    parent.process.kill()
    assert len(children) >= 2
    wait_until(lambda: all(map(has_ended, children)))


def test_overlapping_threads_keep_their_own_warnings_and_the_thread_limit():
    both_inside, first_left = threading.Barrier(2, timeout=PATIENCE), threading.Event()
    seen = {}

    def unit(name):
        with one_thread(), noting_warnings() as noted:
            both_inside.wait()
            if name == "second":
                first_left.wait(PATIENCE)
            for text in ("common", name):
                warnings.warn(text, stacklevel=1)
            seen[name] = [text for _, text in noted], blas_threads()

    with threadpool_limits(2, "blas"), warnings.catch_warnings():
        warnings.resetwarnings()
        before = warnings.showwarning
        second = threading.Thread(target=unit, args=["second"])
        with one_thread():
            second.start()
            unit("first")
        first_left.set()
        second.join()
        assert warnings.showwarning is before
    assert seen == {name: (["common", name], {1}) for name in ("first", "second")}


def test_a_blend_is_the_same_whichever_family_a_worker_takes_first(monkeypatch):
    X, y = load_iris(return_X_y=True)

    def blend():
        model = CoveyClassifier(n_trials=3, random_state=0).fit(X, y)
        return list(model.weights_.items()), model.predict_proba(X).tolist()

    forwards = blend()
    monkeypatch.setattr(multiprocessing.current_process(), "name", "ForkProcess-2")
    assert staggered("abc") == "cba"
    assert blend() == forwards
