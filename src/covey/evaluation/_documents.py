"""``summary.json`` and ``details.json``. Their keys are a stored format: add, but never change."""

import math
import platform
from dataclasses import asdict, is_dataclass
from functools import cache
from importlib import metadata
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from covey import __version__
from covey.data import Task
from covey.results import FORMAT_VERSION, ranks_first, shareable_details, shareable_summary
from covey.stats import Predictions

if TYPE_CHECKING:
    from covey.evaluation._result import Evaluation

_NOT_TUNED = {"verdict": "not tuned", "difference": 0.0, "interval": [0.0, 0.0]}


def describe_design(task: Task, predictions: Predictions) -> dict[str, Any]:
    """The keys of ``procedure`` that do not depend on what was fitted."""
    return {
        "model": None,
        "n_folds": predictions.n_folds,
        "n_repeats": predictions.n_repeats,
        "n_groups": None if task.groups is None else int(task.groups.max()) + 1,
        "checked": hasattr(task.X, "columns") or isinstance(task.X, np.ndarray),
        **task.outcome.assessment.intervals(predictions),
        "versions": versions(),
    }


def summary_of(result: "Evaluation") -> dict[str, Any]:
    """An undefined figure is None, as is one that has no meaning or was not asked for."""
    searches = (result._final or {}).get("searches", {})
    wish, thresholds = result._cut_off, result._fold_thresholds
    further, new = result._further, result.recalibrated
    named = ["metric", "estimate", "interval", "chance", "better_than_chance", "metrics"]
    named += ["threshold", "calibration", "baseline", "sites", "pooled_sites", "subgroups"]
    named += ["development", "cut_offs", "net_benefit", "sample_size", "warnings"]
    summary = {
        "format_version": FORMAT_VERSION,
        "outcome": result.outcome.name,
        "n_rows": len(result._index),
        "n_features": len(result._features),
        **result.outcome.describe(result.held_out.labels),
        "mean_risk": None,
        **result._own,
        **{name: getattr(result, name) for name in named},
        "tuning": result.tuning or _NOT_TUNED,
        "permutations": result.permutations and result.permutations._asdict(),
        "shuffled_aucs": result._shuffled_aucs,
        "procedure": result._procedure,
        "chosen": {family: own["settings"][own["best"]] for family, own in searches.items()},
        "weights": {family: own["weight"] for family, own in searches.items()},
        "instability": result._run.instability,
        "plain_formula": result._plain_formula,
        "flow": result._rows.flow,
        "cut_off": wish and wish._asdict() | {"range": [min(thresholds), max(thresholds)]},
        "rests_on": _rests_on(result),
        "site": further.site,
        "batch": (result._rows.samples or {}).get("batch"),
        "by": further.by and further.by.name,
        "recalibrated": new and {key: own for key, own in vars(new).items() if key != "model"},
    }
    return shareable_summary(as_json(summary))


def _rests_on(result: "Evaluation") -> dict[str, Any] | None:
    if not (found := result._reliance) or not result.better_than_chance:
        return None
    names = [str(name) for name in result._features]
    is_first = ranks_first(found.column, names, result._run.records, result._final)
    return found._asdict() if is_first else None


def details_of(result: "Evaluation") -> dict[str, Any]:
    """All else that the report needs."""
    predictions, assessment = result.held_out, result.outcome.assessment
    details = {
        "format_version": FORMAT_VERSION,
        "features": [str(name) for name in result._features],
        "labels": predictions.labels,
        "groups": predictions.groups,
        "folds": predictions.folds,
        "predicted": predictions.predicted,
        "scores": predictions.scores,
        **assessment.details(result),
        "records": result._run.records,
        "final": result._final,
        "characteristics": result.characteristics,
        "populations": result.populations,
        "samples": result._rows.samples,
    }
    if by_size := result._run.by_panel_size:
        details["panel_sizes"] = [
            {"size": size, **asdict(assessment.discrimination.figure(own))}
            for size, own in by_size.items()
        ]
    return shareable_details(as_json(details))


def as_json(value: Any) -> Any:
    """Plain lists, dicts and numbers, with None for a number that is not finite."""
    if isinstance(value, float):  # the commonest kinds come first
        return float(value) if math.isfinite(value) else None
    if type(value) in (int, str):
        return value
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        plain = value.dtype.kind != "f" or np.isfinite(value).all()
        return value.tolist() if plain else as_json(value.tolist())
    if is_dataclass(value) or isinstance(value, SimpleNamespace):
        return as_json(vars(value))
    return value


@cache
def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("scikit-learn", "numpy", "numba")}
    return {"covey": __version__, "Python": platform.python_version(), **libraries}
