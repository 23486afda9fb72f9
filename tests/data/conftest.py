import os

import numpy as np
import pytest

from covey import read
from covey.data import prepare


@pytest.fixture
def write(tmp_path):
    """Write text or bytes, exactly, to a scratch file."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read_text(write):
    return lambda content, **options: read(write(content), **options)


@pytest.fixture
def checked(read_text):
    """What the command makes of a frame that is saved as CSV."""
    return lambda frame, **options: prepare(read_text(frame.to_csv(index=False), **options))


@pytest.fixture(params=range(int(os.environ.get("COVEY_TEST_SEEDS", 1))))
def rng(request):
    """More seeds show how often a rule that judges by content errs."""
    return np.random.default_rng(request.param)
