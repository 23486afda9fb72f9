"""What the docstrings' examples need too. The tests' own fixtures are in ``tests/conftest.py``."""

import gc
import os

import pytest

# Imports make millions of objects that live to the end, and scanning them is a tenth of a run.
gc.set_threshold(100_000)
# Each core has a process of tests already, and the libraries' own threads would spin beside them.
os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(autouse=True)
def examples_run_in_an_empty_folder(request, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
        monkeypatch.setenv("MPLBACKEND", "agg")
