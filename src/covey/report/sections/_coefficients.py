"""The section on a plain regression's effects, and ``tables/coefficients.csv``."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from covey.charts import Axis, Band, Chart, Guide, Line, Mark, Points, shortened
from covey.data import quoted
from covey.report._account import Account
from covey.report._contents import Cell, Row, Section, Table, figure_cell
from covey.report._words import capitalised, joined, number, spaced
from covey.results import Coefficients, Effect, EffectCurve, EffectLine
from covey.stats import Figure

_MOST_PLOTTED = 60
_VAST = 5  # times the usual width of an interval
_FIGURES = ("estimate", "low", "high", "p")


def coefficients_section(account: Account) -> Section | None:
    if (found := regression_of(account)) is None:
        return None
    curves = [_curve(found, own, at) for at, own in enumerate(found.curves, 1)]
    rows: list[Row] = [[_table(account, found)], [_effects(found)]]
    rows += [curves[at : at + 2] for at in range(0, len(curves), 2)]
    lead = spaced(
        f"Each {found.effect} is adjusted for all other features, and is not shrunk.",
        *_remarks(account, found),
    )
    advice = "They measure association, and not cause. tables/coefficients.csv has all digits."
    return Section("coefficients", capitalised(f"{found.effect}s"), lead, rows, advice=advice)


def regression_of(account: Account) -> Coefficients | None:
    return account.details.final.regression if account.details.final else None


def coefficients_frame(account: Account) -> pd.DataFrame | None:
    if (found := regression_of(account)) is None:
        return None

    def figures(effect: Effect | None, prefix: str = "") -> dict[str, float]:
        own = asdict(effect) if effect else dict.fromkeys(_FIGURES, np.nan)
        return {prefix + name: own[name] for name in _FIGURES}

    return pd.DataFrame(
        {"column": line.column, "level": line.level, **figures(line.effect)}
        | {"reference": line.reference}
        | (figures(line.complete, "complete_case_") if found.n_imputations else {})
        for line in found.lines
    )


def separation_words(found: Coefficients) -> str:
    if not found.separating:
        return ""
    return (
        f"There is separation: {joined([*map(quoted, found.separating)])} predicted some rows "
        f"perfectly, so that the {found.effect} has no finite estimate. A weak prior keeps it "
        "finite (Gelman et al. 2008); its direction can be read, but hardly its size."
    )


def _remarks(account: Account, found: Coefficients) -> list[str]:
    remarks, n_rows = [separation_words(found)], account.summary.n_rows
    if found.n_imputations:
        remarks.append(
            f"As {n_rows - found.n_complete:,} of {n_rows:,} rows had a missing feature, the "
            f"estimates combine {found.n_imputations} imputations."
        )
        if not any(line.complete for line in found.lines):
            remarks.append("Too few rows were complete for an analysis of their own.")
    if redundant := [_term(line) for line in found.lines if line.effect is None]:
        remarks.append(f"Other features determine {joined(redundant)}, which has no estimate.")
    for curve in found.curves:
        if curve.p_of_bend is not None:
            remarks.append(
                f"For {quoted(curve.column)}, the test of any effect gave {_p_words(curve.p)}, and "
                f"that of departure from a straight line {_p_words(curve.p_of_bend)}."
            )
    return remarks


def _table(account: Account, found: Coefficients) -> Table:
    has_complete = any(line.complete for line in found.lines)
    rows: list[list[Cell | str]] = [
        [
            line.column,
            _comparison(line),
            *_cells(found, line.effect),
            *(_cells(found, line.complete) if has_complete else ()),
        ]
        for line in (_in_legible_steps(found, own) for own in found.lines)
    ]
    header = ["Feature", "Comparison", capitalised(found.effect), "p"]
    header += [f"In the {found.n_complete:,} complete rows", "p"] * has_complete
    note = "With 95% intervals and Wald's p-values"
    note += ", which allow for the groups." if account.summary.procedure.n_groups else "."
    note += " A spline is summarised by its quartiles." * any(own.knots for own in found.curves)
    title = f"Adjusted {found.effect}s"
    return Table(title, header, rows, note, n_text_columns=2, is_wide=has_complete)


def _in_legible_steps(found: Coefficients, line: EffectLine) -> EffectLine:
    """Between quartiles, where one unit is too large or small a step to show any digits."""
    if line.level is not None or not (line.effect and line.usual):
        return line
    low, high = line.effect.low, line.effect.high
    is_vast = _nothing(found) == 1 and not (low > 1e-6 and high < 1e6)
    if high - low > 1e-7 and not is_vast:
        return line
    return replace(line, level=line.usual_change, effect=line.usual, complete=None)


def _comparison(line: EffectLine) -> str:
    if line.reference is None:
        return line.level or "per unit"
    return f"{line.level} against {line.reference}"


def _term(line: EffectLine) -> str:
    return quoted(line.column) + f" = {line.level}" * (line.reference is not None)


def _cells(found: Coefficients, effect: Effect | None) -> list[Cell | str]:
    if effect is None:
        return ["–", "–"]
    figure = Figure(effect.estimate, (effect.low, effect.high))
    # The ratio for one unit may be so close to 1 that two decimals say nothing.
    places = 1 - np.floor(np.log10(effect.high - effect.low + 1e-15))
    cell = figure_cell(figure, _nothing(found))
    if places > 2:
        estimate, low, high = (number(own, f".{places:.0f}f") for own in cell.values)
        cell = cell._replace(text=estimate, below=f"{low} to {high}")
    elif _nothing(found) and effect.low < 0.005:  # a ratio is never 0
        estimate, low, high = ("<0.01" if at < 0.005 else f"{at:,.2f}" for at in cell.values)
        cell = cell._replace(
            text=estimate, below=f"{low} to {high if effect.high < 1e3 else '>1,000'}"
        )
    return [cell, _p_words(effect.p).removeprefix("p ").removeprefix("= ")]


def _p_words(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.{3 if p < 0.1 else 2}f}"


def _nothing(found: Coefficients) -> float:
    """The estimate where there is no effect."""
    return 1.0 if found.effect.endswith("ratio") else 0.0


def _effects(found: Coefficients) -> Chart | None:
    known = [(line, line.usual) for line in found.lines if line.usual]
    if not (shown := known[:_MOST_PLOTTED]):
        return None
    marks: list[Mark] = [Guide(x=_nothing(found))]
    ends, is_cut = _plotted_ends([own for _, own in shown], _nothing(found))
    marks += [
        Line(own, [at, at], dashes="dotted" if is_cut[at] else "solid")
        for at, own in enumerate(ends)
    ]
    marks.append(Points([own.estimate for _, own in shown], np.arange(len(shown))))
    names = [f"{shortened(line.column)}: {shortened(line.usual_change, 34)}" for line, _ in shown]
    pairs = zip(names, shown, strict=True)
    return Chart(
        "effects",
        marks,
        Axis(capitalised(found.effect).replace("Slope", "Difference"), is_log=_nothing(found) == 1),
        Axis.of_names(names),
        alternative="; ".join(f"{name}, {own.estimate:.3g}" for name, (_, own) in pairs),
        title="The effect of each feature",
        caption="With 95% intervals. A number is compared between its upper and lower quartiles, "
        "or if those are equal, between that value and the median of the others."
        + " A dotted interval is cut short." * bool(is_cut.any())
        + f" These are the first {len(shown)} of {len(known)}." * (len(shown) < len(known)),
        size=(6.4, 0.9 + 0.26 * len(shown)),
    )


def _plotted_ends(effects: list[Effect], nothing: float) -> tuple[np.ndarray, np.ndarray]:
    """Intervals, and which are cut short so that a vast one does not squeeze the others."""
    figures = np.array([[own.low, own.high, own.estimate] for own in effects])
    widths = np.ptp(np.log(figures) if nothing else figures, axis=1)
    shown = [nothing, *figures[:, 2], *figures[widths <= _VAST * np.median(widths)].ravel()]
    ends = figures[:, :2].clip(min(shown), max(shown))
    return ends, (ends != figures[:, :2]).any(axis=1)


def _curve(found: Coefficients, curve: EffectCurve, place: int) -> Chart:
    x, name = curve.points, quoted(curve.column)
    shape = "a straight line in its logarithm"
    if curve.knots:
        shape = f"a spline with knots at {joined([number(knot, 'g') for knot in curve.knots])}"
    return Chart(
        f"effect-{place}",
        [Band(x, curve.lows, curve.highs), Guide(y=_nothing(found)), Line(x, curve.estimates)],
        Axis(curve.column, (x[0], x[-1])),
        Axis(capitalised(found.effect).replace("Slope", "Difference"), is_log=_nothing(found) == 1),
        alternative=f"The effect of {name} runs from {curve.estimates[0]:.3g} at {x[0]:.3g} to "
        f"{curve.estimates[-1]:.3g} at {x[-1]:.3g}.",
        title=f"The effect of {name}",
        caption=f"Against a value of {number(curve.reference, 'g')}, with a 95% band, over the "
        f"middle 95% of rows. It is modelled as {shape}.",
    )
