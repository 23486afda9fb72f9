"""Workbooks, Parquet, SPSS, Stata and SAS: what a file declares of its cells is kept."""

from contextlib import suppress
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import covey
from covey import CoveyError, read
from covey._findings import questions_in
from covey.data.formats import _isolation


@pytest.fixture
def workbook(tmp_path):
    def workbook(rows, merged=()):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merged:
            book.active.merge_cells(cells)
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return workbook


@pytest.mark.parametrize("n_typed", [2, 300])
def test_a_typed_number_is_never_parsed_again(workbook, n_typed):
    rows = [["x", "z", "y"], *[[3.013, 1.5, "a"]] * n_typed, ["NA", "21,5", "b"], ["2,5", 7, "b"]]
    np.testing.assert_array_equal(
        read(workbook(rows)).X[-3:], [[3.013, 1.5], [np.nan, 21.5], [2.5, 7]]
    )


def test_typed_numbers_do_not_settle_the_mark_of_text(workbook):
    path = workbook([["x", "y"], [1.5, "a"], ["1,234", "b"]])
    with pytest.raises(CoveyError, match=r"column 'x', row 3"):
        read(path)
    assert read(path, decimal=",").X["x"].tolist() == [1.5, 1.234]


def test_merged_cells_belong_to_all_that_they_cover(workbook):
    rows = [
        ["Eye study"],
        ["patient", "Pressure", None, "age", "outcome"],
        [None, "left", "right"],
        ["P1", 11, 12, 50, "ill"],
        [None, 13, None, None, None],
        ["P2", 15, 16, None, "well"],
        ["Source: the ward's records"],
    ]
    merged = ["A1:E1", "A2:A3", "B2:C2", "D2:D3", "A4:A5", "B5:C5", "D4:D5", "E4:E5", "A7:E7"]
    data = read(workbook(rows, merged), groups="patient")
    assert data.X.columns.tolist() == ["left", "right", "age"]
    np.testing.assert_array_equal(data.X, [[11, 12, 50], [13, 13, 50], [15, 16, np.nan]])
    assert (data.groups.tolist(), data.y.tolist()) == (["P1", "P1", "P2"], ["ill", "ill", "well"])


def test_parquet_text_stays_text(tmp_path):
    columns = {"zip": ["01", "1", None], "land": ["NA", "DE", ""], "cost": [Decimal("1.50")] * 3}
    pd.DataFrame(columns | {"y": list("aba")}).to_parquet(tmp_path / "a.parquet")
    X = read(tmp_path / "a.parquet").X
    assert X["zip"].cat.categories.tolist() == ["01", "1"]
    assert X["land"].cat.categories.tolist() == ["DE", "NA"]
    assert X["cost"].tolist() == [1.5] * 3


CODES = pd.DataFrame(
    {
        "age": [61.5, 999, 47, 55, 38, 70],
        "pain": [1.0, 2, 3, 4, 5, 8],
        "smoker": [3.0, 1, 9, 2, 1, 3],
        "town": ["01", "02", "", "01", "02", "01"],
        "y": [1.0, 0, 1, 0, 1, 0],
    }
)
LABELS = {
    "pain": {1: "none", 5: "worst", 8: "Don't know"},
    "smoker": {1: "never", 2: "former", 3: "current", 9: "refused"},
    "y": {0: "control", 1: "case"},
}


def write_spss(path, **options):
    missing = {"smoker": [9], "age": [{"lo": 900, "hi": 999}]}
    pyreadstat.write_sav(
        CODES, path, variable_value_labels=LABELS, missing_ranges=missing, **options
    )


def write_stata(path, version=15):
    frame = CODES.astype({"age": object, "smoker": object}).replace({999: "a", 9: "b"})
    missing = {"age": ["a"], "smoker": ["b"]}
    pyreadstat.write_dta(
        frame, path, version=version, variable_value_labels=LABELS, missing_user_values=missing
    )


WRITERS = {
    "sav": write_spss,
    "zsav": lambda path: write_spss(path, compress=True),
    "dta": write_stata,
    "old dta": lambda path: write_stata(path, 12),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_value_labels_and_declared_missing_codes(tmp_path, kind):
    WRITERS[kind](tmp_path / "table")
    data = read(tmp_path / "table")
    np.testing.assert_array_equal(data.X["age"], [61.5, np.nan, 47, 55, 38, 70])
    np.testing.assert_array_equal(data.X["pain"], [1, 2, 3, 4, 5, np.nan])
    assert data.X["smoker"].cat.categories.tolist() == ["never", "former", "current"]
    assert data.X["smoker"].cat.codes.tolist() == [2, 0, -1, 1, 0, 2]
    assert data.X["town"].cat.categories.tolist() == ["01", "02"]
    assert data.y.tolist() == ["case", "control"] * 3


@pytest.mark.parametrize("entry", ["smoker=2", "smoker=former", "2", "former"])
def test_a_labelled_value_is_made_missing_by_its_code_or_its_label(tmp_path, entry):
    write_spss(tmp_path / "a.sav")
    smoker = read(tmp_path / "a.sav", missing=[entry]).X["smoker"]
    assert (smoker.cat.categories.tolist(), smoker.count()) == (["never", "current"], 4)


@pytest.mark.parametrize("writer", ["write_xport", "write_por"])
def test_sas_transport_and_spss_portable_files(tmp_path, writer):
    getattr(pyreadstat, writer)(CODES.rename(columns=str.upper), tmp_path / "table")
    data = read(tmp_path / "table", target="y")
    assert data.X["AGE"].tolist() == CODES["age"].tolist()
    assert data.y.tolist() == ["1", "0"] * 3


def test_statas_dates_and_short_floats(tmp_path):
    days = pd.date_range("2021-01-01", periods=2)
    frame = pd.DataFrame({"seen": days, "x": np.float32([99.9, 0.1]), "y": ["a", "b"]})
    frame.to_stata(tmp_path / "a.dta", write_index=False, convert_dates={"seen": "td"})
    assert read(tmp_path / "a.dta").X.to_dict("list") == {"seen": list(days), "x": [99.9, 0.1]}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_cut_short_is_refused_or_has_every_row(tmp_path, write, kind):
    WRITERS[kind](tmp_path / "table")
    whole = (tmp_path / "table").read_bytes()
    n_read = 0
    for end in range(20, len(whole), len(whole) // 4):
        with suppress(CoveyError):
            assert len(read(write(whole[:end])).X) == len(CODES)
            n_read += 1
    assert n_read < (2 if kind == "old dta" else 1)  # which has no mark at its end


def test_a_transport_file_cut_at_the_end_of_a_record(tmp_path, write):
    pyreadstat.write_xport(pd.concat([CODES] * 4), tmp_path / "table")
    with pytest.raises(CoveyError, match="its end is missing"):
        read(write((tmp_path / "table").read_bytes()[:-160]))


def test_a_reader_that_crashes_gives_a_message(tmp_path, write, monkeypatch):
    write_spss(tmp_path / "a.sav")
    monkeypatch.setattr(_isolation, "_PROGRAM", write("import os; os._exit(139)", "crash.py"))
    with pytest.raises(CoveyError, match=r"a\.sav .*damaged"):
        read(tmp_path / "a.sav")


def test_a_damaged_catalogue_is_named(tmp_path, write):
    pyreadstat.write_xport(CODES, tmp_path / "a.xpt")
    write(b"not a catalogue", "formats.sas7bcat")
    with pytest.raises(CoveyError, match=r"catalogue of value labels .*formats\.sas7bcat"):
        read(tmp_path / "a.xpt")


def test_whole_numbers_with_blanks_and_labelled_codes(tmp_path):
    ages = pd.Series([*range(40, 60), 99, 120, None], dtype="Int32")
    frame = pd.DataFrame({"age": ages, "y": "a"})
    labels = {"age": {40: "40 or under", 99: "Prefer not to say", 120: "Ask the GP"}}
    described = {"age": "Âge (years)", "y": "Outcome (final)"}
    pyreadstat.write_dta(
        frame, tmp_path / "a.dta", variable_value_labels=labels, column_labels=described
    )
    data = read(tmp_path / "a.dta", encoding="utf_8")
    np.testing.assert_array_equal(data.X["age"], [*range(40, 60), np.nan, 120, np.nan])
    assert data.recipe["variables"] == {
        "age": {"label": "Âge", "unit": "years"},
        "y": {"label": "Outcome (final)"},
    }
    (asked,) = questions_in(data.findings)
    assert asked.answers[0].options == {"missing": ["age=120"]}
    for answer in asked.answers:
        assert not questions_in(read(tmp_path / "a.dta", **answer.options).findings)


def test_pythons_name_for_an_encoding(tmp_path):
    write_spss(tmp_path / "a.sav")
    assert len(read(tmp_path / "a.sav", encoding="latin-1").X) == len(CODES)


def test_formulas_without_saved_values(workbook):
    path = workbook([["x", "half", "y"], *[[n, f"=A{n}/2", "ab"[n % 2]] for n in range(2, 8)]])
    data = read(path)
    assert (list(data.X), data.findings[0].columns) == (["x"], ("half",))
    with pytest.raises(CoveyError, match="formulas in 'half' have no saved values"):
        read(path, target="half")


def test_a_number_too_large_for_its_date_format(workbook):
    book = openpyxl.load_workbook(path := workbook([["x", "y"], [20200101, "a"], [20200102, "b"]]))
    book.active["A2"].number_format = "yyyy-mm-dd"
    book.save(path)
    assert read(path).X["x"].tolist() == [20200101, 20200102]


@pytest.mark.parametrize("indent", [0, 1])
@pytest.mark.parametrize("width", [2, 3, 6])
def test_notes_above_and_below_a_table(workbook, indent, width):
    names = [*"abcde"[: width - 1], "y"]
    table = [names, *([*[row + 0.5] * (width - 1), "uv"[row % 2]] for row in range(4))]
    above = [["Table 1. The cohort"], ["Exported by the ward"], []]
    below = [[], ["Confidential"], ["Source: the ward"], [], [None, "Values are means."]] * 2
    if width > 3:
        above[1:2], below[1:2] = [["Date:", "May 2020"]], [["BMI", "body mass index"]]
    data = read(workbook([*above, *([*[None] * indent, *row] for row in table), *below]))
    assert (list(data.X), data.y.tolist()) == (names[:-1], list("uvuv"))


def test_a_frame_reads_like_its_file(write):
    path = write(",dose,land,seen,y\np1,1.5,NA,2020-01-02,a\np2,?,DE,2020-03-04,b\n")
    file = read(path)
    for frame in (pd.read_csv(path), pd.read_csv(path, index_col=0, dtype=str)):
        pd.testing.assert_frame_equal(read(frame).X, file.X)
        assert (read(frame).ids.tolist(), read(frame).y.tolist()) == (["p1", "p2"], ["a", "b"])


@pytest.mark.parametrize("model", ["lasso", "naive_bayes"])
def test_classes_keep_the_files_order(tmp_path, model):
    names, codes = ["Death", "Worse", "Better"], np.arange(60) % 3
    noise = np.random.default_rng(0).normal(0, 0.4, (2, 60))
    frame = pd.DataFrame({"a": codes + noise[0], "b": codes + noise[1], "y": codes})
    pyreadstat.write_sav(
        frame, tmp_path / "a.sav", variable_value_labels={"y": dict(enumerate(names))}
    )
    study = covey.fit(tmp_path / "a.sav", model=model, keep=["a", "b"], folds=2, repeats=1, jobs=1)
    assert list(study.summary()["classes"]) == names
    assert study.summary()["metrics"]["accuracy"]["estimate"] > 0.75
    table = study.predict(pd.DataFrame({"a": [0, 1, 2], "b": [0, 1, 2]}))
    assert table["prediction"].tolist() == names
    assert (np.diag(table[[f"probability_{name}" for name in names]]) > 0.5).all()
