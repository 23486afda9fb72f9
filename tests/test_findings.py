import pickle

import pytest

from covey import CoveyError, OpenQuestions
from covey._findings import Answer, ask, asking_at_once, note, question

MARK = question("decimal", "Which mark?", Answer.of("A comma", decimal=","))
TIME = question(
    "afterwards", "Is it known?", Answer.of("No", drop=["v 12"]), columns=["v 12"], private="Row 7."
)


def test_each_door_spells_an_answer_in_its_own_way():
    answer = Answer.of("", keep=["a b", "c"], ids="n", log_cpm=True, missing=["-9"])
    assert answer.spelled("command") == "--keep 'a b' --keep c --id n --log-cpm --missing=-9"
    assert answer.spelled("python") == "keep=['a b', 'c'], ids='n', log_cpm=True, missing=['-9']"


def test_an_answer_adds_to_lists_and_replaces_the_rest():
    answer = Answer.of("", drop=["b"], missing=["b=9"], positive="2")
    given = {"drop": "a", "missing": {"a": [0, 1]}, "positive": None}
    expected = {"drop": ["a", "b"], "missing": ["a=0", "a=1", "b=9"], "positive": "2"}
    assert answer.added_to(given) == expected


def test_rows_are_named_only_on_the_screen():
    assert "Row 7" not in TIME.worded()
    assert "Row 7" in TIME.worded(private=True) and "Row 7" in str(OpenQuestions([TIME]))


def test_only_questions_are_raised_and_they_survive_pickling():
    ask([note("constant", "It is constant.")])
    with pytest.raises(ValueError, match=r"drop=\['v 12'\]") as caught:
        ask([note("constant", "It is constant."), TIME])
    assert pickle.loads(pickle.dumps(caught.value)).questions == (TIME,)


@pytest.mark.parametrize("ends_badly", [False, True])
def test_a_question_that_another_hides_comes_with_it(ends_badly):
    def attempt(options):
        ask([MARK] * ("decimal" not in options))
        ask([TIME] * ("drop" not in options))
        if ends_badly:
            raise CoveyError("No usable feature.")

    with pytest.raises(OpenQuestions) as caught:
        asking_at_once(attempt, {})
    assert caught.value.questions == (MARK, TIME)
