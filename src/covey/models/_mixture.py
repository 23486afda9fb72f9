"""Tuning families by calibrated log-loss, and the fitted mixture of their best settings."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from covey._errors import CoveyWarning
from covey._model_names import BLEND
from covey.data import Task
from covey.fitted import Member, Mixture
from covey.folds import HeldOut, fingerprint, open_store
from covey.models._description import FamilySearch, InnerFolds
from covey.models._family import Family, SearchPlan, Shape, all_families, family_named
from covey.models._panel import tune_method
from covey.models._training_set import (
    MAX_TUNING_ROWS,
    InnerProbabilities,
    Learned,
    TrainingSet,
    training_set,
)
from covey.models._weighting import fit_weighting
from covey.optimize import Setting, Space

_BLEND_FOLDS = 5


@dataclass(frozen=True)
class TunedFamilies:
    """How ``CoveyClassifier`` fits one family, or the blend. The fields are its options."""

    model: str
    optimizer: Any
    n_trials: int | None
    selection: str
    max_features: int | None
    cv: Any
    store: Any
    n_jobs: int | None

    def check_rows(self, n_rows: int) -> None:
        if self.model != BLEND:  # which fits a family on a sample instead
            family_named(self.model).check_rows(n_rows)

    def describe(self, task: Task) -> dict[str, Any]:
        """The size of each family's grid, and the most rows on which it is fitted and tuned."""
        plans = self._plans(Shape.of(training_set(task).table, self.selection, self.max_features))
        return {
            "families": {
                family.name: {
                    "grid_size": int(Space(plan.space).size),
                    "max_rows": plan.n_fitted_rows,
                    "tuning_classes": plan.n_tuning_classes,
                    "walked": plan.is_walked(self.optimizer, self.n_trials),
                }
                for family, plan in plans
            },
            "max_tuning_rows": MAX_TUNING_ROWS if self.cv is None else None,
        }

    def fit(self, rows: TrainingSet, *, with_untuned: bool) -> tuple[Learned, Learned | None]:
        """The tuned fit. If asked, and if anything was tuned, also the same at its defaults."""
        shape = Shape.of(rows.table, self.selection, self.max_features)
        plans, is_blend = self._plans(shape), self.model == BLEND
        splits = rows.inner_splits(self.cv, _BLEND_FOLDS if is_blend else plans[0][0].n_inner_folds)
        scope = None if self.store is None else fingerprint(rows.table, rows.groups)
        stem = scope and fingerprint(scope, splits, rows.covariates, rows.seed)
        with open_store(self.store) as store:
            memo = store.memo(scope)

            def folds_by(shape: Shape) -> HeldOut:
                identity = f"{stem}/{shape.gene_score}"
                return rows.held_out(splits, shape, memo, identity=identity, n_jobs=self.n_jobs)

            try:
                shape, held_out = tune_method(shape, folds_by)
                design = rows.inner_design(splits, shape)
                tuned = self._mix(held_out, plans, rows.seed, design, tuned=True)
                has_twin = is_blend or (plans[0][0].is_tuned and self.n_trials != 1)
                if not (with_untuned and has_twin):
                    return tuned, None
                kept = [pair for pair in plans if pair[0].name in tuned.attributes["searches_"]]
                return tuned, self._mix(held_out, kept, rows.seed, design, tuned=False)
            finally:
                store.commit(scope, memo.added)

    def _plans(self, shape: Shape) -> list[tuple[Family, SearchPlan]]:
        if self.model != BLEND:
            family = family_named(self.model)
            return [(family, family.plan(shape))]
        return [
            (family, family.plan_in_blend(shape, self.n_trials))
            for family in all_families()
            if family.plan_in_blend
        ]

    def _mix(
        self,
        held_out: HeldOut,
        plans: Sequence[tuple[Family, SearchPlan]],
        seed: int,
        design: InnerFolds,
        *,
        tuned: bool,
    ) -> Learned:
        """Tune, refit and weight the families; unless `tuned`, weight their defaults equally."""
        members, probabilities, trials, failures = {}, [], {}, []
        for family, plan in plans:
            losses = partial(_losses, held_out.among_commonest(plan.n_tuning_classes), family)
            try:
                found = plan.search(losses, self.optimizer, self.n_trials if tuned else 1, seed)
                members[family.name], own = _refit(held_out, family, plan, plan.winners(found))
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
        weighting = fit_weighting(stacked, held_out.labels, equal=not tuned)
        searches = {
            name: FamilySearch(
                settings=found.settings,
                losses=found.losses.tolist(),
                best=found.best,
                n_averaged=len(members[name]),
                weight=float(weight),
            )
            for (name, found), weight in zip(trials.items(), weighting.weights, strict=True)
        }
        inner = InnerProbabilities(weighting.combine(stacked), held_out.labels)
        mixture = Mixture(members, weighting)
        return Learned(
            {"mixture_": mixture, "searches_": searches, "inner_": design}, lambda: inner
        )


def _losses(held_out: HeldOut, family: Family, settings: list[Setting]) -> list[float]:
    return [loss for _, _, loss in held_out.calibrated(family.solver, settings)]


def _refit(
    held_out: HeldOut, family: Family, plan: SearchPlan, best: list[Setting]
) -> tuple[list[Member], np.ndarray]:
    """The family's members, and the mean of their held-out probabilities."""
    calibrated = held_out.calibrated(family.solver, best)
    held_out.release()
    members = [
        Member(*held_out.refit(family.solver, setting, plan.n_fitted_rows), calibration)
        for setting, (_, calibration, _) in zip(best, calibrated, strict=True)
    ]
    return members, np.mean([own.apply(scores) for scores, own, _ in calibrated], axis=0)
