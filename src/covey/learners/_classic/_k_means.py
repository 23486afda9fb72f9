"""Lloyd's k-means on numeric and nominal columns, for the basis functions of the RBF network."""

import numpy as np

from covey.learners._classic._java_random import java_draws
from covey.runtime import REORDER, helper, kernel

_MAX_ROUNDS = 500
# A column that is constant but for filled-in means varies by their rounding errors.
_NO_SPREAD = 1e-12


def k_means(rows: np.ndarray, sizes: np.ndarray, n_clusters: int, seed: int) -> np.ndarray:
    """Number each standardised, complete row by its cluster. No cluster is empty."""
    span = rows.max(axis=0) - rows.min(axis=0)
    varies = span > _NO_SPREAD
    scaled = np.ascontiguousarray((rows / np.where(varies & (sizes == 0), span, 1.0)).T[varies])
    centres = _first_centres(rows, n_clusters, seed)
    return _settle(scaled, sizes[varies], scaled[:, centres].copy())


def _first_centres(rows: np.ndarray, n_clusters: int, seed: int) -> list[int]:
    """Draw rows without replacement until `n_clusters` of them differ."""
    centres: dict[bytes, int] = {}
    moved: dict[int, int] = {}
    last = len(rows) - 1
    for position in map(int, java_draws(seed, np.arange(len(rows), 0, -1))):
        row = moved.get(position, position)
        centres.setdefault(rows[row].tobytes(), row)
        if len(centres) == n_clusters:
            break
        moved[position] = moved.get(last, last)
        last -= 1
    return list(centres.values())


@kernel
def _settle(columns: np.ndarray, sizes: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Move `centres`, of shape (n_columns, n_clusters), until no row changes cluster."""
    n_rows, n_clusters = columns.shape[1], centres.shape[1]
    clusters, previous = np.zeros(n_rows, np.int64), np.zeros(n_rows, np.int64)
    counts = np.zeros(n_clusters, np.int64)
    for round_number in range(_MAX_ROUNDS):
        _assign(columns, centres, n_clusters, clusters)
        settled = round_number > 0
        for cluster in range(n_clusters):
            counts[cluster] = 0
        for row in range(n_rows):
            settled &= clusters[row] == previous[row]
            counts[clusters[row]] += 1
        n_kept = 0
        for cluster in range(n_clusters):
            if counts[cluster]:
                for row in range(n_rows):
                    if clusters[row] == cluster:
                        previous[row] = n_kept
                counts[n_kept] = counts[cluster]
                n_kept += 1
        n_clusters = n_kept
        if settled:
            break
        _recentre(columns, sizes, previous, counts, n_clusters, centres)
    return previous


@helper
def _assign(
    columns: np.ndarray,
    centres: np.ndarray,
    n_clusters: int,
    clusters: np.ndarray,
) -> None:
    n_rows = len(clusters)
    nearest, distances = np.empty(n_rows), np.empty(n_rows)
    for cluster in range(n_clusters):
        for row in range(n_rows):
            distances[row] = 0.0
        for column in range(len(columns)):
            # Differing codes are at least 1 apart, and scaled numbers at most 1.
            centre = centres[column, cluster]
            for row in range(n_rows):
                square = (columns[column, row] - centre) * (columns[column, row] - centre)
                distances[row] += square if square < 1.0 else 1.0
        for row in range(n_rows):
            if cluster == 0 or distances[row] < nearest[row]:
                nearest[row], clusters[row] = distances[row], cluster


@helper(fastmath=REORDER)
def _recentre(
    columns: np.ndarray,
    sizes: np.ndarray,
    clusters: np.ndarray,
    counts: np.ndarray,
    n_clusters: int,
    centres: np.ndarray,
) -> None:
    for column in range(len(columns)):
        size = sizes[column]
        if size == 0:
            for cluster in range(n_clusters):
                total = 0.0
                for row in range(len(clusters)):
                    total += columns[column, row] * (clusters[row] == cluster)
                centres[column, cluster] = total / counts[cluster]
            continue
        tally = np.zeros(n_clusters * size, np.int64)
        for row in range(len(clusters)):
            tally[clusters[row] * size + int(columns[column, row])] += 1
        for cluster in range(n_clusters):
            mode = 0
            for code in range(size):
                if tally[cluster * size + code] > tally[cluster * size + mode]:
                    mode = code
            centres[column, cluster] = mode
