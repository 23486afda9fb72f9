"""Columns that a question is about, such as the site. They need not be features."""

from collections.abc import Mapping, Sequence

import pandas as pd

from covey._errors import CoveyError
from covey.data._raw import Column, Place, RawTable
from covey.data._wording import quoted
from covey.data.columns._roles import features_of, labels_of, places_of, with_dates
from covey.data.columns._tick_boxes import with_ticks

Aside = Mapping[str, Column | Sequence[Column] | None]

BASELINE, SITE, TIME = "baseline", "site", "time"
_PREDICTORS = BASELINE, "formula", "risk"
_BY = "by"
_FEW_VALUES = 6


def columns_aside(
    table: RawTable,
    aside: Aside,
    target: Place | None,
    nominal: Sequence[Column],
    missing: Sequence[str],
) -> dict[str, pd.DataFrame]:
    """For each option, its columns of the table or of the sample sheet.

    Those of a model or a time are typed as features are. Any others divide the rows, and so are
    categories.
    """
    found, as_nominal = {}, places_of(table, nominal, "--nominal")
    for option, columns in aside.items():
        asker = "the formula" if option == "formula" else f"--{option}"
        places, parts = places_of(table, () if columns is None else columns, asker), []
        for home, at in dict.fromkeys(places):
            if (home, at) == target:
                raise CoveyError(
                    f"Column {quoted(home.names[at])} is the target, so {asker} cannot use it."
                )
            if option == TIME:
                parts.append(with_dates(features_of(home, [at], (), missing)))
            elif option in _PREDICTORS and (home, at) not in as_nominal:
                parts.append(with_ticks(features_of(home, [at], (), missing), home.as_declared, []))
            elif option == _BY and (home, at) not in as_nominal:
                parts.append(_for_subgroups(home, at, missing))
            else:
                parts.append(labels_of(home, at, missing))
        if len(parts) > 1 and option not in (*_PREDICTORS, TIME, _BY):
            raise CoveyError(f"--{option} takes one column. Combine these into one, or choose.")
        if parts:
            found[option] = pd.concat(parts, axis=1)
    return found


def _for_subgroups(table: RawTable, position: int, missing: Sequence[str]) -> pd.Series:
    """A few values stay as they are written. Many numbers or dates may have to be banded."""
    labels = labels_of(table, position, missing)
    if labels.nunique() <= _FEW_VALUES:
        return labels
    typed = with_dates(features_of(table, [position], (), missing)).iloc[:, 0]
    return typed.convert_dtypes() if typed.dtype.kind in "iufM" else labels
