"""Fingerprints of data and settings, so that a stored result is found only by its own cause."""

import hashlib
import platform
import sys
import types
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

# Code from these packages is identified by its name and the versions in `numerics_version`.
_KNOWN_PACKAGES = ("covey", "sklearn", "numpy", "scipy")
# These say where and how fast an estimator works, not what it answers.
_WITHOUT_EFFECT = frozenset({"store", "n_jobs", "verbose"})

Feed = Callable[[Any], None]


class _Unidentifiable(Exception):
    pass


def fingerprint(*parts: Any) -> str | None:
    """A hash of arrays, tables, settings and unfitted estimators, or None if it is unreliable.

    A user's own class or function may change under the same name, and an estimator with
    ``random_state=None`` may answer differently each time, so neither has a fingerprint.
    """
    digest = hashlib.sha256()
    try:
        _feed(digest.update, parts)
    except _Unidentifiable:
        return None
    return digest.hexdigest()[:32]


@cache
def numerics_version() -> str:
    """Changes with covey's numerical source, the libraries under it and the kind of machine."""
    digest = hashlib.sha256(platform.machine().encode())
    for library in ("numpy", "scipy", "scikit-learn", "numba", "pandas"):
        digest.update(metadata.version(library).encode())
    root = Path(__file__).parents[1]
    for package in ("optimize", "stats", "learners", "folds", "models", "evaluation"):
        for source in sorted((root / package).rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def _feed(update: Feed, value: Any) -> None:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (bool, int, float, str, bytes, range):
        update(f"{value!r};".encode())
    elif isinstance(value, list | tuple):
        update(f"[{len(value)};".encode())
        for item in value:
            _feed(update, item)
    elif isinstance(value, dict):
        _feed(update, ("dict", *value.items()))
    elif isinstance(value, np.ndarray):
        update(f"{value.dtype.str}{value.shape};".encode())
        if value.dtype.hasobject:
            _feed(update, np.where(pd.isna(value), None, value).ravel().tolist())
        else:
            update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
    else:
        _feed(update, _contents(value))


def _contents(value: Any) -> Any:
    """All that determines `value`, as simpler values."""
    if isinstance(value, pd.DataFrame):
        kinds = [dtype.kind for dtype in value.dtypes]
        others = [position for position, kind in enumerate(kinds) if kind != "f"]
        floats = value.drop(columns=value.columns[others]) if others else value
        if floats.shape[1] + len(others) != value.shape[1]:  # repeated column names
            raise _Unidentifiable
        names = repr(value.columns.tolist())
        return names, others, floats.to_numpy(), [value.iloc[:, at] for at in others]
    if isinstance(value, pd.Series | pd.Categorical):
        if isinstance(value.dtype, pd.CategoricalDtype):
            categorical = pd.Categorical(value)
            return "categorical", categorical.categories.tolist(), categorical.codes
        return str(value.dtype), value.to_numpy()
    if sparse.issparse(value):
        rows = value.tocsr()
        return "sparse", rows.shape, rows.indptr, rows.indices, rows.data
    if isinstance(value, type | types.FunctionType | np.ufunc):
        return _name(value)
    if hasattr(value, "get_params"):
        return _name(type(value)), _parameters(value)
    if is_dataclass(value):
        return _name(type(value)), [getattr(value, field.name) for field in fields(value)]
    if hasattr(value, "dist") and hasattr(value, "kwds"):  # a frozen SciPy distribution
        return _name(type(value.dist)), getattr(value.dist, "xk", None), value.args, value.kwds
    if hasattr(value, "get_n_splits") and not _is_unseeded_splitter(value):
        return _name(type(value)), vars(value)
    raise _Unidentifiable


def _name(code: Any) -> str:
    module = getattr(code, "__module__", None) or ""
    name = getattr(code, "__qualname__", "")
    known = module.partition(".")[0] in _KNOWN_PACKAGES or module == "builtins"
    if not known or getattr(sys.modules.get(module), name, None) is not code:
        raise _Unidentifiable
    return f"{module}.{name}"


def _parameters(estimator: Any) -> dict[str, Any]:
    parameters = estimator.get_params(deep=False)
    if type(estimator).__name__ == "FrozenEstimator":  # its parameters omit what it has learned
        raise _Unidentifiable
    if parameters.get("random_state", 0) is None and not _ignores_seed(estimator):
        raise _Unidentifiable
    if parameters.get("timeout") is not None:
        raise _Unidentifiable
    # A score that draws random numbers of its own, with no seed to show for it.
    if getattr(parameters.get("score_func"), "__name__", "").startswith("mutual_info"):
        raise _Unidentifiable
    return {name: value for name, value in parameters.items() if name not in _WITHOUT_EFFECT}


def _ignores_seed(estimator: Any) -> bool:
    kind = type(estimator).__name__
    if kind == "SVC":
        return getattr(estimator, "probability", False) is not True
    return kind == "LogisticRegression" and estimator.solver.startswith(("lbfgs", "newton"))


def _is_unseeded_splitter(splitter: Any) -> bool:
    return getattr(splitter, "shuffle", True) and getattr(splitter, "random_state", 0) is None
