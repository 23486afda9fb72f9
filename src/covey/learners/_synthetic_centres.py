"""Kernel models whose centres are nobody's rows.

An SVM or a kernel ridge regression is a weighted sum of bumps, one around each of some training
rows. Here the bumps move to the blurred means of at least five subjects, and their weights are
fitted by least squares to what the original says of the rows and of crosses between them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey._privacy import FEWEST_ROWS
from covey.fitted import KernelExpansion, Machine, radial_basis

# Each number of centres is tried in turn, until the scores differ by so small a share of their
# spread. A closer copy would cost time, and keep more of each row.
_CENTRES = (100, 450, 1500)
_TOLERANCE = 0.03
_CROSSES_PER_CENTRE = 4
_MOST_ROWS = 4000
_MOST_WEIGHTS = 4_000_000
_MOST_SLOPES = 30
_BLUR = 0.5  # in deviations of the rows from their clusters' means
_LEAST_RIDGE = 1e-9
_FINE_BLUR, _FINE_RIDGE = 1.5, 1e-13

RowModel = KernelExpansion | Machine


class Clusters(NamedTuple):
    """Some `rows`, and the number of the cluster that each belongs to."""

    rows: np.ndarray
    numbers: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, rows: np.ndarray, subjects: np.ndarray) -> "Clusters":
        """Halve the `rows` across their widest direction, while each half keeps five subjects."""
        subjects = np.unique(subjects[rows], return_inverse=True)[1]
        points = _means(x[rows], subjects)
        numbers, pending, count = np.empty(len(points), int), [np.arange(len(points))], 0
        while pending:
            own = pending.pop()
            if len(own) < 2 * FEWEST_ROWS:
                numbers[own], count = count, count + 1
                continue
            centred = points[own] - points[own].mean(axis=0)
            places = centred @ centred[np.einsum("ij,ij->i", centred, centred).argmax()]
            order = own[np.argsort(centred @ (places @ centred), kind="stable")]
            half = len(own) // FEWEST_ROWS // 2 * FEWEST_ROWS + len(own) % FEWEST_ROWS // 2
            pending += [order[:half], order[half:]]
        return cls(rows, numbers[subjects])


def with_synthetic_centres(
    models: Sequence[RowModel],
    x: np.ndarray,
    clusters: Clusters,
    strata: np.ndarray,
    rng: np.random.Generator,
) -> list[KernelExpansion]:
    """Stand-ins for `models`, which read the training rows `x` through the same radial kernel."""
    gamma, means = models[0].gamma, _means(x[clusters.rows], clusters.numbers)
    # A number is read to more digits than a class, often from columns that move together, as in a
    # spectrum. So its copy is judged mostly where rows can lie, and its centres spread further.
    is_fine = isinstance(models[0], KernelExpansion) and len(x) > x.shape[1]
    deviations = (x[clusters.rows] - means[clusters.numbers]).std(axis=0)
    blur = (_FINE_BLUR if is_fine else _BLUR) * deviations
    slopes = _along_slopes(models, x[clusters.rows])
    ends = np.cumsum([len(model.intercepts) for model in models])
    # With far fewer weights than the rows have cells, the cells cannot be solved for.
    most = min(x.size // 4, max(_CENTRES[1], len(clusters.rows)), _MOST_WEIGHTS // ends[-1])
    ridge = _FINE_RIDGE if is_fine else _LEAST_RIDGE
    for count in sorted({min(count, max(most, 1)) for count in _CENTRES}):
        drawn = means[np.resize(rng.permutation(len(means)), count)]
        centres = np.vstack([drawn + blur * rng.standard_normal(drawn.shape), slopes])
        centres = centres.astype(np.float32).astype(float)  # which halves the file
        crosses = _crosses(x, strata, _CROSSES_PER_CENTRE * len(centres), rng)
        rows = x[rng.permutation(len(x))[:_MOST_ROWS]]
        if is_fine:
            crosses = np.vstack([crosses[::10], _neighbours(x, len(crosses), rng), rows, rows])
        probes = np.vstack([rows, crosses])
        wanted = np.hstack([_sums(model, probes) for model in models])
        weights, intercepts, error = _least_squares(gamma, centres, probes, wanted, ridge)
        if error <= _TOLERANCE:
            break
        ridge += 0.01 * error**4  # what cannot be copied acts as noise
    parts = zip(np.split(weights, ends[:-1], 1), np.split(intercepts, ends[:-1]), strict=True)
    return [KernelExpansion(gamma, centres, own.copy(), offsets) for own, offsets in parts]


def _sums(model: RowModel, x: np.ndarray) -> np.ndarray:
    return model.decisions(x) if isinstance(model, Machine) else model.scores(x)


def _means(x: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    counts = np.bincount(numbers)
    sums = np.add.reduceat(x[np.argsort(numbers, kind="stable")], np.cumsum(counts) - counts)
    return sums / counts[:, None]


def _along_slopes(models: Sequence[RowModel], x: np.ndarray) -> np.ndarray:
    """Pairs of centres astride the mean, along the directions in which the scores rise fastest.

    Their differences are a linear model, which among many columns is most of an SVM.
    """
    mean, step = x.mean(axis=0), 0.1 / np.sqrt(models[0].gamma)
    axes = np.linalg.qr((x - mean).T)[0].T if len(x) < len(mean) else np.eye(len(mean))
    moved = mean + step * axes
    rises = np.hstack([_sums(own, moved) - _sums(own, 2 * mean - moved) for own in models])
    directions, sizes, _ = np.linalg.svd(rises, full_matrices=False)
    steps = step * directions.T[sizes > _TOLERANCE * sizes[0]][:_MOST_SLOPES] @ axes
    return np.vstack([mean + steps, mean - steps])


def _crosses(x: np.ndarray, strata: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Rows with half their cells from another row, which half the time is of the same stratum."""
    first, any_other = rng.integers(len(x), size=(2, count))
    sizes, order = np.bincount(strata), np.argsort(strata, kind="stable")
    own = strata[first]
    alike = order[(np.cumsum(sizes) - sizes)[own] + rng.integers(sizes[own])]
    second = np.where(rng.random(count) < 0.5, alike, any_other)
    is_taken = rng.random((count, x.shape[1]), np.float32) < 0.5
    return np.where(is_taken, x[second], x[first])


def _neighbours(x: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Rows moved by a share of the difference between two others."""
    own, first, second = rng.integers(len(x), size=(3, count))
    return x[own] + rng.uniform(0, 0.4, (count, 1)) * (x[first] - x[second])


def _least_squares(
    gamma: float, centres: np.ndarray, probes: np.ndarray, wanted: np.ndarray, ridge: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """The weights and intercepts, and the error to expect elsewhere as a share of the spread."""
    bumps = np.vstack([values for _, values in radial_basis(gamma, probes, centres)])
    heights, levels = bumps.mean(axis=0), wanted.mean(axis=0)
    bumps -= heights
    wanted = wanted - levels
    products = bumps.T @ bumps
    products[np.diag_indices(len(centres))] += ridge * products.diagonal().mean() or 1.0
    weights = np.linalg.solve(products, bumps.T @ wanted)
    error = np.linalg.norm(bumps @ weights - wanted) / (np.linalg.norm(wanted) or 1.0)
    # Generalised cross-validation (Golub, Heath and Wahba 1979).
    return weights, levels - heights @ weights, float(error / (1 - len(centres) / len(probes)))
