"""What the docstrings' examples need. The tests' own fixtures are in ``tests/conftest.py``."""

import pytest


@pytest.fixture(autouse=True)
def examples_run_in_an_empty_folder(request, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
        monkeypatch.setenv("MPLBACKEND", "agg")
