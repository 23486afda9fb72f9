import pickle
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest

import covey
from covey import CoveyClassifier, CoveyWarning
from covey.data import Expected, Layout, make_task, read_new
from covey.learners import IBk
from tests.data.studies import cohort, survival, visits


@pytest.fixture
def study(rng):
    X = cohort(rng, 80, effect=2)
    return X, X.pop("outcome")


def logistic():
    return CoveyClassifier("logistic", cv=3, random_state=0)


def findings(*parts, **options):
    found = make_task(*parts, **options).findings
    return " ".join(own.worded("python", private=True) for own in found)


def test_a_sound_frame_passes_in_silence(study):
    X, y = study
    assert findings(X, y) == findings(X.iloc[::-1], y.iloc[::-1]) == ""
    assert findings(X.set_axis(X.index + 500), y) == findings(X, y.to_numpy()) == ""


def test_an_estimators_own_fit_warns_and_uses_every_column(study):
    X, y = study
    with pytest.warns(CoveyWarning, match="'copy' alone gives away the target"):
        assert "copy" in logistic().fit(X.assign(copy=y), y).used_features_


def test_a_row_number_after_sorting_by_class_is_named(study):
    X, y = (part.iloc[study[1].argsort()] for part in study)
    X.insert(2, "n", range(len(X)))
    assert "'n' is an id or a date, and yet goes with the outcome" in findings(X, y)


@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_numbers_that_one_cell_made_text_are_named(study, dtype):
    X, y = study
    X["marker"] = X.marker.astype(object).where(X.index != 7, "<0.1").map(str).astype(dtype)
    assert "'marker' holds numbers as text" in findings(X, y)
    assert "Row 7 has '<0.1'" in findings(X, y)


def test_an_index_in_another_order_is_named(study):
    X, y = study
    assert "y.loc[X.index]" in findings(X, y.sort_values())
    assert "groups.loc[X.index]" in findings(X, y, pd.Series(X.index // 2).iloc[::-1])


def test_related_rows_are_named_and_grouped_only_for_an_estimate(rng):
    X, subject, visit = visits(rng)
    y = X.pop("outcome")
    stems = [f"P{s}_V{v}" for s, v in zip(subject, visit, strict=True)]
    for frame in (X.assign(nr=subject + 1001), X.assign(tube=stems), X.set_axis(stems)):
        task = make_task(frame, y.to_numpy())
        assert task.groups is None and task.X is frame
        assert "Pass each row's subject as groups" in findings(frame, y.to_numpy())
        assert len(set(make_task(frame, y.to_numpy(), to_estimate=True).groups)) == 30
    assert findings(X.set_axis(stems), y.to_numpy(), subject) == ""


def test_groups_that_the_reader_found_are_not_forgotten(read_text, rng):
    table, subject, _ = visits(rng)
    data = read_text(table.assign(patient=subject).to_csv(index=False), target="outcome")
    assert "groups=data.groups" in findings(data.X, data.y)
    assert findings(data.X, data.y, data.groups) == ""


def test_a_follow_up_time_and_a_wild_cell_are_named(read_text, rng):
    X, days, event = survival(rng)
    X = X.assign(futime=days, age=X.age.where(X.index != 9, -999))
    assert "'futime' looks like a follow-up time" in findings(X, event)
    assert "'age' (row 9)" in findings(X, event)
    data = read_text(X.assign(y=event).to_csv(index=False), keep="futime")
    assert "futime" not in findings(data.X, data.y)


def test_cells_that_only_a_pipeline_can_read_are_passed_over(study):
    X, y = study
    odd = X.assign(tags=[["a"]] * len(X), seen=pd.Timestamp(0), z=1j)
    assert findings(odd, y) == findings(odd[["tags"]], y) == ""
    assert findings(X.set_axis(range(4), axis=1), y) == findings(X[["age", "age"]], y) == ""


@pytest.mark.parametrize(
    ("trained", "asked"),
    [
        ([1, 2], ["1", "2"]),
        (["1", "2"], [1, 2]),
        (["1", "2"], [1.0, 2.0]),
        ([False, True], ["False", "True"]),
    ],
)
def test_categories_match_across_types(trained, asked):
    y = np.arange(40) % 2
    model = IBk().fit(pd.DataFrame({"c": pd.Categorical.from_codes(y, trained)}), y)
    for dtype in (object, "category", None):
        assert model.predict(pd.DataFrame({"c": asked}, dtype=dtype)).tolist() == [0, 1]


def test_categories_that_were_recoded_are_named():
    model = IBk().fit(pd.DataFrame({"sex": ["f", "m"] * 10}), [0, 1] * 10)
    with pytest.warns(CoveyWarning, match="'sex' had the categories 'f', 'm'"):
        model.predict(pd.DataFrame({"sex": [1, 2]}))


def other_types(X, y, kind):
    if kind in ("numpy_nullable", "pyarrow"):
        return X.convert_dtypes(dtype_backend=kind), y.convert_dtypes(dtype_backend=kind)
    if kind == "arrow table":
        table = pytest.importorskip("pyarrow").Table.from_pandas(X.assign(y=y))
        X = table.to_pandas(types_mapper=pd.ArrowDtype)
        return X, X.pop("y")
    polars = pytest.importorskip("polars")
    return polars.from_pandas(X), polars.from_pandas(y)


@pytest.mark.parametrize("model", ["logistic", "naive_bayes"])
@pytest.mark.parametrize(
    "labels",
    [
        {"case": "case", "control": "control"},
        {"case": 1, "control": 0},
        {"case": True, "control": False},
    ],
    ids=["text", "numbers", "truth"],
)
def test_other_types_give_the_same_result(study, rng, model, labels):
    X, y = study[0], study[1].map(labels)
    X = X.assign(stage=pd.Categorical(rng.choice(["I", "II", "III"], len(X))), smokes=X.bmi > 26)
    X = X.assign(
        **{name: X[name].where(rng.random(len(X)) < 0.9) for name in ["age", "sex", "stage"]}
    )
    X.loc[4, "marker"] = 1234.5

    def outcome(X, y):
        estimator = CoveyClassifier(model, cv=3, random_state=0)
        with pytest.warns(CoveyWarning, match=r"'marker' \(row 4\)"):
            result = covey.evaluate(estimator, X, y, cv=2, n_repeats=1)
            estimator.fit(X, y)
        summary = result.summary()
        del summary["procedure"]["data_hash"]
        return summary, estimator.predict_proba(X).tolist(), estimator.predict(X).tolist()

    expected = outcome(X, y)
    for kind in "numpy_nullable", "pyarrow", "arrow table", "polars":
        assert outcome(*other_types(X, y, kind)) == expected, kind


@pytest.mark.parametrize("model", [logistic(), IBk()], ids=["covey", "learner"])
@pytest.mark.parametrize("way", ["covey", "pickle", "joblib"])
def test_a_model_remembers_how_its_table_was_read(write, tmp_path, rng, model, way):
    counts = pd.DataFrame(rng.poisson(50, (40, 6)) * rng.integers(1, 9, (40, 1))).add_prefix("g")
    path = write(counts.assign(y=counts.g0 > counts.g1).to_csv(index=False))
    data = covey.read(path, log_cpm=True)
    model.fit(data.X[["g0", "g1"]].iloc[:30], data.y[:30])
    file = tmp_path / "model"
    if way == "covey":
        loaded = covey.save(model, file) or covey.load(file)
    else:
        loaded = (
            pickle.loads(pickle.dumps(model))
            if way == "pickle"
            else joblib.load(*joblib.dump(model, file))
        )
    pd.testing.assert_frame_equal(
        read_new(path, Expected.of(loaded), Layout()).X, data.X[["g0", "g1"]]
    )
    with warnings.catch_warnings(action="ignore"):
        assert "log_cpm" not in getattr(model.fit(counts, data.y), "recipe_", {})


def test_a_model_from_python_knows_its_columns(study):
    columns = logistic().fit(*study).recipe_["columns"]
    assert columns["names"] == study[0].columns.tolist()
    assert columns["categories"] == {"sex": ["f", "m"]}
