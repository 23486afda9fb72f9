"""What the command would ask or leave out, ``evaluate`` asks."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import covey
from covey import OpenQuestions
from tests.data.studies import cohort, survival

pytestmark = pytest.mark.filterwarnings("ignore::covey.CoveyWarning")


def evaluate(X, y, model=None, **options):
    model = model or LogisticRegression(solver="liblinear")
    return covey.evaluate(model, X, y, cv=3, n_repeats=1, metric="roc_auc", **options)


@pytest.fixture
def noise():
    rng = np.random.default_rng(0)
    return cohort(rng, 200, 0).drop(columns=["sex", "outcome"]), *survival(rng)[1:]


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray])
@pytest.mark.parametrize("leak", ["label", "time", "date"])
def test_a_leak_is_a_question_that_each_answer_settles(noise, leak, form):
    X, days, event = noise
    dates = (pd.Timestamp("2015-01-01") + pd.to_timedelta(days, "D")).strftime("%Y%m%d")
    X = form(X.assign(v={"label": event, "time": days, "date": dates.astype(int)}[leak]))
    with pytest.raises(OpenQuestions) as caught:
        evaluate(X, event)
    (asked,) = caught.value.questions
    dropped, kept = (evaluate(X, event, **answer.options) for answer in asked.answers)
    assert not dropped.better_than_chance and (kept.estimate > 0.8 or leak == "date")


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray])
def test_copies_stay_in_one_fold(noise, form):
    X, y = form(pd.concat([noise[0]] * 2, ignore_index=True)), np.tile(noise[2], 2)
    assert not evaluate(X, y, KNeighborsClassifier(1)).better_than_chance
    assert evaluate(X, y, KNeighborsClassifier(1), groups="none").better_than_chance


def test_codes_are_asked_about_at_once(noise):
    X, _, event = noise
    X = X.assign(bmi=X.bmi.mask(X.index % 9 == 0, 0))
    with pytest.raises(OpenQuestions) as caught:
        evaluate(X, event + 1)
    first, second = (own.answers[0].options for own in caught.value.questions)
    assert first | second == {"missing": ["bmi=0"], "positive": 2}
    model = covey.CoveyClassifier("logistic", n_trials=1)
    assert evaluate(X, event + 1, model, **first | second).positive == 2


def test_a_named_batch_is_compared_within(noise):
    X, _, event = noise
    batch = np.where(np.arange(200) % 8, event, 1 - event)
    X = X.assign(marker=X.marker + 3 * batch)
    assert evaluate(X, event).estimate > 0.75
    assert not evaluate(X, event, batch=batch).better_than_chance
