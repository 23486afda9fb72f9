"""A small table that is no data set, such as a formula, as it was typed."""

import re
from pathlib import Path

import pandas as pd

from covey.data._raw import Layout
from covey.data.formats._recognise import load


def read_cells(path: Path, encoding: str | None) -> pd.DataFrame:
    """Text by its lines, without the apostrophe that keeps a spreadsheet from running it."""
    table = load(path, Layout(encoding=encoding, header_row=1))
    cells = table.spelled(range(len(table.names)))
    frame = pd.DataFrame(
        {table.names[at]: own for at, own in cells.items()}, table.lines, dtype=object
    )
    return frame.map(lambda cell: re.sub(r"^'(?=[-+=@])", "", cell).strip())
