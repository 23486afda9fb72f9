"""The lines of a formula, as people copy them from a paper's table."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from covey._errors import CoveyError
from covey.data import as_number, listing, quoted, words_of
from covey.fitted._formula_table import BASELINE

_HEADINGS = {
    "column": "term|variable|predictor|covariate|(risk )?factor",
    "level": "value|category",
    "coefficient": "(regression )?((beta|β|b)( coefficient)?|coefficient|coef)",
    "ratio": "(a |adjusted |multivariable )?(odds ratio|hazard ratio|or|hr|exp)",
    "centre": "center",
}
_INTERCEPTS = "", "intercept", "constant", "cons"
_BASELINE = "baseline survival|s 0( t)?"
_REFERENCE = r"\(?ref(erence|erent)?\.?\)?"
# An interval, a standard error or a footnote's mark, after a figure.
_TRAILER = r"[*†‡\s]*([(\[].*[)\]])?[*†‡\s]*$"
_STEP = r"per (?:unit|(doubling)|(\d+(?:\.\d+)?)(?: years?| units?)?)"
_CELLS_OF_A_TERM = ["level", "transform", "coefficient", "ratio"]
_OPTIONAL = "fill", "centre", "least", "most"


class Line(NamedTuple):
    """One term. The intercept has no `column`, and `is_ratio` says how it was typed.

    `wording` is the `transform` and the `level` as they are read for a column of numbers.
    """

    place: str
    label: str
    column: str
    level: str
    transform: str
    coefficient: float
    wording: str = ""
    fill: float = math.nan
    centre: float = 0.0
    least: float = -math.inf
    most: float = math.inf
    is_ratio: bool = False


def with_known_headings(cells: pd.DataFrame, path: Path) -> pd.DataFrame:
    def known(heading: str) -> str:
        words = " ".join(words_of(re.sub(_TRAILER, "", heading)))
        return next((name for name, own in _HEADINGS.items() if re.fullmatch(own, words)), words)

    named = cells.rename(columns=known)
    if "column" not in named or not {"coefficient", "ratio"} & set(named):
        raise CoveyError(
            f"{path} is neither a model.covey nor a formula. A formula has the headings 'column', "
            f"'level' and 'coefficient', and this has {listing(cells.columns)}."
        )
    if twice := {*named.columns[named.columns.duplicated()]} & {"coefficient", "ratio"}:
        raise CoveyError(f"{path} has two columns of {min(twice)}s. Keep those of one model.")
    return named.loc[:, ~named.columns.duplicated()]


def typed_lines(cells: pd.DataFrame, path: Path) -> Iterator[Line]:
    """A paper names a predictor once, beside or above the first of its levels."""
    cells = cells.assign(**{own: "" for own in _CELLS_OF_A_TERM if own not in cells}).fillna("")
    continues = (cells["column"] == "") & (cells["level"] + cells["transform"] != "")
    is_bare = (cells[_CELLS_OF_A_TERM] == "").all(axis=1)
    cells["column"] = cells["column"].mask(continues).ffill().fillna("")
    thousands = _thousands_mark([*cells["coefficient"], *cells["ratio"]])
    for number, row in cells[~(is_bare & continues.shift(-1, fill_value=False))].iterrows():
        typed = {str(key): own for key, own in row.items()}
        yield _line(typed, thousands, f"Line {number} of {path.name}")


def _thousands_mark(figures: list[str]) -> str:
    """The mark that is not the decimal one. There is none if the `figures` use both as that."""
    text = " ".join(re.sub(_TRAILER, "", own) for own in figures)
    if set(re.findall(r"[,.·](?=\d)", text)) == {","}:
        return "."
    return "" if re.search(r",\d", _ungrouped(text, ",")) else ","


def _ungrouped(text: str, thousands: str) -> str:
    grouped = rf"(?<![\d.,·])[1-9]\d{{0,2}}({re.escape(thousands)}\d{{3}})+(?!\d)"
    return re.sub(grouped, lambda found: found[0].replace(thousands, ""), text)


def _plain(cell: str, thousands: str) -> str:
    """In lower case, and with its numbers as Python writes them. Papers have dashes for minus."""
    cell = re.sub("[,·]", ".", _ungrouped(cell.lower(), thousands))
    return re.sub(r"^[\u2010-\u2015−-]\s*", "-", cell)


def _line(typed: dict[str, str], thousands: str, place: str) -> Line:
    label, column, level = typed.get("class", ""), typed["column"], typed["level"]
    row = {name: _plain(cell, thousands) for name, cell in typed.items()}
    figure = row["coefficient"] or row["ratio"]
    if re.fullmatch(_BASELINE, " ".join(words_of(column))):
        time = _number(row["level"], place, "time in the column 'level'")
        survival = _number(figure.removesuffix("%"), place, "survival") / 100 ** ("%" in figure)
        if not (time > 0 and 0 < survival <= 1):
            raise CoveyError(
                f"{place} needs a time above 0, and a baseline survival between 0 and 1. Write "
                "62% as 0.62."
            )
        return Line(place, label, BASELINE, str(time), "", survival)
    is_ratio = bool(row["ratio"]) and not row["coefficient"]
    coefficient, transform = _coefficient(figure, place, is_ratio), row["transform"]
    if step := re.fullmatch(_STEP, row["level"]):
        level = row["level"] = ""
        transform = "log" if step[1] else transform
        coefficient /= math.log(2) if step[1] else float(step[2] or 1) or 1
    column = "" if column.strip("()_ ").lower() in _INTERCEPTS else column
    given = {name: _number(row[name], place, name) for name in _OPTIONAL if row.get(name)}
    wording = f"{transform} {row['level']}".strip()
    return Line(
        place, label, column, level, transform, coefficient, wording, is_ratio=is_ratio, **given
    )


def _coefficient(cell: str, place: str, is_ratio: bool) -> float:
    if re.fullmatch(_REFERENCE, cell):
        return 0.0
    figure = re.sub(_TRAILER, "", cell) or cell
    number = _number(figure, place, "ratio" if is_ratio else "coefficient")
    if is_ratio and number <= 0:
        raise CoveyError(
            f"{place} has a ratio of {number:g}. If that is a coefficient, as an intercept often "
            "is, move it to a column headed 'coefficient'."
        )
    return math.log(number) if is_ratio else number


def _number(cell: str, place: str, what: str) -> float:
    number = as_number(cell)
    if number is None or not math.isfinite(number):
        raise CoveyError(f"{place} needs a number as its {what}, and has {quoted(cell)}.")
    return number
