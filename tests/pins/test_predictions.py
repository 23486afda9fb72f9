"""No change moves a prediction unnoticed."""

import numpy as np
import pytest

from tests.pins.record import NAMES, measure, recorded

# Another CPU sums in another order, and iterative solvers then stop a little elsewhere.
TOLERANCE = 2e-3


@pytest.mark.parametrize("name", NAMES)
def test_held_out_predictions_are_the_recorded_ones(name):
    found, expected = measure(name), recorded(name)
    assert found.keys() == expected.keys()
    for key, values in expected.items():
        advice = f"{key}. If that is meant, run: python -m tests.pins.record {name}"
        np.testing.assert_allclose(found[key], values, rtol=0, atol=TOLERANCE, err_msg=advice)
