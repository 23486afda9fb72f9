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
_HEADINGS = (
    "class",
    "column",
    "level",
    "transform",
    "coefficient",
    "fill",
    "per_sd",
    "least",
    "most",
)
_NUMBERS = "coefficient", "fill", "per_sd", "least", "most"
_OPTIONAL = "class", "transform", "per_sd", "least", "most"
_WIDEST_UNIT = 200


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
    entries: list[dict[str, Any]] = [{"coefficient": formula.intercepts}]
    entries += [_entry(term, names, schema) for term in _with_references(formula.terms, schema)]
    entries += [
        {"column": BASELINE, "level": f"{time:.12g}", "coefficient": survival}
        for time, survival in printed.baseline
    ]
    blank = dict.fromkeys(_HEADINGS)
    lines = [
        blank | own | {"class": label, "coefficient": own["coefficient"][at] + 0.0}  # not −0
        for at, label in enumerate(printed.labels)
        for own in entries
    ]
    table = pd.DataFrame(lines, dtype=object).astype(dict.fromkeys(_NUMBERS, float))
    if printed.ratio:
        with np.errstate(over="ignore"):
            ratios = np.exp(table["coefficient"] * table["per_sd"].fillna(1))
        table.insert(
            _HEADINGS.index("per_sd"), printed.ratio, ratios.mask(table["column"] == BASELINE)
        )
    return table.drop(columns=[own for own in _OPTIONAL if table[own].isna().all()])


def _entry(term: Term, names: Sequence[Any], schema: Schema) -> dict[str, Any]:
    bounds = {"least": term.least, "most": term.most} if term.shape != "blank" else {}
    return {
        "column": names[term.column],
        "level": _level_of(term, schema),
        "transform": _transform_of(term),
        "coefficient": term.coefficients,
        "fill": term.fill,
        "per_sd": _step_of(term),
        **{name: own for name, own in bounds.items() if np.isfinite(own)},
    }


def _step_of(term: Term) -> float:
    """The standard deviation, where a ratio for one unit would say nothing; and otherwise NaN."""
    return term.deviation if term.shape == "log2 plus" or term.deviation >= _WIDEST_UNIT else np.nan


def _with_references(terms: list[Term], schema: Schema) -> Iterator[Term]:
    """Every value of a category gets its line, so that none is mistaken for one of the rare."""
    for column, group in groupby(terms, lambda term: term.column):
        own = list(group)
        if listed := {term.number for term in own if term.shape == "level"}:
            for code in range(len(schema.categories.get(column, ()))):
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
