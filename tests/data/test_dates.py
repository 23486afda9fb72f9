"""Dates, durations and percentages have one reading, however they are written or stored."""

from datetime import datetime, time, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from covey import read
from covey.data import as_dates

DAYS = pd.Series(pd.date_range("2016-03-14", periods=40, freq="17D"))
LABELS = ["a", "b"] * 20


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y%m%d", "%d%m%Y", "%m%d%Y", "%y%m%d", "%Y%m%d%H%M", "%Y%m%dT%H:%M"),
        *("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d. %m. %Y", "%d%b%Y", "%d-%b-%y", "%B %d, %Y"),
        *("%a %b %d %Y", "%d de %B de %Y", "%Y年%m月%d日", "%Y-%m-%dT%H:%M:%SZ", "%d%b%y:%H:%M:%S"),
        "%m/%d/%Y %I:%M %p",
    ],
)
def test_a_date_in_any_spelling(read_text, spelling):
    frame = pd.DataFrame({"seen": DAYS.dt.strftime(spelling), "y": LABELS})
    assert read_text(frame.to_csv(index=False)).X["seen"].tolist() == DAYS.tolist()


@pytest.mark.parametrize(
    ("cell", "day"),
    [
        ("14. März 2017", "2017-03-14"),
        ("14 juillet 2017", "2017-07-14"),
        ("March 14th, 2017", "2017-03-14"),
        ("2017m3", "2017-03-01"),
        ("Mar-17", "2017-03-01"),
        ("Q2 2017", "2017-04-01"),
    ],
)
def test_months_by_name_and_periods(cell, day):
    assert as_dates(pd.Series([cell])).tolist() == [pd.Timestamp(day)]


def test_measurements_and_codes_are_no_dates(rng):
    columns = [rng.integers(low, 3 * low, 30) for low in (10**4, 10**5, 10**7, 10**9)]
    columns += [np.arange(101101, 101113), rng.integers(1990, 2020, 30), ["1-3", "4-9"]]
    columns += [["Mar", "May"], ["marker 12", "decile 10"], ["2017.3", "2016.1"], ["120/80"]]
    assert [as_dates(pd.Series(column)) for column in columns] == [None] * len(columns)


@pytest.mark.parametrize(
    ("writer", "epoch", "units"),
    [
        ("write_dta", "1960-01-01", {"%tdnn/dd/CCYY": "D", "%dD_m_Y": "D", "%tcCCYY.NN": "ms"}),
        ("write_sav", "1582-10-14", {"MOYR8": "s", "SDATE10": "s", "DATETIME17": "s"}),
        ("write_xport", "1960-01-01", {"MONYY7.": "D", "DDMMYYP10.": "D", "DTDATE9.": "s"}),
    ],
)
def test_a_date_in_any_display_format(tmp_path, writer, epoch, units):
    since = DAYS.to_numpy("M8[s]") - np.datetime64(epoch)
    frame = pd.DataFrame(
        {f"v{n}": since / np.timedelta64(1, u) for n, u in enumerate(units.values())}
    )
    formats = dict(zip(frame, units, strict=True))
    getattr(pyreadstat, writer)(frame.assign(y=LABELS), tmp_path / "a", variable_format=formats)
    assert read(tmp_path / "a").X.to_dict("list") == dict.fromkeys(frame, DAYS.tolist())


def formatted(path, cells, number_format):
    book = openpyxl.Workbook()
    book.active.append(["x", "y"])
    for row, cell in enumerate(cells, 2):
        book.active.append([cell, "ab"[row % 2]])
        book.active.cell(row, 1).number_format = number_format
    book.save(path / "a.xlsx")
    return path / "a.xlsx"


COUNTS = list(range(55, 190, 11))
CLOCK = [f"{count // 60:02}:{count % 60:02}" for count in COUNTS]


@pytest.mark.parametrize(
    ("cells", "number_format", "shown"),
    [
        ([time(0, *divmod(count, 60)) for count in COUNTS], "mm:ss", CLOCK),
        ([timedelta(minutes=count) for count in COUNTS], "[h]:mm", CLOCK),
        ([count / 100 for count in COUNTS], "0%", [f"{count}%" for count in COUNTS]),
        ([count / 100 for count in COUNTS], "0.0\\ %", [f"{count}.0 %" for count in COUNTS]),
        (COUNTS, '0"%"', [f"{count}%" for count in COUNTS]),
    ],
)
def test_a_workbook_and_its_csv_agree(tmp_path, read_text, cells, number_format, shown):
    assert read(formatted(tmp_path, cells, number_format)).X["x"].tolist() == COUNTS
    assert read_text("x,y\n" + "".join(f"{c},a\n" for c in shown)).X["x"].tolist() == COUNTS


def test_an_old_workbook_is_read_as_it_is_shown_too():
    X = read(Path(__file__).with_name("number_formats.xls")).X
    shown = dict.fromkeys(["ef", "share", "walk"], COUNTS)
    assert X.to_dict("list") == shown | {"plain": [count / 100 for count in COUNTS]}


def test_written_dates_are_found_in_the_middle_of_a_wide_table(rng):
    table = pd.DataFrame(rng.normal(size=(40, 300))).add_prefix("v").assign(y=LABELS)
    table.insert(150, "seen", DAYS.dt.strftime("%d %b %Y"))
    assert read(table).X["seen"].tolist() == DAYS.tolist()


def test_ranges_that_a_spreadsheet_turned_into_dates(tmp_path, read_text):
    cells = ["0", datetime(2024, 1, 3), datetime(2024, 9, 4), datetime(2024, 10, 19), "20+"] * 3
    expected = ["0", "1-3", "4-9", "10-19", "20+"] * 3
    assert read(formatted(tmp_path, cells, "d-mmm")).X["x"].tolist() == expected
    assert read_text("x,y\n" + "1-Mar,a\n4-Sep,b\n" * 3).X["x"].tolist() == ["1-3", "4-9"] * 3
    assert read_text("x,y\n" + "2024-01-03,a\n2024-06-20,b\n" * 3).X["x"].dtype.kind == "M"
