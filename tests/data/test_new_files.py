"""A file to predict is read as the training file was."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from covey import CoveyError, read
from covey.data import Expected, Layout, describe_columns, read_new


@pytest.fixture
def read_like(write):
    def read_like(data, text):
        columns = describe_columns(data.X)
        names = columns["names"]
        expected = Expected(names, columns["categories"], frozenset(names), data.recipe)
        return read_new(text if hasattr(text, "suffix") else write(text), expected, Layout())

    return read_like


@pytest.mark.parametrize(
    ("rows", "ages"),
    [
        ("1,f\n,\n3,m\n", [1, None, 3]),
        ("1,f\n\n3,m\n4,m\n", [1, None, 3, 4]),
        (",\n2,f\n,\n", [None, 2, None]),
        ("\n1,f\n2,m\n\n", [1, 2]),
        ("1,f\n2,m\n,\n,\n,\n", [1, 2]),
        ("1,f\n\n2,m\n\n3,f\n\n", [1, 2, 3]),
    ],
)
def test_an_empty_row_keeps_its_place(read_text, read_like, rows, ages):
    new = read_like(read_text("age,sex,y\n1,f,a\n2,m,b\n"), "age,sex\n" + rows)
    np.testing.assert_array_equal(new.X["age"], np.array(ages, float))
    assert new.X["sex"].isna().tolist() == [age is None for age in ages]


def test_an_empty_row_has_no_id_label_or_counts(read_text, read_like):
    text = "id,g1,g2,y\n007,1,3,a\n,,,\n008,2,2,b\n"
    data = read_text(text, ids="id", log_cpm=True)
    new = read_like(data, text)
    np.testing.assert_array_equal(new.X, [data.X.loc[0], [np.nan] * 2, data.X.loc[1]])
    assert (new.ids.tolist(), new.y.isna().tolist()) == (["007", "", "008"], [False, True, False])


@pytest.mark.parametrize(
    ("cells", "codes"), [(["", ""], [0, 0]), (["X", "NA", "1", "no", "0"], [1, 0, 1, 0, 0])]
)
def test_ticks(read_text, read_like, cells, codes):
    data = read_text("age,cough,y\n" + "5,x,a\n6,,b\n" * 2)
    new = read_like(data, "age,cough\n" + "".join(f"5,{cell}\n" for cell in cells))
    assert new.X["cough"].cat.codes.tolist() == codes
    assert new.warnings == ()


def test_a_missing_cell_is_not_the_word_that_it_resembles(read_text, read_like):
    new = read_like(read_text("salt,y\nNa,a\nK,b\n"), "n,salt\n1,Na\n2,NA\n3,k\n")
    assert new.X["salt"].cat.codes.tolist() == [1, -1, 0]


def test_a_columns_code_for_missing_is_remembered(read_text, read_like):
    data = read_text("age,cost,y\n999,5,a\n50,999,9\n", missing={"age": 999, "y": 9})
    np.testing.assert_array_equal(read_like(data, "cost,age\n999,999\n").X, [[np.nan, 999]])


def test_codes_and_value_labels_stand_for_each_other(tmp_path, read_text, read_like):
    codes = pd.DataFrame({"smoker": [1, 2, 1], "y": [0, 1, 1]})
    labels = {"smoker": {1: "never", 2: "current"}, "y": {0: "well", 1: "ill"}}
    pyreadstat.write_sav(codes, tmp_path / "a.sav", variable_value_labels=labels)
    text = codes.to_csv(index=False)
    labelled = read(tmp_path / "a.sav")
    new = read_like(labelled, text)
    pd.testing.assert_frame_equal(new.X, labelled.X)
    assert new.y.tolist() == labelled.y.tolist()
    for coded in (read_text(text), read_text(text, nominal=["smoker"])):
        pd.testing.assert_frame_equal(read_like(coded, tmp_path / "a.sav").X, coded.X)


def test_visits_are_joined_as_in_training(read_text, read_like):
    header = "record_id,visit,age,crp,y\n"
    data = read_text(header + "".join(f"{n},v1,{n + 50},,\n{n},v2,,{n},a\n" for n in range(5)))
    new = read_like(data, header + "9,v1,70,,\n9,v2,,3,\n")
    assert (new.X.to_numpy().tolist(), new.ids.tolist()) == ([[70, 3]], ["9"])
    with pytest.raises(CoveyError, match="two values of 'crp'"):
        read_like(data, header + "9,v1,70,4,\n9,v2,,3,\n")


def test_a_model_that_learnt_from_counters_or_gaps_still_gets_them(write):
    names = ["g1", "__no_feature", "stage"]
    recipe = {"log_cpm": names[:2], "missing": []}
    expected = Expected(names, {"stage": [".a", "[Unknown]"]}, frozenset(names), recipe)
    X = read_new(write("g1,__no_feature,stage\n1,3,.a\n1,1,[Unknown]\n"), expected, Layout()).X
    np.testing.assert_allclose(X["g1"], np.log2([250_001, 500_001]))
    assert X["stage"].tolist() == [".a", "[Unknown]"]
