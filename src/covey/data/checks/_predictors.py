"""Which columns can serve as predictors, and what their cells mean."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Answer, Finding, done, note
from covey._privacy import FEWEST_ROWS
from covey.data._wording import listing
from covey.data.checks._checked_table import Prepared
from covey.data.checks._codes_and_typos import find_odd_cells, odd_cell_findings
from covey.data.checks._distinct_values import Tally
from covey.data.checks._identifiers import is_free_text
from covey.data.checks._spellings import with_one_spelling
from covey.data.columns._abundances import kind_of
from covey.data.columns._numeric import is_numeric, numbers_at, numeric_blocks, without_infinities

_LEFT_OUT = {
    "empty": "Left out as empty: {}.",
    "constant": "Left out as constant: {}.",
    "nearly-constant": "Left out as nearly constant: {}. Fewer than five rows differ from the "
    "rest, and a model would give those rows away.",
    "date": "Left out as dates: {}. To use one, make it a number, such as an age or a month.",
    "text": "Left out as free text: {}. To use it, code it in a few categories.",
}
_MAY_BE_KEPT = "text", "nearly-constant"
_FEW_OF_ALL = 0.1  # in a tiny table, four rows are a large part
_MOST_CODES = 9


class NoUsableFeature(CoveyError):
    pass


def with_usable_columns(dataset: Prepared) -> Prepared:
    """Without the columns from which no model can learn, and with text as categories."""
    findings: list[Finding] = []
    X = without_infinities(dataset.X, findings)
    faults = np.full(X.shape[1], "", object)
    n_differing = np.zeros(X.shape[1], np.int64)
    for positions, values in numeric_blocks(X):
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        faults[positions] = np.select([np.isnan(low), low == high], ["empty", "constant"], "")
        n_differing[positions] = np.minimum((values > low).sum(0), (values < high).sum(0))
    is_kept = X.columns.isin(list(dataset._kept))
    for at in np.flatnonzero(~is_numeric(X)):
        column = X.iloc[:, at]
        tally = Tally.of(column.name, column.array)
        faults[at] = _fault_of_words(column, tally, is_kept[at])
        n_differing[at] = tally.n_present - tally.sizes.max(initial=0)
    is_few = (n_differing < FEWEST_ROWS) & (n_differing <= _FEW_OF_ALL * len(X))
    faults[is_few & (faults == "") & ~is_kept] = "nearly-constant"
    for fault, text in _LEFT_OUT.items():
        if names := X.columns[faults == fault].tolist():
            overrule = [Answer.of("To use one as it is", keep=names[:1])] * (fault in _MAY_BE_KEPT)
            findings.append(done(fault, text.format(listing(names)), *overrule, columns=names))
    if (faults != "").all():
        reasons = " ".join(finding.text for finding in findings)
        raise NoUsableFeature(
            "The table has no usable feature. Add columns that describe the rows, or check that "
            f"the cells were split at the right separator (--sep). {reasons}".strip()
        )
    recipe = dataset.recipe
    # Without their rarest features, a sample's shares no longer show what they are by adding up.
    if (faults == "nearly-constant").any() and not recipe.get("kind"):
        is_shares = kind_of(numbers_at(X, np.flatnonzero(is_numeric(X)))) == "proportions"
        recipe = recipe | {"kind": "proportions"} if is_shares else recipe
    X = X.loc[:, faults == ""] if (faults != "").any() else X
    worded = [name for name in X.columns[~is_numeric(X)] if X[name].dtype != "category"]
    X = X.astype(dict.fromkeys(worded, "category")) if worded else X
    return replace(dataset, X=X, recipe=recipe).noting(*findings)


def with_clean_cells(dataset: Prepared) -> Prepared:
    """One spelling for each category, and blanks for the codes that surely mean 'unknown'."""
    X, changed = dataset.X, {}
    for name in X.columns[~is_numeric(X)].difference(list(dataset._kept), sort=False):
        if (merged := with_one_spelling(column := X[name])) is not column:
            changed[name] = merged
    if names := list(changed):
        text = f"Values that differ only in case or spacing were taken as one in {listing(names)}."
        overrule = Answer.of("If they are different", keep=names)
        dataset = dataset.noting(done("spelling", text, overrule, columns=names))
        X = _with_columns(X, changed)

    odd = find_odd_cells(X, dataset.strata, dataset._kept, is_wide=dataset.is_wide)
    codes, changed = [own for own in odd if own.verdict == "code"], {}
    for code in codes:
        column = changed.get(code.name, X[code.name])
        is_word = isinstance(code.value, str)
        changed[code.name] = (
            column.cat.remove_categories(code.value)
            if is_word
            else column.mask(column == code.value)
        )
    missing = [*dataset.recipe.get("missing", ()), *(code.entry for code in codes)]
    dataset = replace(
        dataset, X=_with_columns(X, changed), recipe=dataset.recipe | {"missing": missing}
    )
    return dataset.noting(*odd_cell_findings(odd, dataset._row_name))


def notes_on_types(columns: list[Tally], *, is_wide: bool) -> Iterator[Finding]:
    n_rows = len(columns[0].codes) if columns else 0
    varied = [c.name for c in columns if not c.is_numeric and len(c.values) > max(20, n_rows / 5)]
    if varied:
        yield note(
            "many-categories",
            f"Read as categories, but with too many to learn from: {listing(varied)}. Remove "
            "units from numbers, or merge rare values.",
            columns=varied,
        )
    if not is_wide and (coded := [column.name for column in columns if _may_be_codes(column)]):
        yield note(
            "codes-as-numbers",
            f"Only a few whole numbers occur in {listing(coded, 12)}. They are used as quantities, "
            "with one effect per unit, which means nothing for codes such as those of a region.",
            Answer.of("To read one as categories", nominal=coded[:1]),
            columns=coded,
        )


def _may_be_codes(column: Tally) -> bool:
    return column.is_whole and 3 <= len(column.values) <= min(_MOST_CODES, column.n_present / 5)


def _fault_of_words(column: pd.Series, tally: Tally, is_kept: bool) -> str:
    if len(tally.values) < 2:
        return "constant" if tally.n_present else "empty"
    if column.dtype.kind in "mM":
        return "date"
    return "text" if not is_kept and is_free_text(tally) else ""


def _with_columns(X: pd.DataFrame, columns: dict[str, pd.Series]) -> pd.DataFrame:
    X = X.copy(deep=False) if columns else X
    for name, column in columns.items():
        X[name] = column
    return X
