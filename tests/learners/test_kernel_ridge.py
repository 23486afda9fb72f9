import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from covey.learners import KernelRidge

PENALTIES = np.array([0.001, 0.1, 10.0])


def table(n_rows):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n_rows, 4))
    return x, 50 + np.sin(x[:, 0]) + x[:, 1] * x[:, 2] + 0.1 * rng.normal(size=n_rows)


def textbook(x, numbers, new, penalty):
    """The dual equations, bordered for the intercept."""
    system = np.ones((len(x) + 1, len(x) + 1))
    system[1:, 1:], system[0, 0] = rbf_kernel(x, gamma=0.2) + penalty * np.eye(len(x)), 0
    solution = np.linalg.solve(system, np.r_[0, numbers])
    return solution[0] + rbf_kernel(new, x, gamma=0.2) @ solution[1:]


def test_every_penalty_gives_the_textbook_fit_and_its_leave_one_out_predictions():
    x, numbers = table(50)
    x[1] = x[0]
    ridge = KernelRidge(x[:40], numbers[:40], 0.2, seed=0)
    scores, left_out = ridge.model(PENALTIES).scores(x[40:]), ridge.left_out(PENALTIES)
    for at, penalty in enumerate(PENALTIES):
        expected = textbook(x[:40], numbers[:40], x[40:], penalty)
        np.testing.assert_allclose(scores[:, at], expected, atol=1e-4)
        for row in 0, 17:
            others = np.delete(np.arange(40), row)
            [expected] = textbook(x[others], numbers[others], x[[row]], penalty)
            assert left_out[row, at] == pytest.approx(expected, abs=1e-4)


def test_a_sample_of_centres_is_nearly_as_good_as_all_rows():
    x, numbers = table(700)
    model = KernelRidge(x[:600], numbers[:600], 0.2, seed=0).model(PENALTIES[1:2])
    assert len(model.centres) < 200
    difference = model.scores(x[600:])[:, 0] - textbook(x[:600], numbers[:600], x[600:], 0.1)
    assert difference.std() < 0.1 * numbers.std()
