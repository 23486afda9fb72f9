"""Figures keep their digits, however small or large a column's unit is."""

import numpy as np
import pandas as pd
import pytest

import covey


def fitted(unit, is_number=False):
    rng = np.random.default_rng(0)
    level = rng.normal(5, 1, 120)
    signal = level + rng.normal(size=120)
    table = pd.DataFrame({"level": level * unit, "y": signal * unit if is_number else signal > 5})
    return covey.fit(table, target="y", model="regression", folds=2, repeats=1, jobs=1)


def first_line(study, name):
    [section] = (own for own in study._report.sections if own.name == name)
    return section.parts[0].cells[0]


@pytest.mark.parametrize("unit", [1e-4, 1e9])
def test_an_effect_is_given_between_quartiles_where_one_unit_would_show_nothing(unit):
    _, per_unit, plain, _ = first_line(fitted(1), "coefficients")
    _, step, effect, _ = first_line(fitted(unit), "coefficients")
    high, low = (float(end) / unit for end in step.text.split(" against "))
    assert per_unit.text == "per unit"
    assert float(effect.text) == pytest.approx(plain.values[0] ** (high - low), rel=0.01)


def test_a_tiny_error_is_not_shown_as_zero():
    study = fitted(1e-7, is_number=True)
    shown = str(study).split("RMSE ")[1].split()[0]
    assert float(shown) == pytest.approx(study.summary()["metrics"]["rmse"]["estimate"], rel=0.06)
