"""Tuning families by their calibrated loss on inner folds, and blending their best settings."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from covey._choices import BLEND
from covey._errors import CoveyWarning
from covey.data import Task
from covey.fitted import Member, Mixture, Model
from covey.folds import HeldOut, fingerprint, open_store
from covey.models._description import FamilySearch, InnerFolds
from covey.models._family import Family, SearchPlan, Shape
from covey.models._panel import best_panel, tune_method, weighted_panel
from covey.models._training_set import MAX_TUNING_ROWS, Inner, TrainingSet
from covey.optimize import Setting, Space
from covey.runtime import staggered

if TYPE_CHECKING:
    from covey.models._procedure import Procedure

Plans = Sequence[tuple[Family, SearchPlan]]


@dataclass(frozen=True)
class TunedFamilies:
    """The method for one of the `families`, or for their blend."""

    procedure: "Procedure"
    families: Sequence[Family]

    @property
    def _only(self) -> Family | None:
        return next((own for own in self.families if own.name == self.procedure.model), None)

    def _calibrates(self, rows: TrainingSet) -> bool:
        return not (rows.covariates and self._only and self._only.frees_covariates)

    def check(self, task: Task, n_rows: int) -> None:
        if self._only:  # the blend fits a family on a sample instead
            self._only.check_rows(n_rows)

    def describe(self, rows: TrainingSet) -> dict[str, Any]:
        """The size of each family's grid, and the most rows on which it is fitted and tuned."""
        options = self.procedure
        shape = rows.shape(options.selection, options.max_features)
        return {
            "families": {
                family.name: {
                    "grid_size": int(Space(plan.space).size),
                    "max_rows": plan.n_fitted_rows,
                    "tuning_classes": plan.n_tuning_classes,
                    "tuning_rows": plan.n_tuning_rows,
                    "walked": plan.is_walked(options.optimizer, options.n_trials),
                }
                for family, plan in self._plans(rows, shape)
            },
            "max_tuning_rows": MAX_TUNING_ROWS if options.cv is None else None,
            "calibrated": self._calibrates(rows),
        }

    def fit(self, rows: TrainingSet, *, with_untuned: bool) -> tuple[Model, Model | None]:
        options, only = self.procedure, self._only
        shape = rows.shape(options.selection, options.max_features)
        plans = self._plans(rows, shape)
        if only:
            splits = rows.inner_splits(options.cv, only.n_inner_folds)
        else:
            splits = rows.inner_splits(options.cv, plenty=rows.outcome.learning.plenty_for_a_blend)
        scope = None if options.store is None else fingerprint(rows.table, rows.groups)
        stem = scope and fingerprint(scope, splits, rows.outcome, rows.covariates, rows.seed)
        with open_store(options.store) as store:
            memo = store.memo(scope)

            def folds_by(shape: Shape) -> HeldOut:
                return rows.held_out(
                    splits,
                    shape,
                    memo,
                    calibrates=self._calibrates(rows),
                    shares_scaling=only is None,
                    identity=f"{stem}/{shape.gene_score}",
                    n_jobs=options.n_jobs,
                )

            try:
                shape, held_out = tune_method(rows, shape, folds_by)
                mix = partial(self._mix, rows, held_out, rows.inner_design(splits, shape))
                tuned = mix(plans, tuned=True)
                has_twin = options.model == BLEND or (
                    plans[0][0].is_tuned and options.n_trials != 1
                )
                if not (with_untuned and has_twin):
                    return tuned, None
                return tuned, mix([p for p in plans if p[0].name in tuned.searches], tuned=False)
            finally:
                store.commit(scope, memo.added)

    def _plans(self, rows: TrainingSet, shape: Shape) -> Plans:
        options = self.procedure
        if only := self._only:
            return [(only, only.plan(shape))]
        plans = [
            (own, plan)
            for own in self.families
            if own.plan_in_blend and (plan := own.plan_in_blend(shape, options.n_trials))
        ]
        if options.cv is None and rows.groups is None:
            return plans
        # The first of these folds need not stand for the rest.
        return [(family, replace(plan, n_tuning_rows=None)) for family, plan in plans]

    def _mix(
        self, rows: TrainingSet, held_out: HeldOut, design: InnerFolds, plans: Plans, *, tuned: bool
    ) -> Model:
        """Tune, refit and weight the families; unless `tuned`, weight their defaults equally."""
        options, learning = self.procedure, rows.outcome.learning
        refitted, trials, failures = {}, {}, {}
        for family, plan in staggered(plans):
            judges = held_out.among_commonest(plan.n_tuning_classes).first_folds(plan.n_tuning_rows)
            losses = partial(_losses, judges, family)
            n_trials = options.n_trials if tuned else 1
            try:
                found = plan.search(losses, options.optimizer, n_trials, rows.seed)
                refitted[family.name] = _refit(held_out, family, plan, plan.winners(found))
                trials[family.name] = found
            except (ValueError, ArithmeticError, MemoryError) as error:
                failures[family.name] = error
            held_out.release()
        if not refitted:
            raise failures[plans[0][0].name]
        for name in sorted(failures):
            message = f"The {name} family failed and was left out of the blend: {failures[name]}"
            warnings.warn(message, CoveyWarning, stacklevel=2)
        trials = {own.name: trials[own.name] for own, _ in plans if own.name in trials}
        members = {name: refitted[name][0] for name in trials}
        stacked = np.array([refitted[name][1] for name in trials])
        weighting = learning.weighting(stacked, held_out.labels, equal=not tuned)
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
        mixture = Mixture(members, weighting)
        parts = self._panel(mixture, rows, str(design["selection"]))
        model = rows.model(mixture, searches=searches, inner=design, **parts)
        inner = Inner(weighting.combine(stacked), held_out.labels, held_out.rows)
        return (learning.finish if tuned else learning.finish_twin)(model, inner, rows, options)

    def _panel(self, mixture: Mixture, rows: TrainingSet, method: str) -> dict[str, Any]:
        if self._only and self._only.has_formula:  # which takes the cells as they are
            return {"panel": weighted_panel(mixture, rows), "fences": None}
        if self.procedure.max_features is None:
            return {}
        panel = best_panel(rows, np.arange(len(rows.table)), method, self.procedure.max_features)
        is_used = np.isin(panel.chosen, mixture.used_columns)
        return {"panel": replace(panel, chosen=panel.chosen[is_used])}


def _losses(held_out: HeldOut, family: Family, settings: list[Setting]) -> list[float]:
    return [loss for _, _, loss in held_out.calibrated(family.solver, settings)]


def _refit(
    held_out: HeldOut, family: Family, plan: SearchPlan, best: list[Setting]
) -> tuple[list[Member], np.ndarray]:
    """The family's members, and the mean of their held-out outputs."""
    calibrated = held_out.calibrated(family.solver, best)
    held_out.release()
    members = [
        Member(*held_out.refit(family.solver, setting, plan.n_fitted_rows), calibration)
        for setting, (_, calibration, _) in zip(best, calibrated, strict=True)
    ]
    return members, np.mean([own.apply(scores) for scores, own, _ in calibrated], axis=0)
