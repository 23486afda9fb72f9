import numpy as np
import pytest

from covey.data import positive_class

NAMED = """
    1/0  1.0/0.0  +1/-1  True/False  yes/no  Y/N  t/f  case/control  Case/Ctrl  positive/negative
    +/-  HER2+/HER2-  died/survived  DIE/LIVE  Dead/Alive  event/censored  malignant/benign  T/N
    tumor/normal  abnormal/normal  responder/non-responder  affected/unaffected  1_yes/0_no
    tested_positive/tested_negative  recurrence-events/no-recurrence-events  AD/healthy
    stroke/no_stroke  relapse/relapse-free  not_survived/survived  sepsis/disease_control
    ja/nein  oui/non  sí/no  sim/não  Fall/Kontrolle  caso/control  décédé/vivant  smoker/never
    Presence/Absence  +ve/-ve  (+)/(-)  R/NR  unfavourable/favourable  有/无
"""


def default(names, counts):
    classes = np.array(sorted(names), object)
    labels = np.repeat([classes.tolist().index(name) for name in names], counts)
    return classes[positive_class(classes, labels, None)]


@pytest.mark.parametrize(
    "names", [*(pair.split("/") for pair in NAMED.split()), [1, 0], [True, False]]
)
def test_the_name_says_which_class_is_positive(names):
    assert default(names, [9, 2]) == default(names, [2, 9]) == names[0]


@pytest.mark.parametrize("pair", ["1/2", "ALL/AML", "M/F", "Rock/Mine", "1_female/2_male", "a/b"])
def test_where_the_names_say_nothing_it_is_the_rarer(pair):
    names = pair.split("/")
    assert [default(names, [2, 9]), default(names, [9, 2])] == names


def test_the_user_has_the_last_word():
    assert positive_class(np.array(["case", "control"]), np.array([0, 1]), "control") == 1
