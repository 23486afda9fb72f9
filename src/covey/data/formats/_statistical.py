"""The files of SPSS, Stata and SAS, with their labels, dates and declared missing values."""

import codecs
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey.data import _limits
from covey.data._raw import RawTable, spell
from covey.data._wording import tidy
from covey.data.columns._cells import to_categories
from covey.data.columns._value_labels import apply_value_labels
from covey.data.formats._frames import table_of
from covey.data.formats._isolation import UnreadableError, read_isolated

# pyreadstat's function for each format, by the bytes with which its files start.
_STARTS = {
    "read_sav": rb"\$FL[23]@",
    "read_dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "read_sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "read_xport": rb"HEADER RECORD\*{7}LIB",
    "read_por": rb"(?s:.{0,45})ASCII SPSS PORT FILE",
}
_DAY, _YEAR = 86_400, 31_556_952
# The display formats that mark a number as a date, with the seconds in its unit.
_SPSS_DATES = {r"[AEJS]?DATE|QYR|MOYR|WKYR|YMDHMS": 1}
_STATA_DATES = {
    r"%-?tc(?:$|.*[ydn])": 0.001,  # without a year, month or day it is a duration
    r"%-?(?:t[db]|d)": _DAY,
    r"%-?tw": _YEAR / 52,
    r"%-?tm": _YEAR / 12,
    r"%-?tq": _YEAR / 4,
    r"%-?th": _YEAR / 2,
}
_SAS_DATES = {
    r"DATETIME|DATEAMPM|MDYAMPM|DT|NLDATM|[A-Z]{3}DFDT|(?:[EB]|IS)8601D[TNZX]": 1,
    r"DATE|DAY|DDMM|MMDD|MMYY|YY|MON[NTY]|JUL|QTR|WEEK|WORDDAT|DOWNAME|YEAR|NLDATE|[A-Z]{3}DF|"
    r"(?:[EB]|IS)8601DA|H(?:EB)?DATE|NENGO|MINGUO": _DAY,
}
_UNIT = re.compile(
    r"(.+?)(?:\s*[(\[](?:in )?([^()\[\]=:;,?]{1,20})[)\]]|,\s+(?:in )?(\S{1,12})|"
    r" in (years|months|weeks|days|hours|minutes|seconds|[ckm]?[gml]|\S+/\S+|mmHg|%))"
)
_CARD = 80  # the bytes in a record of a transport file


def statistical_format(start: bytes) -> str | None:
    return next((name for name, magic in _STARTS.items() if re.match(magic, start)), None)


def read_statistical(path: Path, function: str, encoding: str | None) -> RawTable:
    options = {"encoding": _iconv_name(encoding)} if encoding and function != "read_por" else {}
    columns, about = _load(path, function, options)
    kinds = about["readstat_variable_types"]
    frame = pd.DataFrame({name: _typed(cells, kinds[name]) for name, cells in columns.items()})
    table = table_of(frame, path)
    value_labels = about["variable_value_labels"]
    if function in ("read_sas7bdat", "read_xport"):
        value_labels = _from_catalogue(path, about["original_variable_types"], options)
    for position, name in enumerate(columns):
        display = about["original_variable_types"].get(name) or ""
        if kinds[name] == "string":
            # These programs have no null for text, so people type NA as they do in a CSV file.
            table.typed[position] = to_categories(table.spelled([position])[position])
        elif (dates := _as_dates(table.numbers[:, position], display, function)) is not None:
            table.typed[position] = dates
            table.counted_dates.add(position)
            continue
        declared = value_labels.get(name, {})
        if labels := {spell(code): tidy(text) for code, text in declared.items() if text.strip()}:
            apply_value_labels(table, position, labels, about["variable_measure"].get(name))
        if label := tidy(about["column_names_to_labels"].get(name) or ""):
            table.variables[table.names[position]] = _described(label, position not in table.typed)
    return table


def _iconv_name(encoding: str) -> str:
    """Python knows more names for an encoding than the C library does, such as latin-1."""
    try:
        name = codecs.lookup(encoding).name
    except LookupError:
        return encoding
    name = {"mac-roman": "macintosh", "utf-8-sig": "utf-8"}.get(name, name)
    return name.replace("iso8859", "iso-8859").replace("euc_", "euc-")


def _load(
    path: Path, function: str, options: dict[str, str]
) -> tuple[dict[str, list[Any]], dict[str, Any]]:
    """The cells, in which every code that is declared missing is None, and what describes them."""
    _limits.check_bytes(path.stat().st_size)
    try:
        columns, about = read_isolated("statistical", path, function, options, _limits.MAX_CELLS)
        _limits.check_shape(about["number_rows"] or 0, about["number_columns"])
        if _is_cut_short(path, function, about) or len(set(map(len, columns.values()))) > 1:
            raise UnreadableError("its end is missing")
    except UnreadableError as error:
        raise CoveyError(
            f"Cannot read {path} as a file of SPSS, Stata or SAS ({error}). Check that it was "
            "copied completely. If it is old, name its encoding, as in --encoding cp1252; or "
            "export CSV."
        ) from None
    return columns, about


def _is_cut_short(path: Path, function: str, about: dict[str, Any]) -> bool:
    """pyreadstat does not notice where these two formats end too soon."""
    if function not in ("read_dta", "read_xport"):
        return False
    content = path.read_bytes()
    if function == "read_dta":  # which has tags since Stata 13, and its value labels last
        return content[:1] == b"<" and b"</stata_dta>" not in content[-20:]
    # A transport file does not count its rows, but pads the last record with spaces.
    start = content.find(b"HEADER RECORD*******OBS") + _CARD
    end = content.find(b"HEADER RECORD*******MEMB", start)
    rows = content[start:] if end < 0 else content[start:end]
    n_spare = len(rows) % max(1, sum(about["variable_storage_width"].values()))
    return bool(len(content) % _CARD or rows[len(rows) - n_spare :].strip(b" \0"))


def _typed(cells: list[Any], kind: str) -> np.ndarray:
    if kind == "string":
        return np.array([cell or "" for cell in cells], object)
    numbers = np.array(cells, np.float64)
    if kind == "float":  # 99.9 would be 99.90000153
        return numbers.astype(np.float32).astype(str).astype(np.float64)
    return numbers


def _as_dates(numbers: np.ndarray, display: str, function: str) -> pd.Series | None:
    is_spss = function in ("read_sav", "read_por")
    formats = _SPSS_DATES if is_spss else _STATA_DATES if function == "read_dta" else _SAS_DATES
    unit = next((unit for start, unit in formats.items() if re.match(start, display, re.I)), None)
    if unit is None:
        return None
    seconds = np.rint(numbers * unit if unit <= _DAY else np.rint(numbers * unit / _DAY) * _DAY)
    offsets = np.where(np.abs(seconds) < 1e11, seconds, np.nan).astype("m8[s]")
    return pd.Series(np.datetime64("1582-10-14" if is_spss else "1960-01-01", "s") + offsets)


def _from_catalogue(
    path: Path, formats: dict[str, str | None], options: dict[str, str]
) -> dict[str, dict[Any, str]]:
    """SAS keeps value labels in a catalogue of formats, which is a file of its own."""
    catalogues = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
    if (catalogue := next(filter(Path.is_file, catalogues), None)) is None:
        return {}
    try:
        about = read_isolated("statistical", catalogue, "read_sas7bcat", options, 0)[1]
    except UnreadableError as error:
        raise CoveyError(
            f"Cannot read the catalogue of value labels {catalogue} ({error}). Copy it again, or "
            "move it out of the folder to use the bare codes."
        ) from None
    labels = {name.upper(): own for name, own in about["value_labels"].items()}
    # A format's name never ends in a digit, so $A6. is $A with a width.
    return {
        name: labels.get((display or "").upper().rstrip("0123456789."), {})
        for name, display in formats.items()
    }


def _described(label: str, is_numeric: bool) -> dict[str, str]:
    """A variable's label, and the unit at its end, as in 'Creatinine (mg/dL)'."""
    match = _UNIT.fullmatch(label) if is_numeric else None
    if match is None:
        return {"label": label}
    return {"label": match[1], "unit": match[2] or match[3] or match[4]}
