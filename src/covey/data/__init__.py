"""Tables from the files that people have."""

from covey.data._dataset import Dataset
from covey.data._read import read

__all__ = ["Dataset", "read"]
