import warnings
from functools import cache

import pytest

import covey
from tests.fitted.studies import OUTCOMES, table_for


@pytest.fixture(scope="session")
def studied(tmp_path_factory):
    """The saved study of an outcome by a model, which is fitted once."""

    @cache
    def study(outcome, model):
        options = {"folds": 2, "repeats": 1, "jobs": 1, **OUTCOMES[outcome]}
        if model == "regression":
            options |= {"spline": ["age"], "log": ["marker"]}
        folder = tmp_path_factory.mktemp(f"{outcome}-{model}")
        with warnings.catch_warnings(action="ignore", category=covey.CoveyWarning):
            return covey.fit(table_for(outcome), model=model, out=folder, **options)

    return study
