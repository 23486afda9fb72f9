"""Sequencing counts. Each row is scaled by itself alone, so nothing leaks between folds."""

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey.data._wording import quoted

# The rows in which HTSeq, STAR, DEXSeq and featureCounts count the reads that they gave to no gene.
_HTSEQ = ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
_STAR = ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
_DEXSEQ = ("_ambiguous", "_ambiguous_readpair_position", "_empty", "_lowaqual", "_notaligned")
_COUNTERS = frozenset(
    [*_STAR, *_DEXSEQ, *(start + name for name in _HTSEQ for start in ("__", "X__"))]
)


def find_counters(names: list[str]) -> list[str]:
    """Those of `names` that count unassigned reads, and are no genes."""
    names = [name for name in names if "_" in name or name in _HTSEQ]
    found = [name for name in names if name in _COUNTERS or name.startswith("Unassigned_")]
    bare = [name for name in _HTSEQ if name in names]  # as early versions wrote them
    if len(found) == 1 and found[0] not in _COUNTERS:
        found = []
    return found + (bare if len(bare) > 1 else [])


def is_log_cpm(genes: pd.DataFrame, *, is_whole: bool) -> bool:
    """Whether these are log-CPM already. If no gene is absent, each row's sum proves it."""
    values = genes.to_numpy(np.float64)
    values = values[~np.isnan(values).all(axis=1)]
    if not len(values) or np.nanmax(values) > np.log2(1e6 + 1.5) or np.nanmin(values) < 0:
        return False
    if is_whole:
        return np.allclose(np.nansum(2**values - 1, axis=1), 1e6, rtol=0.02)
    return bool((values % 1 > 0).any())


def to_log_cpm(X: pd.DataFrame, genes: list[str]) -> pd.DataFrame:
    """Replace the columns `genes` by log2(1 + counts per million of the row's sum over them)."""
    if not genes:
        raise CoveyError("--log-cpm needs numeric columns of counts, and the table has none.")
    values = X[genes].to_numpy(np.float64, copy=True)
    is_wrong = ((values < 0) | (values == np.inf)).any(axis=0)
    if is_wrong.any():
        raise CoveyError(
            f"Log-CPM needs raw counts, but column {quoted(genes[is_wrong.argmax()])} has a "
            "negative or infinite value. Give the counts, or fit without --log-cpm."
        )
    library = values.sum(axis=1, keepdims=True, where=~np.isnan(values))
    for row in np.flatnonzero(library == 0):
        if np.isnan(values[row]).all():  # an empty row stays empty
            library[row] = 1
    if not library.all():
        raise CoveyError(
            f"Sample number {library.argmin() + 1} has no counts at all, so it has no counts per "
            "million. Remove it from the file."
        )
    values *= 1e6 / library
    values += 1
    scaled = pd.DataFrame(np.log2(values, out=values), X.index, genes, copy=False)
    if len(genes) == X.shape[1]:
        return scaled[X.columns]
    return pd.concat([scaled, X.drop(columns=genes)], axis=1)[X.columns]
