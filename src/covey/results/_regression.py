"""The unshrunk effects of ``--model regression``, as ``details.json`` holds them."""

from dataclasses import field

from covey._record import Record


class Effect(Record):
    """An odds ratio, a hazard ratio or a slope, with its 95% interval."""

    estimate: float
    low: float
    high: float
    p: float


class EffectLine(Record):
    """That of one unit more of a column, or of its `level` against its `reference`.

    `effect` is None where other columns determine this one. `complete` is that among the rows
    without blanks. `usual` is that of the `usual_change`: for a number, between its quartiles.
    """

    column: str
    level: str | None = None
    reference: str | None = None
    effect: Effect | None = None
    complete: Effect | None = None
    usual_change: str
    usual: Effect | None = None


class EffectCurve(Record):
    """The effect of each of the `points` against the `reference`, for a spline or a logarithm."""

    column: str
    reference: float
    points: list[float]
    estimates: list[float]
    lows: list[float]
    highs: list[float]
    knots: list[float] = field(default_factory=list)
    p: float
    p_of_bend: float | None = None


class Coefficients(Record):
    """`effect` names the kind of estimate. The `separating` columns predict some rows perfectly."""

    effect: str
    n_parameters: int
    n_complete: int
    n_imputations: int
    separating: list[str]
    lines: list[EffectLine]
    curves: list[EffectCurve]
