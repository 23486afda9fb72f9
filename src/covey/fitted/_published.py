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
from covey.data import listing, match_values
from covey.fitted._formula import Formula, Term, Unchanged
from covey.fitted._formula_table import BASELINE, LOG_CPM_UNITS, NORMALISED
from covey.fitted._schema import Encoded, Schema
from covey.fitted._typed_lines import Line, typed_lines, with_known_headings
from covey.fitted._typed_terms import (
    category_terms,
    check_category,
    check_number,
    merged,
    number_terms,
)


@dataclass(frozen=True)
class Published:
    """`baseline` has, for each sum's label, the chance of no event by each time at a sum of 0.

    `is_column` says that it only gives back a table's own column of predictions.
    """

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
            term = line.label, line.column, line.level, line.transform
            if seen.setdefault(term, line) is not line:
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
        intercept = Line(place="", label="", column="", level="", transform="", coefficient=0.0)
        term = intercept._replace(column=name, transform=shape, wording=shape, coefficient=1.0)
        return cls([intercept, term], is_column=True)

    @property
    def labels(self) -> list[str]:
        """The class or the event of each sum. A lone sum may have none."""
        return list(dict.fromkeys(line.label for line in self.lines))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(line.column for line in self.lines if line.column))

    @property
    def pooled_columns(self) -> list[str]:
        """Those with a line for their rare values. They are categories, however coded."""
        return list(dict.fromkeys(line.column for line in self.lines if line.level == OTHER))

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
        encoded, labels = Encoded.of(X), np.array(self.labels)
        declared, written = encoded.schema.categories, [line.level for line in self.lines]
        named = {own[at] for own in declared.values() for at in match_values(written, own).values()}
        schema, is_kept = encoded.schema.pooled(encoded, named), ~self.lacks_a_value(X)
        intercepts, by_column, findings = np.zeros(len(labels)), defaultdict(list), []
        for line in self.lines:
            constant = line.coefficient * (-line.centre if line.column else 1)
            intercepts[labels == line.label] += constant
            by_column[line.column].append(line)
        if any(line.is_ratio for line in by_column[""]):
            text = "The intercept stands among the ratios, so its logarithm was added to the sum."
            findings.append(note("intercept-as-ratio", text))
        terms = []
        for at, name in enumerate(self.columns):
            lines, cells = by_column[name], X.iloc[:, at][is_kept]
            units = [(Term(at, own.coefficient * (labels == own.label)), own) for own in lines]
            if at in declared:
                findings += check_category(lines, cells, declared[at])
                for unit, line in units:
                    terms += category_terms(unit, line, lines, schema.categories[at])
            else:
                findings += check_number(lines, cells)
                for unit, line in units:
                    terms += number_terms(unit, line, lines)
        return Formula(intercepts, merged(terms), Unchanged()), schema, findings
