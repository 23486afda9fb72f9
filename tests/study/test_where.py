import pandas as pd
import pytest

import covey
from covey import CoveyError
from tests.cohorts import cohort

TABLE = pd.DataFrame(
    {
        "year": [2013, 2014, 2015, 2016, None],
        "seen": ["2013-05-01", "2014-12-31", "2015-01-01", "2016-02-03", "2017-01-01"],
        "age>60": [1, 0, 1, 0, 1],
        "marker": [0.5, 1.5, 2.5, 3.5, 4.5],
        "group": ["case", "control", "QC", "case", None],
    }
)


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        (["year>=2015"], [2, 3]),
        (["year < 2015"], [0, 1]),
        (["year=2014.0"], [1]),
        (["seen>=2015-01-01"], [2, 3, 4]),
        (["seen<2015"], [0, 1]),
        (["seen<=2014"], [0, 1]),
        (["seen>2016-02"], [4]),
        (["group!=qc"], [0, 1, 3, 4]),
        (["group=case,control"], [0, 1, 3]),
        (["group=='QC'"], [2]),
        (["group!=QC", "group!="], [0, 1, 3]),
        (["age>60=1"], [0, 2, 4]),
    ],
)
def test_the_rows_that_a_condition_chooses(where, rows):
    assert covey.read(TABLE, where=where).X["marker"].tolist() == TABLE["marker"][rows].tolist()


@pytest.mark.parametrize("column", ["sample", "patient", "who", "job"])
def test_a_condition_names_no_patient_in_a_report(column):
    table = pd.DataFrame({"sample": range(120), "x": 0.5, "y": ["ill", "well"] * 60})
    table = table.assign(patient=table.index // 20, who=table.index // 6, job=table.index < 118)
    table[column] = "Z" + table[column].astype(int).astype(str)
    chosen = covey.read(table, target="y", where=[f"{column}!=Z0", "y=ill"]).findings[0]
    assert "Z0" not in chosen.text and "y=ill" in chosen.text and "Z0" in chosen.private


def test_a_last_day_lasts_until_its_end():
    table = TABLE.assign(seen=TABLE["seen"] + " 14:30")
    assert len(covey.read(table, where="seen<=2014-12-31").X) == 2


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("year", "a column, a sign and a value"),
        ("yeer>1", "Did you mean 'year'"),
        ("group!=QX", "No row has 'QX'"),
        ("group>1", "cannot compare"),
        ("year>2020", "No row has year>2020"),
    ],
)
def test_a_condition_that_cannot_be_meant(where, message):
    with pytest.raises(CoveyError, match=message):
        covey.read(TABLE, where=[where])


@pytest.mark.filterwarnings("ignore::covey.CoveyWarning")
def test_one_table_gives_a_study_and_its_validation():
    table = cohort(150)
    quick = {"model": "logistic", "folds": 3, "repeats": 1, "jobs": 1, "drop": "hospital"}
    study = covey.fit(table, where="hospital!=C", **quick)
    is_later = table["hospital"] == "C"
    assert study.summary()["metrics"] == covey.fit(table[~is_later], **quick).summary()["metrics"]
    validation = study.validate(table, where="hospital=C")
    assert validation.predictions["row"].tolist() == (table.index[is_later] + 1).tolist()
