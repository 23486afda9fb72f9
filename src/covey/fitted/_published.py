"""A formula that was typed from a paper, or that covey wrote, applied to a table's columns."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Finding, note
from covey._privacy import OTHER
from covey.data import as_number, counted, listing, match_values, quoted, words_of
from covey.fitted._formula import SHAPES, Formula, Term, Unchanged
from covey.fitted._formula_table import BASELINE, LOG_CPM_UNITS, NORMALISED
from covey.fitted._schema import Encoded, Schema

_HEADINGS = {
    "column": ("term", "variable", "predictor"),
    "level": ("value", "category"),
    "coefficient": ("beta", "coef", "b"),
    "ratio": ("odds ratio", "hazard ratio", "or", "hr"),
}
_INTERCEPTS = "", "intercept", "constant", "cons"
_SPELLINGS = {
    **{">=": "at least", "≥": "at least", ">": "above", "<=": "at most", "≤": "at most"},
    **{"<": "below", "^": "power", "ln": "log", "squared": "power 2", "sqrt": "power 0.5"},
}


class Line(NamedTuple):
    """One term as it is written. The intercept has no `column`."""

    place: str
    label: str
    column: str
    level: str
    transform: str
    coefficient: float
    fill: float = np.nan
    centre: float = 0.0
    least: float = -np.inf
    most: float = np.inf


@dataclass(frozen=True)
class Published:
    """`baseline` has, for each sum's label, the chance of no event by each time at a sum of 0."""

    lines: list[Line]
    baseline: dict[str, dict[float, float]] = field(default_factory=dict)
    reads_log_cpm: bool = False
    is_column: bool = False
    event: Any = None  # the value of the outcome that the user says it predicts

    @classmethod
    def of(cls, cells: pd.DataFrame, path: Path) -> Self:
        """From the `cells` of the file at `path`, as text, indexed by their lines."""
        cells = _with_known_headings(cells, path)
        lines, baseline = [], defaultdict[str, dict[float, float]](dict)
        for number, row in cells.iterrows():
            line = _line(
                {str(key): own for key, own in row.items()}, f"Line {number} of {path.name}"
            )
            if words_of(line.column) == words_of(BASELINE):
                time = _number(line.level, line.place, "time in the column 'level'")
                if not (time > 0 and 0 < line.coefficient <= 1):
                    raise CoveyError(
                        f"{line.place} needs a time above 0, and a baseline survival between 0 "
                        "and 1. Write 62% as 0.62."
                    )
                baseline[line.label][time] = line.coefficient
            else:
                lines.append(line)
        seen: dict[tuple[str, ...], Line] = {}
        for line in lines:
            if seen.setdefault(line[1:5], line) is not line:
                raise CoveyError(f"{line.place} repeats an earlier term. Keep one of the two.")
        if not any(line.column for line in lines):
            raise CoveyError(f"{path} names no column. Add a line for each term of the formula.")
        units = set(cells.get("units", ()))
        if any(own.startswith(NORMALISED) for own in units):
            raise CoveyError(
                f"{path} takes values that are normalised as its model does it. Validate the "
                "model.covey that came with it."
            )
        return cls(lines, dict(baseline), LOG_CPM_UNITS in units)

    @classmethod
    def of_column(cls, name: str, shape: str) -> Self:
        """The formula that gives back a column of predictions."""
        lines = [Line("", "", "", "", "", 0.0), Line("", "", name, "", shape, 1.0)]
        return cls(lines, is_column=True)

    @property
    def labels(self) -> list[str]:
        """The class or the event of each sum. A lone sum may have none."""
        return list(dict.fromkeys(line.label for line in self.lines))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(line.column for line in self.lines if line.column))

    def check_plain(self, outcome: str, n_sums: int = 1) -> None:
        """Refuse what does not suit an `outcome` without a time."""
        if self.baseline:
            raise CoveyError(
                "The formula has a baseline survival, so it predicts a time to an event. Name the "
                "column of follow-up times with --time."
            )
        if len(self.labels) > n_sums:
            raise CoveyError(
                f"The formula has sums for {listing(self.labels)}, but the outcome is {outcome}. "
                "Name the right column with --target."
            )
        if all(line.column for line in self.lines):
            raise CoveyError(
                "The formula has no intercept, without which it predicts nothing. Add a line "
                "whose column is 'intercept'."
            )

    def formula(self, X: pd.DataFrame) -> tuple[Formula, Schema, list[Finding]]:
        """Its sums for `X`, which has its `columns` in order, and what is doubtful about them."""
        whole, labels, columns = Schema.infer(X), self.labels, self.columns
        written = [line.level for line in self.lines]
        named = {
            values[at]
            for values in whole.categories.values()
            for at in match_values(written, values).values()
        }
        schema = whole.pooled(Encoded.of(X), named)
        intercepts, terms, findings = np.zeros(len(labels)), [], []
        by_column = defaultdict(list)
        for line in self.lines:
            coefficients = line.coefficient * (np.array(labels) == line.label)
            intercepts += coefficients * (-line.centre if line.column else 1)
            if line.column:
                by_column[columns.index(line.column)].append((line, coefficients))
        for at, own in by_column.items():
            if at in schema.categories:
                levels = [line.level for line, _ in own if line.transform != "blank"]
                findings += _check_levels(X.iloc[:, at], levels, whole.categories[at])
                terms += _level_terms(at, own, schema.categories[at])
            else:
                terms += [_number_term(at, line, coefficients) for line, coefficients in own]
        return Formula(intercepts, terms, Unchanged()), schema, findings


def _with_known_headings(cells: pd.DataFrame, path: Path) -> pd.DataFrame:
    names = {other: name for name, others in _HEADINGS.items() for other in others}
    spoken = [" ".join(words_of(heading)) for heading in cells.columns]
    known = cells.set_axis([names.get(own, own) for own in spoken], axis=1)
    if "column" not in known or not {"coefficient", "ratio"} & set(known):
        raise CoveyError(
            f"{path} is neither a model.covey nor a formula. A formula has the headings 'column', "
            f"'level' and 'coefficient', and this has {listing(cells.columns)}."
        )
    return known.loc[:, ~known.columns.duplicated()]


def _line(row: dict[str, str], place: str) -> Line:
    column = "" if row["column"].strip("()_ ").lower() in _INTERCEPTS else row["column"]
    if row.get("coefficient") or not row.get("ratio"):
        coefficient = _number(row.get("coefficient", ""), place, "coefficient")
    elif (ratio := _number(row["ratio"], place, "ratio")) > 0:
        coefficient = float(np.log(ratio))
    else:
        raise CoveyError(f"{place} has a ratio of {ratio:g}. If that is a coefficient, head it so.")
    optional = Line._field_defaults
    given = {name: _number(row[name], place, name) for name in optional if row.get(name)}
    level, transform = row.get("level", ""), row.get("transform", "").lower()
    return Line(place, row.get("class", ""), column, level, transform, coefficient, **given)


def _number(cell: str, place: str, what: str) -> float:
    """Papers have dashes for minus signs, and no coefficient has a separator of thousands."""
    number = as_number(re.sub(r"^[\u2010-\u2015−-]\s*", "-", cell).replace(",", "."))
    if number is None or not np.isfinite(number):
        raise CoveyError(f"{place} needs a number as its {what}, and has {quoted(cell)}.")
    return number


def _number_term(at: int, line: Line, coefficients: np.ndarray) -> Term:
    """A level of a number is a value that it equals, or a limit such as ``>=65``."""
    term = Term(at, coefficients, fill=line.fill, least=line.least, most=line.most)
    if line.level and as_number(line.level) is not None:
        return replace(term, shape="level", number=_number(line.level, line.place, "level"))
    text = line.transform or line.level.lower()
    if start := next(filter(text.startswith, _SPELLINGS), None):
        text = _SPELLINGS[start] + text.removeprefix(start)
    shape = max(filter(text.startswith, SHAPES), key=len)
    term, rest = replace(term, shape=shape), text.removeprefix(shape).strip()
    if term.has_number and as_number(rest) is not None:
        return replace(term, number=_number(rest, line.place, "limit"))
    if term.has_number or rest:
        raise CoveyError(
            f"{line.place} has {quoted(line.transform or line.level)} for {quoted(line.column)}, "
            "which holds numbers. Write a value, a limit such as >=65, log, or a power such as ^2. "
            "For a band, add its coefficient at its lower limit and take it away at the next."
        )
    return term


def _check_levels(cells: pd.Series, levels: list[str], values: list[str]) -> list[Finding]:
    """A misspelt level would silently count as the reference, of which there is only one."""
    name = quoted(cells.name)
    if "" in levels:
        raise CoveyError(
            f"The formula takes {name} as a number, but it holds {listing(values)}. Write in the "
            "column 'level' which of those the coefficient is for."
        )
    matched = match_values(levels, values)
    absent = [level for level in dict.fromkeys(levels) if level not in {*matched, OTHER}]
    unlisted = [value for at, value in enumerate(values) if at not in matched.values()]
    if absent and (len(unlisted) > 1 or not matched) and OTHER not in levels:
        raise CoveyError(
            f"The formula has a coefficient for {listing(absent)} in {name}, but the file has "
            f"{listing(values, 10)}. Spell them alike, and give the reference a coefficient of 0."
        )
    texts = [f"{len(unlisted)} values have no coefficient"] * (
        len(unlisted) > 1 and OTHER not in levels
    )
    texts += [f"{counted(cells.isna().sum(), 'row')} are blank"] * bool(cells.isna().any())
    return [
        note("as-reference", f"In {name}, {text}, so they count as the reference.")
        for text in texts
    ]


def _level_terms(at: int, lines: list[tuple[Line, np.ndarray]], values: list[str]) -> list[Term]:
    """The line for `OTHER` holds for every value without one of its own."""
    codes, terms = match_values([line.level for line, _ in lines], values), []
    unlisted = sorted(
        set(range(len(values))) - {at for level, at in codes.items() if level != OTHER}
    )
    for line, coefficients in lines:
        if line.transform == "blank":
            terms.append(Term(at, coefficients, "blank"))
        elif line.level in codes and line.level != OTHER:
            terms.append(Term(at, coefficients, "level", codes[line.level]))
        elif line.level == OTHER:
            terms += [Term(at, coefficients, "level", code) for code in unlisted]
    return terms
