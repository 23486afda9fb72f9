"""``summary.json`` and ``details.json``. Their keys are a stored format: add, but never change."""

import math
import platform
from dataclasses import asdict, is_dataclass
from functools import cache
from importlib import metadata
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from covey import __version__
from covey._model_names import model_name
from covey.data import Task
from covey.evaluation._more_rows import describe_rows_needed
from covey.evaluation._out_of_fold import OutOfFold
from covey.evaluation._outer import data_hash
from covey.models import CoveyClassifier, describe_options
from covey.results import FORMAT_VERSION, shareable_details, shareable_summary
from covey.stats import AUC, describe_intervals, per_class

if TYPE_CHECKING:
    from covey.evaluation._result import Evaluation

_NOT_TUNED = {"verdict": "not tuned", "difference": 0.0, "interval": [0.0, 0.0]}


def describe_procedure(task: Task, estimator: Any, run: OutOfFold) -> dict[str, Any]:
    """What really ran, for the methods paragraph."""
    return _design(task, estimator, run) | describe_options(estimator, task)


def describe_validation(task: Task, model: Any, run: OutOfFold) -> dict[str, Any]:
    """The same keys for a finished `model`, which nothing here has fitted."""
    return _design(task, model, run) | {
        "model": model_name(model.model) if isinstance(model, CoveyClassifier) else None,
        "external": True,
        "own_splits": False,
        "data_hash": data_hash(task),
        "checked": hasattr(task.X, "columns"),
    }


def _design(task: Task, estimator: Any, run: OutOfFold) -> dict[str, Any]:
    return {
        "estimator": _outline(estimator),
        "model": None,
        "probabilities": hasattr(estimator, "predict_proba"),
        "n_folds": run.predictions.n_folds,
        "n_repeats": run.predictions.n_repeats,
        "n_groups": None if task.groups is None else int(task.groups.max()) + 1,
        **describe_intervals(run.predictions),
        "versions": versions(),
    }


def _outline(estimator: Any) -> str:
    """Class names alone, as in ``GridSearchCV(Pipeline(StandardScaler, SVC))``."""
    parts = [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else []
    parts.append(estimator.get_params(deep=False).get("estimator"))
    inside = ", ".join(_outline(part) for part in parts if isinstance(part, BaseEstimator))
    return type(estimator).__name__ + (f"({inside})" if inside else "")


def summary_of(result: "Evaluation") -> dict[str, Any]:
    """An undefined figure is None, since JSON has no NaN."""
    counts = np.bincount(result._run.predictions.labels, minlength=len(result.classes))
    searches = (result._final or {}).get("searches", {})
    summary = {
        "format_version": FORMAT_VERSION,
        "outcome": "classes",
        "n_rows": len(result._index),
        "n_features": len(result._features),
        "classes": dict(zip(map(str, result.classes), counts, strict=True)),
        "positive": None if result.positive is None else str(result.positive),
        "metric": result.metric,
        "estimate": result.estimate,
        "interval": result.interval,
        "chance": result.chance,
        "better_than_chance": result.better_than_chance,
        "metrics": {name: asdict(metric) for name, metric in result.metrics.items()},
        "tuning": asdict(result.tuning) if result.tuning else _NOT_TUNED,
        "permutations": result.permutations and result.permutations._asdict(),
        "shuffled_aucs": result._shuffled_aucs,
        "rows_needed": describe_rows_needed(
            result.metric, result._run.predictions, result.metrics, result.classes
        ),
        "procedure": result._procedure,
        "chosen": {family: own["settings"][own["best"]] for family, own in searches.items()},
        "weights": {family: own["weight"] for family, own in searches.items()},
        "warnings": result.warnings,
    }
    return shareable_summary(as_json(summary | _clinical_keys(result)))


def _clinical_keys(result: "Evaluation") -> dict[str, Any]:
    """Each is None where it has no meaning, or was not asked for."""
    wish, chosen, answers, new = (
        result._cut_off,
        result._chosen,
        result._answers,
        result.recalibrated,
    )
    means = result._risks and map(np.mean, result._risks.positive_scores())
    named = ["threshold", "calibration", "likelihood_ratios", "baseline", "sites", "pooled_sites"]
    named += ["subgroups", "development", "cut_offs", "net_benefit"]
    return {
        "flow": result._rows.flow,
        "cut_off": wish and wish._asdict() | {"range": [min(chosen), max(chosen)]},
        "mean_risk": means and dict(zip(["observed", "predicted"], means, strict=True)),
        "site": answers.site,
        "by": answers.by and answers.by.name,
        "recalibrated": new and {key: own for key, own in vars(new).items() if key != "model"},
        **{name: getattr(result, name) for name in named},
    }


def details_of(result: "Evaluation") -> dict[str, Any]:
    """All else that the report needs. `records` and `final` are described in `_records.py`."""
    predictions = result._run.predictions
    details = {
        "format_version": FORMAT_VERSION,
        "features": [str(name) for name in result._features],
        "labels": predictions.labels,
        "groups": predictions.groups,
        "folds": predictions.folds,
        "predicted": predictions.predicted,
        "scores": predictions.scores,
        "per_class": [
            {name: asdict(figure) for name, figure in own.items()} for own in per_class(predictions)
        ],
        "records": result._run.records,
        "final": result._final,
        "characteristics": result.characteristics,
        "populations": result.populations,
    }
    if by_size := result._run.by_panel_size:
        details["panel_sizes"] = [
            {"size": size, **asdict(AUC.figure(own))} for size, own in by_size.items()
        ]
    return shareable_details(as_json(details))


def as_json(value: Any) -> Any:
    """Plain lists, dicts and numbers, with None for a number that is not finite."""
    if isinstance(value, np.ndarray | np.generic):
        plain = value.dtype.kind != "f" or np.isfinite(value).all()
        return value.tolist() if plain else as_json(value.tolist())
    if is_dataclass(value):
        return as_json(vars(value))
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@cache
def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("scikit-learn", "numpy", "numba")}
    return {"covey": __version__, "Python": platform.python_version(), **libraries}
