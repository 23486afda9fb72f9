import numpy as np
import pandas as pd
import pytest

import covey
from covey import CoveyError, OpenQuestions
from covey.data import task_of
from covey.outcomes.survival._status import Coding
from tests.outcomes.survival.cohorts import cohort


def task(frame, time="months", target="status", groups=None, **options):
    dataset = covey.read(frame, target=target, groups=groups, aside={"time": time})
    return task_of(dataset, **options)


def coding(name, values, **options):
    found = Coding.of(pd.Series(values, name=name), **options)
    return found.event, found.competing


@pytest.mark.parametrize(
    ("name", "values", "event"),
    [
        ("status", ["0", "1"], "1"),
        ("status", ["1"], "1"),
        ("death", ["no", "yes"], "yes"),
        ("event", ["False", "True"], "True"),
        ("vital_status", ["Alive", "Dead"], "Dead"),
        ("OS_STATUS", ["0:LIVING", "1:DECEASED"], "1:DECEASED"),
        ("survival_status", ["0", "1"], "1"),
        ("alive", ["alive", "dead"], "dead"),
        ("outcome", ["censored", "transplant"], "transplant"),
        ("outcome", ["alive", "lost to follow-up", "died"], "died"),
        ("CNSR", ["0", "1", "2"], "0"),
    ],
)
def test_words_and_codes_that_say_which_is_the_event(name, values, event):
    assert coding(name, values) == ((event,), ())


@pytest.mark.parametrize(
    ("name", "values", "options"),
    [
        ("status", ["1", "2"], {}),
        ("censored", ["0", "1"], {}),
        ("alive", ["no", "yes"], {}),
        ("arm", ["a", "b"], {}),
        ("status", ["0", "1", "2"], {}),
        ("status", ["0", "1", "2"], {"positive": "2"}),
        ("status", ["1", "2", "3"], {"positive": "2"}),
        ("first", ["censored", "death", "progression"], {"positive": "progression"}),
        ("first", ["death", "progression"], {"positive": "progression"}),
    ],
)
def test_a_doubtful_status_is_a_question_that_each_answer_settles(name, values, options):
    with pytest.raises(OpenQuestions) as asked:
        coding(name, values, **options)
    answers = asked.value.questions[0].answers
    readings = {coding(name, values, **own.added_to(options)) for own in answers}
    assert len(readings) == len(answers) > 1


def test_options_name_the_event_and_its_rivals():
    values = ["0", "1", "2"]
    assert coding("status", ["1", "2"], positive=2) == (("2",), ())
    assert coding("status", values, positive="2", competing=["1"]) == (("2",), ("1",))
    assert coding("status", values, competing=["1"]) == (("2",), ("1",))
    assert coding("status", values, positive="1,2") == (("1", "2"), ())
    with pytest.raises(CoveyError, match="--competing names 'dead', but 'status' holds"):
        coding("status", values, positive="2", competing=["dead"])
    with pytest.raises(CoveyError, match="only one meaning"):
        coding("status", values, positive="2", competing=["2"])
    with pytest.raises(CoveyError, match="No row has an event"):
        coding("status", ["0"])


def test_two_dates_are_the_days_between_them():
    frame = cohort()
    start = pd.Timestamp("2010-03-01") + pd.to_timedelta(np.arange(300) * 3, "D")
    days = frame.pop("months") * 30
    frame = frame.assign(seen=start, last=start + pd.to_timedelta(days, "D"))
    read = task(frame, time=["seen", "last"])
    np.testing.assert_array_equal(read.labels[:, 0], days)
    assert read.feature_names == ["age", "marker", "stage", "noise"]
    assert read.outcome.horizon in (730, 1095)
    with pytest.raises(CoveyError, match="below zero"):
        task(frame, time=["last", "seen"])
    with pytest.raises(CoveyError, match="blank mostly in rows without the event"):
        task(frame.assign(last=frame["last"].where(frame["status"] == 1)), time=["seen", "last"])


def test_a_horizon_is_chosen_and_said_or_else_checked():
    read = task(cohort())
    assert (read.labels[:, 0] == 0).any()
    assert read.outcome.horizon == 36
    assert any("by 36 months" in own.text for own in read.findings)
    for horizon, reason in (109, "goes beyond it in"), (0, "above 0"):
        with pytest.raises(CoveyError, match=reason):
            task(cohort(), horizon=horizon)
    with pytest.raises(CoveyError, match=r"happens by then in no row.*would do"):
        task(cohort().eval("months = months + 5"), horizon=3)


def test_another_outcome_is_no_predictor():
    frame, rng = cohort(), np.random.default_rng(1)
    sooner = rng.random(300) < 0.3
    frame["v7"] = np.where(sooner, np.floor(frame["months"] * rng.random(300)), frame["months"])
    frame["v8"] = 1 * sooner
    frame["cause"] = np.where(frame["status"] == 1, rng.choice(["heart", "lung"], 300), None)
    assert task(frame).feature_names == ["age", "marker", "stage", "noise"]
    with pytest.raises(OpenQuestions, match="named like the time or status of another outcome"):
        task(cohort().assign(PFS_STATUS=1 * sooner))


def test_delayed_entry_and_changing_predictors_are_refused():
    frame, rng = cohort().query("months > 1"), np.random.default_rng(1)
    late = frame.assign(entry=np.floor(frame["months"] * rng.random(len(frame))))
    late.iloc[0, -1] = 200  # a typo
    for time in "months", ["entry", "months"]:
        with pytest.raises(CoveyError, match="delayed entry"):
            task(late, time=time)
    earlier = frame.assign(months=frame["months"] // 2, status=0, marker=frame["marker"] / 2)
    visits = pd.concat([earlier, frame]).rename_axis("patient").reset_index()
    with pytest.raises(CoveyError, match="predictors that change over time"):
        task(visits, groups="patient")


def test_a_status_beside_a_follow_up_time_is_a_question():
    frame = cohort().rename(columns={"months": "os_months"})
    with pytest.raises(OpenQuestions) as asked:
        task_of(covey.read(frame, target="status"))
    assert asked.value.questions[0].answers[0].arguments == ["--time", "os_months"]


def test_a_code_among_the_times_is_no_follow_up():
    table = cohort()
    table.loc[:19, "months"] = 999
    task = task_of(covey.read(table, target="status", aside={"time": ["months"]}))
    assert len(task) == 280 and task.labels[:, 0].max() < 120
