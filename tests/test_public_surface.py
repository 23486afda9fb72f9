import inspect

import pytest

import covey

PACKAGES = [covey, covey.learners, covey.optimize, covey.plots, covey.stats]


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.__name__)
def test_every_public_name_exists_and_is_documented(package):
    for name in package.__all__:
        assert inspect.getdoc(getattr(package, name)), name
