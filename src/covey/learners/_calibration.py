"""Platt's calibration for any number of classes: softmax(slope · scores + intercepts)."""

import math

import numpy as np

from covey.fitted import Calibration
from covey.learners._softmax_solvers import fit_calibration


class Calibrator:
    """Fits calibrations to any number of held-out scores of the same rows.

    Targets are smoothed as by Platt (1999), as if each class had erred in `prior` more rows, so
    separable scores get a finite slope. The slope is never negative: scores that point the wrong
    way give the class shares.
    """

    def __init__(self, labels: np.ndarray, n_classes: int, prior: float = 1.0) -> None:
        counts = np.bincount(labels, minlength=n_classes)
        # Laplace's rule of succession: the chance that the next row like these has another class.
        doubt = prior / (counts + 2 * prior)
        targets = np.repeat(doubt[None] / max(n_classes - 1, 1), n_classes, axis=0)
        np.fill_diagonal(targets, 1 - doubt)
        self._labels, self._targets = labels, targets.astype(np.float32).take(labels, axis=1)
        self._start = np.append(np.log(targets @ counts / len(labels)), 0.0)

    def fit(self, scores: np.ndarray) -> tuple[Calibration, float]:
        """Also return the mean log-loss, or NaN if any of the (n_rows, n_classes) is not finite."""
        centred, fitted = np.array(scores.T, np.float64, order="C"), self._start.copy()
        means = centred.sum(axis=1) / len(scores)
        centred -= means[:, None]
        unit = math.sqrt(np.vdot(centred, centred) / centred.size) or 1.0
        if not math.isfinite(unit):
            return Calibration(0.0, fitted[:-1]), math.nan
        standard = (centred / unit).astype(np.float32)
        loss = fit_calibration(standard, self._targets, self._labels, fitted)
        slope = float(fitted[-1]) / unit
        return Calibration(slope, fitted[:-1] - slope * means), loss / len(scores)


def calibrate(
    scores: np.ndarray, labels: np.ndarray, prior: float = 1.0
) -> tuple[Calibration, float]:
    """The calibration of held-out `scores`, and its mean log-loss."""
    return Calibrator(labels, scores.shape[1], prior).fit(scores)
