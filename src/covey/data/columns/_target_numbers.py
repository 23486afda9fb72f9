"""A file's target as numbers, read as a feature's cells would be."""

import numpy as np

from covey.data._dataset import Dataset
from covey.data.columns._cells import WrittenColumn


def written_target(dataset: Dataset) -> WrittenColumn:
    """Its ``numbers``, and whether it ``is_numeric`` in spite of any stray words."""
    assert dataset.y is not None
    cells = np.array([str(cell) for cell in dataset.y.astype(object).fillna("")], object)
    lines = dataset._lines or range(1, len(cells) + 1)
    return WrittenColumn(dataset.y.name, cells, lines, dataset._decimal, ())
