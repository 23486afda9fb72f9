"""DataFrames, and files that a library reads into one, such as Parquet through pyarrow."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import done
from covey.data import _limits
from covey.data._raw import RawTable, spell
from covey.data._wording import listing, tidy
from covey.data.columns._cells import categorical
from covey.data.columns._numeric import is_numeric


def as_pandas(X: Any) -> Any:
    """A polars frame as pandas would hold it. Anything else stays as it is."""
    if not hasattr(X, "iter_columns"):
        return X
    if all(dtype.is_numeric() for dtype in X.dtypes):
        return pd.DataFrame(X.cast(float).to_numpy(), columns=X.columns, copy=False)
    columns = {}
    for column in X.iter_columns():
        kind = column.dtype.base_type().__name__
        if kind == "Enum":
            columns[column.name] = pd.Categorical(column.to_list(), list(column.dtype.categories))
        elif column.dtype.is_numeric() or kind in ("Boolean", "Null"):
            columns[column.name] = column.cast(float).to_numpy()
        else:
            columns[column.name] = column.to_numpy()
    return pd.DataFrame(columns)


def table_of(frame: pd.DataFrame, path: Path | str) -> RawTable:
    """The table in a file that declares its types. Text stays text, whatever it looks like."""
    if frame.empty:
        raise CoveyError(f"{path} has no rows or no columns. Check that it is the right file.")
    numeric = is_numeric(frame) & np.array([dtype.kind != "b" for dtype in frame.dtypes])
    numbers = np.empty(frame.shape)
    numbers[:, numeric] = frame.loc[:, numeric].to_numpy(np.float64, na_value=np.nan)
    table = RawTable(
        [tidy(str(name)) for name in frame.columns],
        numbers,
        range(1, len(frame) + 1),
        respell=lambda positions: {at: _cells(frame.iloc[:, at]) for at in positions},
        decimal=".",
    )
    for position in np.flatnonzero(~numeric).tolist():
        column = frame.iloc[:, position].reset_index(drop=True)
        if isinstance(column.dtype, pd.CategoricalDtype):
            table.typed[position] = column.cat.rename_categories(spell)
        elif column.dtype.kind == "M":
            table.typed[position] = column
        elif column.dtype.kind == "m":
            numbers[:, position] = column.dt.total_seconds()
        elif pd.api.types.infer_dtype(column) == "string":
            cells = _cells(column)
            table.typed[position] = categorical(cells, sorted(set(cells) - {""}))
        else:  # booleans, and decimals or dates that are held as objects
            table.texts[position] = _cells(column)
    if not isinstance(frame.index, pd.RangeIndex) or frame.index.name:
        index = frame.index.to_flat_index().to_series()
        table.ids = pd.Series(_cells(index), name=str(frame.index.name or "id"))
    return table


def read_frame(frame: pd.DataFrame) -> RawTable:
    """The table that a frame would give if it were saved as CSV, but with its declared types."""
    is_numbered = frame.index.dtype.kind in "iu" and frame.index.name is None
    table = table_of(frame.reset_index(drop=True) if is_numbered else frame, "The DataFrame")
    if is_numbered and frame.index.is_unique:
        table.lines = frame.index.tolist()
    for position in list(table.typed):
        dtype = frame.dtypes.iloc[position]
        if dtype.kind != "M" and not isinstance(dtype, pd.CategoricalDtype):
            table.texts[position] = table.spelled([position])[position]
            del table.typed[position]
    if table.names[0] in ("", "Unnamed: 0") and table.ids is None and len(table.names) > 1:
        table.ids = pd.Series(table.spelled([0])[0], name="id")
        table.ignored.add(0)
    return table


def read_parquet(path: Path) -> RawTable:
    frame, nested = _load(path)
    table = table_of(frame, path)
    if nested:
        text = f"Left out as lists or records: {listing(nested)}. Give each value its own column."
        table.findings.append(done("nested-columns", text, columns=nested))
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
    return np.array([*(tidy(spell(value)) for value in values.tolist()), ""], object)[codes]
