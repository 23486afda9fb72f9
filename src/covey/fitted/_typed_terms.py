"""The terms that a formula's typed lines give, for one column of a table.

A patient who meets no line counts as the reference. That must never come of a slip in the typing.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Finding, note
from covey._privacy import OTHER
from covey.data import as_number, counted, listing, match_values, quoted
from covey.fitted._formula import SHAPES, WITHOUT_NUMBER, Term
from covey.fitted._typed_lines import Line

_BAND = r"(\d+(?:\.\d+)?) ?(?:[-\u2010-\u2015]|to) ?(\d+(?:\.(\d+))?)"
_SPELLINGS = {
    **{">=": "at least", "≥": "at least", ">": "above", "<=": "at most", "≤": "at most"},
    **{"<": "below", "^": "power", "ln": "log", "squared": "power 2", "sqrt": "power 0.5"},
}
_RANGES = "band", "above", "at least", "below", "at most"
_MOST_CODES = 10


class _Shape(NamedTuple):
    """One of `SHAPES` with its `number`; or a "band" from that to `high`.

    `following` is the next number that could be typed with as many decimals as `high`.
    """

    name: str
    number: float = 0.0
    high: float = math.nan
    following: float = math.nan


def category_terms(unit: Term, line: Line, lines: Sequence[Line], values: list[Any]) -> list[Term]:
    """`unit` shaped by `line`, one of the `lines` for a category that has these `values`."""
    if line.transform == "blank":
        return [replace(unit, shape="blank")]
    if line.level == OTHER:
        listed = match_values([own.level for own in lines if own.level != OTHER], values).values()
        codes = [code for code in range(len(values)) if code not in listed]
    else:
        codes = list(match_values([line.level], values).values())
    return [replace(unit, shape="level", number=code) for code in codes]


def number_terms(unit: Term, line: Line, lines: Sequence[Line]) -> list[Term]:
    """`unit` shaped by `line`, one of the `lines` for a column of numbers."""
    unit, shape = replace(unit, fill=line.fill, least=line.least, most=line.most), _shape(line)
    if shape.name != "band":
        return [replace(unit, shape=shape.name, number=shape.number)]
    # A band leaves its ends to any neighbour that claims them, and 45-54 runs up to a next at 55.
    others = [_shape(own) for own in lines if own.label == line.label and own is not line]
    is_claimed = any(own[:2] == ("at most", shape.number) for own in others)
    starts = [
        (own.number, "above" if own.name == "above" else "at least")
        for own in others
        if own.name in ("band", "above", "at least") and shape.high <= own.number <= shape.following
    ]
    high, end = min(starts, default=(shape.high, "above"))
    return [
        replace(unit, shape="above" if is_claimed else "at least", number=shape.number),
        replace(unit, shape=end, number=high, coefficients=-unit.coefficients),
    ]


def merged(terms: Iterable[Term]) -> list[Term]:
    """One term where several differ only in their coefficients, as where two bands meet."""
    found: dict[str, Term] = {}
    for term in terms:
        key = repr(replace(term, coefficients=term.coefficients[:0]))
        earlier = found[key].coefficients if key in found else 0.0
        found[key] = replace(term, coefficients=term.coefficients + earlier)
    return list(found.values())


def check_category(lines: Sequence[Line], cells: pd.Series, values: list[Any]) -> list[Finding]:
    """Refuse what looks like a misspelt level, and note what else counts as the reference."""
    name, of_levels = quoted(cells.name), [own for own in lines if own.transform != "blank"]
    levels = list(dict.fromkeys(own.level for own in of_levels))
    if "" in levels:
        raise CoveyError(
            f"The formula takes {name} as a number, but it holds {listing(values)}. Write in the "
            "column 'level' which of those the coefficient is for."
        )
    matched = match_values(levels, values)
    n_unlisted = 0 if OTHER in levels else len(values) - len(set(matched.values()))
    has_reference = bool(matched.keys() - {own.level for own in of_levels if own.coefficient})
    is_in_excess = n_unlisted > (0 if has_reference else 1)  # there is only one reference
    absent = [level for level in levels if level not in matched]
    if absent and (is_in_excess or (n_unlisted and not matched)):
        raise CoveyError(
            f"The formula has a coefficient for {listing(absent)} in {name}, but the file has "
            f"{listing(values, 10)}. Spell them alike, and give the reference a coefficient of 0."
        )
    taken = [f"{counted(n_unlisted, 'value')} without a coefficient"] if is_in_excess else []
    if (n_blank := cells.isna().sum()) and len(of_levels) == len(lines):
        taken.append(counted(n_blank, "blank"))
    return [note("as-reference", f"In {name}, the reference is taken for {own}.") for own in taken]


def check_number(lines: Sequence[Line], cells: pd.Series) -> list[Finding]:
    """The same for codes that the column never has, and for rows that lie between bands."""
    shapes, distinct = list(map(_shape, lines)), np.unique(cells.dropna().to_numpy(float))
    names = {own.name for own in shapes} - {"blank"}
    if names == {"level"} and len(distinct) <= _MOST_CODES:
        each = zip(lines, shapes, strict=True)
        codes = [line._replace(level=f"{own.number:.15g}") for line, own in each]
        return check_category(codes, cells, [f"{own:.15g}" for own in distinct])
    for line, shape in zip(lines, shapes, strict=True):
        if shape.name == "level" and len(distinct) > _MOST_CODES and shape.number not in distinct:
            number = f"{shape.number:g}"
            raise CoveyError(
                f"{line.place} holds where {quoted(line.column)} equals {number}, which it never "
                f"does. For a limit write >={number}, and for a step write per {number}."
            )
    if names and names.issubset(_RANGES) and not all(own.coefficient for own in lines):
        terms = [term for own in lines for term in number_terms(Term(0, np.ones(1)), own, lines)]
        n_met = sum(term.coefficients * term.inputs(distinct[:, None]) for term in terms)
        if len(unmet := distinct[n_met == 0]):
            raise CoveyError(
                f"The formula's ranges of {quoted(cells.name)}, the reference among them, leave "
                f"out the value {unmet[0]:g}. Widen one, or leave such rows out with --where."
            )
    return []


def _shape(line: Line) -> _Shape:
    text = line.wording
    if (code := as_number(text)) is not None:
        return _Shape("level", code)
    if line.centre and text:
        raise CoveyError(
            f"{line.place} has a centre, which could be taken off before {quoted(text)} or after "
            "it. Give that term a column of its own in your file, and name it here."
        )
    if (band := re.fullmatch(_BAND, text)) and float(band[1]) < float(band[2]):
        low, high, n_decimals = float(band[1]), float(band[2]), len(band[3] or "")
        return _Shape("band", low, high, round(high + 10**-n_decimals, n_decimals))
    if start := next(filter(text.startswith, _SPELLINGS), None):
        text = _SPELLINGS[start] + text.removeprefix(start)
    name = max(filter(text.startswith, SHAPES), key=len)
    rest = text.removeprefix(name).strip()
    if name in WITHOUT_NUMBER and not rest:
        return _Shape(name)
    if name not in WITHOUT_NUMBER and (number := as_number(rest)) is not None:
        return _Shape(name, number)
    raise CoveyError(
        f"{line.place} has {quoted(line.wording)} for {quoted(line.column)}, which holds numbers. "
        "Write, without a unit, a value, a limit such as >=65, a band such as 45-54, a step such "
        "as per 10, log, or a power such as ^2."
    )
