"""Fast NumPy stand-ins for covey's models, which fit all the folds of a study at once.

Like covey's, they choose a setting by its calibrated log-loss on inner folds, and keep that
calibration. A learner takes the table, the classes as 0/1 columns and a mask of training rows for
each fit. For each setting it gives a function from rows to features, and each fit's weights.
"""

import numpy as np
from scipy import special
from scipy.spatial.distance import cdist

from covey.learners import Calibrator, assign_folds

N_INNER = 3


def with_ones(X):
    return np.column_stack([X, np.ones(len(X))])


def ridge(X, Y, masks):
    """Penalised least squares: a stable learner."""
    A = with_ones(X)
    weighted = masks[:, None, :] * A.T
    grams, moments = weighted @ A, weighted @ Y
    penalty = np.diag(np.append(np.ones(X.shape[1]), 1e-9))
    for strength in 1, 30, 1000:
        yield with_ones, np.linalg.solve(grams + strength * penalty, moments)


def discriminants(X, Y, masks):
    """The weights of a diagonal discriminant, the class means, and each column's F ratio."""
    members = masks[:, None, :] * Y.T
    counts = members.sum(axis=2)[..., None] + 1e-9
    centre = (masks @ X / masks.sum(axis=1)[:, None])[:, None]
    means = members @ X / counts
    between = (counts * (means - centre) ** 2).sum(axis=1) / counts.sum(axis=1)
    within = masks @ X**2 / counts.sum(axis=1) - centre[:, 0] ** 2 - between + 0.05
    return (means - centre) / within[:, None], (means + centre) / 2, between / within, counts


def as_weights(slopes, midpoints, counts):
    intercepts = np.log(counts) - (slopes * midpoints).sum(axis=2, keepdims=True)
    return np.concatenate([slopes, intercepts], axis=2).transpose(0, 2, 1)


def selector(X, Y, masks):
    """A diagonal discriminant of the few best columns: an unstable learner."""
    slopes, midpoints, ratios, counts = discriminants(X, Y, masks)
    ranked = -np.sort(-ratios, axis=1)
    for kept in 1, 3, min(10, X.shape[1]):
        chosen = ratios >= ranked[:, kept - 1, None]
        yield with_ones, as_weights(slopes * chosen[:, None], midpoints, np.ones_like(counts))


def bayes(X, Y, masks):
    """Naive Bayes, which is neither tuned nor calibrated, and so is too sure of itself."""
    slopes, midpoints, _, counts = discriminants(X, Y, masks)
    yield with_ones, as_weights(slopes, midpoints, counts)


def kernel(X, Y, masks):
    """Closeness to each class under a radial kernel: a learner that can memorise a group."""
    members = masks[..., None] * Y
    weights = members / (members.sum(axis=1, keepdims=True) + 1e-9)
    for gamma in 0.5 / X.shape[1], 3 / X.shape[1]:
        yield (lambda rows, g=gamma: np.exp(-g * cdist(rows, X, "sqeuclidean"))), weights


LEARNERS = {learner.__name__: learner for learner in (ridge, selector, bayes, kernel)}


def fit_all(name, X, y, groups, trains, rng):
    """Each fit's probabilities for the rows of `X`, and the last fit's ``predict_proba``."""
    centre, spread = X.mean(axis=0), X.std(axis=0) + 1e-9  # blind to the labels
    X, Y, rows = (X - centre) / spread, np.eye(y.max() + 1)[y], np.arange(len(y))
    if name == "bayes":
        features, weights = next(bayes(X, Y, trains.astype(float)))
        return special.softmax(features(X) @ weights, axis=2), lambda new: special.softmax(
            features((new - centre) / spread) @ weights[-1], axis=1
        )
    draws = [assign_folds(y, N_INNER, rng, groups) for _ in range(min(7, len(trains)))]
    inner = np.resize(draws, trains.shape)
    # For each fit, a mask without each inner fold, and then one with them all.
    masks = trains[:, None] & (inner[:, None] != np.arange(N_INNER + 1)[:, None])
    settings = list(LEARNERS[name](X, Y, masks.reshape(-1, len(y)).astype(float)))
    scores = np.array([features(X) @ weights for features, weights in settings])
    scores = scores.reshape(len(settings), *masks.shape, -1)
    probabilities = []
    for fit, train in enumerate(trains):
        held_out = scores[:, fit, inner[fit, train], rows[train]]
        tried = list(map(Calibrator(y[train], Y.shape[1]).fit, held_out))
        best = int(np.argmin([loss for _, loss in tried]))
        calibration = tried[best][0]
        probabilities.append(calibration.apply(scores[best, fit, -1]))
    features, weights = settings[best]
    return probabilities, lambda new: calibration.apply(
        features((new - centre) / spread) @ weights[-1]
    )
