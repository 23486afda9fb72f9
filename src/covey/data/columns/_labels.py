"""A user's labels as class numbers, and which class is the positive one."""

from typing import Any

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey.data.columns._positive import named_positive


def encode_labels(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return ``np.unique(y)`` and the position of each label in it."""
    if y is None:
        raise CoveyError("A classifier requires y to be passed, but the target y is None.")
    if isinstance(y, pd.Series | pd.Categorical) and len(y) == n_rows:
        encoded = _encode_text_labels(y.array if isinstance(y, pd.Series) else y)
        if encoded is not None:
            return encoded
    # Slow to import, and a file's labels, which are text, do not need them.
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import column_or_1d

    y = np.asarray(y)
    if y.ndim != 1 or y.dtype.kind not in "iubU":
        y = column_or_1d(y, warn=True)
    if len(y) != n_rows:
        raise CoveyError(f"X has {n_rows} rows but y has {len(y)} labels. Give one label per row.")
    unlabelled = pd.isna(y)
    if unlabelled.any():
        raise CoveyError(
            f"y is missing (NaN) in {unlabelled.sum()} of {n_rows} rows. Leave those rows out."
        )
    if y.dtype.kind not in "iubU":
        check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    return classes, labels.astype(np.int64, copy=False)


def _encode_text_labels(y: Any) -> tuple[np.ndarray, np.ndarray] | None:
    """Sort only the distinct labels. None unless every label is text."""
    if isinstance(y, pd.Categorical):
        codes, names = y.codes, y.categories.tolist()
    elif y.dtype.kind == "O":
        codes, distinct = y.factorize()
        names = distinct.tolist()
    else:
        return None
    if set(map(type, names)) != {str} or codes.min(initial=0) < 0:
        return None
    codes = codes.astype(np.intp)
    present = sorted(np.bincount(codes).nonzero()[0].tolist(), key=names.__getitem__)
    positions = np.zeros(len(names), np.int64)
    positions[present] = np.arange(len(present))
    return np.array([names[code] for code in present], dtype=object), positions[codes]


def class_counts(y: pd.Series) -> pd.Series:
    """The size of each class that has rows, in declared order."""
    counts = y.value_counts(sort=False)
    return counts[counts > 0]


def positive_class(classes: np.ndarray, labels: np.ndarray, positive: Any) -> int | None:
    """The number of the class named `positive`; None unless there are two.

    By default it is the one whose name says so, and failing that the rarer.
    """
    names = classes.tolist()
    if positive is None:
        if len(names) != 2:
            return None
        counts, named = np.bincount(labels, minlength=2), named_positive(*names)
        return int(counts[1] <= counts[0]) if named is None else named
    if positive not in names:
        raise CoveyError(f"The positive class {positive!r} is not among the classes {names}.")
    if len(names) > 2:
        raise CoveyError(
            f"A positive class needs two classes, but there are {len(names)}. Leave it out: "
            "each class then gets figures of its own."
        )
    return names.index(positive)
