"""``formula.csv``: a formula as a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from covey.fitted._formula import Printed, Term
from covey.fitted._model import Model
from covey.fitted._schema import Schema

BASELINE = "(baseline survival)"
LOG_CPM_UNITS = "log2(1 + counts per million)"


def formula_table(model: Model) -> pd.DataFrame:
    """The lines of a model that is a formula."""
    return lines_of(model.printed, model.labels, model.schema)


def formula_file(model: Model) -> pd.DataFrame:
    """The same, with the further column ``units`` if the formula reads log-CPM."""
    table = formula_table(model)
    if genes := model.recipe.get("log_cpm"):
        table["units"] = np.where(table["column"].isin(genes), LOG_CPM_UNITS, "")
    return table


def lines_of(printed: Printed, names: Sequence[Any], schema: Schema) -> pd.DataFrame:
    """For each sum its intercept, its terms and any baseline."""
    formula = printed.formula
    entries = [(None, None, None, formula.intercepts, np.nan)]
    for term in formula.terms:
        words = level_of(term, schema), transform_of(term)
        entries.append((names[term.column], *words, term.coefficients, term.fill))
    entries += [(BASELINE, f"{time:.12g}", None, own, np.nan) for time, own in printed.baseline]
    lines = [
        (label, *words, numbers[at] + 0.0, fill)  # adding 0 drops the sign of −0
        for at, label in enumerate(printed.labels)
        for *words, numbers, fill in entries
    ]
    header = ["class", "column", "level", "transform", "coefficient", "fill"]
    table = pd.DataFrame(lines, columns=header, dtype=object)
    table = table.astype({"coefficient": float, "fill": float})
    if printed.ratio:
        with np.errstate(over="ignore"):
            table[printed.ratio] = np.exp(table["coefficient"]).mask(table["column"] == BASELINE)
    return table.drop(columns=[own for own in ("class", "transform") if table[own].isna().all()])


def level_of(term: Term, schema: Schema) -> Any:
    if term.shape != "level":
        return None
    values = schema.categories.get(term.column)
    return values[int(term.number)] if values else f"{term.number:.15g}"


def transform_of(term: Term) -> str | None:
    if term.shape in ("", "level"):
        return None
    return f"{term.shape} {term.number:.15g}" if term.has_number else term.shape
