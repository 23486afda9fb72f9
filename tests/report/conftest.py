import json
import shutil
from pathlib import Path

import pytest

FIXTURE = Path(__file__).parents[1] / "fixtures" / "results-v1"


@pytest.fixture(scope="module")
def manuscript_figures():
    """Here they are really drawn."""


@pytest.fixture
def saved(tmp_path):
    """A copy of results in format 1."""
    return Path(shutil.copytree(FIXTURE, tmp_path / "run"))


@pytest.fixture
def edit():
    def change_file(path, change):
        document = json.loads(path.read_text())
        change(document)
        path.write_text(json.dumps(document))

    return change_file
