"""Counts, intensities and proportions, treated as an analyst of omics would treat them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from covey._errors import CoveyError
from covey._storable import storable
from covey.data.columns._numeric import row_quantiles

FEWEST_FEATURES = 50
LOGGED = "log intensities"
CHOICES = {
    "kind": ("auto", "counts", "intensities", "proportions", LOGGED, "none"),
    "transform": ("auto", "log", "none"),
    "normalise": ("auto", "median", "total", "none"),
    "blanks": ("auto", "low", "missing"),
}

_JUDGED_CELLS = 50_000
_FEWEST_REFERENCES = 10
_FEWEST_READS = 500
_LOW_QUANTILE = 0.1


@dataclass(frozen=True)
class Treatment:
    """The steps to take. "auto" leaves one to covey."""

    kind: str = "auto"
    min_detected: float = 0.1
    transform: str = "auto"
    normalise: str = "auto"
    blanks: str = "auto"

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                option = "omics" if name == "kind" else name
                raise CoveyError(f"--{option} is one of {', '.join(choices)}, not {value!r}.")
        if not 0 <= self.min_detected <= 1:
            raise CoveyError(f"--min-detected is a share from 0 to 1, not {self.min_detected}.")

    @classmethod
    def of(cls, omics: str | Mapping[str, Any] | None) -> Self:
        """From an estimator's `omics`: a kind, or a dict of these fields."""
        if not isinstance(omics, Mapping):
            return cls(omics or "auto")
        if unknown := set(omics) - (known := {own.name for own in fields(cls)}):
            raise CoveyError(f"omics has the keys {sorted(known)}, and not {sorted(unknown)}.")
        return cls(**omics)


@storable("abundances")
@dataclass(frozen=True)
class Abundances:
    """A `Treatment` as it was learned from training rows. Each sample is then treated by itself.

    Attributes
    ----------
    measured, columns : int arrays
        The positions of all the abundances, and of those detected often enough to be used. The
        other arrays have an entry for each of the latter.
    detected : array
        The share of samples in which it was detected.
    centre, spread : arrays
        The mean and the deviation of the logarithms of its detected values.
    is_reference : bool array
        Whether samples are normalised by it.
    low : array
        A low value of its own. It is added before the logarithm is taken; or, if that was taken
        already, it stands for a blank.
    total : float
        A typical sample's sum.
    """

    kind: str
    min_detected: float
    transform: str
    normalise: str
    blanks: str
    measured: np.ndarray
    columns: np.ndarray
    detected: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    is_reference: np.ndarray
    low: np.ndarray
    total: float
    is_sparse: bool

    @classmethod
    def learn(cls, values: np.ndarray, measured: np.ndarray, steps: Treatment) -> Self:
        """`steps` has no "auto" left. A median with too few features to go by becomes the total."""
        cells, is_raw = values.take(measured, axis=1), steps.kind != LOGGED
        logs = log2_of(cells) if is_raw else cells
        n_detected = np.count_nonzero(logs == logs, axis=0)
        is_kept = n_detected >= max(steps.min_detected * len(values), 1)
        if not is_kept.any():
            raise CoveyError(
                f"No feature is detected in {steps.min_detected:.0%} of the samples. Lower "
                "--min-detected."
            )
        logs, detected = logs.compress(is_kept, axis=1), n_detected[is_kept] / len(values)
        centre, spread = np.nanmean(logs, axis=0), np.nanstd(logs, axis=0)
        # The ratio of two small counts is mostly chance.
        is_steady = (detected >= 0.5) & ((centre >= 3) | (steps.kind != "counts"))
        normalise = steps.normalise
        is_shallow = steps.kind == "counts" and is_steady.mean() < 0.25
        if normalise == "median" and (is_shallow or is_steady.sum() < _FEWEST_REFERENCES):
            normalise = "total" if is_raw else "none"
        is_reference = (
            is_steady if normalise == "median" else np.full(len(centre), normalise == "total")
        )
        total = float(f"{np.median(np.nansum(cells, axis=1)):.3g}")
        low = row_quantiles(logs.T, _LOW_QUANTILE)
        # Rounded, so that they are no sample's own values.
        centre = np.round(centre * 16) / 16 if is_raw else centre
        step = 10 ** np.floor(low * np.log10(2) - 1) if is_raw else 0.01
        low = step * np.rint((np.exp2(low) if is_raw else low - spread) / step)
        return cls(
            **vars(replace(steps, normalise=normalise)),
            measured=measured,
            columns=measured[is_kept],
            detected=detected,
            centre=centre,
            spread=spread,
            is_reference=is_reference,
            low=low,
            total=total,
            is_sparse=bool(np.mean(cells == 0) > 0.3),
        )

    @property
    def is_raw(self) -> bool:
        return self.kind != LOGGED

    @property
    def normalises(self) -> bool:
        return self.normalise != "none"

    @property
    def reference_columns(self) -> np.ndarray:
        return self.columns[self.is_reference]

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Encoded rows, with the abundances treated and the rarely detected ones set to 0."""
        cells = values.take(self.columns, axis=1)
        is_blank = np.isnan(cells)
        if not self.is_raw:
            cells -= self._shifts(cells)
            np.copyto(cells, self.low, where=is_blank)
        else:
            cells /= 2 ** self._shifts(cells)
            np.fmax(cells, 0, out=cells)
            if self.transform == "log":
                np.log2(np.add(cells, self.low, out=cells), out=cells)
        if self.blanks == "missing":
            cells[is_blank] = np.nan
        if len(self.columns) == values.shape[1]:
            return cells
        treated = values.copy()
        treated[:, self.measured] = 0
        treated[:, self.columns] = cells
        return treated

    def _shifts(self, cells: np.ndarray) -> np.ndarray | float:
        """By how many doublings each sample lies above a typical one."""
        if not self.normalises:
            return 0.0
        if self.normalise == "total" and self.is_raw:
            shifts = log2_of(np.nansum(cells, axis=1) / self.total)
        else:  # the median ratio of Dieterle et al. (2006) and of Anders and Huber (2010)
            reference = cells.compress(self.is_reference, axis=1)
            logs = log2_of(reference) if self.is_raw else reference
            shifts = row_quantiles(logs - self.centre[self.is_reference], 0.5)
        return np.nan_to_num(shifts)[:, None]

    def steps(self) -> dict[str, Any]:
        """What was done, for the methods."""
        names = ("kind", "min_detected", "transform", "normalise", "blanks")
        return {name: getattr(self, name) for name in names} | {
            "n_measured": len(self.measured),
            "n_detected": len(self.columns),
            "n_references": int(self.is_reference.sum()),
        }


def log2_of(values: np.ndarray) -> np.ndarray:
    """NaN where nothing was detected."""
    return np.log2(values, out=np.full(values.shape, np.nan), where=values > 0)


def are_raw(values: np.ndarray) -> bool:
    """Whether values span orders of magnitude and none is negative, which rules out logarithms."""
    positive = values[values > 0]
    if not len(positive) or np.count_nonzero(values < 0) > 0.002 * values.size:
        return False
    low, middle, high = np.quantile(positive, [0.01, 0.5, 0.99])
    return bool(high > 8 * middle and high > 30 * low)


def kind_of(values: np.ndarray) -> str | None:
    """What a table's numeric columns hold, if they are many abundances of one kind."""
    if values.shape[1] < FEWEST_FEATURES:
        return None
    sample = values[:: max(1, len(values) // 200)]
    totals = np.nansum(sample, axis=1)
    sample = sample[:, :: max(1, sample.size // _JUDGED_CELLS)]
    positive = sample[sample > 0]
    if len(positive) and (positive % 1 == 0).mean() > 0.99 and positive.min() <= 2:
        # Answers, genotypes and pixels have no long tail, and a document's words are far fewer.
        has_tail = np.quantile(positive, 0.99) > 5 * np.median(positive)
        is_deep = np.median(totals) >= _FEWEST_READS and not (sample < 0).any()
        return "counts" if has_tail and is_deep else None
    if not are_raw(sample):
        is_common = np.isnan(sample).mean() > 0.01 and values.shape[1] >= 2 * FEWEST_FEATURES
        return LOGGED if is_common and _is_one_scale(sample) and blanks_are_low(sample) else None
    low, middle, high = np.quantile(totals, [0.25, 0.5, 0.75])
    if high - low < 0.02 * middle and not (positive % 1 == 0).all():
        return "proportions"
    # Measurements in all sorts of units span as much, but only abundances are all skewed.
    means = np.nansum(sample, axis=0) / np.maximum(np.isfinite(sample).sum(axis=0), 1)
    return "intensities" if np.mean(means > row_quantiles(sample.T, 0.5)) > 0.7 else None


def _is_one_scale(values: np.ndarray) -> bool:
    """Whether the columns are continuous and about equally spread, as logarithms are."""
    spreads = row_quantiles(values.T, 0.9) - row_quantiles(values.T, 0.1)
    low, high = np.nanquantile(spreads, [0.1, 0.9])
    return bool(high < 10 * low and np.mean(values % 1 == 0) < 0.2)


def blanks_are_low(values: np.ndarray) -> bool:
    """Whether the columns with more blanks are those with lower values."""
    blanks, medians = np.isnan(values).mean(axis=0), row_quantiles(values.T, 0.5)
    blanks, ranks = blanks[blanks < 1], medians[blanks < 1].argsort().argsort()
    return bool(blanks.any() and blanks.std() > 0 and np.corrcoef(blanks, ranks)[0, 1] < -0.2)


def measured_columns(values: np.ndarray, candidates: np.ndarray, kind: str) -> np.ndarray:
    """Those `candidates` that are of the `kind`, and not an age or a code among them."""
    cells = values.take(candidates, axis=1)
    is_measured = np.full(len(candidates), True)
    if kind != LOGGED:
        is_measured &= (cells < 0).mean(axis=0) < 0.1
    if kind != "counts":
        is_small_count = ~(cells % 1 > 0).any(axis=0) & (np.fmax.reduce(cells) < 200)
        is_small_count &= (cells > 0).any(axis=0)
        is_measured &= ~is_small_count | (is_small_count.mean() > 0.2)
    return candidates[is_measured]
