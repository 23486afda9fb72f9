"""The figures of a number, against their definitions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from covey.outcomes.numeric import Numeric
from covey.outcomes.numeric.report._verdicts import calibration_verdict, coverage_verdict
from covey.stats import Figure, Predictions

ASSESSMENT = Numeric().assessment


def held_out(n_rows=60, seed=0):
    rng = np.random.default_rng(seed)
    labels = 50 + 10 * rng.normal(size=n_rows)
    scores = 20 + 0.6 * labels + rng.normal(0, 4, (2, n_rows))
    folds = np.array([rng.permutation(n_rows) % 5 for _ in scores])
    return Predictions(labels, None, scores[..., None], folds, outcome=Numeric())


def test_r2_is_pooled_and_measured_against_the_training_folds_mean():
    own, expected = held_out(), []
    for scores, folds in zip(own.scores[..., 0], own.folds, strict=True):
        guesses = np.array([own.labels[folds != fold].mean() for fold in folds])
        expected.append(
            1 - np.sum((own.labels - scores) ** 2) / np.sum((own.labels - guesses) ** 2)
        )
    assert ASSESSMENT.figures(own)["r2"].estimate == pytest.approx(np.mean(expected))


def test_on_new_rows_the_figures_are_the_textbooks():
    labels, scores = held_out(45).labels, held_out(45).scores[0]
    new = Predictions.of_one_model(labels, None, scores, outcome=Numeric())
    figures, errors = ASSESSMENT.figures(new) | ASSESSMENT.calibration(new), labels - scores[:, 0]
    assert {name: own.estimate for name, own in figures.items()} == pytest.approx(
        {
            "r2": metrics.r2_score(labels, scores),
            "rmse": metrics.mean_squared_error(labels, scores) ** 0.5,
            "mae": metrics.mean_absolute_error(labels, scores),
            "intercept": errors.mean(),
            "slope": np.polyfit(scores[:, 0], labels, 1)[0],
        }
    )
    textbook = stats.ttest_1samp(errors, 0).confidence_interval()
    assert np.ptp(figures["intercept"].interval) == pytest.approx(np.ptp(textbook), rel=0.08)


def test_rows_that_were_never_tested_do_not_count():
    own = held_out()
    own.folds[:, :20], own.scores[:, :20] = -1, np.nan
    figures = [ASSESSMENT.figures(each)["mae"] for each in (own, own.subset(np.arange(20, 60)))]
    assert np.r_[figures[0].interval] == pytest.approx(np.r_[figures[1].interval])


def test_knowing_only_the_batch_earns_no_r2():
    own, batches = held_out(), np.arange(60) % 3
    scores = np.tile(100.0 * batches, (2, 1))[..., None]
    own = replace(own, labels=own.labels + 100 * batches, scores=scores + 50)
    assert ASSESSMENT.figures(own)["r2"].estimate > 0.9
    assert ASSESSMENT.figures(replace(own, batches=batches))["r2"].estimate == pytest.approx(0)


@pytest.mark.parametrize("name", ["r2", "rmse"])
def test_a_difference_is_judged_alike_in_any_units(name):
    own = held_out(400)
    for unit in 1e-4, 1e4:
        model = replace(own, labels=own.labels * unit, scores=own.scores * unit)
        for shift, verdict in (8, "better"), (1e-3, "equivalent"):
            rival = replace(model, scores=model.scores + shift * unit)
            found = ASSESSMENT.difference(ASSESSMENT.metrics[name], model, rival, 0.25)
            assert found.verdict == verdict


@pytest.mark.parametrize(
    ("intercept", "slope", "verdict"),
    [
        ((-0.1, 0.1), (0.9, 1.1), "No bias"),
        ((-0.1, 0.1), (0.5, 2.6), "These rows cannot tell"),
        ((-0.5, 0.5), (0.9, 1.1), "These rows cannot tell"),
        ((0.3, 0.5), (0.5, 0.8), "Predictions are too low and too extreme"),
        ((-0.1, -0.02), (0.9, 1.1), "Predictions are a little too high"),
    ],
)
def test_the_verdict_on_bias_follows_its_intervals(intercept, slope, verdict):
    figures = {
        "intercept": Figure(np.mean(intercept), intercept),
        "slope": Figure(np.mean(slope), slope),
    }
    assert calibration_verdict(figures, 1.0, has_signal=True).startswith(verdict)


def test_the_verdict_on_coverage_follows_its_interval():
    intervals = (0.92, 0.97), (0.8, 0.93), (0.85, 0.99)
    verdicts = [coverage_verdict(Figure(np.mean(own), own))[:3] for own in intervals]
    assert verdicts == ["Yes", "No,", "Too"]
