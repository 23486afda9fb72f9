"""Fingerprints of data and settings, so that a stored result is found only by its own cause."""

import datetime
import hashlib
from collections import defaultdict
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from covey.folds._code_identity import Unidentifiable, describe
from covey.runtime import numerics

# Values that their repr describes in full.
_PLAIN = {bool, int, float, complex, str, bytes, range, slice, Decimal}
_PLAIN |= {type(value) for value in (None, pd.NA, pd.NaT)}
_PLAIN |= {datetime.date, datetime.datetime, datetime.time, pd.Timestamp, pd.Timedelta, pd.Interval}
# A large table is hashed in slices of so many cells, so that it is never copied whole.
_SLICE_CELLS = 2**21

Feed = Callable[[Any], None]


def fingerprint(*parts: Any) -> str | None:
    """A hash of arrays, tables, settings and unfitted estimators, or None if it is unreliable.

    A user's own class or function may change under the same name, and an estimator with
    ``random_state=None`` may answer differently each time, so neither has a fingerprint.
    """
    digest = hashlib.sha256()
    try:
        _feed(digest.update, parts)
    except Unidentifiable:
        return None
    return digest.hexdigest()[:32]


@cache
def numerics_version() -> str:
    return hashlib.sha256(repr(numerics()).encode()).hexdigest()[:16]


def _feed(update: Feed, value: Any) -> None:
    kind = type(value)
    if kind in _PLAIN:
        update(f"{value!r};".encode())
    elif isinstance(value, np.generic):
        # A grid made by NumPy is the same grid as a list.
        is_like_python = value.dtype.kind in "biuU" or kind is np.float64
        _feed(update, value.item() if is_like_python else np.asarray(value))
    elif kind in (list, tuple):
        update(f"{kind.__name__}{len(value)};".encode())
        for item in value:
            _feed(update, item)
    elif kind in (np.ndarray, np.memmap):
        _feed_array(update, value)
    elif kind is pd.DataFrame:
        _feed_frame(update, value)
    else:
        update(b"object;")
        _feed(update, _contents(value))


def _feed_array(update: Feed, array: np.ndarray) -> None:
    update(f"array{array.dtype!r}{array.shape};".encode())
    if array.dtype.hasobject:
        _feed(update, array.ravel().tolist())
    elif array.size:
        array = np.atleast_1d(array)
        step = max(_SLICE_CELLS // array[:1].size, 1)
        for start in range(0, len(array), step):
            update(np.ascontiguousarray(array[start : start + step]).view(np.uint8).data)


def _feed_frame(update: Feed, frame: pd.DataFrame) -> None:
    """The index is left out: folds take rows by position."""
    update(f"frame{frame.shape}{frame.columns.tolist()!r};".encode())
    numeric = defaultdict(list)
    for position, dtype in enumerate(frame.dtypes.tolist()):
        if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            numeric[dtype].append(position)
        else:
            _feed(update, (position, frame.iloc[:, position]))
    step = max(_SLICE_CELLS // max(len(frame), 1), 1)
    for positions in numeric.values():
        for start in range(0, len(positions), step):
            chosen = np.array(positions[start : start + step])
            _feed(update, (chosen, frame.take(chosen, axis=1).to_numpy().T))


def _contents(value: Any) -> Any:
    """All that determines `value`, as simpler values."""
    kind = type(value)
    if kind is dict:
        return "dict", *value.items()
    if isinstance(value, tuple) and kind.__module__.startswith("covey."):
        return tuple(value)
    if kind in (set, frozenset) and set(map(type, value)) <= _PLAIN:
        return "set", sorted(map(repr, value))
    if isinstance(value, np.dtype):
        return "dtype", repr(value)
    if isinstance(value, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        if isinstance(value.dtype, pd.CategoricalDtype):
            categorical = pd.Categorical(value)
            return "categorical", categorical.categories, categorical.ordered, categorical.codes
        is_numpy = isinstance(value.dtype, np.dtype)
        return "column", str(value.dtype), value.to_numpy(None if is_numpy else object)
    if hasattr(value, "tocsr"):  # a sparse matrix
        rows = value.tocsr()
        return kind.__name__, rows.shape, rows.indptr, rows.indices, rows.data
    return describe(value)
