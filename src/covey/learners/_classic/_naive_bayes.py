"""Naive Bayes with add-one counts and Gaussians rounded to each column's precision."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from covey._storable import storable
from covey.learners._classic._base import ClassicLearner, Sample
from covey.learners._classic._cells import Slots, membership, softmax
from covey.learners._option_checks import positive_number

_DEFAULT_PRECISION = 0.01
_SMALLEST_MASS = 1e-75


@storable("naive_bayes_model")
@dataclass(frozen=True)
class NaiveBayesModel:
    """`means` and `deviations` are (n_classes, n_numeric), in units of the column's precision."""

    sizes: np.ndarray
    log_priors: np.ndarray
    log_frequencies: np.ndarray
    precisions: np.ndarray
    means: np.ndarray
    deviations: np.ndarray

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        nominal = self.sizes > 0
        scores = self.log_priors[:, None].repeat(len(values), axis=1)
        slots = Slots(self.sizes[nominal]).of(values[:, nominal]).T
        steps = np.rint(values[:, ~nominal] / self.precisions).T
        for label, score in enumerate(scores):
            score += self.log_frequencies[:, label].take(slots).sum(axis=0)
            if len(steps):
                score += self._log_masses(steps, label)
        return softmax(scores).T

    def _log_masses(self, steps: np.ndarray, label: int) -> np.ndarray:
        offsets = steps - self.means[label, :, None]
        deviations = self.deviations[label, :, None]
        # The normal mass of the interval that rounds to the value, as in WEKA.
        masses = ndtr((offsets + 0.5) / deviations) - ndtr((offsets - 0.5) / deviations)
        # fmin turns the NaN of a missing value into a mass of 1, which counts for nothing.
        return np.log(np.maximum(np.fmin(masses, 1.0), _SMALLEST_MASS)).sum(axis=0)


@storable("naive_bayes")
class NaiveBayes(ClassicLearner):
    """Naive Bayes for numeric and nominal columns together. Missing values are skipped.

    A numeric column is normal within each class. Its values are rounded to the mean gap between
    its distinct values, so that a column with no spread in a class does no harm.

    Parameters
    ----------
    alpha : float, default=1.0
        Added to the count of every class and of every nominal value.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = NaiveBayes().fit(X[::2], y[::2])
    >>> model.predict(X[[1, 51, 101]]).tolist()
    [0, 1, 2]
    """

    _has_fences = True

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha

    def _learn(self, sample: Sample) -> NaiveBayesModel:
        alpha = positive_number(self, "alpha")
        labels, n_classes, nominal = sample.labels, sample.n_classes, sample.sizes > 0
        priors = np.bincount(labels, minlength=n_classes) + alpha
        slots = Slots(sample.sizes[nominal])
        counts = slots.counts(slots.of(sample.values[:, nominal]), labels, n_classes)

        numeric = sample.values[:, ~nominal]
        precisions = _precisions(numeric)
        known = numeric == numeric
        steps = np.where(known, np.rint(numeric / precisions), 0.0)
        members = membership(labels, n_classes)
        n_known = np.maximum(members @ known, 1)
        means = members @ steps / n_known
        variances = members @ (np.square(steps - means[labels]) * known) / n_known
        return NaiveBayesModel(
            sample.sizes,
            np.log(priors / priors.sum()),
            slots.log_frequencies(counts, alpha),
            precisions,
            means,
            np.maximum(np.sqrt(variances), 1 / 6),  # three deviations reach the next value's edge
        )


def _precisions(numeric: np.ndarray) -> np.ndarray:
    """The mean gap between the distinct values of each column."""
    ordered = np.sort(numeric.T, axis=1)
    n_gaps = (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1)
    spans = np.fmax.reduce(ordered, axis=1) - ordered[:, 0]
    return np.where(n_gaps > 0, spans / np.maximum(n_gaps, 1), _DEFAULT_PRECISION)
