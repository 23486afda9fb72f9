"""A normalised radial basis function network: clusters per class, then logistic regression."""

from dataclasses import dataclass

import numpy as np

from covey._storable import storable
from covey.learners._classic._base import ClassicLearner, Sample
from covey.learners._classic._cells import Slots, known_range, membership, softmax, typical_values
from covey.learners._classic._k_means import k_means
from covey.learners._classic._logistic import fit_logistic
from covey.learners._option_checks import positive_number, whole_number

_FARTHEST = 1e100  # standard deviations, whose square is still finite


@storable("rbf_basis")
@dataclass(frozen=True)
class Basis:
    """A naive Bayes density per cluster. Arrays of two axes have one row per cluster.

    `missing_terms` holds the log-density of the value that stands in for a missing one.
    """

    sizes: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    log_priors: np.ndarray
    means: np.ndarray
    deviations: np.ndarray
    log_frequencies: np.ndarray
    missing_terms: np.ndarray

    def posteriors(self, values: np.ndarray) -> np.ndarray:
        """Each row's share in each cluster: (n_clusters, n_rows)."""
        nominal, missing = self.sizes > 0, values != values
        standard = np.where(missing, 0.0, (values - self.centre) / self.scale).T[~nominal]
        standard = standard.clip(-_FARTHEST, _FARTHEST)
        # The Gaussians' exponents, multiplied out so that matrix products sum them.
        inverse = self.deviations**-2.0
        scores = (self.means * inverse) @ standard - (inverse / 2) @ np.square(standard)
        at_zero = _log_gaussian(0.0, self.means, self.deviations)
        scores += (self.log_priors + at_zero.sum(axis=1))[:, None]
        if missing.any():
            corrections = self.missing_terms.copy()
            corrections[:, ~nominal] -= at_zero
            scores += corrections @ missing.T
        if nominal.any():
            slots = Slots(self.sizes[nominal]).of(values[:, nominal]).T
            for score, log_frequencies in zip(scores, self.log_frequencies, strict=True):
                score += log_frequencies.take(slots).sum(axis=0)
        return softmax(scores)


@storable("rbf_network_model")
@dataclass(frozen=True)
class RBFNetworkModel:
    """`weights` has a row per declared class, and a class without rows has no finite intercept."""

    basis: Basis
    weights: np.ndarray
    intercepts: np.ndarray

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        return softmax(self.weights @ self.basis.posteriors(values) + self.intercepts[:, None]).T


@storable("rbf_network")
class RBFNetwork(ClassicLearner):
    """Logistic regression on each row's share in a few clusters of every class.

    Parameters
    ----------
    n_clusters : int, default=2
        The clusters that k-means looks for in each class.
    ridge : float, default=1e-8
        The penalty on the squared weights of the regression.
    min_std : float, default=0.1
        The least width of a cluster, in standard deviations of the column.
    seed : int, default=1
        Chooses the rows that k-means starts from.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = RBFNetwork().fit(X[::2], y[::2])
    >>> model.predict(X[[1, 51, 101]]).tolist()
    [0, 1, 2]
    """

    _has_fences = True

    def __init__(
        self, n_clusters: int = 2, *, ridge: float = 1e-8, min_std: float = 0.1, seed: int = 1
    ) -> None:
        self.n_clusters = n_clusters
        self.ridge = ridge
        self.min_std = min_std
        self.seed = seed

    def _learn(self, sample: Sample) -> RBFNetworkModel:
        n_clusters, seed = whole_number(self, "n_clusters"), whole_number(self, "seed", 0)
        ridge, min_std = positive_number(self, "ridge"), positive_number(self, "min_std")
        has_rows = np.bincount(sample.labels, minlength=sample.n_classes) > 0
        labels, n_present = (has_rows.cumsum() - 1)[sample.labels], int(has_rows.sum())
        basis = _fit_basis(sample, labels, n_present, n_clusters, min_std, seed)

        posteriors = basis.posteriors(sample.values)
        centre, scale = _standardisation(posteriors.T)
        features = np.ones((1 + len(posteriors), len(sample)))
        features[1:] = (posteriors - centre[:, None]) / scale[:, None]
        # Weights are measured from the last declared class. If that has no rows it is free to
        # sit at the mean of the others, which is where the penalty is least.
        penalty = ridge * (np.eye(n_present - 1) - (0.0 if has_rows[-1] else 1 / n_present))
        fitted = np.zeros((n_present, len(features)))
        fitted[:-1] = fit_logistic(features, labels, n_present, penalty)

        weights = np.zeros((sample.n_classes, len(posteriors)))
        intercepts = np.full(sample.n_classes, -np.inf)
        weights[has_rows] = fitted[:, 1:] / scale
        intercepts[has_rows] = fitted[:, 0] - weights[has_rows] @ centre
        return RBFNetworkModel(basis, weights, intercepts)


def _fit_basis(
    sample: Sample, labels: np.ndarray, n_classes: int, n_clusters: int, min_std: float, seed: int
) -> Basis:
    sizes, nominal = sample.sizes, sample.sizes > 0
    centre, scale = np.zeros(len(sizes)), np.ones(len(sizes))
    centre[~nominal], scale[~nominal] = _standardisation(sample.columns[~nominal].T)
    rows = (sample.values - centre) / scale
    fillers = typical_values(rows, sizes, labels, n_classes)
    rows = np.where(rows == rows, rows, fillers[labels])

    clusters = np.empty(len(rows), np.int64)
    owners: list[int] = []
    for label in range(n_classes):
        members = labels == label
        found = k_means(rows[members], sizes, n_clusters, seed)
        clusters[members] = found + len(owners)
        owners += [label] * (found.max() + 1)
    class_rows, cluster_rows = np.bincount(labels)[owners], np.bincount(clusters)
    # A cluster's add-one share of its class, times the class's rows.
    priors = (cluster_rows + 1) / (class_rows + np.bincount(owners)[owners]) * class_rows

    numeric = rows[:, ~nominal]
    means, squares = _moments(numeric, clusters, cluster_rows)
    deviations = np.sqrt(squares / cluster_rows[:, None])
    class_squares = _moments(numeric, labels, np.bincount(labels))[1][owners]
    class_deviations = np.sqrt(class_squares / np.maximum(class_rows - 1, 1)[:, None])
    deviations = np.where(deviations > min_std, deviations, np.maximum(class_deviations, min_std))

    slots = Slots(sizes[nominal])
    counts = slots.counts(slots.of(rows[:, nominal]), clusters, len(owners))
    log_frequencies = slots.log_frequencies(counts, 1.0).T.copy()
    missing_terms = fillers[owners]
    missing_terms[:, ~nominal] = _log_gaussian(missing_terms[:, ~nominal], means, deviations)
    modes = slots.of(missing_terms[:, nominal])
    missing_terms[:, nominal] = log_frequencies[np.arange(len(owners))[:, None], modes]
    return Basis(
        sizes, centre, scale, np.log(priors), means, deviations, log_frequencies, missing_terms
    )


def _standardisation(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and sample deviation. A constant column gets exactly its value, and 1."""
    low, span = known_range(values)
    known = values == values
    n_known = np.maximum(known.sum(axis=0), 1)
    offsets = np.where(known, values - low, 0.0)
    mean = offsets.sum(axis=0) / n_known
    variance = np.square((offsets - mean) * known).sum(axis=0) / np.maximum(n_known - 1, 1)
    return low + mean, np.where((span > 0) & (variance > 0), np.sqrt(variance), 1.0)


def _moments(
    numeric: np.ndarray, groups: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's means, and its sums of squares about them."""
    members = membership(groups, len(counts))
    means = members @ numeric / counts[:, None]
    return means, members @ np.square(numeric - means[groups])


def _log_gaussian(
    value: float | np.ndarray, means: np.ndarray, deviations: np.ndarray
) -> np.ndarray:
    return -np.square((value - means) / deviations) / 2 - np.log(deviations)
