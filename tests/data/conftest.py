import pytest

from covey import read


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
