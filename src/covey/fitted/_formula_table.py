"""``formula.csv``: a formula as a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from covey.fitted._classes import ClassLink
from covey.fitted._formula import Formula
from covey.fitted._model import Model
from covey.fitted._schema import Schema


def formula_table(model: Model) -> pd.DataFrame:
    assert model.formula is not None and isinstance(model.link, ClassLink)
    formula, classes = model.link.printed(model.formula, model.recalibration)
    return lines_of(formula, classes, model.labels, model.schema)


def lines_of(
    formula: Formula, classes: Sequence[Any], names: Sequence[Any], schema: Schema
) -> pd.DataFrame:
    """For each sum its intercept, and then its terms."""
    terms = [(None, None, formula.intercepts, np.nan)]
    for term in formula.terms:
        level = schema.categories[term.column][int(term.number)] if term.shape == "level" else None
        terms.append((names[term.column], level, term.coefficients, term.fill))
    lines = [
        (label, name, level, coefficients[at] + 0.0, fill)  # adding 0 drops the sign of −0
        for at, label in enumerate(classes)
        for name, level, coefficients, fill in terms
    ]
    header = ["class", "column", "level", "coefficient", "fill"]
    table = pd.DataFrame(lines, columns=header, dtype=object)
    table = table.astype({"coefficient": float, "fill": float})
    with np.errstate(over="ignore"):
        return table.assign(odds_ratio=np.exp(table["coefficient"]))
