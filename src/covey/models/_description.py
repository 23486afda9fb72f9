"""What a fitted model chose.

The records go into ``details.json`` and the model file, so their keys are a stored format: add,
but never change.
"""

from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, TypedDict

import numpy as np

from covey.fitted import Learner, Mixture, Model


class FamilySearch(TypedDict):
    """A family's settings and inner losses in the order tried, and the position of the best."""

    settings: list[dict[str, Any]]
    losses: list[float]
    best: int
    n_averaged: int
    weight: float


class InnerFolds(TypedDict, total=False):
    """`score` chose the settings, so it flatters. It is kept only to be shown as such."""

    score: float
    n_folds: int
    grouped: bool
    selection: str | None


class SelectedGenes(TypedDict):
    """The positions of the columns that a family's best setting kept."""

    family: str
    columns: np.ndarray


class PanelRecord(TypedDict):
    """The positions of the columns that a lasso or a limited model chose, strongest first."""

    chosen: np.ndarray
    covariates: np.ndarray


class SearchHistory(TypedDict):
    """Any other search's mean inner scores in order. Of its settings, only C and gamma are kept."""

    settings: list[dict[str, float]]
    scores: np.ndarray | None
    scoring: str | None
    best: int
    n_folds: int | None


class EnsembleRecord(TypedDict):
    composition: dict[str, int]
    q_statistic: float
    history: dict[str, np.ndarray]
    method: str
    options: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Description:
    """Each field is None, or NaN, where it does not apply.

    `chosen` is the setting and `weights` each part's share of a blend. The last two fields are for
    comparing searches, and are not stored.
    """

    chosen: dict[str, Any] | None = None
    weights: dict[str, float] | None = None
    threshold: float | None = None
    inner: Any = None
    searches: dict[str, FamilySearch] | None = None
    genes: SelectedGenes | None = None
    panel: PanelRecord | None = None
    abundances: dict[str, Any] | None = None
    trials: SearchHistory | None = None
    ensemble: EnsembleRecord | None = None
    inner_accuracy: float = field(default=np.nan, metadata={"stored": False})
    n_settings: float = field(default=np.nan, metadata={"stored": False})

    def as_record(self) -> dict[str, Any]:
        stored = (own.name for own in fields(self) if own.metadata.get("stored", True))
        return {name: getattr(self, name) for name in stored if getattr(self, name) is not None}


def describe(model: Any) -> Description:
    """Of any fitted estimator. covey's describe themselves; a search is known by its attributes."""
    if isinstance(own := getattr(model, "fitted_", model), Model):
        return _of_model(own)
    if isinstance(model, tuple):  # an estimator, and the cut-off that was chosen for it
        return replace(describe(model[0]), threshold=model[1])
    if hasattr(model, "_description"):
        return model._description()
    if hasattr(model, "named_steps"):
        return describe(next((s for _, s in model.steps[::-1] if hasattr(s, "cv_results_")), None))
    if not hasattr(model, "cv_results_"):
        return Description(chosen=getattr(model, "best_params_", None))
    by_accuracy = getattr(model, "scoring", "") in (None, "accuracy")
    return Description(
        chosen=getattr(model, "best_params_", None),
        trials=_history(model) if hasattr(model, "best_index_") else None,
        inner_accuracy=getattr(model, "best_score_", np.nan) if by_accuracy else np.nan,
        n_settings=len({repr(setting) for setting in model.cv_results_["params"]}),
    )


def _of_model(model: Model) -> Description:
    searches, predictor, panel = model.searches, model.predictor, model.panel
    best = {family: own["settings"][own["best"]] for family, own in searches.items()}
    genes, selecting = None, [family for family in best if "n_genes" in best[family]]
    if selecting and isinstance(predictor, Mixture):
        columns = predictor.families[selecting[0]][0].transform.columns
        genes = SelectedGenes(family=selecting[0], columns=columns)
    is_blend = len(searches) > 1
    return replace(
        describe(predictor.estimator if isinstance(predictor, Learner) else None),
        chosen={
            f"{family}__{name}" if is_blend else name: value
            for family, setting in best.items()
            for name, value in setting.items()
        },
        weights={family: own["weight"] for family, own in searches.items()} if is_blend else None,
        threshold=getattr(model.link, "threshold", None),
        inner=model.inner,
        searches=searches,
        genes=genes,
        panel=PanelRecord(chosen=panel.chosen, covariates=panel.covariates) if panel else None,
        abundances=model.abundances.steps() if model.abundances else None,
        inner_accuracy=model.inner.get("score", np.nan),
        n_settings=sum(len(own["settings"]) for own in searches.values()) or np.nan,
    )


def _history(search: Any) -> SearchHistory:
    table, scoring = search.cv_results_, getattr(search, "scoring", None)
    if "mean_test_score" in table:
        column = "mean_test_score"
        scoring = "accuracy" if scoring is None else scoring
    else:
        scoring = getattr(search, "refit", None)
        column = f"mean_test_{scoring}"
    settings: list[dict[str, Any]] = [
        {
            short: value
            for name, value in setting.items()
            if (short := name.rpartition("__")[2]) in ("C", "gamma") and isinstance(value, Real)
        }
        for setting in table["params"]
    ]
    return SearchHistory(
        settings=settings,
        scores=table.get(column),
        scoring=scoring if isinstance(scoring, str) else None,
        best=search.best_index_,
        n_folds=getattr(search, "n_splits_", None),
    )
