import sys

import numpy as np
import pandas as pd
import pytest

from covey import CoveyError, CoveyWarning, read

MATRIX = "gene\tsymbol\ts1\ts2\ts3\ts4\ng1\tTP53\t1\t2\t3\t4\ng2\tID1\t9\t8\t7\t6\n"
SHEET = "sample,status\ns3,ill\ns1,well\ns4,ill\ns2,well\n"
GCT = "#1.2\n2\t3\nNAME\tDescription\ta\tb\tc\ng1\t7157\t1\t2\t3\ng2\t3397\t4\t\t6\n"
GEO = """!Series_title\t"x"
!Sample_geo_accession\t"GSM1"\t"GSM2"
!Sample_characteristics_ch1\t"age: 50"\t"state: ill"
!Sample_characteristics_ch1\t"state: well"\t"age: 60"
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"
"100"\t1.5\tnull
"200"\t3\t4
!series_matrix_table_end
"""


def test_a_sheet_is_joined_by_id_and_shows_that_genes_are_in_rows(write):
    data = read(write(MATRIX), labels=write(SHEET, "sheet.csv"))
    assert data.X.to_dict("list") == {"g1": [1, 2, 3, 4], "g2": [9, 8, 7, 6]}
    assert data.ids.tolist() == ["s1", "s2", "s3", "s4"]
    assert data.y.tolist() == ["well", "well", "ill", "ill"]
    assert "'symbol'" in data.warnings[0]


def test_a_sheet_joins_samples_in_rows_and_adds_no_features(write):
    sheet = write("age,code,patient,y\n50,02,p,b\n60,01,q,a\n", "sheet.csv")
    data = read(write("code,x\n01,5\n02,6\n"), labels=sheet, target="y", groups="patient")
    assert data.X.to_dict("list") == {"x": [5, 6]}
    assert (data.y.tolist(), data.groups.tolist()) == (["a", "b"], ["q", "p"])


@pytest.mark.parametrize(
    ("table", "sheet", "message"),
    [
        (MATRIX, SHEET.replace("s3", "S-3"), r"'s3'.*'S-3'"),
        (MATRIX, SHEET + "s1,ill\n", "different rows for the id 's1'"),
        (",x\n1,5\n2,6\n", ",y\n1,a\n2,b\n", "never joins by position"),
    ],
)
def test_a_doubtful_join_is_refused(write, table, sheet, message):
    with pytest.raises(CoveyError, match=message):
        read(write(table), labels=write(sheet, "sheet.csv"))


def test_a_sample_that_the_sheet_lacks_is_listed_and_has_no_label(write):
    with pytest.warns(CoveyWarning, match="sheet lacks 's2'"):
        data = read(write(MATRIX), labels=write(SHEET.replace("s2,well\n", ""), "sheet.csv"))
    assert data.y.isna().tolist() == [False, True, False, False]
    assert not any("s2" in warning for warning in data.warnings)


def test_a_transposed_table_can_have_a_row_of_labels(read_text):
    data = read_text(",s1,s2,s3\nclass,a,b,a\ng1,1,2,3\ng2,4,NA,6\n", transpose=True)
    np.testing.assert_array_equal(data.X, [[1, 4], [2, np.nan], [3, 6]])
    assert data.y.tolist() == ["a", "b", "a"]


def test_log_cpm_scales_each_sample_by_itself(write):
    data = read(write(MATRIX), labels=write(SHEET, "sheet.csv"), log_cpm=True)
    np.testing.assert_allclose(data.X.iloc[0], np.log2([100_001, 900_001]))
    with pytest.raises(CoveyError, match="'x' has a negative"):
        read(write("x,y\n-1,a\n"), log_cpm=True)


@pytest.mark.parametrize("labels", ["ill well ill", "0 1 0"])
def test_gct_with_cls(write, labels):
    data = read(write(GCT), labels=write(f"3 2 1\n# ill well\n{labels}\n", "a.cls"))
    np.testing.assert_array_equal(data.X, [[1, 4], [2, np.nan], [3, 6]])
    assert data.y.tolist() == ["ill", "well", "ill"]


def test_gct_13_describes_its_own_samples(read_text):
    data = read_text("#1.3\n1\t2\t1\t2\nid\tn\ta\tb\nage\tna\t5\t6\ny\tna\tp\tq\ng1\tx\t1\t2\n")
    assert data.X.to_dict("list") == {"g1": [1, 2]}
    assert data.y.tolist() == ["p", "q"]


def test_geo_characteristics_are_found_by_key_and_are_not_features(read_text):
    data = read_text(GEO, target="state")
    assert data.X.columns.tolist() == ["100", "200"]
    np.testing.assert_array_equal(data.X, [[1.5, 3], [np.nan, 4]])
    assert data.y.tolist() == ["well", "ill"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GCT.rsplit("g2", 1)[0], "announces 2 genes"),
        (GCT, "labels="),
        (GEO.replace("characteristics", "other"), "labels="),
        (GEO.rsplit("!", 1)[0], "cut short"),
        ("1 1:2\n2 1:x\n", "Line 2"),
    ],
)
def test_a_fault_is_named(read_text, content, message):
    with pytest.raises(CoveyError, match=message):
        read_text(content)


def test_libsvm(read_text):
    data = read_text("+1 1:0.5 3:2 # note\n-1\n-1 2:1e-1\n")
    np.testing.assert_array_equal(data.X, [[0.5, 0, 2], [0, 0, 0], [0, 0.1, 0]])
    assert data.y.tolist() == ["+1", "-1", "-1"]


def test_a_workbook_of_several_tables_needs_the_sheet(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame({"a": [1], "b": [2]}).to_excel(book, sheet_name="Old")
        table = pd.DataFrame({"x": [0.5, 2], "y": [1, 0]})
        table.to_excel(book, sheet_name="New", index=False, startrow=2, startcol=1)
    with pytest.raises(CoveyError, match=r"sheet='New'"):
        read(path)
    data = read(path, sheet="new")
    assert (data.X.to_dict("list"), data.y.tolist()) == ({"x": [0.5, 2]}, ["1", "0"])


def test_parquet_keeps_declared_order_and_long_ids(tmp_path, monkeypatch):
    frame = pd.DataFrame(
        {
            "grade": pd.Categorical(["low", "high"], ["low", "mid", "high"]),
            "n": pd.array([1, None], "Int64"),
            "tags": [[1], [2]],
            "y": [True, False],
        },
        pd.Index([2**60 + 1, 5], name="key"),
    )
    frame.to_parquet(tmp_path / "a.parquet")
    data = read(tmp_path / "a.parquet")
    assert data.X["grade"].cat.categories.tolist() == ["low", "mid", "high"]
    np.testing.assert_array_equal(data.X["n"], [1, np.nan])
    assert (data.ids.tolist(), data.y.tolist()) == ([str(2**60 + 1), "5"], ["True", "False"])
    assert "'tags'" in data.warnings[0]
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(CoveyError, match="pip install pyarrow"):
        read(tmp_path / "a.parquet")
