"""The checks that ``covey check`` shows and that ``covey fit`` runs first."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from hashlib import blake2b

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey.data._columns import is_numeric, numeric_blocks, without_infinities
from covey.data._counts import looks_like_counts
from covey.data._dataset import Dataset
from covey.data._giveaways import find_giveaways
from covey.data._identifiers import (
    find_identifiers,
    identifier_warning,
    is_dates,
    is_free_text,
    may_be_serial,
    repeat_warnings,
)
from covey.data._raw import spell
from covey.data._target_checks import check_groups, check_target, lookalikes
from covey.data._wording import counted, folded, listing, quoted

_LEFT_OUT = {
    "empty": "Left out as empty: {}. Fill in or --drop them.",
    "constant": "Left out as constant: {}. If a blank means 'no', fill it in; else --drop them.",
    "date": "Left out as dates: {}. To use one, make it a number, such as an age or a month.",
    "text": "Left out as free text: {}. Code it in a few categories, or --keep it as it is.",
}


def prepare(dataset: Dataset, *, n_folds: int = 10) -> Dataset:
    """Run every check, and return the labelled rows and usable columns with all the warnings.

    The index keeps each row's position in `dataset`. No warning quotes an id or a group.

    Raises
    ------
    CoveyError
        If no honest estimate can be made from the table.
    """
    if dataset.y is None:
        raise CoveyError("The table has no labels. Name their column with --target.")
    warnings = list(dataset.warnings)
    X, y, groups, ids = dataset.X, dataset.y, dataset.groups, dataset.ids

    if identifiers := find_identifiers(X, dataset._kept):
        warnings.append(identifier_warning(identifiers))
        if groups is None:
            warnings += repeat_warnings(X[name] for name in identifiers)
        if ids is None:
            ids = X[identifiers[0]].astype(object).map(spell)
        X = X.drop(columns=identifiers)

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
        X, y = X[is_labelled], y[is_labelled]
        groups, ids = (None if part is None else part[is_labelled] for part in (groups, ids))
    warnings += check_target(X, y, n_folds)
    if groups is not None:
        groups = _tidy_groups(groups, warnings)
        warnings += check_groups(y, groups, n_folds)

    X = _usable_columns(without_infinities(X, warnings), dataset._kept, warnings)
    warnings += _doubts_about_columns(X, y, dataset._kept)
    warnings += _doubts_about_rows(X, y, groups)
    if not dataset.recipe.get("log_cpm") and looks_like_counts(X):
        warnings.append(
            "The features look like raw sequencing counts, which grow with each sample's depth. "
            "If they are, add --log-cpm."
        )
    recipe = dataset.recipe | {"ids": None if ids is None else ids.name}
    return replace(
        dataset, X=X, y=y, groups=groups, ids=ids, warnings=tuple(warnings), recipe=recipe
    )


def _tidy_groups(groups: pd.Series, warnings: list[str]) -> pd.Series:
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
    if column.nunique() < 2:
        return "constant" if column.count() else "empty"
    if column.dtype.kind in "mM" or (not is_kept and is_dates(column)):
        return "date"
    return "text" if not is_kept and is_free_text(column) else ""


def _doubts_about_columns(X: pd.DataFrame, y: pd.Series, kept: Collection[str]) -> Iterator[str]:
    if X.columns[0] not in kept and may_be_serial(X.iloc[:, 0]):
        yield (
            f"Column {quoted(X.columns[0])} rises in every row, like a serial number, but is used "
            "as a feature. If it is an identifier, name it with --id; if not, --keep it."
        )
    if giveaways := find_giveaways(X, y):
        yield (
            f"One column alone gives away the target: {listing(giveaways)}. If it is derived from "
            "the outcome or known only afterwards, --drop it, or the estimate will flatter."
        )
    values = {name: X[name].dropna().unique() for name in X.columns[~is_numeric(X)]}
    varied = [name for name in values if len(values[name]) > max(20, len(X) / 5)]
    if varied:
        yield (
            f"Read as categories, but with too many to learn from: {listing(varied)}. Remove "
            "units from numbers, merge rare values, or --drop the column; if it names subjects, "
            "give it to --groups."
        )
    for name in values:
        if name not in varied and (alike := lookalikes(values[name])):
            yield (
                f"In column {quoted(name)}, {listing(alike, 6)} differ only in case, spacing or "
                "notation, and count as separate categories. If they are one, spell them alike."
            )


def _doubts_about_rows(X: pd.DataFrame, y: pd.Series, groups: pd.Series | None) -> Iterator[str]:
    digests = [blake2b(digest_size=16) for _ in range(len(X))]
    for _, values in numeric_blocks(X):
        for digest, row in zip(digests, np.ascontiguousarray(values), strict=True):
            digest.update(row.data)
    parts = [pd.factorize(X[name])[0] for name in X.columns[~is_numeric(X)]]
    parts += [[digest.digest() for digest in digests], pd.factorize(y)[0]]
    rows = pd.DataFrame(dict(enumerate(parts)))
    if groups is not None:  # copies within a group share a fold, and do no harm
        rows = rows[~rows.assign(group=groups.to_numpy()).duplicated()]
    if n_copies := rows.duplicated().sum():
        yield (
            f"Duplicated: {counted(n_copies, 'row')} with the same features and label as an "
            f"earlier one{'' if groups is None else ' in another group'}. Different subjects can "
            "be alike; but copies of one record flatter the estimate, so delete them or tie them "
            "together with --groups."
        )
