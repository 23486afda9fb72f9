"""The checks that ``covey check`` shows and that ``covey fit`` runs first."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import as_findings
from covey.data._dataset import Dataset
from covey.data._raw import spell
from covey.data._wording import FOR_COMMAND, counted, folded, listing, quoted
from covey.data.checks._distinct_values import Tally
from covey.data.checks._examine import Examination
from covey.data.checks._identifiers import (
    are_dates,
    columns_to_check,
    find_identifiers,
    identifier_warning,
    is_free_text,
)
from covey.data.checks._target_checks import check_groups, check_target
from covey.data.columns._numeric import is_numeric, numeric_blocks, without_infinities

_LEFT_OUT = {
    "empty": "Left out as empty: {}. Fill in or --drop them.",
    "constant": "Left out as constant: {}. To confirm this, --drop them.",
    "date": "Left out as dates: {}. To use one, make it a number, such as an age or a month.",
    "text": "Left out as free text: {}. Code it in a few categories, or --keep it as it is.",
}


def prepare(dataset: Dataset, *, n_folds: int = 10, by_accuracy: bool = True) -> Dataset:
    """Run every check, and return the labelled rows and usable columns with all the warnings.

    The index keeps each row's position in `dataset`. No warning quotes an id or a group.
    Imbalance is worth a warning only if the result is judged `by_accuracy`.

    Raises
    ------
    CoveyError
        If no honest estimate can be made from the table.
    """
    if dataset.y is None:
        raise CoveyError("The table has no labels. Name their column with --target.")
    warnings, kept = list(dataset.findings), dataset._kept
    X, y, groups, ids = dataset.X, dataset.y, dataset.groups, dataset.ids

    if not dataset._is_without_ids:
        identifiers = find_identifiers(columns_to_check(X), kept)
        if groups is not None and groups.name in X and groups.name not in {*kept, *identifiers}:
            identifiers.append(groups.name)
        if identifiers:
            warnings.append(identifier_warning(identifiers))
            ids = X[identifiers[0]].astype(object).map(spell) if ids is None else ids
            X = X.drop(columns=identifiers)

    lines = np.arange(1, len(X) + 1) if dataset._lines is None else np.asarray(dataset._lines)
    is_labelled = y.notna()
    if not is_labelled.any():
        raise CoveyError(
            f"The target {quoted(y.name)} is empty. Name the column of labels with --target."
        )
    if not is_labelled.all():
        warnings.append(
            f"Left out for lack of a label: {counted((~is_labelled).sum(), 'row')}. Fill in "
            f"{quoted(y.name)}, or give those rows to 'covey predict'."
        )
        X, y, lines = X[is_labelled], y[is_labelled], lines[is_labelled]
        groups, ids = (None if part is None else part[is_labelled] for part in (groups, ids))
    warnings += check_target(X, y, n_folds)
    if groups is not None:
        groups = tidy_groups(groups, warnings)
        warnings += check_groups(y, groups, n_folds)

    X = _usable_columns(without_infinities(X, warnings), kept, warnings)
    table = Examination.of(X, y, kept, FOR_COMMAND)
    # Where nothing else is left, an error would say less than the figure with its warning.
    if 0 < len(certain := [found for found in table.hindsight if found.is_certain]) < X.shape[1]:
        warnings += [
            f"Left out as known only afterwards: {quoted(found.name)}, which {found.reason}. If it "
            "is known at the time of prediction, --keep it."
            for found in certain
        ]
        table = table.without({found.name for found in certain})
    warnings += table.doubts(
        None if groups is None else pd.factorize(groups)[0],
        lines.__getitem__,
        by_accuracy=by_accuracy,
        is_log_cpm=bool(dataset.recipe.get("log_cpm")),
    )
    recipe = dataset.recipe | {"ids": None if ids is None else ids.name}
    parts = {"X": table.X, "y": y, "groups": groups, "ids": ids, "_lines": lines}
    return replace(dataset, **parts, findings=as_findings(warnings), recipe=recipe)


def tidy_groups(groups: pd.Series, warnings: list[str]) -> pd.Series:
    """Join what may be one subject: splitting it over folds would flatter the estimate."""
    name = quoted(groups.name)
    keys = groups.map(folded, na_action="ignore")
    if keys.nunique() < groups.nunique():
        warnings.append(
            f"Some values of {name} differ only in case or spacing, and were taken as one group. "
            "If they are different subjects, rename them."
        )
        groups = groups.groupby(keys).transform("first")
    if groups.isna().any():
        warnings.append(
            f"The group is missing in {counted(groups.isna().sum(), 'row')}; to be safe they are "
            f"kept together as one group. Fill in {name}."
        )
    return groups.astype(object).where(groups.notna(), "")


def _usable_columns(X: pd.DataFrame, kept: Collection[str], warnings: list[str]) -> pd.DataFrame:
    faults = np.full(X.shape[1], "", object)
    for positions, values in numeric_blocks(X):
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        faults[positions] = np.select([np.isnan(low), low == high], ["empty", "constant"], "")
    for position in np.flatnonzero(~is_numeric(X)):
        faults[position] = _fault_of_words(X.iloc[:, position], X.columns[position] in kept)
    left_out = [
        text.format(listing(X.columns[faults == fault]))
        for fault, text in _LEFT_OUT.items()
        if (faults == fault).any()
    ]
    if (faults != "").all():
        raise CoveyError(
            "The table has no usable feature. Add columns that describe the rows, or check that "
            f"the cells were split at the right separator (--sep). {' '.join(left_out)}".strip()
        )
    warnings += left_out
    X = X.loc[:, faults == ""] if left_out else X
    text = [name for name in X.columns[~is_numeric(X)] if X[name].dtype != "category"]
    return X.astype(dict.fromkeys(text, "category")) if text else X


def _fault_of_words(column: pd.Series, is_kept: bool) -> str:
    tally = Tally.of(column.name, column.array)
    if len(tally.values) < 2:
        return "constant" if tally.n_present else "empty"
    if column.dtype.kind in "mM" or (not is_kept and are_dates(tally.values)):
        return "date"
    return "text" if not is_kept and is_free_text(tally) else ""
