import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC

import covey
from covey import CoveyClassifier, CoveyError, CoveyWarning
from tests.cohorts import cohort, features

QUICK = {"cv": 4, "n_repeats": 1}
NUMBERS = ["age", "marker", "noise"]


def logistic(**options):
    return CoveyClassifier("logistic", random_state=0, **options)


class Unfittable(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise AssertionError("work began before the refusal")

    def predict_proba(self, X):
        raise NotImplementedError


class Witness(LogisticRegression):
    """Notes which rows each of its fits saw."""

    seen = []  # noqa: RUF012

    def fit(self, X, y):
        self.seen.append(set(X.index))
        return super().fit(X, y)


@pytest.fixture(scope="module")
def table():
    return cohort()


@pytest.fixture(scope="module")
def model(table):
    return logistic().fit(features(table), table.outcome)


@pytest.mark.parametrize("estimator", [logistic(), LogisticRegression()], ids=["covey", "other"])
def test_a_threshold_decides_every_held_out_row(table, estimator):
    result = covey.evaluate(estimator, table[NUMBERS], table.outcome, threshold=0.2, **QUICK)
    lines = result.predictions
    assert ((lines.probability_yes >= 0.2) == (lines.prediction == "yes")).all()
    assert result.threshold == result.summary()["threshold"] == 0.2
    own = next(line for line in result.cut_offs if line["threshold"] == 0.2)
    assert own["metrics"]["npv"] == result.metrics["npv"]


@pytest.mark.parametrize("estimator", [logistic(), LogisticRegression()], ids=["covey", "other"])
@pytest.mark.parametrize(("aim", "metric"), [("sensitivity", "recall"), ("specificity",) * 2])
def test_each_fold_chooses_its_own_cut_off_for_an_aim(estimator, aim, metric):
    table = cohort(600)
    result = covey.evaluate(estimator, table[NUMBERS], table.outcome, **{aim: 0.9}, **QUICK)
    assert result.metrics[metric].estimate == pytest.approx(0.9, abs=0.03)
    low, high = result.summary()["cut_off"]["range"]
    assert low < result.threshold < high
    assert "Estimate   AUC" in str(result)
    assert f"for a {aim} of 0.9" in " ".join(str(result).split())


def test_a_folds_cut_off_does_not_depend_on_its_test_labels(table):
    split, y = [(np.arange(150), np.arange(150, 200))], table.outcome.to_numpy()
    for estimator in logistic(), LogisticRegression():
        thresholds = {
            covey.evaluate(estimator, table[NUMBERS], own, cv=split, sensitivity=0.8).threshold
            for own in (y, np.r_[y[:150], y[150:][::-1]])
        }
        assert len(thresholds) == 1


def test_the_cut_off_of_another_estimator_is_stated_only_if_it_shows(table):
    class Eager(LogisticRegression):
        def predict(self, X):
            return self.classes_[(self.predict_proba(X)[:, 1] > 0.1).astype(int)]

    X, y = table[NUMBERS], table.outcome
    assert covey.evaluate(LogisticRegression(), X, y, **QUICK).threshold == 0.5
    assert covey.evaluate(Eager(), X, y, **QUICK).threshold is None
    without = covey.evaluate(LinearSVC(), X, y, **QUICK)
    assert without.threshold is without.calibration is without.net_benefit is None


def test_a_baseline_is_the_logistic_model_of_its_columns_on_the_same_folds(table):
    X, y = features(table), table.outcome
    result = covey.evaluate(logistic(), X, y, baseline=["age", "sex"], cv=10, n_repeats=1)
    alone = covey.evaluate(logistic(), X[["age", "sex"]], y, cv=10, n_repeats=1)
    own = result.baseline
    assert (own.columns, own.verdict) == (["age", "sex"], "better")
    assert own.estimate == pytest.approx(alone.metrics["roc_auc"].estimate)
    assert own.difference == pytest.approx(result.metrics["roc_auc"].estimate - own.estimate)
    assert [line["baseline"] for line in result.net_benefit] == pytest.approx(
        [line["model"] for line in alone.net_benefit]
    )


def test_an_existing_score_that_the_model_lacks_can_beat_it(table):
    X, y = table[["noise", "age"]].to_numpy(), table.outcome
    result = covey.evaluate(logistic(), X, y, baseline=table.marker, n_repeats=1)
    assert (result.baseline.columns, result.baseline.verdict) == (["marker"], "worse")


def test_a_site_is_predicted_by_a_model_of_the_others_alone(table):
    X, y = table[[*NUMBERS, "hospital"]], table.outcome
    result = covey.evaluate(LogisticRegression(), X, y, site="hospital", **QUICK)
    assert result.summary()["n_features"] == 3
    for name, part in result.sites.items():
        here = table.hospital == name
        fitted = LogisticRegression().fit(table[~here][NUMBERS], y[~here])
        risks = fitted.predict_proba(table[here][NUMBERS])[:, 1]
        assert part.n_rows == here.sum()
        assert part.metrics["roc_auc"].estimate == pytest.approx(roc_auc_score(y[here], risks))
    plain = covey.evaluate(LogisticRegression(), table[NUMBERS], y, **QUICK)
    assert result.metrics == plain.metrics
    assert (result.pooled_sites.n_sites, result.pooled_sites.new_site) == (3, None)


@pytest.mark.filterwarnings("ignore::covey.CoveyWarning")
def test_a_patient_seen_at_two_sites_never_trains_the_model_of_either(table):
    patient, Witness.seen = np.arange(len(table)) % 170, []
    sites = table.hospital
    covey.evaluate(Witness(), table[NUMBERS], table.outcome, groups=patient, site=sites, **QUICK)
    for name, seen in zip("ABC", Witness.seen[-3:], strict=True):
        assert seen == set(np.flatnonzero(~np.isin(patient, patient[sites == name])))


def test_tiny_and_one_class_sites_are_reported_and_left_out_of_what_they_lack(table):
    sites, y = table.hospital.to_numpy(object).copy(), table.outcome
    sites[y[y == "no"].index[:6]] = "healthy"
    sites[[*y[y == "yes"].index[:1], *y[y == "no"].index[6:8]]] = "three"
    sites[y[y == "no"].index[8]] = None
    result = covey.evaluate(logistic(), features(table), y, site=sites, **QUICK)
    assert (result.sites["three"].n_rows, result.sites["(blank)"].n_rows) == (3, 1)
    sites = result.summary()["sites"]
    assert "three" not in sites  # whose figures would tell its rows' outcomes
    assert sites["healthy"]["metrics"]["roc_auc"]["estimate"] is None
    assert sites["healthy"]["metrics"]["specificity"]["estimate"] is not None
    assert result.pooled_sites.n_sites == 4
    assert "healthy" in result._repr_html_()


def test_a_site_that_holds_a_whole_class_is_not_tested(table):
    y = table.outcome
    sites = np.where(y == "yes", "A", table.hospital)
    with pytest.warns(CoveyWarning, match="Site 'A' is not tested"):
        result = covey.evaluate(logistic(), features(table), y, site=sites, **QUICK)
    assert list(result.sites) == ["B", "C"]
    assert "Pooling needs two sites" in " ".join(str(result).split())


def test_risks_that_are_right_only_on_average_over_sites_are_not_called_right():
    table = pd.concat([cohort(200, at, shift=own) for at, own in enumerate([1, -1])])
    table, sites = table.reset_index(), np.repeat(["A", "B"], 200)
    result = covey.evaluate(logistic(), features(table), table.outcome, site=sites, **QUICK)
    assert result.calibration["observed_expected"].estimate == pytest.approx(1, abs=0.02)
    assert "too high or too low at 2 of 2 sites" in " ".join(str(result).split())
    assert "Not at every site" in result._repr_html_()


def test_subgroups_come_from_the_same_predictions(table):
    result = covey.evaluate(logistic(), features(table), table.outcome, by="sex", cv=4)
    lines = result.predictions.join(table.sex)
    for sex, own in lines.groupby("sex"):
        part = result.subgroups[sex]
        assert part.n_rows == (table.sex == sex).sum()
        assert part.metrics["accuracy"].estimate == pytest.approx(
            (own.label == own.prediction).mean()
        )


def test_characteristics_are_those_of_pandas(table):
    X, y = features(table).copy(), table.outcome
    X.loc[:9, "age"] = np.nan
    result = covey.evaluate(logistic(), X, y, **QUICK)
    age, sex, *_ = result.characteristics
    assert age["all"]["n_missing"] == result.summary()["flow"]["n_incomplete"] == 10
    assert age["by_class"][1]["quartiles"] == pytest.approx(
        X.age[y == "yes"].quantile([0.25, 0.5, 0.75]).tolist()
    )
    assert sex["by_class"][0]["counts"] == X.sex[y == "no"].value_counts().to_dict()


def test_a_rare_outcome_leads_with_the_auc_and_the_sensitivity():
    table = cohort(500, shift=-2.5)
    result = covey.evaluate(logistic(), features(table), table.outcome, **QUICK)
    lines = [line[11:] for line in str(result).splitlines()]
    assert [line.split()[0] for line in lines[1:4]] == ["AUC", "sensitivity", "accuracy"]
    assert result.metric == "accuracy"
    assert "To miss fewer" in " ".join(lines)
    assert '<p class="verdict">AUC' in result._repr_html_()


def test_three_classes_get_what_has_a_meaning():
    X, y = load_iris(return_X_y=True, as_frame=True)
    halves = np.arange(150) % 2
    options = {"baseline": X.columns[1], "site": halves, "by": halves}
    result = covey.evaluate(logistic(), X, y, **options, **QUICK)
    assert result.baseline.verdict == "better"
    assert result.pooled_sites.estimate > 0.95
    assert result.metrics["brier"].estimate < 0.2
    assert result.threshold is result.calibration is result.net_benefit is None
    assert "At a site left out of training" in result._repr_html_()
    with pytest.raises(CoveyError, match="sensitivity= needs two classes"):
        covey.evaluate(Unfittable(), X, y, sensitivity=0.9)
    with pytest.raises(CoveyError, match="recalibrate=True needs two classes"):
        covey.validate(logistic().fit(X[::2], y[::2]), X[1::2], y[1::2], recalibrate=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sensitivity": 0.999}, "out of reach"),
        ({"sensitivity": 90}, "Write 90% as 0.9"),
        ({"threshold": 0.2, "specificity": 0.9}, "Give one of them"),
        ({"baseline": ["age", "stage"]}, "'stage', but X has no such column"),
        ({"baseline": np.ones(200)}, "columns that vary"),
        ({"site": ["A"] * 200}, "divides the rows"),
        ({"site": np.arange(200)}, "too many"),
        ({"site": np.arange(200) % 2, "by": np.arange(5)}, "a value for each of 200 rows"),
        ({"site": np.arange(200) % 4, "groups": np.arange(200) % 4}, "site= alone"),
        ({"by": np.arange(200).astype(str)}, "a few bands"),
        ({"site": ["age", "sex"]}, "takes one column"),
    ],
)
def test_an_impossible_question_is_refused_before_any_work(table, options, message):
    with pytest.raises(CoveyError, match=message):
        covey.evaluate(Unfittable(), features(table), table.outcome, **options)


def test_values_in_another_order_are_named(table):
    with pytest.raises(covey.OpenQuestions, match="index of by"):
        covey.evaluate(logistic(), features(table), table.outcome, by=table.sex[::-1], **QUICK)


def test_validation_scores_the_model_as_it_is(model):
    new = cohort(400, 1, shift=-1)
    result = covey.validate(model, new[new.columns[::-1]], new.outcome, site="hospital")
    risks = model.predict_proba(features(new))[:, 1]
    assert result.metrics["roc_auc"].estimate == pytest.approx(roc_auc_score(new.outcome, risks))
    ratio = (new.outcome == "yes").mean() / risks.mean()
    assert result.calibration["observed_expected"].estimate == pytest.approx(ratio)
    assert f"Risks are about {round(100 / ratio - 100, -1):.0f}% too high here" in str(result)
    assert sum(part.n_rows for part in result.sites.values()) == 400
    assert result.development["n_rows"] == 200
    assert result.warnings == ()
    page = result._repr_html_()
    assert "External validation" in page
    assert "fold" not in page[page.index('class="methods"') :]


def test_any_fitted_classifier_can_be_validated_against_any_other(table):
    new, y = cohort(300, 1), table.outcome
    fitted, rival = (LogisticRegression().fit(table[own], y) for own in (NUMBERS, ["noise"]))
    result = covey.validate(fitted, new, new.outcome, baseline=rival)
    assert result.estimate == pytest.approx(fitted.score(new[NUMBERS], new.outcome))
    assert (result.baseline.columns, result.baseline.verdict) == (["noise"], "better")
    assert "Beside development" not in result._repr_html_()  # it holds no such figures
    with pytest.raises(CoveyError, match="such as CoveyClassifier"):
        covey.validate(fitted, new, new.outcome, recalibrate=True)


def test_the_rows_of_development_are_recognised_in_any_order(model, table):
    again = table.sample(frac=1, random_state=0)
    with pytest.raises(CoveyError, match="has never seen"):
        covey.validate(model, again, again.outcome)


def test_only_enough_rows_can_vouch_for_the_risks(model):
    many, few = (
        covey.validate(model, new, new.outcome) for new in (cohort(2000, 3), cohort(24, 3))
    )
    assert "cannot tell whether risks are right" not in str(many)
    assert "cannot tell whether risks are right" in str(few)


def test_a_signature_is_validated_on_its_own_columns(table):
    short = logistic(max_features=1).fit(features(table), table.outcome)
    new = cohort(100, 1)
    summary = covey.validate(short, new[["marker"]], new.outcome).summary()
    assert (summary["n_features"], summary["flow"]["n_incomplete"]) == (1, 0)


def test_a_different_population_is_named_and_tabulated(model):
    new = cohort(300, 1)
    new["age"] += 12
    new.loc[:239, "marker"] = np.nan
    with pytest.warns(CoveyWarning) as caught:
        result = covey.validate(model, new, new.outcome)
    assert "'marker' 80% (0% in development)" in str(caught[0].message)
    assert "'age' (mean 7" in str(caught[1].message)
    assert [own["column"] for own in result.populations[:2]] == ["marker", "age"]
    assert result.populations[1]["standardised_difference"] == pytest.approx(1.2, abs=0.2)


@pytest.mark.parametrize("name", ["logistic", "lasso", "naive_bayes"])
def test_recalibration_mends_the_risks_and_survives_saving(table, name, tmp_path):
    model = CoveyClassifier(name, sensitivity=0.8, random_state=0)
    model.fit(features(table), table.outcome)
    new, later = cohort(600, 1, shift=-1.2), cohort(3000, 2, shift=-1.2)
    before = model.predict_proba(features(new))
    own = covey.validate(model, new, new.outcome, recalibrate=True).recalibrated
    np.testing.assert_array_equal(model.predict_proba(features(new)), before)
    covey.save(own.model, tmp_path / "model.covey")
    updated = covey.load(tmp_path / "model.covey")

    with pytest.raises(CoveyError, match="recalibrated on"):
        covey.validate(updated, new, new.outcome)
    apparent = covey.validate(updated, new[1:], new.outcome[1:], recalibrate=True)
    assert apparent.calibration["slope"].estimate == pytest.approx(1, abs=0.02)
    assert apparent.calibration["intercept"].estimate == pytest.approx(0, abs=0.02)
    assert own.metrics["log_loss"].estimate > apparent.metrics["log_loss"].estimate
    assert apparent.recalibrated.slope == pytest.approx(own.slope, rel=0.02)  # replacing the first

    honest = covey.validate(updated, later, later.outcome)
    assert honest.calibration["observed_expected"].estimate == pytest.approx(1, abs=0.15)
    assert honest.metrics["recall"].estimate == pytest.approx(0.8, abs=0.07)


def test_recalibration_is_folded_into_a_formula(table):
    model = CoveyClassifier("lasso", random_state=0).fit(table[NUMBERS], table.outcome)
    new = cohort(300, 1, shift=-1)
    updated = covey.validate(model, new, new.outcome, recalibrate=True).recalibrated.model
    terms = updated.formula_.set_index("column").coefficient
    X = new[NUMBERS].assign(marker=new.marker * 8)  # where a clipped logit would differ
    odds = terms.iloc[0] + X[terms.index[1:]] @ terms.iloc[1:]
    np.testing.assert_allclose(updated.predict_proba(X)[:, 1], 1 / (1 + np.exp(-odds)), rtol=1e-4)


@pytest.mark.parametrize("kind", ["separated", "reversed"])
def test_recalibration_never_makes_risks_certain_or_reverses_them(model, kind):
    new = cohort(100, 1)
    risks = model.predict_proba(features(new))[:, 1]
    y = np.where((risks > 0.5) == (kind == "separated"), "yes", "no")
    updated = covey.validate(model, new, y, recalibrate=True).recalibrated.model
    after = updated.predict_proba(features(new))[:, 1]
    assert (np.diff(after[np.argsort(risks)]) >= 0).all()
    assert np.median(np.minimum(after, 1 - after)) > 1e-3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.assign(outcome="no"), "at least two classes"),
        (lambda d: d.assign(outcome=d.outcome.replace("yes", "maybe")), "labels 'maybe'"),
        (lambda d: d.drop(columns="marker"), "lacks 1 column .* 'marker'"),
        (lambda d: d.head(15), "at least 10 subjects of each class"),
    ],
)
def test_a_table_that_cannot_validate_is_refused(model, change, message):
    new = change(cohort(100, 1))
    with pytest.raises(CoveyError, match=message):
        covey.validate(model, new, new.outcome, recalibrate=True)


def test_an_unfitted_model_is_refused(table):
    with pytest.raises(CoveyError, match="fitted estimator"):
        covey.validate(logistic(), table, table.outcome)


def test_labels_match_in_another_type(table):
    model = logistic().fit(table[NUMBERS].to_numpy(), (table.outcome == "yes").astype(int))
    new = cohort(100, 1)
    numbers = pd.Series(np.where(new.outcome == "yes", 1, 0))
    X = new[NUMBERS].to_numpy()
    kinds = numbers, numbers.astype(float), numbers.astype(str), numbers.astype(bool)
    assert len({covey.validate(model, X, y).estimate for y in kinds}) == 1
