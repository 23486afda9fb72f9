import numpy as np
import pandas as pd
import pytest

from covey import CoveyError
from covey.data.checks._prepare import prepare

HEADER = r"""% a comment
@RELATION 'a test'
@attribute 'body mass' REAL % kg
@attribute legs	INTEGER [0,9]
@attribute coat {'?', 'long, soft',
    "it\'s"}
@attribute class {z,unused,a}
@DATA
"""


def test_quotes_escapes_and_declared_order(read_text):
    data = read_text(HEADER + "1.5,4,'?',a\n?, 2 ,?,z % note\n3\t0\t'it\\'s'\ta\n")
    assert data.X.columns.tolist() == ["body mass", "legs", "coat"]
    np.testing.assert_array_equal(data.X.iloc[:, :2], [[1.5, 4], [np.nan, 2], [3, 0]])
    assert data.X["coat"].cat.categories.tolist() == ["?", "long, soft", "it's"]
    assert data.X["coat"].cat.codes.tolist() == [0, -1, 2]
    assert data.y.cat.categories.tolist() == ["z", "unused", "a"]


def test_a_sparse_row_omits_zeros_and_first_values(read_text):
    data = read_text(HEADER + "{1 4, 2 'long, soft', 3 a}\n{}\n{0 ?}\n")
    np.testing.assert_array_equal(data.X.iloc[:, :2], [[0, 4], [0, 0], [np.nan, 0]])
    assert data.X["coat"].tolist() == ["long, soft", "?", "?"]
    assert data.y.tolist() == ["a", "z", "z"]


def test_weights_are_set_aside_with_a_message(read_text):
    data = read_text(HEADER + "1,2,?,a,{5}\n{0 7}, {0.5}\n1,2,?,a,{1}\n")
    assert data.X["body mass"].tolist() == [1, 7, 1]
    assert "weights of 2 rows" in data.warnings[0]


def test_dates_and_strings_are_read_as_declared_and_then_sorted_out(read_text):
    header = (
        "@relation r\n@attribute day date 'd.M.yyyy HH:mm'\n@attribute note string\n"
        "@attribute ward string\n@attribute y {a,b}\n@data\n"
    )
    rows = [
        f"'{n}.2.2020 10:30','seen on day {n} again',w{n % 3},{'ab'[n % 2]}" for n in range(1, 21)
    ]
    data = read_text(header + "\n".join(rows))
    assert data.X["day"][2] == pd.Timestamp("2020-02-03 10:30")
    ready = prepare(data)
    assert ready.X.dtypes.to_dict() == {"ward": "category"}
    assert "dates: 'day'" in ready.warnings[0]
    assert "free text: 'note'" in ready.warnings[1]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,2,?", "fewer values"),
        ("1,2,?,a,b", "more values"),
        ("1,2,short,a", "'short' in column 'coat'"),
        ("n.d.,2,?,a", "'n.d.' in the numeric column 'body mass'"),
        ("1,2,'long,a", "quotation mark"),
        ("{1000000000 1}", "index '1000000000'"),
        ("{0 1, 0 2}", "twice"),
    ],
)
def test_a_bad_row_is_named(read_text, row, message):
    with pytest.raises(CoveyError, match=f"Line 10 .*{message}"):
        read_text(f"{HEADER}1,2,?,a\n{row}\n")


def test_a_no_break_space_belongs_to_its_value(read_text):
    text = "@relation r\n@attribute x {5\u00a0mg,none}\n@attribute y {a,b}\n@data\n5\u00a0mg,a\n"
    assert read_text(text).X["x"].tolist() == ["5\u00a0mg"]
