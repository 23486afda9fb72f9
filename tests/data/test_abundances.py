"""Counts, intensities and proportions: recognised, treated in each fold, and carried elsewhere."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import covey
from covey.data import Abundances, Treatment, kind_of

pytestmark = pytest.mark.filterwarnings("ignore::covey._errors.CoveyWarning")

QUICK = {"folds": 3, "repeats": 1, "jobs": 1}
MARKERS = [f"P{at}" for at in range(5)]
LEVELS = np.r_[[12.0] * 5, np.random.default_rng(0).normal(16, 2.5, 115)]


def proteins(seed, n_rows=60):
    """Diluted samples with a limit of detection, which five proteins pass mostly in cases."""
    random = np.random.default_rng(seed)
    is_case = np.arange(n_rows) % 2 == 0
    logs = LEVELS + random.normal(size=(n_rows, len(LEVELS))) + random.normal(0, 0.5, (n_rows, 1))
    logs[:, :5] += np.where(is_case, 2, -0.5)[:, None]
    table = pd.DataFrame(np.where(logs > 12.8, 2**logs, np.nan)).add_prefix("P")
    return table, np.where(is_case, "case", "control")


@pytest.fixture(scope="module")
def study():
    X, y = proteins(1)
    return covey.fit(X.assign(status=y), **QUICK)


@pytest.fixture(scope="module")
def signature(tmp_path_factory):
    (X, y), folder = proteins(1), tmp_path_factory.mktemp("signature")
    options = {"model": "lasso", "max_features": 5, "normalise": "none", "out": folder}
    return covey.fit(X.assign(status=y), **options, **QUICK), folder


def test_kinds_are_recognised_and_other_tables_are_left_alone(rng):
    logs = LEVELS + rng.normal(size=(40, len(LEVELS)))
    raw = 2**logs
    assert kind_of(raw) == "intensities"
    assert kind_of(raw / raw.sum(axis=1, keepdims=True)) == "proportions"
    assert kind_of(rng.poisson(raw / 2**12) * 1.0) == "counts"
    assert kind_of(np.where(logs > 13, logs, np.nan)) == "log intensities"
    units = rng.normal(10, 1, (40, 80)) * 10 ** rng.uniform(-2, 4, 80)
    words, answers = rng.poisson(0.1, (40, 500)), rng.integers(1, 6, (40, 100))
    for other in (logs, raw[:, :20], units, words * 1.0, answers * 1.0):
        assert kind_of(other) is None


def test_the_steps_match_their_plain_definition():
    values = proteins(2)[0].to_numpy()
    steps = Treatment("intensities", 0.1, "log", "median", "low")
    learned = Abundances.learn(values[:40], np.arange(values.shape[1]), steps)
    train, new = values[:40, learned.columns], values[40:, learned.columns]
    assert (learned.columns == np.flatnonzero(np.isfinite(values[:40]).mean(axis=0) >= 0.1)).all()
    typical = np.exp(np.nanmean(np.log(train), axis=0))
    sizes = np.nanmedian((new / typical)[:, np.isfinite(train).mean(axis=0) >= 0.5], axis=1)
    expected = np.log2(np.nan_to_num(new / sizes[:, None]) + learned.low)
    np.testing.assert_allclose(learned.apply(values[40:])[:, learned.columns], expected, atol=0.03)
    np.testing.assert_allclose(learned.apply(64 * values[40:]), learned.apply(values[40:]))
    assert not np.isin(learned.low, values).any()


def test_the_default_model_finds_markers_that_are_on_or_off_and_says_so(study, tmp_path):
    study.save(tmp_path)
    features = pd.read_csv(tmp_path / "features.csv").head(5)
    assert sorted(features["feature"]) == MARKERS
    assert set(features["direction"]) == {"higher in case"}
    assert study.summary()["metrics"]["roc_auc"]["estimate"] > 0.9
    assert "below the limit of detection" in (tmp_path / "report.html").read_text("utf-8")


def test_a_signature_is_a_formula_per_deviation_that_needs_only_its_features(signature):
    (study, folder), X = signature, proteins(3)[0][MARKERS]
    formula = pd.read_csv(folder / "formula.csv")
    terms = formula.dropna(subset="column")
    assert sorted(terms["column"]) == MARKERS
    np.testing.assert_allclose(terms["odds_ratio"], np.exp(terms["coefficient"] * terms["per_sd"]))
    assert terms["odds_ratio"].min() > 1.1
    added = terms["transform"].str.split().str[-1].astype(float).to_numpy()
    sums = np.log2(X[terms["column"]].fillna(0) + added) @ terms["coefficient"].to_numpy()
    risks = 1 / (1 + np.exp(-sums - formula["coefficient"][0]))
    np.testing.assert_allclose(study.predict(X)["probability_case"], risks)


@pytest.mark.parametrize("undetected", [np.nan, 0])
def test_a_perfect_marker_that_is_on_or_off_is_no_leak(undetected):
    X, y = proteins(1)
    X["P0"] = X["P0"].fillna(2**13).where(y == "case") + np.arange(len(X))
    findings = covey.check(X.fillna(undetected).assign(status=y)).findings
    assert not [own for own in findings if "P0" in own.columns]


def test_large_units_get_a_ratio_per_deviation():
    X, y = proteins(1)
    model = covey.CoveyClassifier("lasso", cv=2).fit(X[MARKERS].fillna(0), y)
    assert model.formula_["per_sd"].min() > 1000
    assert model.formula_["odds_ratio"][1:].max() > 1.5


@pytest.mark.parametrize("outcome", ["numeric", "survival"])
def test_the_other_outcomes_are_treated_alike(outcome):
    (X, y), noise = proteins(1, 80), np.random.default_rng(0).exponential(size=80)
    if outcome == "numeric":
        X, options = X.assign(size=5 * (y == "case") + noise), {}
    else:
        X = X.assign(days=noise * np.where(y == "case", 10, 200), died=np.arange(80) % 5 > 0)
        options = {"time": "days"}
    model = covey.fit(X, model="lasso", max_features=3, **options, **QUICK).model
    assert len(set(model.signature_) & set(MARKERS)) >= 2


@pytest.mark.parametrize("is_logged", [False, True])
def test_another_scale_is_a_question_that_aligning_answers(study, is_logged):
    X, y = proteins(3)
    other = X * 2 ** np.random.default_rng(0).normal(0, 3, X.shape[1])
    other = np.log2(other) if is_logged else other
    with pytest.raises(covey.OpenQuestions) as error:
        study.predict(other)
    assert error.value.questions[0].answers[0].options == {"align": True}
    assert roc_auc_score(y == "case", study.predict(other, align=True)["probability_case"]) > 0.93
    with pytest.raises(covey.CoveyError, match="at least 20 samples"):
        study.predict(other[:6], align=True)


def test_aligning_allows_for_another_limit_of_detection(study):
    X = proteins(3, 200)[0]
    risks = study.predict(X.where(X > 2**14) * 7, align=True)["probability_case"]
    assert abs(risks.mean() - 0.5) < 0.12


def test_a_signature_needs_no_normalisation_that_gains_nothing():
    X, y = proteins(1)
    X["P0"] = np.where(y == "case", 2.0**15 * np.linspace(1, 2, len(y)), np.nan)
    study = covey.fit(X.assign(status=y), max_features=1, **QUICK)
    assert study.model.used_features_ == ["P0"] and "is blank" not in str(study)


def test_a_few_features_may_be_absent_but_not_those_that_matter(study):
    X = proteins(3)[0]
    with pytest.warns(covey.CoveyWarning, match=r"lacks 3 of .* carry \d\.\d% of the model"):
        fewer = study.predict(X.drop(columns=X.dropna(axis=1).columns[:3]))
    np.testing.assert_allclose(
        fewer["probability_case"], study.predict(X)["probability_case"], atol=0.1
    )
    with pytest.raises(covey.CoveyError, match=r"carry \d+% of it"):
        study.predict(X.drop(columns=MARKERS))


def test_a_failed_sample_gets_no_prediction(study):
    X = proteins(3)[0]
    X.iloc[0, 8:] = np.nan
    assert study.predict(X)["prediction"].isna().tolist() == [True] + [False] * 59


def test_taxa_that_a_sample_does_not_list_are_zero():
    X, y = proteins(1)
    X = X.where(X > 2**15.5, 0.0)
    X = 100 * X.div(X.sum(axis=1), axis=0)
    model = covey.CoveyClassifier("logistic", cv=2, random_state=0).fit(X, y)
    listed = X.loc[:1, X[:2].any()]
    np.testing.assert_allclose(model.predict_proba(listed), model.predict_proba(X[:2]))


def test_maxquants_protein_groups(write):
    header = "Protein IDs\tGene names\tPeptides A\tIntensity\tIntensity A\tIntensity B\t"
    header += "LFQ intensity A\tLFQ intensity B\tReverse\tPotential contaminant\tid\n"
    rows = ["P1;P9\tALB\t3\t9\t4\t5\t40\t0\t\t\t0", "P2\t\t3\t9\t4\t5\t7\t8\t\t\t1"]
    rows += ["REV__P3\t\t1\t2\t1\t1\t1\t1\t+\t\t2", "P4\tKRT1\t1\t2\t1\t1\t1\t1\t\t+\t3"]
    sheet = write("sample,y\nB,well\nA,ill\n", "sheet.csv")
    data = covey.read(write(header + "\n".join(rows)), labels=sheet)
    assert data.X.to_dict("list") == {"P1;P9": [40, 0], "P2": [7, 8]}
    assert data.y.tolist() == ["ill", "well"]


DIANN = {
    "matrix": "Protein.Group\tProtein.Names\tGenes\tN.Sequences\tD:\\runs\\A.raw\tD:\\runs\\B.d\n"
    "P1\tALBU_HUMAN\tALB\t12\t40.5\t\nP2\t\t\t3\t7\t8\n",
    "report": "Run\tProtein.Group\tPrecursor.Id\tQ.Value\tPG.MaxLFQ\nA\tP1\tAK2\t0.001\t40.5\n"
    "A\tP1\tGR2\t0.001\t40.5\nA\tP2\tLK2\t0\t7\nB\tP1\tAK2\t0.04\t3\nB\tP2\tLK2\t0\t8\n",
}


@pytest.mark.parametrize("kind", DIANN)
def test_dia_nns_tables(write, kind):
    data = covey.read(write(DIANN[kind]), labels=write("sample,y\nB,well\nA,ill\n", "sheet.csv"))
    np.testing.assert_array_equal(data.X[["P1", "P2"]], [[40.5, 7], [np.nan, 8]])
    assert (data.X.shape, data.y.tolist()) == ((2, 2), ["ill", "well"])


@pytest.mark.parametrize(
    ("header", "taxid"),
    [
        ("#mpa_v30\nclade_name\tNCBI_tax_id\tA_profile\tB_profile\n", "2|9\t"),
        ("ID\tA\tB\n#SampleID\tMetaphlan2_Analysis\tMetaphlan2_Analysis\n", ""),
    ],
)
def test_metaphlans_merged_table(write, header, taxid):
    phylum = "k__Bacteria|p__Firmicutes"
    taxa = {"k__Bacteria": "100\t100", phylum: "100\t100", f"{phylum}|s__A_b": "70\t0"}
    taxa |= {f"{phylum}|s__A_b|t__SGB1": "70\t0", f"{phylum}|s__C_d": "30\t100"}
    text = header + "".join(f"{name}\t{taxid}{cells}\n" for name, cells in taxa.items())
    data = covey.read(write(text), labels=write("sample,y\nB,well\nA,ill\n", "sheet.csv"))
    assert data.X.to_dict("list") == {"s__A_b": [70, 0], "s__C_d": [30, 100]}
    assert data.y.tolist() == ["ill", "well"]


def test_metaphlans_profile_of_one_sample(write):
    text = "#mpa_v30\n#SampleID\tMetaphlan_Analysis\n#clade_name\tNCBI_tax_id\trelative_abundance\t"
    text += "additional_species\nk__B\t2\t100.0\t\nk__B|p__F|s__A_b\t2|9|7\t100.0\t\n"
    data = covey.read(write(text, "A.txt"), target=None)
    assert (data.X.to_dict("list"), data.ids.tolist()) == ({"s__A_b": [100]}, ["A"])
