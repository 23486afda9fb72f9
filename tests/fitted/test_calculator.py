"""``calculator.html`` in headless Chromium, at a phone's width and without a network."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import covey
from tests.fitted.studies import MEASURED, OUTCOMES, table_for

ENTER = """cells => {
    for (const box of document.querySelectorAll("input, select")) {
        box.value = cells[box.name];
        if (box.selectedIndex < 0) box.value = "any other";
        box.dispatchEvent(new Event("input", { bubbles: true }));
    }
    const shown = [...document.querySelectorAll("[data-value]")];
    return shown.map(own => [own.name ?? `contribution_${own.dataset.name}`, own.dataset.value]);
}"""


def enter(page, row):
    """Fill in a row, and return the results and the contributions by their names."""
    cells = {name: "" if pd.isna(cell) else str(cell) for name, cell in row.items()}
    return {name: float(value or "nan") for name, value in page.evaluate(ENTER, cells)}


def assert_agrees(page, study, rows, n_results=1, prefix=""):
    expected = study.predict(rows, explain=True)
    for at, row in rows.iterrows():
        found = {name: own for name, own in enter(page, row).items() if name.startswith(prefix)}
        assert len(found) >= n_results
        assert found == pytest.approx(expected.loc[at, list(found)].to_dict(), abs=1e-9)


@pytest.mark.parametrize("outcome", OUTCOMES)
@pytest.mark.parametrize("model", ["lasso", "regression"])
def test_it_agrees_with_predict(studied, visit, outcome, model):
    study = studied(outcome, model)
    rows = table_for(outcome, seed=1)[[*MEASURED, "job"]].iloc[[1, 7]].assign(marker=[2.5, np.nan])
    page = visit(study.folder / "calculator.html")
    assert_agrees(page, study, rows, n_results=4)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert MEASURED[2] in page.inner_text("form")
    assert page.locator("b, i").count() == 0


def test_it_agrees_for_several_classes_and_for_a_competing_event(visit, tmp_path):
    options = {"model": "lasso", "folds": 2, "repeats": 1, "jobs": 1}
    iris = load_iris(as_frame=True).frame.drop_duplicates()
    rivals = table_for("survival").assign(died=lambda own: own["died"].mask(own.index % 4 == 0, 2))
    with warnings.catch_warnings(action="ignore"):
        classes = covey.fit(iris, target="target", out=tmp_path / "a", **options)
        options |= OUTCOMES["survival"] | {"positive": "1", "competing": "2"}
        competing = covey.fit(rivals, out=tmp_path / "b", **options)
    assert_agrees(visit(tmp_path / "a" / "calculator.html"), classes, iris.iloc[[3, 70], :4], 4)
    rows = rivals[[*MEASURED, "job"]][:2]
    assert_agrees(visit(tmp_path / "b" / "calculator.html"), competing, rows, prefix="risk")


def test_it_bounds_a_number_as_the_model_does(studied, visit):
    study = studied("numeric", "lasso")
    most = study.tables["formula"].set_index("column").loc["marker", "most"]
    rows = table_for("numeric")[[*MEASURED, "job"]][:1].assign(marker=most * 1.1)
    assert_agrees(visit(study.folder / "calculator.html"), study, rows, n_results=4)


def test_it_treats_values_beyond_the_range_as_predict_does(visit, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(-1, 1, (1500, 24))).add_prefix("x")
    table["ill"] = 9 * (table["x0"] + table["x1"]) + rng.logistic(size=1500) > 0
    changes = [
        {"x0": 1.1},  # as it is
        {"x0": 2.3},  # at the edge
        {"x0": -2.9, "x1": 0.99},  # refused, as the edge says something else
        dict.fromkeys(table.columns[2:12], 3.6),  # refused, as so many are far out
    ]
    rows = pd.DataFrame(changes, columns=table.columns[:-1]).fillna(0.1)
    with warnings.catch_warnings(action="ignore"):
        options = {"model": "regression", "folds": 2, "repeats": 1, "jobs": 1}
        study = covey.fit(table, target="ill", out=tmp_path, **options)
        expected = study.predict(pd.concat([rows, table[:200]], ignore_index=True))[:4]
    assert [note[-12:] for note in expected["note"][:3]] == ["", "at the edge.", " the matter."]
    assert expected["probability_True"].isna().tolist() == [False, False, True, True]
    page = visit(tmp_path / "calculator.html")
    found = [enter(page, row)["probability_True"] for _, row in rows.iterrows()]
    assert found == pytest.approx(expected["probability_True"].tolist(), abs=1e-9, nan_ok=True)


def test_it_says_what_it_cannot_take(studied, visit):
    study = studied("classes", "regression")
    page = visit(study.folder / "calculator.html")
    row = {"age": 60, "marker": 1.5, MEASURED[2]: 0, "job": "nurse"}
    assert "Enter the patient" in page.inner_text("#remark")
    page.get_by_label("age").fill("60")
    assert "%" in page.inner_text("output")
    assert "developed on 160 rows" in page.inner_text("body")
    usual = enter(page, row)["probability_yes"]
    assert enter(page, row | {"marker": "1,5"})["probability_yes"] == usual
    for change in {"age": "sixty"}, {"age": "1,234"}, {"marker": -1}, {"age": 6000}:
        assert np.isnan(enter(page, row | change)["probability_yes"])
        assert page.locator("[aria-invalid=true]").count() == 1
    for age in 99, 100, 110:  # predict may take one of them for a code
        rows = pd.DataFrame([row | {"age": age}])
        with warnings.catch_warnings(action="ignore"):
            expected = study.predict(pd.concat([pd.DataFrame([row]), rows]))["probability_yes"]
        found = enter(page, row | {"age": age})["probability_yes"]
        assert found == pytest.approx(expected.iloc[1], nan_ok=True)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_the_points_add_up_to_about_the_prediction(studied, visit, outcome):
    study = studied(outcome, "regression")
    page = visit(study.folder / "calculator.html")
    *scales, totals = page.evaluate(
        """[...document.querySelectorAll('dl')].map(list => [...list.children].slice(1).map(
            cell => [...cell.children].map(own => own.textContent.replace('−', '-'))))"""
    )
    names = page.evaluate("[...document.forms[0].elements].map(box => box.name)")
    chosen = [own[len(own) // 3] for own in scales]
    results = enter(page, {name: value for name, (value, _) in zip(names, chosen, strict=True)})
    points, values = np.array([(int(at), float(own.strip("%"))) for at, own in totals]).T
    looked_up = np.interp(sum(int(own) for _, own in chosen), points, values)
    exact = next(iter(results.values())) * (1 if outcome == "numeric" else 100)
    assert looked_up == pytest.approx(exact, abs=0.3 if outcome == "numeric" else 2.5)
