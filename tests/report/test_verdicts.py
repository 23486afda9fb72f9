"""Each verdict agrees with the figures that are printed beside it."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin

import covey
from covey.report import Report, open_report, report_of
from covey.report._answers import headline_answer, verdicts
from covey.report._sentences import reliance_words
from covey.report._verdicts import of_risks
from covey.stats import Figure, Tuning
from tests.cohorts import cohort

pytestmark = pytest.mark.filterwarnings("ignore::covey.CoveyWarning")
FIXTURE = Path(__file__).parents[1] / "fixtures" / "results-v2" / "fit"
INTERVAL = re.compile(r"([-+]?[\d.]+) to ([-+]?\d+\.?\d*)")


class GivenRisks(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, X):
        return np.column_stack([1 - X[:, 0], X[:, 0]])

    def predict(self, X):
        return (X[:, 0] > 0.5).astype(int)


@pytest.fixture(scope="module")
def account():
    return open_report(FIXTURE).account


def changed(account, **fields):
    return type(account)(replace(account.summary, **fields), account.details)


def answer_to(words, account):
    return next(own for own in verdicts(account) if words in own.question)


def printed_interval(answer):
    return tuple(map(float, INTERVAL.search(answer.sentences[0].replace("−", "-")).groups()))


def test_verdicts_on_chance_and_risks_over_simulated_studies():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(50):
        n_rows, signal = rng.choice([40, 200, 3000]), rng.choice([0, 0.4, 1.5])
        truth = rng.normal(size=n_rows) * signal
        y = (rng.random(n_rows) < expit(truth)).astype(int)
        odds = rng.choice([0, 0, 0.7]) + rng.choice([1, 1, 1, 0.4, 2.5, -1]) * truth
        X = expit(odds + rng.normal(size=n_rows) * 0.05)[:, None]
        result = covey.validate(GivenRisks().fit(X, y), X, y)
        own = report_of(result.summary(), result._details()).account

        chance = answer_to("chance", own)
        low, high = printed_interval(chance)
        expected = "Yes" if low > 0.5 else "No, it is worse" if high < 0.5 else "Not shown"
        assert chance.verdict == expected
        assert ("coded" in chance.sentences[0]) == (high < 0.5)
        assert ("Worse than chance" in Report(own).words()) == (high < 0.5)

        risks = answer_to("risks", own)
        slope, ratio = printed_interval(risks), result.calibration["observed_expected"].interval
        ends = [*slope, *ratio]
        assert ("No miscalibration" not in risks.verdict) or 0.8 <= min(ends) <= max(ends) <= 1.25
        assert ("Roughly" not in risks.verdict) or 0.66 <= min(ends) <= max(ends) <= 1.5
        assert ("too extreme" not in risks.verdict) or 0 < result.calibration["slope"].estimate < 1
        assert ("too extreme" not in risks.verdict) or slope[1] < 1
        assert ("too near" not in risks.verdict) or slope[0] > 1
        assert bool(re.search("too high|as high", risks.verdict)) == (ratio[1] < 1)
        assert ("too low" in risks.verdict) == (ratio[0] > 1)
        seen |= {
            chance.verdict,
            *re.findall("No misc|cannot|extreme|near|high|order", risks.verdict),
        }
    assert len(seen) == 9


def test_a_difference_is_claimed_only_if_its_printed_interval_shows_one(account):
    rng, seen = np.random.default_rng(0), set()
    for _ in range(300):
        low, high = np.sort(rng.choice([-1, 1], 2) * 10 ** rng.uniform(-4.5, -0.7, 2)).tolist()
        verdict = "better" if low > 0 else "worse" if high < 0 else "inconclusive"
        paired = {"verdict": verdict, "difference": (low + high) / 2, "interval": (low, high)}
        baseline = replace(account.summary.baseline, **paired)
        own = changed(account, tuning=Tuning(**paired), baseline=baseline)
        for answer in answer_to("tuning", own), answer_to("baseline", own):
            shown_low, shown_high = printed_interval(answer)
            assert (answer.verdict == "Yes") == (shown_low > 0 and round(shown_high, 2) > 0.02)
            assert answer.verdict.startswith("No, ") == (
                shown_high < 0 and round(shown_low, 2) < -0.02
            )
            seen.add(answer.verdict)
    assert len(seen) == 6


def test_a_wide_interval_of_the_slope_reassures_nobody():
    verdict = of_risks(Figure(1, (0.85, 1.2)), Figure(1.2, (0.54, 2.66)), has_signal=True)
    assert verdict == "These rows cannot tell whether risks are right"


@pytest.mark.parametrize(
    ("times", "words"),
    [
        (1.42, "about 40% too high"),
        (0.88, "about 10% too low"),
        (1.03, "about 3% too high"),
        (0.02, "about 99% too low"),
        (3.14, "about 3.1 times as high as they should be"),
    ],
)
def test_miscalibration_in_words(times, words):
    ratio = Figure(1 / times, (0.99 / times, 1.01 / times))
    assert of_risks(ratio, Figure(1, (0.9, 1.1)), has_signal=True) == f"Risks are {words} here"


@pytest.mark.parametrize("column", ["age", "marker", "noise"])
def test_the_result_rests_only_on_the_column_that_is_ranked_first(column, tmp_path, edit):
    folder = shutil.copytree(FIXTURE, tmp_path / "run")
    edit(folder / "summary.json", lambda summary: summary["rests_on"].update(column=column))
    assert bool(reliance_words(open_report(folder).account)) == (column == "marker")


def test_nobody_is_asked_whether_age_is_known_in_time(account):
    own = changed(account, rests_on=replace(account.summary.rests_on, column="Age"))
    assert reliance_words(own) == "The result rests mostly on one column, 'Age'."


def test_many_missing_outcomes_are_said_to_leave_a_selected_group(account):
    assert "selected" not in Report(account).words()
    own = changed(account, flow=replace(account.summary.flow, n_read=140, n_unlabelled=70))
    assert "missing in 50% of the rows" in Report(own).words()
    assert "selected group" in headline_answer(own).sentences[0]


def test_the_flow_accounts_for_every_row_of_the_file():
    table = cohort(120).drop(columns="hospital")
    options = {"target": "outcome", "model": "logistic", "trials": 1, "folds": 2, "repeats": 1}
    study = covey.fit(table[:40], jobs=1, **options)
    new = table.assign(wave=np.arange(120) // 110)
    new.loc[50:52, "outcome"], new.loc[60, "age"] = None, 999
    validation = study.validate(new, where="wave=0")
    assert dict(validation.tables["flow"].to_numpy()[:6]) == {
        "Read": 120,
        "Left out for lack of a label": 3,
        "Left out: not eligible": 10,
        "Left out: no prediction": 1,
        "Left out: in development": 40,
        "Analysed": 66,
    }


def test_an_interval_that_spans_everything_is_explained_instead(account):
    anything = Figure(0.64, (0.0, 1.0))
    metrics = account.summary.metrics | {"recall": anything, "specificity": anything}
    words = " ".join(Report(changed(account, metrics=metrics)).words().split())
    assert "0.00 to 1.00" not in words
    assert "changes greatly from one fit to the next" in words
