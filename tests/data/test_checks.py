import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from covey import CoveyError
from covey.data import describe_columns
from covey.data._writing import csv_text
from covey.data.checks._prepare import prepare
from tests.data.studies import found

N = 60
ROWS = np.arange(N)
LABELS = np.array(["ill", "well"] * (N // 2), object)
ILL = LABELS == "ill"
NOISE = np.random.default_rng(0).normal(size=N)
SHUFFLED = np.random.default_rng(1).permutation(N)


@pytest.fixture
def prepared(read_text):
    def prepared(columns=(), y=LABELS, **options):
        frame = pd.DataFrame({**dict(columns), "x": NOISE, "y": y})
        return prepare(read_text(frame.to_csv(index=False), **options))

    return prepared


def test_shares_are_still_shares_without_their_rarest_features(read_text):
    rng = np.random.default_rng(0)
    amounts = np.hstack([rng.lognormal(0, 2, (N, 60)), np.diag(rng.uniform(0, 300, N))])
    shares = pd.DataFrame(1e4 * amounts / amounts.sum(axis=1, keepdims=True)).add_prefix("taxon")
    data = prepare(read_text(shares.assign(y=LABELS).to_csv(index=False)))
    assert data.X.shape[1] == 60 and data.recipe["kind"] == "proportions"


def test_a_clean_table_has_no_warning_and_a_recipe_of_plain_data(prepared):
    data = prepared()
    assert data.warnings == ()
    assert json.loads(json.dumps(data.recipe))["target"] == "y"


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("PatientID", SHUFFLED * 37 + 1000, "identifiers"),
        ("subject", ROWS // 3, "identifiers"),
        ("n", ROWS + 1, "identifiers"),
        ("tube", [f"T-{n}" for n in SHUFFLED], "identifiers"),
        ("site", "Leeds", "constant"),
        ("dose", 5, "constant"),
        ("dose", np.where(ROWS == 7, 37.25, 0), "nearly constant"),
        ("troponin", np.where(ROWS < 2, NOISE, np.nan), "nearly constant"),
        ("hiv", np.where(ROWS < 4, "yes", "no"), "nearly constant"),
        ("tbg", np.nan, "empty"),
        ("seen", [f"2020-01-{n % 28 + 1:02}" for n in ROWS], "dates"),
        ("note", [f"came back after {n} days" for n in ROWS], "free text"),
    ],
)
def test_a_useless_column_is_left_out_visibly(prepared, name, values, reason):
    data = prepared({name: values})
    assert data.X.columns.tolist() == ["x"]
    assert f"Left out as {reason}: '{name}'" in data.warnings[0]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, SHUFFLED * 37 + 1000) for name in ["platelets", "ID1", "Id-2", "BID", "lipid"]),
        ("site_id", ROWS % 7),
        ("rare", 1 * (ROWS < 5)),
        ("year", ROWS + 1950),
        ("sample", ["blood"] * 30 + ["urine"] * 30),
    ],
)
def test_a_real_feature_is_not_taken_for_an_identifier(prepared, name, values):
    data = prepared({name: values})
    assert (data.X.columns.tolist(), found(data)) == ([name, "x"], [])


def test_keep_overrules_the_guess(prepared):
    data = prepared({"day": ROWS + 1}, keep=["day"])
    assert (data.X.columns.tolist(), data.warnings) == (["day", "x"], ())


def test_no_warning_quotes_an_id(prepared):
    warnings = " ".join(prepared({"patient": [f"secret{n // 2}" for n in ROWS]}).warnings)
    assert "groups='none'" in warnings
    assert "secret" not in warnings


@pytest.mark.parametrize("form", ["{:02}jan2021", "{:02}JAN21:10:30:00", "19{:02}m3", "20{:02}q1"])
def test_the_dates_of_stata_and_sas_are_left_out(prepared, form):
    assert "dates" in prepared({"seen": [form.format(n % 28 + 1) for n in ROWS]}).warnings[0]


def test_iris_has_no_giveaway(read_text):
    data = prepare(read_text(load_iris(as_frame=True).frame.to_csv(index=False)))
    assert data.warnings == ()


def test_unlabelled_rows_go_and_the_others_keep_their_numbers(prepared):
    data = prepared({"id": ROWS}, y=np.where(ROWS < 2, "", LABELS))
    assert data.X.index.tolist() == data.y.index.tolist() == data.ids.index.tolist()
    assert data.X.index[0] == 2
    assert "lack of a label: 2 rows" in data.warnings[1]


def test_infinities_become_missing(prepared):
    data = prepared({"ratio": np.where(ROWS == 5, -np.inf, NOISE), "sex": ["m", "f", "f"] * 20})
    assert data.X["ratio"].isna().tolist() == (ROWS == 5).tolist()
    assert "1 cell of 'ratio'" in data.warnings[0]


def test_groups_in_doubt_are_joined(prepared):
    names = ["p0", "P0", "", "", *(f"p{n}" for n in ROWS[4:])]
    data = prepared({"who": names}, groups="who")
    assert data.groups.tolist()[:5] == ["p0", "p0", "", "", "p4"]
    assert len(data.warnings) == 2


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a"] * 55 + ["b"] * 5, "balanced_accuracy"),
        (["a"] * 52 + ["b"] * 8, "fewer rows than the 10 folds asked for: 'b' has 8"),
    ],
)
def test_doubtful_labels_are_reported_and_not_changed(prepared, y, message):
    data = prepared(y=y)
    assert message in " ".join(data.warnings)
    assert data.y.tolist() == y


@pytest.mark.parametrize(
    ("usual", "odd", "other"),
    [("died", "Died", "alive"), ("non responder", "Nonresponder", "responder"), ("1", "1.0", "0")],
)
def test_labels_that_differ_in_spelling_are_one_class(prepared, usual, odd, other):
    y = [usual] * 25 + [odd] * 5 + [other] * 30
    assert prepared(y=y).y.tolist() == [usual] * 30 + [other] * 30
    assert prepared(y=y, keep="y").y.tolist() == y


def test_categories_get_one_spelling_but_genotypes_stay(prepared):
    data = prepared({"sex": ["Male", "male", "female"] * 20, "snp": ["AA", "Aa", "aa"] * 20})
    assert (data.X["sex"].nunique(), data.X["snp"].nunique()) == (2, 3)


@pytest.mark.parametrize(
    ("code", "kind"), [("999", "done"), ("Unknown", "done"), ("9", "question")]
)
def test_a_code_for_unknown_is_no_class(prepared, code, kind):
    data = prepared(y=["0", "1"] * 25 + [code] * 10)
    assert found(data, "missing-code") == [(kind, "missing-code")]
    assert data.outcome.classes.tolist() == ["0", "1"] and data.n_unlabelled == 10


@pytest.mark.parametrize(
    ("pair", "is_asked"), [("12", True), ("24", True), ("01", False), ("ab", False)]
)
def test_bare_codes_do_not_say_which_is_the_event(prepared, pair, is_asked):
    assert found(prepared(y=[*pair] * 30)) == [("question", "event")] * is_asked


def test_whole_numbers_that_may_be_codes_are_remarked(prepared):
    (finding,) = prepared({"race": SHUFFLED % 3 + 1, "smokes": SHUFFLED % 2}).findings
    assert finding.columns == ("race",) and finding.answers[0].options == {"nominal": ["race"]}
    assert prepared({"race": SHUFFLED % 3 + 1}, nominal="race").findings == ()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": "ill"}, "only one class, 'ill'"),
        ({"y": ["rare", *LABELS[1:]]}, "only one row has the class 'rare'"),
        ({"y": np.nan}, "is empty"),
        ({"columns": {"c": 1}, "drop": ["x"]}, "no usable feature"),
        ({"columns": {"g": 1}, "groups": "g"}, "one group"),
        ({"columns": {"g": np.where(ILL, -1, ROWS)}, "groups": "g"}, "class 'ill' are in one"),
    ],
)
def test_a_hopeless_table_is_refused(prepared, arguments, message):
    with pytest.raises(CoveyError, match=message):
        prepared(**arguments)


@pytest.mark.parametrize("y", [NOISE.round(2), SHUFFLED // 2 + 40])
def test_a_measurement_is_refused_as_classes(read_text, y):
    with pytest.raises(CoveyError, match="regression"):
        prepare(read_text(pd.DataFrame({"x": NOISE, "y": y}).to_csv(index=False)), "classes")


def test_columns_are_described_by_their_quantiles():
    X = pd.DataFrame({"c": pd.Categorical(["b"] * 102, ["b", "a"]), "x": [np.nan, *range(101)]})
    columns = describe_columns(X)
    assert columns["categories"] == {"c": ["b", "a"]}
    assert columns["quantiles"][:, 1].tolist() == [0, 5, 95, 100]


def test_text_never_becomes_a_formula_but_numbers_and_signs_stay():
    cells = ["=1+1", "@a", "-a", "+1+1", " =a", "a\r=b", "+", "-", "-1", "+1.5e3"]
    text = csv_text(pd.DataFrame({"=h": pd.Categorical(cells), "n": -0.5}))
    expected = ["'=1+1", "'@a", "'-a", "'+1+1", "' =a", '"a\n=b"', "+", "-", "-1", "+1.5e3"]
    assert text == "'=h,n\n" + "".join(f"{cell},-0.5\n" for cell in expected)


def test_a_measurement_that_is_named_like_an_id_stays(checked, rng):
    table = pd.DataFrame(
        {"LV_ID": rng.normal(4800, 500, 300).round(), "y": rng.integers(2, size=300)}
    )
    assert checked(table).findings == ()
