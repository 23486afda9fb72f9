"""Tuning families by calibrated log-loss, and the fitted mixture of their best settings."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from covey._errors import CoveyWarning
from covey._storable import storable
from covey.folds import HeldOut, Scorer, Transform
from covey.learners import Calibration, calibrate
from covey.models._families import Family
from covey.models._weighting import Weighting
from covey.optimize import Space, Trials, search


@storable("member")
@dataclass(frozen=True)
class Member:
    """One fitted setting, with the calibration learned from its held-out scores."""

    transform: Transform
    scorer: Scorer
    calibration: Calibration

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        return self.calibration.probabilities(self.scorer.scores(self.transform(values)))


@storable("mixture")
@dataclass(frozen=True)
class Mixture:
    """Each family's members, best first, and how the families are combined."""

    families: dict[str, list[Member]]
    weighting: Weighting

    def by_family(self, values: np.ndarray) -> np.ndarray:
        """Probabilities of shape (n_families, n_rows, n_classes)."""
        return np.array(
            [
                np.mean([member.probabilities(values) for member in members], axis=0)
                for members in self.families.values()
            ]
        )

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        return self.weighting.combine(self.by_family(values))

    @property
    def used_columns(self) -> np.ndarray:
        members = (member for family in self.families.values() for member in family)
        return np.unique(np.concatenate([member.transform.used_columns for member in members]))


class Fitted(NamedTuple):
    """A mixture, its probabilities for the inner held-out rows, and each family's search."""

    mixture: Mixture
    held_out: np.ndarray
    trials: dict[str, Trials]


def fit_mixture(
    held_out: HeldOut,
    families: Sequence[Family],
    *,
    optimizer: Any,
    n_trials: int | None,
    seed: int,
    tuned: bool = True,
) -> Fitted:
    """Tune, refit and weight `families`; or, unless `tuned`, weight their defaults equally."""
    members, probabilities, trials, failures = {}, [], {}, []
    for family in families:
        try:
            found = _search(held_out, family, optimizer, n_trials if tuned else 1, seed)
            members[family.name], own = _refit_best(held_out, family, found)
        except (ValueError, ArithmeticError, MemoryError) as error:
            failures.append((family.name, error))
        else:
            trials[family.name] = found
            probabilities.append(own)
        held_out.release()
    if not members:
        raise failures[0][1]
    for name, failure in failures:
        message = f"The {name} family failed and was left out of the blend: {failure}"
        warnings.warn(message, CoveyWarning, stacklevel=2)
    stacked = np.array(probabilities)
    weighting = Weighting.fit(stacked, held_out.labels, equal=not tuned)
    return Fitted(Mixture(members, weighting), weighting.combine(stacked), trials)


def _search(
    held_out: HeldOut, family: Family, optimizer: Any, n_trials: int | None, seed: int
) -> Trials:
    def losses(settings: list[dict[str, Any]]) -> list[float]:
        batch = held_out.scores(family.solver, settings)
        return [calibrate(scores, held_out.labels)[1] for scores in batch]

    if n_trials == 1:
        return Trials([family.default], np.array(losses([family.default])))
    space = Space(family.space)
    whole = family.n_trials is None or optimizer == "grid" or type(optimizer).__name__ == "Grid"
    budget = n_trials or (int(space.size) + 1 if whole else family.n_trials)
    first = [family.default]
    return search(
        losses, space, optimizer=optimizer, n_trials=budget, first=first, random_state=seed
    )


def _refit_best(
    held_out: HeldOut, family: Family, trials: Trials
) -> tuple[list[Member], np.ndarray]:
    """The family's members, and the mean of their held-out probabilities."""
    ranked = np.argsort(trials.losses, kind="stable")[: family.n_averaged]
    best = [trials.settings[index] for index in ranked if np.isfinite(trials.losses[index])]
    if not best:
        raise FloatingPointError("none of its settings gave finite scores")
    scores = held_out.scores(family.solver, best)
    held_out.release()
    members, probabilities = [], []
    for setting, own in zip(best, scores, strict=True):
        calibration = calibrate(own, held_out.labels)[0]
        members.append(
            Member(*held_out.refit(family.solver, setting, family.max_rows), calibration)
        )
        probabilities.append(calibration.probabilities(own))
    return members, np.mean(probabilities, axis=0)
