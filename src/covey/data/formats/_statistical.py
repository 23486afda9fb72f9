"""The files of SPSS, Stata and SAS, with their value labels and declared missing values."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey.data import _limits
from covey.data._raw import RawTable, spell
from covey.data._wording import listing, quoted, tidy
from covey.data.columns._cells import categorical, to_categories
from covey.data.formats._frames import table_of

# pyreadstat's function for each format, by the bytes with which its files start.
_STARTS = {
    "read_sav": rb"\$FL[23]@",
    "read_dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "read_sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "read_xport": rb"HEADER RECORD\*{7}LIB",
    "read_por": rb"(?s:.{0,45})ASCII SPSS PORT FILE",
}
_NO_ANSWER = re.compile(
    r"missing|unknown|refus(?:ed|al)|(?:don.?t|do not) know|no (?:answer|response)|n/?a|dk|"
    r"not (?:applicable|available|answered|asked|known|done|recorded|measured|stated)",
    re.IGNORECASE,
)


def statistical_format(start: bytes) -> str | None:
    return next((name for name, magic in _STARTS.items() if re.match(magic, start)), None)


def read_statistical(path: Path, function: str, encoding: str | None) -> RawTable:
    frame, value_labels, measures = _load(path, function, encoding)
    table = table_of(frame, path)
    # These programs have no null for text, so people type NA there as they do in a CSV file.
    for position, column in table.typed.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            table.typed[position] = to_categories(table.spelled([position])[position])
    for position, name in enumerate(frame.columns):
        declared = value_labels.get(name, {})
        if labels := {spell(code): tidy(text) for code, text in declared.items() if text.strip()}:
            _label(table, position, labels, measures.get(name) == "nominal")
    return table


def _load(
    path: Path, function: str, encoding: str | None
) -> tuple[pd.DataFrame, dict[str, dict[Any, str]], dict[str, str]]:
    """The values, in which every code that is declared missing is NaN, and what describes them."""
    import pyreadstat

    read = getattr(pyreadstat, function)
    options: dict[str, Any] = {"encoding": encoding} if encoding and function != "read_por" else {}
    try:
        if function == "read_dta" and _lacks_closing_tag(path):
            raise ValueError("its end is missing")  # and the value labels come last
        about = read(path, metadataonly=True, **options)[1]
        _limits.check_shape(about.number_rows or 0, about.number_columns)
        _limits.check_bytes(path.stat().st_size)
        frame, about = read(path, dates_as_pandas_datetime=True, **options)
        labels = about.variable_value_labels
        # SAS keeps value labels in a catalogue of formats, which is a file of its own.
        catalogues = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
        if function == "read_sas7bdat" and (found := [c for c in catalogues if c.is_file()]):
            formats = pyreadstat.read_sas7bcat(found[0], **options)[1].value_labels
            labels = {name: formats.get(key, {}) for name, key in about.variable_to_label.items()}
    except CoveyError:
        raise
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as e:
        raise CoveyError(
            f"Cannot read {path} as a file of SPSS, Stata or SAS ({e}). Check that it was copied "
            "completely. If it is old, name its encoding, as in --encoding cp1252; or export CSV."
        ) from e
    for name, kind in about.readstat_variable_types.items():
        if kind == "float" and frame[name].dtype.kind == "f":  # 99.9 would be 99.90000153
            frame[name] = frame[name].to_numpy(np.float32).astype(str).astype(np.float64)
    return frame, labels, about.variable_measure


def _lacks_closing_tag(path: Path) -> bool:
    with path.open("rb") as file:
        is_tagged = file.read(1) == b"<"  # since Stata 13
        file.seek(max(0, path.stat().st_size - 20))
        return is_tagged and b"</stata_dta>" not in file.read()


def _label(table: RawTable, position: int, labels: dict[str, str], is_nominal: bool) -> None:
    """Make categories of a column's codes, unless only a few points of a scale have labels."""
    is_text = position in table.typed or position in table.texts
    cells = table.spelled([position])[position]
    codes = sorted(set(cells) - {""}, key=str if is_text else float)
    labelled = [code for code in codes if code in labels]
    if not labelled:
        return
    # A mistyped code leaves the column one of categories.
    is_covered = np.isin(cells, labelled).sum() >= 0.9 * (cells != "").sum()
    if is_text or (len(labelled) > len(codes) / 2 and (is_covered or is_nominal)):
        values = list(dict.fromkeys(labels.get(code, code) for code in codes))
        table.typed[position] = categorical([labels.get(cell, cell) for cell in cells], values)
        table.coded[position] = (cells, labels)
    elif unanswered := [code for code in labelled if _NO_ANSWER.fullmatch(labels[code])]:
        table.blank(position, np.isin(cells, unanswered))
        table.warnings.append(
            f"In the numbers of {quoted(table.names[position])}, the codes labelled "
            f"{listing(labels[code] for code in unanswered)} were read as missing. Declare them "
            "missing in the file to confirm this."
        )
