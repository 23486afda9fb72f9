"""``summary.json`` and ``details.json``. Their keys are a stored format: add, but never change."""

import math
import platform
from dataclasses import asdict
from functools import cache
from importlib import metadata
from typing import TYPE_CHECKING, Any

import numpy as np

from covey import __version__
from covey.evaluation._out_of_fold import OutOfFold
from covey.evaluation._outer import Study
from covey.models._classifier import CoveyClassifier
from covey.models._presets import model_name
from covey.optimize._names import resolve_optimizer

if TYPE_CHECKING:
    from covey.evaluation._result import Evaluation

FORMAT_VERSION = 1
_NOT_TUNED = {"verdict": "not tuned", "difference": 0.0, "interval": [0.0, 0.0]}


def describe_procedure(study: Study, run: OutOfFold, *, own_splits: bool) -> dict[str, Any]:
    """What really ran, for the methods paragraph."""
    estimator = study.estimator
    procedure = {
        "estimator": type(estimator).__name__,
        "model": None,
        "probabilities": hasattr(estimator, "predict_proba"),
        "n_folds": int(run.folds.max()) + 1,
        "n_repeats": len(run.folds),
        "own_splits": own_splits,
        "n_groups": None if study.groups is None else int(study.groups.max()) + 1,
        "seed": study.seed,
        "data_hash": study.data_hash,
        "versions": _versions(),
    }
    if isinstance(estimator, CoveyClassifier):
        procedure["model"] = model_name(estimator.model)
        procedure["optimizer"] = type(resolve_optimizer(estimator.optimizer)).__name__.lower()
        procedure["n_trials"] = estimator.n_trials
        procedure["decision_rule"] = estimator.metric
    return procedure


def summary_of(result: "Evaluation") -> dict[str, Any]:
    """An undefined figure is None, since JSON has no NaN."""
    counts = np.bincount(result._run.labels, minlength=len(result.classes))
    searches = (result._final or {}).get("searches", {})
    summary = {
        "format_version": FORMAT_VERSION,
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
        "procedure": result._procedure,
        "chosen": {family: own["settings"][own["best"]] for family, own in searches.items()},
        "weights": {family: own["weight"] for family, own in searches.items()},
        "warnings": result.warnings,
    }
    return as_json(summary)


def details_of(result: "Evaluation") -> dict[str, Any]:
    """All else that the report needs. `records` and `final` are described in `_records.py`."""
    run = result._run
    details = {
        "format_version": FORMAT_VERSION,
        "features": [str(name) for name in result._features],
        "labels": run.labels,
        "groups": run.groups,
        "folds": run.folds,
        "predicted": run.arrays["predicted"],
        "scores": run.arrays["scores"],
        "records": run.records,
        "final": result._final,
    }
    return as_json(details)


def as_json(value: Any) -> Any:
    """Plain lists, dicts and numbers, with None for a number that is not finite."""
    if isinstance(value, np.ndarray | np.generic):
        plain = value.dtype.kind != "f" or np.isfinite(value).all()
        return value.tolist() if plain else as_json(value.tolist())
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@cache
def _versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("scikit-learn", "numpy", "numba")}
    return {"covey": __version__, "Python": platform.python_version(), **libraries}
