import gzip
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from covey import CoveyError, Dataset, read
from covey.data import _limits
from covey.data.checks._prepare import prepare


def refusal(path):
    """The message for a file, which must come before much memory is taken."""
    tracemalloc.start()
    try:
        with pytest.raises(CoveyError) as caught:
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()
    return str(caught.value)


@pytest.mark.parametrize(
    ("unit", "message"), [(b"1,a\n", "2,000,000 rows"), (b"1,", "a line of"), (b"\0", "NUL")]
)
def test_a_gzip_of_many_gigabytes(write, unit, message):
    assert message in refusal(write(gzip.compress(unit * 2**20) * 4000))


def test_the_size_is_that_after_decompression(write, monkeypatch):
    monkeypatch.setattr(_limits.check_bytes, "__defaults__", (1000,))
    assert "Unpacked" in refusal(write(gzip.compress(b"1,a\n" * 300)))


def test_too_many_cells(write):
    header = ",".join(f"g{n}" for n in range(1000))
    assert "100,000,000 cells" in refusal(write(header + "\n1" * 110_000))


def test_sparse_files_of_an_enormous_table(write):
    assert "1,000,000,000 columns" in refusal(write("1 1:1\n2 1000000000:1\n"))
    attributes = "".join(f"@attribute a{n} real\n" for n in range(1000))
    assert "cells" in refusal(write(f"@relation r\n{attributes}@data\n" + "{}\n" * 200_000))


def test_a_workbook_with_a_far_cell(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "a.xlsx")
    assert "20,000,000 cells" in refusal(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("<row>" + '<c t="s"><v>0</v></c>' * 1000 + "</row>", "Unpacked"),
        ('<row r="1000000">' + "<c><v>1</v></c>" * 1000 + "</row>", "20,000,000 cells"),
    ],
    ids=["a long string in every cell", "cells without addresses"],
)
def test_a_workbook_that_expands_in_memory(tmp_path, cells, message):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 10**6}</t></si></sst>")
        archive.writestr("xl/worksheets/sheet1.xml", f"<sheetData>{cells}</sheetData>")
    assert message in refusal(tmp_path / "a.xlsx")


def test_parquet_is_refused_by_its_metadata(tmp_path):
    pd.DataFrame({"a": np.zeros(3_000_000, np.int8)}).to_parquet(tmp_path / "a.parquet")
    assert "2,000,000 rows" in refusal(tmp_path / "a.parquet")


@pytest.mark.parametrize(
    ("n_rows", "n_classes", "message"), [(50_001, 2, "50,000"), (505, 101, "101 classes")]
)
def test_fitting_has_its_own_limits(n_rows, n_classes, message):
    y = pd.Series(np.arange(n_rows) % n_classes, name="y").map("c{}".format).astype("category")
    with pytest.raises(CoveyError, match=message):
        prepare(Dataset(pd.DataFrame({"x": np.arange(n_rows) / 7}), y))
