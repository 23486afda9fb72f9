"""Train and test rows: stratified, shuffled, and never dividing a group."""

import warnings
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from covey._errors import CoveyError, CoveyWarning
from covey.learners import assign_folds


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray


def fixed_seed(random_state: Any) -> int:
    """One integer from which all of a fit's randomness follows."""
    if isinstance(random_state, Integral):
        if not 0 <= int(random_state) < 2**32:
            raise CoveyError(f"The seed must be from 0 to 2**32 - 1, not {random_state}.")
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if random_state is not None and not hasattr(random_state, "randint"):
        raise CoveyError(f"The seed must be a whole number or a generator, not {random_state!r}.")
    return int((random_state or np.random).randint(2**31 - 1))


def make_splits(
    cv: Any,
    labels: np.ndarray,
    groups: np.ndarray | None,
    seed: int,
    *,
    n_repeats: int = 1,
    announce: bool = False,
    given: tuple[Any, Any, Any] | None = None,
) -> list[Split]:
    """Split by `cv`: a number of folds, a scikit-learn splitter, or (train, test) pairs.

    The strata `labels` and the `groups` are codes from 0, while a splitter gets the user's X, y and
    groups, which are `given`. A number of folds that the rows cannot fill is lowered, with a
    warning if `announce`. The user's own splits are refused if they leak.
    """
    if not isinstance(cv, Integral):
        return _own_splits(cv, len(labels), groups, given)
    n_folds = _possible_folds(int(cv), labels, groups, announce)
    splits = []
    for repeat in range(n_repeats):
        folds = assign_folds(labels, n_folds, np.random.default_rng([seed, repeat]), groups)
        splits += [
            Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
            for fold in range(n_folds)
        ]
    return splits


def stratified_sample(rows: np.ndarray, labels: np.ndarray, size: int, seed: int) -> np.ndarray:
    """At most `size` of `rows`, in order, with the classes in proportion and none left out."""
    if len(rows) <= size:
        return rows
    shuffled = np.random.default_rng(seed).permutation(rows)
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    counts = np.bincount(labels[rows])
    places = np.concatenate([np.arange(count) / max(count, 1) for count in counts])
    return np.sort(by_class[np.argsort(places, kind="stable")[:size]])


def subjects_by_class(labels: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """How many groups have rows of each class. Without groups, each row is a subject."""
    if groups is not None:
        labels = np.unique(np.column_stack([labels, groups]), axis=0)[:, 0]
    return np.bincount(labels, minlength=2)


def _possible_folds(
    wanted: int, labels: np.ndarray, groups: np.ndarray | None, announce: bool
) -> int:
    if wanted < 2:
        raise CoveyError(f"Cross-validation needs at least 2 folds, not {wanted}.")
    if groups is None:
        most, units, what = int(np.bincount(labels).max()), len(labels), "rows in the largest class"
    else:
        most = units = len(np.unique(groups))
        what = "groups"
        # A fold that lacks a class defines no AUC. No number of folds helps a class in one group.
        spread = subjects_by_class(labels, groups)
        if (rarest := int(spread[spread > 1].min(initial=units))) < units:
            most, what = rarest, "groups with rows of one of the classes"
    if units < 2:
        if groups is None:
            raise CoveyError("Cannot cross-validate with 1 sample. More samples are needed.")
        raise CoveyError(
            "Cannot cross-validate with 1 group. To hold out one group and tune on the rest takes "
            "at least 3. If the groups are hospitals or centres, name them with --site."
        )
    possible = min(wanted, max(most, 2))
    if possible < wanted and announce:
        warnings.warn(
            f"Using {possible} folds, not {wanted}: there are only {most} {what}.",
            CoveyWarning,
            stacklevel=4,
        )
    return possible


def _own_splits(cv: Any, n_rows: int, groups: np.ndarray | None, given: Any) -> list[Split]:
    rows = np.arange(n_rows)
    if isinstance(cv, str) or not (hasattr(cv, "split") or np.iterable(cv)):
        raise CoveyError(
            f"cv must be a number of folds, a splitter or (train, test) pairs, not {cv!r}."
        )
    pairs = cv.split(*given) if hasattr(cv, "split") else cv
    try:
        splits = [Split(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in pairs]
    except IndexError as error:
        raise CoveyError(
            f"cv names rows that are not among these {len(rows)}, or has an empty side. "
            "Inside an outer fold, give a number of folds or a splitter instead of fixed rows."
        ) from error
    if not splits:
        raise CoveyError("cv gave no splits. A generator can be read only once: pass a list.")
    units, unit = (rows, "row") if groups is None else (groups, "group")
    for number, (train, test) in enumerate(splits, 1):
        if np.isin(units[test], units[train]).any():
            raise CoveyError(
                f"Split {number} of cv has a {unit} in both its training and its test rows, which "
                f"would flatter the result. Give a number of folds, or splits that keep {unit}s "
                "apart."
                + ' If covey took rows for related that are not, pass groups="none".'
                * (groups is not None)
            )
    return splits
