"""Samples that were measured on another scale, and bringing them to the model's own."""

import warnings
from collections.abc import Collection
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Answer, Finding, done, question
from covey.data._wording import counted
from covey.data.columns._abundances import FEWEST_FEATURES, Abundances, are_raw, log2_of
from covey.data.columns._numeric import MANY_COLUMNS, numbers_at
from covey.data.new_rows._expected import Expected

FEWEST_TO_ALIGN = 20
ALIGN = Answer.of(
    "It was measured on another scale, and has about the same mix of cases as in training",
    align=True,
)

_SHARE_OFF = 0.25


class _Scale(NamedTuple):
    """The columns `at` of a table, with their mean and deviation in training."""

    at: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    is_log: bool = False  # whether those are of the logarithms
    is_normalised: bool = False

    @classmethod
    def of(cls, expected: Expected, at: np.ndarray) -> Self:
        if (own := expected.abundances) is not None:
            return cls(own.columns, own.centre, own.spread, own.is_raw, own.normalises)
        columns = expected.columns
        assert columns is not None
        if "means" in columns:
            return cls(at, columns["means"][at], columns["deviations"][at])
        _, low, high, _ = np.asarray(columns["quantiles"], np.float64)[:, at]
        return cls(at, (low + high) / 2, (high - low) / 3.29)  # as if they were normal

    def scores(self, X: pd.DataFrame) -> np.ndarray:
        """Each value in deviations from the mean of training."""
        values = numbers_at(X, self.at)
        shifts = (log2_of(values) if self.is_log else values) - self.centre
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            if self.is_normalised:
                shifts -= np.nanmedian(shifts, axis=1, keepdims=True)
            return shifts / np.where(self.spread > 0, self.spread, np.nan)


def _measurements(expected: Expected) -> np.ndarray:
    """The positions of the numeric columns that are no covariates and no codes."""
    if expected.columns is None:
        return np.empty(0, int)
    quantiles = np.asarray(expected.columns["quantiles"], np.float64)
    is_code = (quantiles % 1 == 0).all(axis=0) & (quantiles[3] - quantiles[0] <= 10)
    others = [*expected.categories, *expected.recipe.get("covariates", ())]
    return np.flatnonzero(~is_code & ~pd.Index(expected.names).isin(others))


def matrix_columns(expected: Expected) -> np.ndarray:
    """The positions of the genes, proteins or the like, which are judged together."""
    if expected.abundances is not None:
        return expected.abundances.measured
    at = _measurements(expected)
    return at if len(at) > MANY_COLUMNS else at[:0]


def scale_question(X: pd.DataFrame, expected: Expected) -> Finding | None:
    """Ask if many features have moved, or those that matter far. A disease does neither."""
    scale = _Scale.of(expected, matrix_columns(expected))
    scores = scale.scores(X)
    n_present = np.count_nonzero(~np.isnan(scores), axis=0)
    weights = np.array([expected.importance.get(name, 0) for name in X.columns[scale.at]])
    scores, n_present, weights = (own[..., n_present > 0] for own in (scores, n_present, weights))
    with warnings.catch_warnings(action="ignore"):
        shifts = np.abs(np.nanmedian(scores, axis=0))
    n_trained = (expected.columns or {}).get("n_rows", 100)
    chance = 2 * np.sqrt(1.5 / n_present + 1 / n_trained)
    is_off, is_far = shifts > chance + 0.5, shifts > chance + 1
    is_moved = len(shifts) >= FEWEST_FEATURES and is_off.mean() > _SHARE_OFF
    is_moved |= weights[is_far].sum() > _SHARE_OFF * weights.sum()
    own = expected.abundances
    is_logged = own is not None and own.is_raw and _are_logs(numbers_at(X, own.columns), own.centre)
    if not (is_logged or is_moved):
        return None
    can_align = len(X) >= FEWEST_TO_ALIGN
    evidence = (
        "Its values look like logarithms, and those of training did not"
        if is_logged
        else f"{is_off.sum():,} of {counted(len(is_off), 'feature')} lie apart from training"
    )
    return question(
        "other-scale",
        f"Was this table measured or normalised otherwise than the model's? {evidence}."
        + f" With at least {FEWEST_TO_ALIGN} samples it could be aligned." * (not can_align),
        *[ALIGN] * can_align,
        Answer.of("It is on the same scale, and these subjects differ", align=False),
    )


def _are_logs(values: np.ndarray, centre: np.ndarray) -> bool:
    return bool(
        (values < 0).mean() > 0.01
        or (np.nanmax(values, initial=0) < 40 < 2 ** np.median(centre) / 10)
    )


def is_failed_sample(X: pd.DataFrame, expected: Expected) -> np.ndarray:
    """Whether each row has few of the features that samples have, or most of them far off."""
    at = matrix_columns(expected)
    if not len(at):
        return np.zeros(len(X), bool)
    scores = _Scale.of(expected, at).scores(X)
    is_present = ~np.isnan(scores)
    is_failed = (np.abs(scores) > 4).sum(axis=1) > np.maximum(is_present.sum(axis=1) / 2, 5)
    if (own := expected.abundances) is not None and own.normalises:
        is_failed |= is_present.sum(axis=1) < own.detected.sum() / 8
    return is_failed


def _at_one_limit(logs: np.ndarray, steps: Abundances) -> tuple[np.ndarray, ...]:
    """Allow for another limit of detection, in the features whose share of blanks shows one.

    Where more is detected than in training, the lowest values become blank. Where less is, the
    values are the upper part of a normal distribution, and a blank stands for the rest of it.
    Gives the `logs`, the mean and the deviation that they should have, and any value for a blank.
    """
    then, now = 1 - steps.detected, np.isnan(logs).mean(axis=0)
    differs = np.abs(now - then) > 2 * np.sqrt(then * (1 - then) / len(logs)) + 1 / len(logs)
    places = np.nan_to_num(logs, nan=-np.inf).argsort(axis=0).argsort(axis=0)
    logs = np.where(differs & (places + 1 <= then * len(logs)), np.nan, logs)

    is_hidden = differs & (now > then)
    hidden = np.where(is_hidden, (now - then) / steps.detected, 0).clip(1e-12, 1 - 1e-6)
    limit = np.array([*map(NormalDist().inv_cdf, hidden)])
    density = np.exp(-(limit**2) / 2) / np.sqrt(2 * np.pi)
    above, below = density / (1 - hidden), steps.centre - steps.spread * density / hidden
    share = (now - then) / np.maximum(now, 1e-12)  # of the blanks, which training would detect
    fill = share * below + (1 - share) * steps.low
    if steps.is_raw:  # the same mean, of the logarithms that the model takes
        fill = steps.low * ((1 + 2**below / steps.low) ** share - 1)
    spread = steps.spread * np.sqrt(1 + limit * above - above**2)
    return logs, steps.centre + steps.spread * above, spread, np.where(is_hidden, fill, np.nan)


def aligned(
    X: pd.DataFrame, expected: Expected, given: Collection[str], findings: list[Finding]
) -> pd.DataFrame:
    """Give each of the `given` measurements the mean and deviation that it had in training."""
    if expected.columns is None:
        raise CoveyError("This model does not know its columns' scales, so --align cannot work.")
    scale = _Scale.of(expected, _measurements(expected))
    values = numbers_at(X, scale.at)
    if (n_rows := np.count_nonzero(~np.isnan(values).all(axis=1))) < FEWEST_TO_ALIGN:
        raise CoveyError(
            f"--align needs at least {FEWEST_TO_ALIGN} samples, and the table has {n_rows}: the "
            "mean of a few says more about those subjects than about their scale. Align them "
            "together with others that were measured in the same way."
        )
    is_given = X.columns[scale.at].isin(list(given))
    is_raw = are_raw(values[:, is_given]) or (scale.is_log and not _are_logs(values, scale.centre))
    # Logarithms are taken only to meet those of training.
    is_log = is_raw and (scale.is_log or not are_raw(scale.centre[None, :]))
    own = log2_of(values) if is_log and len(matrix_columns(expected)) else values
    centre, spread, fill = scale.centre, scale.spread, np.full(len(scale.at), np.nan)
    if (steps := expected.abundances) is not None and steps.blanks == "low":
        own, centre, spread, fill = _at_one_limit(own, steps)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        is_varied = (deviation := np.nanstd(own, axis=0)) > 0
        factor = np.where(is_varied & (spread > 0), spread / deviation, 1)
        moved = centre + factor * (own - np.nanmean(own, axis=0))
    if scale.is_log:
        moved = np.where((values == 0) & is_raw, 0, 2**moved)
    moved = np.where(np.isnan(own) & ~np.isnan(fill), fill, moved)
    text = (
        "Each feature was given the mean and the standard deviation that it had in training, "
        "without looking at any outcome. This assumes about the same mix of cases. If these "
        "subjects are sicker or healthier, their order still holds, but their predictions are "
        "drawn towards the average of training, and each depends on the others in the file."
    )
    findings.append(done("aligned", text))
    names = X.columns[scale.at]
    block = pd.DataFrame(np.where(is_given, moved, values), X.index, names)
    return pd.concat([block, X.drop(columns=names)], axis=1)[X.columns]
