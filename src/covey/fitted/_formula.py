"""A model that is a sum of terms in the columns' own units."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from covey._storable import storable
from covey.data import Abundances
from covey.fitted._blend import Calibrates
from covey.fitted._inputs import Transform
from covey.fitted._linear import Linear
from covey.fitted._schema import Schema

_SUREST = 1e-12
# What a term makes of a cell `x` and its own `number`. calculator.js has the same list.
SHAPES: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "": lambda x, _: x,
    "level": np.equal,
    "blank": lambda x, _: np.isnan(x),
    "log": lambda x, _: np.log(x),
    "log2 plus": lambda x, number: np.log2(np.maximum(x, 0) + number),
    "logit": lambda x, _: np.log(x.clip(_SUREST) / (1 - x).clip(_SUREST)),
    "cloglog": lambda x, _: np.log(-np.log1p(-x.clip(_SUREST, 1 - _SUREST))),
    "power": np.power,
    "cube above": lambda x, number: np.maximum(x - number, 0) ** 3,
    "above": np.greater,
    "at least": np.greater_equal,
    "below": np.less,
    "at most": np.less_equal,
}
WITHOUT_NUMBER = "", "blank", "log", "logit", "cloglog"


@storable("term")
@dataclass(frozen=True)
class Term:
    """One coefficient for each sum, times a `shape` of the cell in one `column`.

    `number` is a category's position among its column's values, a knot, a limit or a power. A
    blank number counts as `fill`; without one, its row has no prediction. Any other is first
    brought within `least` and `most`. `deviation` is the standard deviation in training of what
    the coefficients multiply, if that is known.
    """

    column: int
    coefficients: np.ndarray
    shape: str = ""
    number: float = 0.0
    fill: float = np.nan
    deviation: float = np.nan
    least: float = -np.inf
    most: float = np.inf

    @property
    def has_number(self) -> bool:
        return self.shape not in WITHOUT_NUMBER

    @property
    def needs_a_value(self) -> bool:
        return self.shape not in ("level", "blank") and bool(np.isnan(self.fill))

    def inputs(self, values: np.ndarray) -> np.ndarray:
        """What the coefficients multiply in each row, or NaN where that is undefined."""
        cells = values[:, self.column]
        if self.shape in ("level", "blank"):
            return SHAPES[self.shape](cells, self.number).astype(float)
        cells = np.where(np.isnan(cells), self.fill, cells.clip(self.least, self.most))
        with np.errstate(all="ignore"):
            shaped = SHAPES[self.shape](cells, self.number)
        return np.where(np.isfinite(shaped) & ~np.isnan(cells), shaped, np.nan)


@storable("formula")
@dataclass(frozen=True)
class Formula:
    """Sums of terms, which a `response` such as the logistic function turns into outputs."""

    intercepts: np.ndarray
    terms: list[Term]
    response: Calibrates

    @property
    def used_columns(self) -> np.ndarray:
        return np.unique(np.array([term.column for term in self.terms], int))

    def sums(self, values: np.ndarray) -> np.ndarray:
        sums = np.tile(self.intercepts.astype(float), (len(values), 1))
        for term in self.terms:
            sums += np.outer(term.inputs(values), term.coefficients)
        return sums

    def outputs(self, values: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        return self.response.apply(self.sums(values))

    def mapped(self, matrix: np.ndarray, offsets: np.ndarray | float, response: Calibrates) -> Self:
        """The formula whose sums are ``sums @ matrix + offsets``."""
        terms = [replace(term, coefficients=term.coefficients @ matrix) for term in self.terms]
        return type(self)(self.intercepts @ matrix + offsets, terms, response)

    def within(self, fences: np.ndarray | None) -> Self:
        """The formula that bounds its cells as a model's `fences` do."""
        if fences is None:
            return self
        least, most = fences.tolist()
        terms = [replace(own, least=least[own.column], most=most[own.column]) for own in self.terms]
        return replace(self, terms=terms)

    def folded(self, *steps: Calibrates | None) -> Self:
        """The formula whose sums have been through its response and `steps`, which are linear."""
        corners = np.eye(len(self.intercepts) + 1)[:, 1:]
        for step in filter(None, [self.response, *steps]):
            corners = step.apply(corners)
        return self.mapped(corners[1:] - corners[0], corners[0], Unchanged())


@storable("unchanged")
@dataclass(frozen=True)
class Unchanged:
    def apply(self, scores: np.ndarray) -> np.ndarray:
        return scores


class Printed(NamedTuple):
    """A formula as a paper gives it, with all calibration folded in.

    `labels` names each sum, and `ratio` the exponential of a coefficient. `baseline` has, for some
    times, the chance of no event where each sum is 0.
    """

    formula: Formula
    labels: Sequence[Any] = (None,)
    ratio: str | None = None
    baseline: Sequence[tuple[float, np.ndarray]] = ()


def linear_formula(
    transform: Transform,
    linear: Linear,
    response: Calibrates,
    schema: Schema,
    columns: Sequence[int],
) -> Formula:
    """The terms of `columns`, in that order, in a linear model of z-scores and indicators."""
    prepared, weights = transform.preprocessor, linear.weights
    numeric, nominal = transform.columns[prepared.numeric], transform.columns[prepared.nominal]
    slopes = weights[: len(numeric)] / prepared.scale[:, None]
    intercepts, terms = linear.intercepts - prepared.offset @ slopes, []
    for column in columns:
        for at in np.flatnonzero(numeric == column):
            deviation = float(f"{prepared.scale[at]:.3g}")
            terms.append(
                Term(column, slopes[at], fill=float(prepared.fill[at]), deviation=deviation)
            )
        own = np.flatnonzero(nominal == column)
        if column not in schema.categories:
            blanks = weights[len(numeric) + own]
            terms += [Term(column, each, "blank") for each in blanks if each.any()]
            continue
        by_code = dict(
            zip(prepared.levels[own].astype(int), weights[len(numeric) + own], strict=True)
        )
        # A blank equals no level, so its coefficient moves into the intercept.
        blank = by_code.get(-1, np.zeros(len(intercepts)))
        intercepts = intercepts + blank
        for code in range(len(schema.categories[column])):
            if code in by_code or blank.any():
                terms.append(Term(column, by_code.get(code, 0.0) - blank, "level", code))
    return Formula(intercepts, terms, response)


def on_cells(formula: Formula, abundances: Abundances | None) -> Formula:
    """From a `formula` of logged and filled abundances, one that logs and fills them itself."""
    if abundances is None:
        return formula
    lows, terms = dict(zip(abundances.columns.tolist(), abundances.low.tolist(), strict=True)), []
    for term in formula.terms:
        if term.column in lows and not term.shape:
            low, is_low = lows[term.column], abundances.blanks == "low"
            if abundances.is_raw and abundances.transform == "log":
                fill = 0.0 if is_low else 2**term.fill - low
                least, most = np.exp2([term.least, term.most]) - low
                term = replace(term, shape="log2 plus", number=low, fill=fill)
                term = replace(term, least=least if least > 0 else -np.inf, most=most)
            elif is_low:
                term = replace(term, fill=0.0 if abundances.is_raw else low)
        terms.append(term)
    return replace(formula, terms=terms)
