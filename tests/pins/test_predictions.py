"""No change moves a prediction unnoticed."""

import numpy as np
import pytest

from tests.pins.record import NAMES, measure, recorded

# Another CPU sums in another order, and iterative solvers then stop a little elsewhere.
TOLERANCE = 2e-3
# Calibrated on a dozen subjects' loosely solved margins: one float32 rounding moves these by 0.015.
SENSITIVE = {("svm", "grouped probability of True"): 2e-2}


@pytest.mark.parametrize("name", NAMES)
def test_held_out_predictions_are_the_recorded_ones(name):
    found, expected = measure(name), recorded(name)
    assert found.keys() == expected.keys()
    for key, values in expected.items():
        advice = f"{key}. If that is meant, run: python -m tests.pins.record {name}"
        tolerance = SENSITIVE.get((name, key), TOLERANCE)
        np.testing.assert_allclose(found[key], values, rtol=0, atol=tolerance, err_msg=advice)
