import numpy as np
import pandas as pd
import pytest

import covey
from covey import CoveyClassifier, CoveyError
from covey.data import make_task
from covey.models import Procedure
from covey.stats import LeastSquares, LogisticLikelihood, regress

smf = pytest.importorskip("statsmodels.formula.api")
QUICK = {"folds": 3, "repeats": 1, "jobs": 1, "store": "none"}


def cohort(n_rows=400, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.normal(60, 10, n_rows).round(1),
            "marker": rng.lognormal(1, 0.8, n_rows).round(2),
            "stage": rng.choice(["I", "II", "III"], n_rows, p=[0.2, 0.5, 0.3]),
            "smoker": rng.choice(["no", "yes"], n_rows, p=[0.4, 0.6]),
        }
    )
    linear = 0.004 * (table.age - 60) ** 2 + 0.8 * np.log(table.marker) + (table.stage == "III")
    table["ill"] = np.where(linear + rng.logistic(size=n_rows) > 1.8, "yes", "no")
    table["weight"] = (70 + 3 * linear + rng.normal(0, 3, n_rows)).round(1)
    return table


def effects(table, target="ill", groups=None, **options):
    from covey._outcome import outcome_named

    kind = outcome_named("classes" if target == "ill" else "numeric")
    task = make_task(table.drop(columns=["ill", "weight"]), table[target], groups, kind=kind)
    found = Procedure("regression", random_state=0, **options).coefficients(task)
    return found, {(line.column, line.level): line for line in found.lines}


def figures(effect):
    return [effect.estimate, effect.low, effect.high, effect.p]


def of_reference(fit, term, back=np.exp):
    return [*back(np.array([fit.params[term], *fit.conf_int().loc[term]])), fit.pvalues[term]]


TERMS = "age + np.log2(marker) + C(stage, Treatment('I')) + smoker"
NAMES = {
    ("age", None): "age",
    ("marker", "per doubling"): "np.log2(marker)",
    ("stage", "III"): "C(stage, Treatment('I'))[T.III]",
    ("smoker", "yes"): "smoker[T.yes]",
}


@pytest.mark.parametrize("target", ["ill", "weight"])
def test_effects_equal_those_of_statsmodels(target):
    table = cohort()
    lines = effects(table, target, log=["marker"], reference={"stage": "I"})[1]
    table["y"] = table.weight if target == "weight" else 1 * (table.ill == "yes")
    fit = (smf.ols if target == "weight" else smf.logit)(f"y ~ {TERMS}", table).fit(disp=0)
    for key, term in NAMES.items():
        expected = of_reference(fit, term, np.exp if target == "ill" else np.array)
        assert figures(lines[key].effect) == pytest.approx(expected, rel=1e-5)


def test_errors_allow_for_groups():
    table = pd.concat([cohort(150)] * 3, ignore_index=True)
    groups = np.tile(np.arange(150), 3)
    lines = effects(table, groups=groups, log=["marker"], reference=["stage=I"])[1]
    fit = smf.logit(f"y ~ {TERMS}", table.assign(y=1 * (table.ill == "yes"))).fit(
        disp=0, cov_type="cluster", cov_kwds={"groups": groups}, use_t=True
    )
    for key, term in NAMES.items():
        assert figures(lines[key].effect) == pytest.approx(of_reference(fit, term), rel=1e-4)


def test_a_spline_spans_the_natural_cubic_splines_of_its_knots():
    table = cohort()
    found, _ = effects(table, "weight", spline=["age"])
    [curve] = found.curves
    low, *inner, high = curve.knots
    basis = f"cr(age, knots={inner}, lower_bound={low}, upper_bound={high}, constraints='center')"
    fit = smf.ols(f"weight ~ {basis} + marker + stage + smoker", table).fit()
    ages = table.iloc[[0] * 41].assign(age=[*curve.points, curve.reference])
    *expected, at_reference = fit.predict(ages)
    assert curve.estimates == pytest.approx(np.array(expected) - at_reference, abs=1e-6)
    assert curve.p_of_bend < 0.001


def test_imputation_undoes_the_bias_of_complete_rows():
    table = cohort(1500)
    whole = effects(table, "weight", log=["marker"])[1]["marker", "per doubling"].effect
    is_lost = (table.weight > 75) & (np.arange(1500) % 5 > 0)
    table.loc[is_lost, "marker"] = np.nan
    table.loc[::9, "stage"] = None
    found, lines = effects(table, "weight", log=["marker"])
    line = lines["marker", "per doubling"]
    assert found.n_imputations >= 20
    assert line.complete.high < whole.estimate
    assert line.effect.low < whole.estimate < line.effect.high
    assert line.effect.high - line.effect.low > 1.1 * (whole.high - whole.low)
    complete = smf.ols(f"weight ~ {TERMS}", table.dropna()).fit()
    expected = of_reference(complete, "np.log2(marker)", np.array)
    assert figures(line.complete) == pytest.approx(expected, rel=1e-5)


def test_separation_is_finite_and_leaves_the_other_terms_alone():
    table = cohort()
    table["sign"] = np.where((table.ill == "yes") & (table.index < 40), "yes", "no")
    table["months"] = 12 * table.age
    found, lines = effects(table)
    assert found.separating == ["sign"]
    assert 1 < lines["sign", "yes"].effect.low < lines["sign", "yes"].effect.high < 5000
    assert lines["months", None].effect is None
    rest = effects(table[table.sign == "no"].drop(columns=["sign", "months"]))[1]
    expected = rest["marker", None].effect.estimate
    assert lines["marker", None].effect.estimate == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e9])
def test_units_change_nothing(scale):
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(80, 2)), rng.normal(size=80)
    for likelihood in LeastSquares(x[:, 0] + noise), LogisticLikelihood(x[:, 0] + noise > 0):
        plain, scaled = regress(likelihood, x), regress(likelihood, (x + 1000) * scale)
        assert scaled.coefficients * scale == pytest.approx(plain.coefficients)
        assert not scaled.is_separating.any()


def test_the_formula_is_shrunk_by_the_stated_factor():
    table = cohort(120)
    X, y = table[["age", "marker"]], table.ill
    model = CoveyClassifier("regression", random_state=0).fit(X, y)
    fit = smf.logit("y ~ age + marker", X.assign(y=1 * (y == "yes"))).fit(disp=0)
    factor = model.fitted_.inner["shrinkage"]
    assert factor == pytest.approx(1 - 2 / fit.llr)
    assert model.formula_.coefficient[1:].tolist() == pytest.approx(factor * fit.params[1:])
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx((y == "yes").mean())


@pytest.mark.parametrize("model", ["regression", "lasso", "auto"])
def test_a_blank_that_carries_information_is_used(model):
    table = cohort(500)
    is_blank = (table.ill == "no") & (table.index % 3 == 0) | (table.index % 25 == 0)
    X = table[["age", "marker"]].assign(age=table.age.mask(is_blank))
    risks = CoveyClassifier(model, random_state=0).fit(X, table.ill).predict_proba(X)[:, 1]
    assert risks[is_blank].mean() == pytest.approx((table.ill == "yes")[is_blank].mean(), abs=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"log": ["stage"]}, "'stage' holds categories"),
        ({"log": ["age"], "spline": ["age"]}, "both spline= and log="),
        ({"log": ["centred"]}, "needs values above 0"),
        ({"spline": ["height"]}, "'height' is not among the features"),
        ({"reference": {"stage": "IV"}}, "has no value 'IV'"),
        ({"reference": {"age": 60}}, "holds numbers"),
        ({"max_features": 2}, "selects nothing"),
        ({"model": "lasso", "spline": ["age"]}, "Add model='regression'"),
    ],
)
def test_bad_terms_are_refused(options, message):
    table = cohort(60)
    X = table[["age", "stage"]].assign(centred=np.arange(60) % 7 - 3)
    with pytest.raises(CoveyError, match=message):
        CoveyClassifier(**{"model": "regression"} | options).fit(X, table.ill)


def test_a_reference_may_be_too_rare_for_the_folds():
    table = cohort(120).drop(columns="weight")
    table["stage"] = table.stage.replace("I", "II").mask(np.arange(120) < 5, "I")
    found = covey.fit(table, target="ill", model="regression", reference="stage=I", **QUICK)
    lines = found.tables["coefficients"].query("column == 'stage'")
    assert lines.level.tolist() == ["II", "III"]


def test_a_column_of_mostly_zeros_is_not_described_by_its_greatest_value():
    table = cohort(100).assign(packs=np.r_[np.zeros(89), np.arange(10, 110, 10), 137])
    assert effects(table)[1]["packs", None].usual_change == "60 against 0"


def test_columns_may_be_named_by_an_index_and_the_model_saved(tmp_path):
    table = cohort(100)
    X = table[["age", "marker"]]
    model = CoveyClassifier("regression", spline=X.columns[:1]).fit(X, table.ill)
    covey.save(model, tmp_path / "model.covey")
    assert covey.load(tmp_path / "model.covey").get_params()["spline"] == ["age"]


def test_a_study_writes_the_table_the_plots_and_the_methods(tmp_path):
    table = cohort().drop(columns="weight")
    table.loc[::8, "marker"] = np.nan
    shapes = {"spline": "age", "log": "marker", "reference": {"stage": "I"}}
    covey.fit(table, target="ill", model="regression", out=tmp_path, **shapes, **QUICK)
    written = pd.read_csv(tmp_path / "tables" / "coefficients.csv")
    assert list(written)[:6] == ["column", "level", "estimate", "low", "high", "p"]
    assert written.level.tolist()[1:] == ["per doubling", "II", "III", "yes"]
    assert (written.low < written.complete_case_estimate).all()
    page = (tmp_path / "report.html").read_text("utf-8")
    for words in "Adjusted odds ratios", "Rubin", "shrinkage factor", "restricted cubic spline":
        assert words in page
    risks = covey.load(tmp_path / "model.covey").predict_proba(table)
    assert np.isfinite(risks).all()
