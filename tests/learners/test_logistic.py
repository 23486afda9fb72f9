import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

from covey.learners._logistic import COSTS, LogisticPath


@pytest.mark.parametrize(("n_columns", "n_classes"), [(8, 2), (8, 4), (300, 3)])
@pytest.mark.parametrize("cost", [COSTS[1], 1.0, 16.0])
def test_probabilities_match_scikit_learn(n_columns, n_classes, cost):
    X, y = make_classification(
        160, n_columns, n_informative=5, n_classes=n_classes, flip_y=0.1, random_state=0
    )
    ours = LogisticPath(X[:120], y[:120], n_classes).model(cost).scores(X[120:])
    # With two classes scikit-learn penalises one vector, the difference of our two.
    reference = LogisticRegression(C=cost * (2 if n_classes == 2 else 1), tol=1e-9, max_iter=5000)
    expected = reference.fit(X[:120], y[:120]).predict_proba(X[120:])
    np.testing.assert_allclose(softmax(ours, axis=1), expected, atol=0.02)


def test_constant_columns_give_the_class_shares_and_an_absent_class_nothing():
    scores = LogisticPath(np.zeros((40, 1)), np.repeat([0, 2], [10, 30]), 3).model(1.0)
    probabilities = softmax(scores.scores(np.zeros((1, 1))))
    np.testing.assert_allclose(probabilities, [[0.25, 0, 0.75]], atol=0.01)
