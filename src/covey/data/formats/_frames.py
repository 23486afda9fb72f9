"""Files that a library reads into a DataFrame, such as Parquet through the optional pyarrow."""

from pathlib import Path

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey.data import _limits
from covey.data._raw import RawTable, spell
from covey.data._wording import listing
from covey.data.columns._cells import categorical
from covey.data.columns._numeric import is_numeric


def table_of(frame: pd.DataFrame, path: Path) -> RawTable:
    """The table in a file that declares its types. Text stays text, whatever it looks like."""
    if frame.empty:
        raise CoveyError(f"{path} has no rows or no columns. Check that it is the right file.")
    numeric = is_numeric(frame) & np.array([dtype.kind != "b" for dtype in frame.dtypes])
    numbers = np.empty(frame.shape)
    numbers[:, numeric] = frame.loc[:, numeric].to_numpy(np.float64, na_value=np.nan)
    table = RawTable(
        [str(name).strip() for name in frame.columns],
        numbers,
        range(1, len(frame) + 1),
        respell=lambda positions: {at: _cells(frame.iloc[:, at]) for at in positions},
        decimal=".",
    )
    for position in np.flatnonzero(~numeric).tolist():
        column = frame.iloc[:, position].reset_index(drop=True)
        if isinstance(column.dtype, pd.CategoricalDtype):
            table.typed[position] = column.cat.rename_categories(spell)
        elif column.dtype.kind in "mM":
            table.typed[position] = column
        elif pd.api.types.infer_dtype(column) == "string":
            cells = _cells(column)
            table.typed[position] = categorical(cells, sorted(set(cells) - {""}))
        else:  # booleans, and decimals or dates that are held as objects
            table.texts[position] = _cells(column)
    if not isinstance(frame.index, pd.RangeIndex) or frame.index.name:
        index = frame.index.to_flat_index().to_series()
        table.ids = pd.Series(_cells(index), name=str(frame.index.name or "id"))
    return table


def read_parquet(path: Path) -> RawTable:
    frame, nested = _load(path)
    table = table_of(frame, path)
    if nested:
        table.warnings.append(
            f"Left out as lists or records: {listing(nested)}. Give each value its own column."
        )
    return table


def _load(path: Path) -> tuple[pd.DataFrame, list[str]]:
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError as error:
        raise CoveyError(
            "Reading Parquet needs pyarrow. Install covey with its 'parquet' extra, or run "
            "'pip install pyarrow'."
        ) from error
    try:
        with pq.ParquetFile(path) as file:
            about, schema = file.metadata, file.schema_arrow
        groups = [about.row_group(number) for number in range(about.num_row_groups)]
        n_rows = max(about.num_rows, sum(group.num_rows for group in groups))
        _limits.check_shape(n_rows, about.num_columns)
        _limits.check_bytes(sum(group.total_byte_size for group in groups))
        nested = [field.name for field in schema if pa.types.is_nested(field.type)]
        flat = [field for field in schema if not pa.types.is_nested(field.type)]
        worded = [field.name for field in flat if not pa.types.is_primitive(field.type)]
        _limits.check_text_cells(n_rows * len(worded))
        # As a dictionary, a long value that every row repeats is held once.
        with pq.ParquetFile(path, read_dictionary=worded) as file:
            frame = file.read([field.name for field in flat]).to_pandas()
    except CoveyError:
        raise
    except (pa.ArrowException, ValueError, KeyError, TypeError) as error:
        raise CoveyError(f"Cannot read {path} as Parquet ({error}). Write it again.") from error
    declared = {field.name for field in flat if pa.types.is_dictionary(field.type)}
    plain = [name for name in worded if name in frame and name not in declared]
    return frame.astype(dict.fromkeys(plain, object)) if plain else frame, nested


def _cells(column: pd.Series) -> np.ndarray:
    codes, values = pd.factorize(column)
    return np.array([*(spell(value).strip() for value in values.tolist()), ""], object)[codes]
