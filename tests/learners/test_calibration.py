import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.metrics import log_loss

from covey.learners._calibration import calibrate


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(("signal", "prior"), [(0.5, 1.0), (30.0, 1.0), (30.0, 0.5)])
def test_it_reaches_the_optimum_of_platts_smoothed_loss(n_classes, signal, prior):
    rng = np.random.default_rng(0)
    labels = rng.integers(n_classes, size=90)
    own = np.eye(n_classes)[labels]
    scores = rng.normal(size=own.shape) + signal * own
    doubt = prior / (np.bincount(labels) + 2 * prior)[labels, None]
    targets = own * (1 - doubt) + (1 - own) * doubt / (n_classes - 1)

    def logs(point):
        return log_softmax(point[0] * scores + point[1:], axis=1)

    best = minimize(lambda point: -(targets * logs(point)).sum(), np.zeros(n_classes + 1)).x
    for unit in (1.0, 1e-5):
        calibration, loss = calibrate(scores * unit + 1, labels, prior)
        probabilities = calibration.apply(scores * unit + 1)
        np.testing.assert_allclose(probabilities, np.exp(logs(best)), atol=1e-3)
        assert loss == pytest.approx(log_loss(labels, probabilities))


@pytest.mark.parametrize("slope", [-1.0, 0.0])
def test_backward_or_constant_scores_give_the_class_shares(slope):
    labels = np.repeat([0, 1], [75, 25])
    calibration, _ = calibrate(slope * np.eye(2)[labels], labels)
    assert calibration.slope == 0
    np.testing.assert_allclose(calibration.apply(np.eye(2))[:, 1], 0.25, atol=0.005)


def test_scores_that_are_not_finite_give_a_loss_of_nan():
    assert np.isnan(calibrate(np.array([[0, 1.0], [np.nan, 0]]), np.array([1, 0]))[1])
