"""The section on a model that is a formula."""

import math
from collections import defaultdict

from covey.fitted import BASELINE, LOG_CPM_UNITS
from covey.report._account import Account
from covey.report._contents import Cell, Section, Table
from covey.report._words import capitalised, number
from covey.results import FormulaLine

_MOST_UNFOLDED = 40
_LARGEST_EXPONENT = 700  # that a float can hold


def formula_section(account: Account) -> Section | None:
    if not (lines := account.details.final and account.details.final.formula):
        return None
    units = "in the file's own units"
    if account.details.log_cpm:
        units += f", but each gene as {LOG_CPM_UNITS} of the sample's total over all genes"
    if (final := account.details.final) and final.abundances and final.abundances.n_references:
        units += ", but each abundance after the sample has been normalised"
    lead = (
        f"The prediction follows from a sum: the intercept, each number times its coefficient, "
        f"{units}, and the coefficient of each category's value. {account.formula_words()} The "
        "coefficients are shrunk so as to predict well, so they have no valid p-values or "
        "confidence intervals. Nor do they measure causes."
    )
    advice = (
        "The table is rounded. For exactly what covey predict gives, use calculator.html, or "
        "formula.csv, which also has any limits to which a far-out number is brought back."
    )
    return Section("formula", "The formula", lead, [[_terms(account, lines)]], advice=advice)


def _terms(account: Account, formula: list[FormulaLine]) -> Table:
    sums = list(dict.fromkeys(line.class_ or "" for line in formula))
    terms: dict[str, list[FormulaLine]] = defaultdict(list)
    for line in formula:
        if line.column != BASELINE or line.level == formula[-1].level:
            terms[_name(account, line)].append(line)
    # A curve's terms nearly cancel, so they need more digits, and alone they have no meaning.
    curved = {line.column for line in formula if (line.transform or "").startswith("cube")}
    rows: list[list[Cell | str]] = []
    for name, lines in terms.items():
        if lines[0].column in curved:
            cells = [Cell(number(own.coefficient, ".7g")) for own in lines]
        else:
            cells = [Cell(number(own.coefficient, ".4g"), _ratio(account, own)) for own in lines]
        if len(sums) == 1:
            cells = [Cell(cells[0].text), *[Cell(cells[0].below)] * bool(account.ratio)]
        rows.append([name, *cells, "" if lines[0].fill is None else number(lines[0].fill, ".6g")])
    columns, note = ["Coefficient"], "A category's value that is not listed adds nothing."
    if len(sums) > 1:
        columns, note = sums, f"With each coefficient is its exponential. {note}"
    elif account.ratio:
        columns.append(capitalised(account.ratio))
        note = (
            f"A number's {account.ratio} is for one unit more unless another step is named, and a "
            f"category's is against its values with coefficient 0. {note}"
        )
    header = ["Term", *columns, "If blank"]
    return Table("The full model", header, rows, note, folded=len(rows) > _MOST_UNFOLDED)


def _name(account: Account, line: FormulaLine) -> str:
    if line.column is None:
        return "Intercept"
    if line.column == BASELINE:
        return f"Baseline survival by {line.level}"
    label, (shape, _, knot) = account.label(line.column), (line.transform or "").rpartition(" ")
    if shape == "cube above":
        return f"({label} − {knot})³, if above {knot}".replace("− -", "+ ")
    if shape == "log2 plus":
        return f"log2({label} + {float(knot):.4g})"
    if line.transform == "blank":
        return f"{label} is missing"
    if line.transform:
        return f"ln {label}" if line.transform == "log" else f"{label}, {line.transform}"
    return label if line.level is None else f"{label} = {line.level}"


def _ratio(account: Account, line: FormulaLine) -> str:
    """With the digits that a ratio near 1 needs, as that of one unit often is."""
    effect = line.coefficient * (line.per_sd or 1)
    if line.column in (None, BASELINE) or not account.ratio or abs(effect) > _LARGEST_EXPONENT:
        return ""
    per = f" per SD of {line.per_sd:.3g}" if line.per_sd else ""
    return number(math.exp(effect), ".6g" if abs(effect) < 0.01 else ".4g") + per
