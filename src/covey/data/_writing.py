"""CSV that is safe to open in a spreadsheet."""

import re

import numpy as np
import pandas as pd

_HARMLESS = re.compile(r"[-+]|[-+](?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def csv_text(frame: pd.DataFrame) -> str:
    """`frame` without its index. Text that could run as a formula gets a leading apostrophe."""
    columns = {
        position: cells.array
        if cells.dtype.kind in "fiub"
        else np.array([*map(_inert, cells)], "O")
        for position, (_, cells) in enumerate(frame.items())
    }
    header = [_inert(name) for name in frame.columns]
    return pd.DataFrame(columns).to_csv(index=False, header=header, lineterminator="\n")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """A file for people. Without a byte-order mark, Excel garbles whatever is not ASCII."""
    text = csv_text(frame)
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    # The CSV writer quotes a line feed but not a bare return, which would start a new row.
    cell = cell.replace("\r\n", "\n").replace("\r", "\n")
    is_formula = cell.lstrip().startswith(_FORMULA_STARTS) and not _HARMLESS.fullmatch(cell)
    return f"'{cell}" if is_formula or cell.startswith("\t") else cell
