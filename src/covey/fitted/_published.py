"""A formula that was typed from a paper, or that covey wrote, applied to a table's columns."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Finding, note
from covey._privacy import OTHER
from covey.data import counted, listing, match_values, quoted
from covey.fitted._formula import Formula, Term, Unchanged
from covey.fitted._formula_table import BASELINE, LOG_CPM_UNITS, NORMALISED
from covey.fitted._schema import Encoded, Schema
from covey.fitted._typed_lines import Line, number_terms, typed_lines, with_known_headings


@dataclass(frozen=True)
class Published:
    """`baseline` has, for each sum's label, the chance of no event by each time at a sum of 0."""

    lines: list[Line]
    baseline: dict[str, dict[float, float]] = field(default_factory=dict)
    reads_log_cpm: bool = False
    fills_blanks: bool = False
    is_column: bool = False
    event: Any = None  # the value of the outcome that the user says it predicts

    @classmethod
    def of(cls, cells: pd.DataFrame, path: Path) -> Self:
        """From the `cells` of the file at `path`, as text, indexed by their lines."""
        cells = with_known_headings(cells, path)
        lines, baseline = [], defaultdict[str, dict[float, float]](dict)
        for line in typed_lines(cells, path):
            if line.column == BASELINE:
                baseline[line.label][float(line.level)] = line.coefficient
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
        return cls(lines, dict(baseline), LOG_CPM_UNITS in units, "fill" in cells)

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

    def lacks_a_value(self, X: pd.DataFrame) -> np.ndarray:
        """The rows with a blank of which nothing is said. Beside a lone value, a blank is a no."""
        covered = [line.column for line in self.lines if line.transform == "blank"]
        is_needed = ~np.isin(self.columns, covered) & (X.nunique() > 1).to_numpy()
        return (X.isna().to_numpy() & is_needed).any(axis=1) & (not self.fills_blanks)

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
        intercepts, terms = np.zeros(len(labels)), []
        text = "The intercept stands among the ratios, so its logarithm was added to the sum."
        is_ratio = any(line.is_ratio and not line.column for line in self.lines)
        findings = [note("intercept-as-ratio", text)] * is_ratio
        by_column, is_kept = defaultdict(list), ~self.lacks_a_value(X)
        for line in self.lines:
            coefficients = line.coefficient * (np.array(labels) == line.label)
            intercepts += coefficients * (-line.centre if line.column else 1)
            if line.column:
                by_column[columns.index(line.column)].append((line, coefficients))
        for at, own in by_column.items():
            if at in schema.categories:
                levels = [line.level for line, _ in own if line.transform != "blank"]
                findings += _check_levels(X.iloc[:, at][is_kept], levels, whole.categories[at])
                terms += _level_terms(at, own, schema.categories[at])
            else:
                lines = [line for line, _ in own]
                for line, coefficients in own:
                    terms += number_terms(Term(at, coefficients), line, lines, X.iloc[:, at])
        return Formula(intercepts, terms, Unchanged()), schema, findings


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
