"""What one change of a form does to the other choices."""

import pytest

from covey._options import FitOptions, PredictOptions
from covey.app._forms import Form
from covey.app._library import Library


@pytest.fixture
def library(tmp_path):
    return Library.open(tmp_path / "studies")


def test_the_fields_follow_the_kind_of_outcome(library):
    form = Form(FitOptions, library, "fit")
    form.fill({"target": "status", "positive": "died", "outcome": "classes"})
    assert form.first_fields == ["target", "positive"]
    form.edit({"do": "role", "name": "months", "value": "time"})
    assert form.values["outcome"] == "survival"
    assert form.first_fields == ["target", "time", "horizon", "positive"]
    form.edit({"do": "set", "name": "outcome", "value": "numeric"})
    assert form.values == {"target": "status", "outcome": "numeric"}
    assert form.first_fields == ["target"]


def test_an_answer_about_one_file_is_not_given_for_the_next(library):
    form = Form(PredictOptions, library, "predict")
    form.edit({"do": "set", "name": "explain", "value": "true"})
    form.edit({"do": "set", "name": "data", "value": "first"})
    form.edit({"do": "answer", "value": '{"keep": ["glucose"]}'})
    assert form.values == {"explain": True, "data": "first", "keep": ["glucose"]}
    form.edit({"do": "set", "name": "data", "value": "second"})
    assert form.values == {"data": "second"}
