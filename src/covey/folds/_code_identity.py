"""Which estimators, functions and splitters always answer alike, and what describes them."""

import inspect
import sys
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any

import numpy as np

# Code from these packages is identified by its name and the versions in `numerics_version`.
_KNOWN_PACKAGES = ("covey", "sklearn", "numpy", "scipy")
# These say where and how fast an estimator works, not what it answers.
_WITHOUT_EFFECT = frozenset({"store", "n_jobs", "verbose", "memory"})
_GLOBAL_SETTINGS = ("transform_output", "enable_metadata_routing", "array_api_dispatch")
# Given a seed, these replace that of every estimator inside them.
_SEEDING_THEIR_PARTS = ("AdaBoostClassifier", "BaggingClassifier")
_EXACT_LOGISTIC_SOLVERS = ("lbfgs", "newton-cg", "newton-cholesky")


class Unidentifiable(Exception):
    """The value may give another answer although its description is the same."""


def describe(value: Any) -> Any:
    """All that determines `value`, as simpler values."""
    if isinstance(value, type):
        return _name(value)
    if type(value) is partial:
        return _function(value.func, value.keywords), value.args, value.keywords
    if isinstance(value, np.ufunc) or inspect.isroutine(value) or hasattr(value, "__wrapped__"):
        return _function(value, {})
    name = _name(type(value))
    if hasattr(value, "get_params"):
        return name, _parameters(value), _other_settings(value)
    if is_dataclass(value):
        return name, [
            getattr(value, own.name) for own in fields(value) if own.name not in _WITHOUT_EFFECT
        ]
    if hasattr(value, "dist") and hasattr(value, "kwds"):
        return _distribution(value.dist), value.args, value.kwds
    if hasattr(value, "get_n_splits") and not _is_unseeded_splitter(value):
        return name, vars(value)
    if type(value).__name__ == "MetadataRequest":
        return name, repr(value)
    if type(value).__name__ in ("_Scorer", "make_column_selector"):
        return name, vars(value)
    raise Unidentifiable


def _name(code: Any) -> str:
    # Before NumPy 2.2 a ufunc did not know its module.
    module = getattr(code, "__module__", None) or "numpy"
    name = getattr(code, "__name__", "")
    is_builtin_type = module == "builtins" and isinstance(code, type)
    is_known = module.partition(".")[0] in _KNOWN_PACKAGES or is_builtin_type
    if not is_known or getattr(sys.modules.get(module), name, None) is not code:
        raise Unidentifiable
    return f"{module}.{name}"


def _function(function: Any, keywords: dict[str, Any]) -> str:
    """Its name, unless it draws random numbers with no seed among `keywords`."""
    name = _name(function)
    parameters = inspect.signature(function).parameters if inspect.isfunction(function) else {}
    seeds = [seed for seed in ("random_state", "rng", "seed") if seed in parameters]
    if name.startswith("numpy.random") or (seeds and all(keywords.get(s) is None for s in seeds)):
        raise Unidentifiable
    return name


def _distribution(family: Any) -> str:
    """One of SciPy's named distributions. Others hold a table or code of the user's."""
    named: Any = getattr(sys.modules["scipy.stats"], str(family.name), None)
    if type(named) is not type(family) or (named.a, named.b) != (family.a, family.b):
        raise Unidentifiable
    return str(family.name)


def _parameters(estimator: Any) -> dict[str, Any]:
    from sklearn.base import clone  # which is loaded wherever there is an estimator

    kind = type(estimator).__name__
    # Parameters say nothing of what an estimator has learned, or of the files that it reads.
    is_fitted = any(name.endswith("_") and name[0] != "_" for name in vars(estimator))
    if is_fitted or kind == "FrozenEstimator":
        raise Unidentifiable
    if kind in _SEEDING_THEIR_PARTS:
        inner_seeds = [name for name in estimator.get_params() if name.endswith("__random_state")]
        estimator = clone(estimator).set_params(**dict.fromkeys(inner_seeds, 0))
    parameters = estimator.get_params(deep=False)
    if parameters.get("random_state", 0) is None and not _ignores_seed(kind, parameters):
        raise Unidentifiable
    if parameters.get("timeout") is not None or parameters.get("input") in ("file", "filename"):
        raise Unidentifiable
    return {name: value for name, value in parameters.items() if name not in _WITHOUT_EFFECT}


def _other_settings(estimator: Any) -> Any:
    """The global settings, and what methods such as ``set_output`` left beside the parameters."""
    from sklearn import get_config
    from sklearn.base import BaseEstimator

    if not isinstance(estimator, BaseEstimator):
        return None
    config = get_config()
    own = {name: value for name, value in vars(estimator).items() if name[0] == "_"}
    return [config[name] for name in _GLOBAL_SETTINGS], own


def _ignores_seed(kind: str, parameters: dict[str, Any]) -> bool:
    match kind:
        case "SVC" | "NuSVC":
            return parameters.get("probability", False) in (False, "deprecated")
        case "LinearSVC":
            return parameters["dual"] is False
        case "LogisticRegression" | "LogisticRegressionCV":
            is_l2_default = parameters["solver"] == "auto" and parameters.get("l1_ratio") == 0
            return is_l2_default or parameters["solver"] in _EXACT_LOGISTIC_SOLVERS
        case "RidgeClassifier":
            return parameters["solver"] not in ("sag", "saga")
        case "PCA":
            return parameters["svd_solver"] in ("full", "covariance_eigh")
    return False


def _is_unseeded_splitter(splitter: Any) -> bool:
    return getattr(splitter, "shuffle", True) and getattr(splitter, "random_state", 0) is None
