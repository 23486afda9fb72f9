"""A real Dask scheduler with two worker processes, all on 127.0.0.1."""

import os
import shutil
import socket
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from joblib import parallel_config
from sklearn.tree import DecisionTreeClassifier

import covey
from covey import CoveyClassifier, CoveyError, CoveySearchCV, evaluate
from covey.cli import main
from covey.runtime import map_units, numerics
from covey.study import _workspace
from tests.processes import PATIENCE, answer_in, wait_until, write_table

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

# Its dashboard's measurements would take as much of the cores as the work does.
UNWATCHED = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
}


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with (
        dask.config.set(UNWATCHED),
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, **local) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        client.amm.stop()  # every two seconds it would drop the copies that lie idle
        yield client


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_table(tmp_path_factory.mktemp("table") / "table.csv")


@pytest.fixture
def rows(table):
    frame = pd.read_csv(table)
    return frame.drop(columns="label"), frame["label"]


def count_units(stream):
    return sum("covey_unit" in task["key"] for task in stream.data)


def test_the_command_gives_the_local_answer(client, table, tmp_path):
    fit = ["fit", str(table), "--model", "logistic", "--folds", "4", "--repeats", "2", "--out"]
    assert main([*fit, str(tmp_path / "here"), "--jobs", "1"]) == 0
    with distributed.get_task_stream(client) as stream:
        assert main([*fit, str(tmp_path / "there"), "--scheduler", client.scheduler.address]) == 0
    assert count_units(stream) == 9
    assert answer_in(tmp_path / "there") == answer_in(tmp_path / "here")


@pytest.mark.filterwarnings("ignore:The best setting is at the edge")
def test_a_search_gives_the_local_answer(client, rows):
    tree = DecisionTreeClassifier(random_state=0)
    space = {"max_depth": [1, 2, 3, 4], "min_samples_leaf": [1, 3, 5]}
    search = CoveySearchCV(tree, space, optimizer="pso", n_trials=8, cv=3, random_state=0)
    here = search.fit(*rows).cv_results_["mean_test_score"]
    with parallel_config("dask", client=client), distributed.get_task_stream(client) as stream:
        there = search.fit(*rows).cv_results_["mean_test_score"]
    assert count_units(stream) >= 3
    assert here.tolist() == there.tolist()


def test_a_bare_classifier_gives_the_local_answer(client, rows):
    model = CoveyClassifier("svm", n_trials=4, cv=2, random_state=0)
    here = model.fit(*rows).predict_proba(rows[0])
    with parallel_config("dask", client=client):
        assert model.fit(*rows).predict_proba(rows[0]).tolist() == here.tolist()


@dataclass
class Data:
    """Knows which arrival of it this is."""

    values: np.ndarray
    arrival: str = ""

    def __setstate__(self, state):
        vars(self).update(state, arrival=uuid.uuid4().hex)


def test_data_goes_to_each_worker_once(client):
    data = Data(np.arange(500_000.0))
    with parallel_config("dask", client=client):
        results = map_units(lambda d, _: (os.getpid(), d.arrival), data, range(24), n_jobs=None)
        arrivals = {arrival for _, arrival in results}
    assert len(arrivals) == len(dict(arrivals)) <= 2
    assert os.getpid() not in dict(arrivals)


def test_a_worker_of_another_version_is_refused(client, monkeypatch):
    monkeypatch.setattr("covey.runtime._cluster.numerics", lambda: numerics() | {"scipy": "0.9"})
    refused = pytest.raises(CoveyError, match=r"another version of scipy, .* and not 0\.9")
    with parallel_config("dask", client=client), refused:
        list(map_units(max, 1, [2, 3], n_jobs=None))


def test_a_worker_on_another_system_is_accepted(client, monkeypatch, tmp_path):
    """This process poses as a checkout on Windows, where lines end differently."""
    sources = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(Path(covey.__file__).parent, tmp_path / "covey", ignore=sources)
    for source in copy.rglob("*.py"):
        source.write_text(source.read_text("utf-8"), "utf-8", newline="\r\n")
    monkeypatch.setattr("platform.machine", lambda: "AMD64")
    monkeypatch.setattr("covey.runtime._versions.__file__", str(copy / "runtime" / "_versions.py"))
    monkeypatch.setattr("covey.runtime._cluster.numerics", numerics.__wrapped__)
    with parallel_config("dask", client=client):
        assert dict(map_units(max, 1, [2, 3], n_jobs=None)) == {0: 2, 1: 3}
        (copy / "learners" / "_svm.py").write_text("changed = True")
        with pytest.raises(CoveyError, match="another version of covey"):
            list(map_units(max, 1, [2, 3], n_jobs=None))


def test_a_killed_worker_changes_nothing(client, rows, tmp_path):
    victim = psutil.Process(min(client.run(os.getpid).values()))
    struck = tmp_path / "struck"

    class Doomed(CoveyClassifier):
        def fit(self, *arguments, pid=victim.pid, **keywords):
            if os.getpid() == pid:
                struck.touch()
                psutil.Process().kill()
            return super().fit(*arguments, **keywords)

    design = {"cv": 4, "n_repeats": 4}
    here = evaluate(Doomed("logistic"), *rows, **design)
    with parallel_config("dask", client=client):
        there = evaluate(Doomed("logistic"), *rows, **design)
    assert struck.exists()
    pd.testing.assert_frame_equal(here.predictions, there.predictions, check_exact=True)
    wait_until(lambda: not victim.is_running())
    client.wait_for_workers(2, timeout=PATIENCE)


def test_nothing_answers(table, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(_workspace, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert main(["fit", str(table), "--out", str(tmp_path), "--scheduler", address]) == 2
        assert f"No Dask scheduler answers at {address}" in capsys.readouterr().err

        monkeypatch.setitem(sys.modules, "distributed", None)
        assert main(["fit", str(table), "--out", str(tmp_path), "--scheduler", address]) == 2
        assert '".[dask]"' in capsys.readouterr().err
