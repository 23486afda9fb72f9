"""``formula.csv``: a formula as a table."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from covey.fitted._formula import Printed, Term
from covey.fitted._model import Model
from covey.fitted._schema import Schema

BASELINE = "(baseline survival)"
LOG_CPM_UNITS = "log2(1 + counts per million)"
NORMALISED = "normalised by the sample's"


def formula_table(model: Model) -> pd.DataFrame:
    """The lines of a model that is a formula."""
    return lines_of(model.printed, model.labels, model.schema)


def formula_file(model: Model) -> pd.DataFrame:
    """The same, with the further column ``units`` if some cells must be scaled first."""
    table, units = formula_table(model), scaled_units(model)
    return table.assign(units=table["column"].map(units)) if units else table


def scaled_units(model: Model) -> dict[str, str]:
    """For the columns that enter a formula only after scaling by the rest of their row."""
    if (own := model.abundances) is not None and own.normalises:
        names = np.array(model.labels, str)[own.columns].tolist()
        return dict.fromkeys(names, f"{NORMALISED} {own.normalise}")
    return dict.fromkeys(model.recipe.get("log_cpm") or (), LOG_CPM_UNITS)


def lines_of(printed: Printed, names: Sequence[Any], schema: Schema) -> pd.DataFrame:
    """For each sum its intercept, its terms and any baseline."""
    formula = printed.formula
    entries = [(None, None, None, formula.intercepts, np.nan, None, np.nan)]
    for term in _with_references(formula.terms, schema):
        words = _level_of(term, schema), _transform_of(term)
        entries.append((names[term.column], *words, term.coefficients, term.fill, *_step_of(term)))
    entries += [
        (BASELINE, f"{time:.12g}", None, own, np.nan, None, np.nan)
        for time, own in printed.baseline
    ]
    lines = [
        (label, *words, numbers[at] + 0.0, fill, per, sd)  # adding 0 drops the sign of −0
        for at, label in enumerate(printed.labels)
        for *words, numbers, fill, per, sd in entries
    ]
    header = ["class", "column", "level", "transform", "coefficient", "fill", "per", "sd"]
    table = pd.DataFrame(lines, columns=header, dtype=object)
    table = table.astype({"coefficient": float, "fill": float, "sd": float})
    if printed.ratio:
        with np.errstate(over="ignore"):
            ratios = np.exp(table["coefficient"] * table["sd"].fillna(1))
        table.insert(header.index("per"), printed.ratio, ratios.mask(table["column"] == BASELINE))
    optional = ("class", "transform", "per", "sd")
    return table.drop(columns=[own for own in optional if table[own].isna().all()])


def _step_of(term: Term) -> tuple[str | None, float]:
    """What a ratio is for, if not for one unit; and the size of a standard deviation."""
    if term.shape == "log2 plus":
        return "doubling", np.nan
    return (None if np.isnan(term.deviation) else "SD"), term.deviation


def _with_references(terms: list[Term], schema: Schema) -> Iterator[Term]:
    """Every value of a category gets its line, so that none is mistaken for one of the rare."""
    for column, group in groupby(terms, lambda term: term.column):
        own = list(group)
        listed = {term.number for term in own if term.shape == "level"}
        for code in range(len(schema.categories.get(column, ())) * (own[0].shape == "level")):
            if code not in listed:
                yield Term(column, 0 * own[0].coefficients, "level", code)
        yield from own


def _level_of(term: Term, schema: Schema) -> Any:
    if term.shape != "level":
        return None
    values = schema.categories.get(term.column)
    return values[int(term.number)] if values else f"{term.number:.15g}"


def _transform_of(term: Term) -> str | None:
    if term.shape in ("", "level"):
        return None
    return f"{term.shape} {term.number:.15g}" if term.has_number else term.shape
