"""The lines of a formula, as people copy them from a paper's table."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from covey._errors import CoveyError
from covey.data import as_number, listing, quoted, words_of
from covey.fitted._formula import SHAPES, WITHOUT_NUMBER, Term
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
_BAND = r"(\d+(?:\.\d+)?) ?(?:[-\u2010-\u2015]|to) ?(\d+(?:\.\d+)?)"
_SPELLINGS = {
    **{">=": "at least", "≥": "at least", ">": "above", "<=": "at most", "≤": "at most"},
    **{"<": "below", "^": "power", "ln": "log", "squared": "power 2", "sqrt": "power 0.5"},
}
_OPTIONAL = "fill", "centre", "least", "most"
_MOST_CODES = 10


class Line(NamedTuple):
    """One term. The intercept has no `column`, and `is_ratio` says how it was typed."""

    place: str
    label: str
    column: str
    level: str
    transform: str
    coefficient: float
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
    cells = cells.reindex(columns=cells.columns.union(["level", "coefficient", "ratio"])).fillna("")
    continues = (cells["column"] == "") & (cells["level"] != "")
    is_bare = (cells[["level", "coefficient", "ratio"]] == "").all(axis=1)
    cells["column"] = cells["column"].mask(continues).ffill().fillna("")
    for number, row in cells[~(is_bare & continues.shift(-1, fill_value=False))].iterrows():
        yield _line({str(key): own for key, own in row.items()}, f"Line {number} of {path.name}")


def number_terms(term: Term, line: Line, lines: Sequence[Line], cells: pd.Series) -> list[Term]:
    """`term` shaped by `line`, which is one of the `lines` for a column of numbers."""
    term = replace(term, fill=line.fill, least=line.least, most=line.most)
    shape, number, high = _shape(line)
    if shape == "level" and cells.nunique() > _MOST_CODES and not (cells == number).any():
        raise CoveyError(
            f"{line.place} holds where {quoted(line.column)} equals {number:g}, which it never "
            f"does. For a limit write >={number:g}, and for a step write per {number:g}."
        )
    if shape != "band":
        return [replace(term, shape=shape, number=number)]
    # A band leaves its ends to any neighbour that claims them, and 45-54 runs up to a next at 55.
    others = [_shape(own)[:2] for own in lines if own.label == line.label and own is not line]
    starts = [at for own, at in others if own in ("band", "at least") and high <= at <= high + 1]
    start = "above" if ("at most", number) in others else "at least"
    end = "at least" if starts else "above"
    return [
        replace(term, shape=start, number=number),
        replace(term, shape=end, number=min(starts, default=high), coefficients=-term.coefficients),
    ]


def _line(row: dict[str, str], place: str) -> Line:
    label, column, level = row.get("class", ""), row["column"], row["level"]
    figure = row["coefficient"] or row["ratio"]
    if re.fullmatch(_BASELINE, " ".join(words_of(column))):
        time = _number(level, place, "time in the column 'level'")
        survival = _number(figure.removesuffix("%"), place, "survival") / 100 ** ("%" in figure)
        if not (time > 0 and 0 < survival <= 1):
            raise CoveyError(
                f"{place} needs a time above 0, and a baseline survival between 0 and 1. Write "
                "62% as 0.62."
            )
        return Line(place, label, BASELINE, str(time), "", survival)
    is_ratio = bool(row["ratio"]) and not row["coefficient"]
    coefficient, transform = _coefficient(figure, place, is_ratio), row.get("transform", "").lower()
    if step := re.fullmatch(_STEP, level.lower()):
        level, transform = "", "log" if step[1] else transform
        coefficient /= math.log(2) if step[1] else float(step[2] or 1) or 1
    column = "" if column.strip("()_ ").lower() in _INTERCEPTS else column
    given = {name: _number(row[name], place, name) for name in _OPTIONAL if row.get(name)}
    return Line(place, label, column, level, transform, coefficient, is_ratio=is_ratio, **given)


def _coefficient(cell: str, place: str, is_ratio: bool) -> float:
    if re.fullmatch(_REFERENCE, cell.lower()):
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
    """Papers have dashes for minus signs, and no coefficient has a separator of thousands."""
    number = as_number(re.sub(r"^[\u2010-\u2015−-]\s*", "-", re.sub("[,·]", ".", cell)))
    if number is None or not math.isfinite(number):
        raise CoveyError(f"{place} needs a number as its {what}, and has {quoted(cell)}.")
    return number


def _shape(line: Line) -> tuple[str, float, float]:
    """One of `SHAPES` with its number, or "band" with its two ends."""
    if line.level and as_number(line.level) is not None:
        return "level", _number(line.level, line.place, "level"), math.nan
    text = line.transform or line.level.lower()
    if (band := re.fullmatch(_BAND, text)) and float(band[1]) < float(band[2]):
        return "band", float(band[1]), float(band[2])
    if start := next(filter(text.startswith, _SPELLINGS), None):
        text = _SPELLINGS[start] + text.removeprefix(start)
    shape = max(filter(text.startswith, SHAPES), key=len)
    has_number, rest = shape not in WITHOUT_NUMBER, text.removeprefix(shape).strip()
    if has_number and as_number(rest) is not None:
        return shape, _number(rest, line.place, "limit"), math.nan
    if has_number or rest:
        raise CoveyError(
            f"{line.place} has {quoted(line.transform or line.level)} for {quoted(line.column)}, "
            "which holds numbers. Write, without a unit, a value, a limit such as >=65, a band "
            "such as 45-54, a step such as per 10, log, or a power such as ^2."
        )
    return shape, 0.0, math.nan
