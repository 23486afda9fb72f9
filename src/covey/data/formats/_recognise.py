"""Recognising a file's format by its content, and bringing it to one sample in each row."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from covey._errors import CoveyError
from covey._files import is_path
from covey._findings import OpenQuestions
from covey.data._raw import Layout, RawTable, Source
from covey.data._wording import folded
from covey.data.columns._missing_codes import blank_by_column, blank_everywhere
from covey.data.columns._where import choose_rows
from covey.data.formats import _genes
from covey.data.formats._arff import is_arff, read_arff
from covey.data.formats._frames import as_pandas, read_frame, read_parquet
from covey.data.formats._libsvm import is_libsvm, read_libsvm
from covey.data.formats._metaphlan import is_metaphlan, read_metaphlan
from covey.data.formats._proteomics import as_proteomics
from covey.data.formats._sample_sheet import join
from covey.data.formats._statistical import read_statistical, statistical_format
from covey.data.formats._text import TextFile, read_delimited

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def load(
    source: Source,
    layout: Layout,
    features: frozenset[str] = frozenset(),
    remembered: Sequence[str] = (),
) -> RawTable:
    """Read a file or a DataFrame, and its labels.

    A model gives its `features`, and the file is transposed if its rows bear their names; and
    those of the codes for missing that it has `remembered`.
    """
    if layout.decimal not in (None, ".", ","):
        raise CoveyError(f"The decimal mark must be '.' or ',', not {layout.decimal!r}.")
    if (layout.header_row or 0) < 0:
        raise CoveyError("--header-row counts from 1, and 0 means that there is no header.")
    table = _with_labels(source, layout, features)
    blank_by_column(table, layout.missing, remembered)
    choose_rows(table, layout.where, layout.missing)
    table.findings += _genes.date_findings(table)
    return table


def _with_labels(source: Source, layout: Layout, features: frozenset[str]) -> RawTable:
    table = _read_source(source, layout, features)
    table = as_proteomics(table) or table
    blank_everywhere(table, layout.missing)
    if not table.transposed and (layout.transpose or _has_in_rows(table, features)):
        table = _genes.transposed(table, layout)
    if layout.labels is None:
        return table
    labels = layout.labels
    if not is_path(labels) or ".cls" not in map(str.lower, Path(labels).suffixes):
        sheet = _read_sample_sheet(labels, layout)
        blank_everywhere(sheet, layout.missing)
        return join(table, sheet, layout)
    if not table.transposed:  # CLS belongs to matrices with genes in rows
        table = _genes.transposed(table, layout)
    with _reading(Path(labels)):
        table.annotations = _genes.read_cls(TextFile(Path(labels), layout.encoding), table)
    return table


def _read_sample_sheet(path: Source, layout: Layout) -> RawTable:
    try:
        return _read_source(path, Layout(encoding=layout.encoding, missing=layout.missing))
    except OpenQuestions as error:  # whose answers would apply to the data
        own = error.questions[0]
        raise CoveyError(
            f"The sample sheet {path} can be read in two ways. {own.text} {own.private} Save it as "
            "one table with a header, and without thousands separators."
        ) from None


def _has_in_rows(table: RawTable, features: frozenset[str]) -> bool:
    if not features:
        return False
    wanted = set(map(folded, features))
    in_header = len(wanted.intersection(map(folded, table.names)))
    if in_header > len(wanted) / 2:
        return False
    return len(wanted.intersection(map(folded, _genes.row_names(table)[0]))) > in_header


def _read_source(source: Source, layout: Layout, features: Collection[str] = ()) -> RawTable:
    if is_path(source):
        return _read_file(Path(source), layout, features)
    if not isinstance(frame := as_pandas(source), pd.DataFrame):
        raise CoveyError(f"Give the path of a file or a DataFrame, not a {type(source).__name__}.")
    return read_frame(frame)


def _read_file(path: Path, layout: Layout, features: Collection[str]) -> RawTable:
    with _reading(path):
        with path.open("rb") as file:
            start = file.read(80)
        if start.startswith(_WORKBOOK_STARTS):
            from covey.data.formats._excel import read_excel  # slow to import

            return read_excel(path, layout)
        if start.startswith(b"PAR1\x15") or path.suffix.lower() == ".parquet":
            return read_parquet(path)
        if function := statistical_format(start):
            return read_statistical(path, function, layout.encoding)
        text = TextFile(path, layout.encoding)
        head = text.head
        if is_arff(head) or ".arff" in map(str.lower, path.suffixes[-1:]):
            return read_arff(text)
        if _genes.is_geo(head):
            return _genes.read_geo(text, layout)
        if _genes.is_gct(head):
            return _genes.read_gct(text, layout)
        # A model may have learnt the whole lineages, from a table that was not read as MetaPhlAn's.
        if is_metaphlan(head) and not any("|" in name for name in features):
            return read_metaphlan(text, layout)
        if layout.sep is None and is_libsvm(head):
            return read_libsvm(text)
        return read_delimited(text, layout)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    if not path.exists():
        raise CoveyError(f"There is no file {path}. Check the name and the folder.")
    if not path.is_file():
        raise CoveyError(f"{path} is a folder or a pipe. Give the path of a saved file.")
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        raise CoveyError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}. Check that you may "
            "open it, and that it was copied completely."
        ) from error
