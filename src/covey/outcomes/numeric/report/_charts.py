"""The charts of a number. A point stands for five rows or more, so that none shows a patient."""

from statistics import NormalDist

import numpy as np

from covey.charts import GREY, ORANGE, Axis, Band, Chart, Guide, Line, Mark, Points, shortened
from covey.outcomes.numeric.report._records import NumberDetails
from covey.report import number, range_words
from covey.stats import Z


def observed_against_predicted(details: NumberDetails, name: str) -> Chart | None:
    if not details.bands:
        return None
    predicted, observed = _column(details, "prediction"), _column(details, "observed")
    ends = [min(*predicted, *observed), max(*predicted, *observed)]
    return Chart(
        "observed-predicted",
        [Line(ends, ends, "Ideal", GREY, "dotted", 1.0), *_bands(details, 0 * predicted)],
        Axis(f"Predicted {shortened(name, 34)}"),
        Axis(f"Observed {shortened(name, 30)}"),
        alternative=f"Mean observed against mean predicted {name}. From the lowest predictions to "
        f"the highest, {number(predicted[0], '.3g')} to {number(predicted[-1], '.3g')}, the "
        f"observed means go from {number(observed[0], '.3g')} to {number(observed[-1], '.3g')}.",
        title="Observed against predicted",
        caption=_caption(details),
    )


def residuals(details: NumberDetails, name: str) -> Chart | None:
    if not details.bands:
        return None
    spreads = range_words(_column(details, "deviation").tolist(), ".3g")
    return Chart(
        "residuals",
        [Guide(y=0.0), *_bands(details, _column(details, "prediction"))],
        Axis(f"Predicted {shortened(name, 34)}"),
        Axis("Observed minus predicted"),
        alternative=f"Residuals against predictions. Their standard deviation is {spreads}.",
        title="Residuals",
        caption="A trend in the points is a bias. Longer bars mark less certain predictions.",
    )


def residual_shape(details: NumberDetails) -> Chart | None:
    if (count := len(details.residuals)) < 3:
        return None
    # The mean of a normal distribution between two quantiles is the fall in its density.
    normal = NormalDist()
    densities = [0, *(normal.pdf(normal.inv_cdf(at / count)) for at in range(1, count)), 0]
    expected, found = -count * np.diff(densities), np.array(details.residuals)
    line = found.mean() + expected * found.std() / expected.std()
    return Chart(
        "residual-quantiles",
        [Line(expected, line, "Normal", GREY, "dotted", 1.0), Points(expected, found, "Residuals")],
        Axis("Normal quantile"),
        Axis("Observed minus predicted"),
        alternative=f"Quantile plot of the residuals, whose means in {count} equal shares run from "
        f"{number(found[0], '.3g')} to {number(found[-1], '.3g')}.",
        title="The shape of the residuals",
        caption=f"The residuals in order, in {count} equal shares. Points off the line show skew "
        "or long tails.",
    )


def _bands(details: NumberDetails, origin: np.ndarray) -> list[Mark]:
    predicted, reach = _column(details, "prediction"), Z * _column(details, "deviation")
    observed, low, high = (_column(details, own) - origin for own in ("observed", "low", "high"))
    bars = np.column_stack([observed - reach, observed + reach, np.nan * reach]).ravel()
    marks: list[Mark] = [
        Line(predicted.repeat(3), bars, width=1.0),
        Points(predicted, observed, "Mean ± 1.96 SD"),
    ]
    if np.isfinite(low).all():
        marks.insert(0, Band(predicted, low, high, "95% prediction interval", ORANGE))
    return marks


def _caption(details: NumberDetails) -> str:
    sizes = range_words([band.n_rows for band in details.bands], ",d")
    return (
        f"Each point stands for {sizes} rows with like predictions, and its bar for the spread of "
        "single rows around it."
    )


def _column(details: NumberDetails, name: str) -> np.ndarray:
    return np.array([getattr(band, name) for band in details.bands])
