"""The outcome's columns as they are meant, whichever kind of outcome they hold."""

from dataclasses import replace

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Answer, done
from covey.data._dataset import Dataset
from covey.data._wording import quoted
from covey.data.checks._codes_and_typos import find_odd_cells, odd_cell_findings, words_for_unknown
from covey.data.checks._spellings import with_one_spelling
from covey.data.columns._cells import as_number
from covey.data.columns._non_features import TIME


def with_clean_target(dataset: Dataset) -> Dataset:
    """One spelling for each label, and blanks for the codes that mean 'unknown'."""
    if (given := dataset.y) is None:
        raise CoveyError("The table has no labels. Name their column with --target.")
    if given.isna().all():
        raise CoveyError(
            f"The target {quoted(given.name)} is empty. Name the column of labels with --target."
        )
    dataset = _with_clean_times(dataset)
    if given.name in dataset._kept:
        return dataset
    column = given.astype("category")
    if (y := with_one_spelling(column)) is not column:
        text = f"Labels in {quoted(y.name)} that differ only in case or spacing were taken as one."
        overrule = Answer.of("If they are different", keep=[y.name])
        dataset = dataset.noting(done("spelling", text, overrule, columns=[y.name]))
    odd = words_for_unknown(y)
    numbers = np.array([*(as_number(str(own)) for own in y.cat.categories), None], np.float64)
    if np.isnan(numbers[:-1]).sum() <= len(odd):
        cells = pd.DataFrame({y.name: numbers[y.cat.codes]})
        # One wild number would decide the figures by itself.
        found = find_odd_cells(cells, np.arange(len(y)), ())
        odd += [own._replace(verdict="doubtful") if own.verdict == "typo" else own for own in found]
    dataset = dataset.noting(*odd_cell_findings(odd, dataset._row_name))
    # While a code is in question it is taken for missing, so that the other checks can go on.
    if not odd and y is column:
        return dataset
    y = y.cat.remove_categories(y.iloc[[row for own in odd for row in own.rows]].unique())
    missing = [*dataset.recipe.get("missing", ()), *(own.entry for own in odd)]
    return replace(dataset, y=y, recipe=dataset.recipe | {"missing": missing})


def _with_clean_times(dataset: Dataset) -> Dataset:
    """A follow-up of 0 is possible, and one that is merely long changes no rank."""
    if (times := dataset.aside.get(TIME)) is None or [own.kind for own in times.dtypes] != ["f"]:
        return dataset
    found = find_odd_cells(times, np.arange(len(times)), dataset._kept, is_wide=True)
    if not (odd := [own for own in found if own.verdict != "typo"]):
        return dataset
    aside = dataset.aside | {TIME: times.mask(times.isin([own.value for own in odd]))}
    missing = [*dataset.recipe.get("missing", ()), *(own.entry for own in odd)]
    dataset = replace(dataset, aside=aside, recipe=dataset.recipe | {"missing": missing})
    return dataset.noting(*odd_cell_findings(odd, dataset._row_name))
