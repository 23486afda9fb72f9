from dataclasses import replace

import numpy as np
import pytest
from scipy import special
from sklearn import metrics as reference

from covey.outcomes.classes._likelihood_ratios import likelihood_ratios
from covey.stats import (
    BRIER,
    LOG_LOSS,
    ClassPredictions,
    auc_influence,
    auc_variance,
    calibration_figures,
    fit_logistic,
    logistic_covariance,
    logit,
    summarise,
)
from tests.cohorts import of_risks

pytestmark = pytest.mark.filterwarnings("error")


def cohort(n_rows=400, seed=0):
    """Risks that are too high and too extreme."""
    rng = np.random.default_rng(seed)
    odds = rng.normal(0, 2, n_rows)
    return (rng.random(n_rows) < special.expit(0.7 * odds - 0.5)).astype(int), special.expit(odds)


def test_calibration_matches_statsmodels():
    sm = pytest.importorskip("statsmodels.api")
    y, risks = cohort()
    found, odds = calibration_figures(of_risks(y, risks)), special.logit(risks)
    models = {
        "slope": sm.GLM(y, sm.add_constant(odds), sm.families.Binomial()),
        "intercept": sm.GLM(y, np.ones(len(y)), sm.families.Binomial(), offset=odds),
    }
    for name, model in models.items():
        ends = [model.fit(cov_type=kind).conf_int()[-1] for kind in ("nonrobust", "HC0")]
        assert found[name].estimate == pytest.approx(model.fit().params[-1], abs=1e-6)
        assert found[name].interval == pytest.approx(max(ends, key=np.ptp), abs=1e-4)
    ratio = found["observed_expected"]
    assert ratio.estimate == pytest.approx(y.mean() / risks.mean())
    rows = np.random.default_rng(0).integers(len(y), size=(2000, len(y)))
    resampled = np.quantile(y[rows].mean(axis=1) / risks[rows].mean(axis=1), [0.025, 0.975])
    assert ratio.interval == pytest.approx(resampled, abs=0.015)


def test_copies_of_a_row_in_its_group_do_not_narrow_a_fit():
    y, risks = cohort(100)
    rows = np.repeat(np.arange(100), 3)

    def covariance(predictions):
        outcome, own = predictions.positive_scores()
        design = np.column_stack([np.ones(len(own)), logit(own)])
        return logistic_covariance(predictions, design, fit_logistic(design, outcome))

    copied = covariance(of_risks(y[rows], risks[rows], groups=rows))
    assert copied == pytest.approx(covariance(of_risks(y, risks)), rel=1e-4)


def test_a_certain_and_wrong_risk_counts():
    y, risks = cohort()
    before = calibration_figures(of_risks(y, risks))["slope"].estimate
    after = calibration_figures(of_risks(np.append(y, 0), np.append(risks, 1.0)))["slope"].estimate
    assert 0 < after < before - 0.03


@pytest.mark.parametrize("risks", [[0.3] * 4, [0.1, 0.2, 0.8, 0.9], [0, 0, 1, 1], [1, 1, 0, 0]])
def test_risks_that_are_alike_or_separate_the_classes_have_no_slope(risks):
    predictions = of_risks([0, 0, 1, 1], risks)
    found = calibration_figures(predictions)
    assert np.isnan(found["slope"].estimate)
    for figure in found["intercept"], found["observed_expected"], BRIER.figure(predictions):
        assert figure.interval[0] <= figure.estimate <= figure.interval[1] < np.inf
        assert np.ptp(figure.interval) > 0.1


def test_only_what_has_a_meaning_is_given():
    predictions = of_risks(*cohort())
    scores_only = replace(predictions, has_probabilities=False)
    assert summarise(predictions).keys() - summarise(scores_only).keys() == {"brier", "log_loss"}
    assert calibration_figures(scores_only) is None
    assert likelihood_ratios(scores_only) == likelihood_ratios(predictions)
    no_positive = replace(predictions, positive=None)
    assert calibration_figures(no_positive) is likelihood_ratios(no_positive) is None
    one_class = predictions.subset(predictions.labels == 0)
    figures = *calibration_figures(one_class).values(), *likelihood_ratios(one_class).values()
    assert np.isnan([figure.estimate for figure in figures]).all()


def test_losses_match_scikit_learn():
    y, risks = cohort()
    assert BRIER.value(of_risks(y, risks)) == pytest.approx(reference.brier_score_loss(y, risks))
    assert LOG_LOSS.value(of_risks(y, risks)) == pytest.approx(reference.log_loss(y, risks))
    y, scores = np.arange(30) % 3, np.random.default_rng(0).dirichlet([1, 1, 1], 30)
    three = ClassPredictions.of_one_model(y, scores.argmax(axis=1), scores)
    assert LOG_LOSS.value(three) == pytest.approx(reference.log_loss(y, scores))
    assert BRIER.value(three) == pytest.approx(np.square(scores - np.eye(3)[y]).sum() / 30)


def test_likelihood_ratios_are_near_the_textbook_log_interval():
    y, risks = cohort(2000)
    found = likelihood_ratios(of_risks(y, risks))
    expected = reference.class_likelihood_ratios(y, risks > 0.5)
    assert (found["positive"].estimate, found["negative"].estimate) == pytest.approx(expected)
    tn, fp, fn, tp = reference.confusion_matrix(y, risks > 0.5).ravel()
    error = np.sqrt(1 / tp - 1 / (tp + fn) + 1 / fp - 1 / (fp + tn))
    textbook = expected[0] * np.exp(np.array([-1.96, 1.96]) * error)
    assert found["positive"].interval == pytest.approx(textbook, rel=0.005)


def test_a_ratio_with_no_false_alarm_has_only_a_lower_end():
    found = likelihood_ratios(of_risks([0] * 20 + [1] * 20, [0.1] * 25 + [0.9] * 15))["positive"]
    assert found.estimate == found.interval[1] == np.inf
    assert 3 < found.interval[0] < 6


def test_the_auc_of_scores_with_unequal_spreads_takes_delongs_variance():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], [180, 20])
    scores = rng.normal(2 * y, 1 + 3 * y)
    wins = scores[y == 1, None] > scores[y == 0]
    delong = wins.mean(axis=1).var() / 20 + wins.mean(axis=0).var() / 180
    predictions = of_risks(y, special.expit(scores))
    assert np.square(auc_influence(predictions)).sum() == pytest.approx(delong)
    assert auc_variance(predictions, wins.mean()) == pytest.approx(delong)
