"""Covariates: features that are never counts, and that may stand in the sample sheet."""

from collections.abc import Collection, Sequence

import pandas as pd

from covey._errors import CoveyError
from covey.data._raw import Column, RawTable
from covey.data._wording import quoted
from covey.data.columns._roles import features_of, places_of


def covariate_names(
    table: RawTable, covariates: Sequence[Column], reserved: Collection[str]
) -> list[str]:
    """Their names as the files spell them. The `reserved` columns have another role."""
    names = [home.names[at] for home, at in places_of(table, covariates, "--covariates")]
    for name in names:
        if name in reserved:
            raise CoveyError(
                f"Column {quoted(name)} cannot be both a covariate and the target, the groups, the "
                "ids or dropped. Take it out of --covariates, or of the other option."
            )
    return list(dict.fromkeys(names))


def with_sheet_columns(
    X: pd.DataFrame,
    table: RawTable,
    names: Sequence[str],
    nominal: Sequence[Column],
    missing: Sequence[str],
) -> pd.DataFrame:
    """`X`, followed by those of `names` that only the table's annotations have."""
    sheet, absent = table.annotations, [name for name in names if name not in X.columns]
    if sheet is None or not absent:
        return X
    as_nominal = {at for home, at in places_of(table, nominal, "--nominal") if home is sheet}
    positions = [sheet.names.index(name) for name in absent]
    return pd.concat([X, features_of(sheet, positions, as_nominal, missing)], axis=1)


def sheet_positions(table: RawTable, names: Sequence[str]) -> dict[str, int]:
    """Where a new file's annotations have the covariates that the table itself lacks."""
    found = {}
    for name in names:
        position = None if table.annotations is None else table.annotations.search(name)
        if position is None:
            raise CoveyError(
                f"The file lacks the covariate {quoted(name)}, which the model uses. Add the "
                "column, or give a sample sheet that has it with --labels."
            )
        found[name] = position
    return found
