"""The section on a lasso's formula, with a calculator that holds nothing but its terms."""

import base64
import hashlib
import json
from collections import defaultdict
from functools import cache
from importlib import resources
from typing import Any

from covey.evaluation import LOG_CPM_UNITS
from covey.plots import Results
from covey.report._contents import Calculator, Cell, Entry, PageTable, Row, Section
from covey.report._page import number

Line = dict[str, Any]

_MOST_UNFOLDED = 40


def formula_section(results: Results) -> Section | None:
    lines = (results.details["final"] or {}).get("formula")
    if not lines:
        return None
    classes = list(dict.fromkeys(line["class"] for line in lines))
    terms: dict[tuple[str | None, str | None], list[Line]] = defaultdict(list)
    for line in lines:
        terms[line["column"], line["level"]].append(line)
    parts: list[Row] = [[_table(terms, classes), _calculator(terms, classes)]]
    return Section("formula", "The formula", _lead(results, classes), parts)


def script_source(results: Results) -> str | None:
    """What lets a page's security policy run the calculator's script, and no other."""
    if "formula" not in (results.details["final"] or {}):
        return None
    return f"'sha256-{base64.b64encode(hashlib.sha256(_script().encode()).digest()).decode()}'"


@cache
def _script() -> str:
    return resources.files("covey.report").joinpath("templates/calculator.js").read_text("utf-8")


def _lead(results: Results, classes: list[str]) -> str:
    if len(classes) == 1:
        result = f"The probability of {classes[0]} is 1 / (1 + exp(−sum))."
    else:
        result = (
            "Do so for each class. A class's probability is exp(its sum), divided by the total of "
            "those over all classes."
        )
    units = "in the file's own units"
    if results.details.get("log_cpm"):
        units += f", but each gene as {LOG_CPM_UNITS} of the sample's total over all genes"
    return (
        f"Add to the intercept each number times its coefficient, {units}, and the coefficient of "
        f"each category's value. {result} That is exactly what covey predict gives: calibration "
        "is folded in, and no value is clipped, so a wild one gives a wild answer. The terms were "
        "chosen and penalised on these same rows, so the coefficients have no valid p-values or "
        "confidence intervals, and none are given. Nor do they measure causes."
    )


def _table(terms: dict[Any, list[Line]], classes: list[str]) -> PageTable:
    rows: list[list[Cell | str]] = []
    for (column, level), lines in terms.items():
        name = "Intercept" if column is None else column if level is None else f"{column} = {level}"
        figures = [
            (
                number(line["coefficient"], ".4g"),
                "" if column is None else _odds(line["odds_ratio"]),
            )
            for line in lines
        ]
        fill = "" if lines[0]["fill"] is None else number(lines[0]["fill"], ".6g")
        cells = figures[0] if len(classes) == 1 else [Cell(*figure) for figure in figures]
        rows.append([name, *cells, fill])
    note = (
        "A number's odds ratio is for one unit more, and a category's is against its values with "
        "coefficient 0. A blank or unlisted value of a category adds nothing. These figures are "
        "rounded: calculate from formula.csv."
    )
    if len(classes) > 1:
        note = (
            "Under each coefficient is its exponential. The odds ratio of one class against "
            "another is the ratio of those two. A blank or unlisted value of a category adds "
            "nothing. These figures are rounded: calculate from formula.csv."
        )
    columns = ["Coefficient", "Odds ratio"] if len(classes) == 1 else classes
    header = ["Term", *columns, "If blank"]
    return PageTable("The terms", header, rows, note, folded=len(rows) > _MOST_UNFOLDED)


def _odds(ratio: float | None) -> str:
    """With the digits that a ratio near 1 needs, as that of one unit often is."""
    return number(ratio, ".6g" if ratio and abs(ratio - 1) < 0.01 else ".4g")


def _calculator(terms: dict[Any, list[Line]], classes: list[str]) -> Calculator:
    entries: dict[Any, Entry] = {}
    for (column, level), lines in terms.items():
        coefficients = json.dumps([line["coefficient"] for line in lines])
        entry = entries.setdefault(column, Entry(column, coefficients, lines[0]["fill"], []))
        if level is not None:
            entry.levels.append((level, coefficients))
    intercepts = entries.pop(None).coefficients
    is_long = len(entries) > _MOST_UNFOLDED
    return Calculator(classes, intercepts, list(entries.values()), _script(), is_long)
