"""The sentences of the methods that hold for a number alone."""

from collections.abc import Iterator

from covey.outcomes.numeric._link import FEWEST_FOR_QUANTILES
from covey.outcomes.numeric.report._records import NumberDetails, NumberSummary, Observed
from covey.report import jackknife_sentences, joined, number

REFERENCES = {
    "Lei et al. 2018": (
        "Lei J, G'Sell M, Rinaldo A, Tibshirani RJ, Wasserman L (2018). Distribution-free "
        "predictive inference for regression. Journal of the American Statistical Association "
        "113:1094–1111."
    )
}
_IN_PLACE_OF_FOLDS = {
    "kernel_ridge": "the kernel ridge used its exact leave-one-out predictions",
    "extra_trees": "the trees used their out-of-bag predictions",
    "forest": "the trees used their out-of-bag predictions",
}


def amount(value: float) -> str:
    return number(value, ",.0f" if abs(value) >= 100 else "#.3g")


def mean_and_sd(observed: Observed) -> str:
    """The mean has as many decimals as the deviation, however large it is."""
    places = len(amount(observed.sd).partition(".")[2])
    mean = number(observed.mean, ".3g" if "e" in amount(observed.sd) else f",.{places}f")
    return f"mean {mean} (SD {amount(observed.sd)})"


def outcome_sentences(summary: NumberSummary) -> Iterator[str]:
    name = f"The outcome, {summary.target}," if summary.target else "The outcome"
    yield f"{name} was analysed as a number, and had {mean_and_sd(summary.observed)}."


def model_sentences(summary: NumberSummary, details: NumberDetails) -> Iterator[str]:
    record = details.records[0]
    shortcuts = [
        words
        for family, words in _IN_PLACE_OF_FOLDS.items()
        if family in record.searches and "n_genes" not in record.searches[family].settings[0]
    ]
    if shortcuts and not summary.procedure.n_groups:
        yield f"In place of inner folds, {joined(shortcuts)}."
    if len(record.weights) > 1:
        yield (
            "The parts' predictions were averaged with non-negative, shrunken least-squares "
            "weights from the inner predictions, and then calibrated by a line."
        )
    if summary.prediction_intervals:
        yield (
            "Each prediction's 95% interval was a normalised conformal one (Lei et al. 2018), from "
            "the inner held-out errors divided by the size that a small forest expected of them."
            if (summary.procedure.n_groups or summary.n_rows) >= FEWEST_FOR_QUANTILES
            else "Each prediction's 95% interval was a t interval from the inner held-out errors."
        )


def assessment_sentences(summary: NumberSummary) -> Iterator[str]:
    rival = "these rows' mean" if summary.procedure.external else "the training rows' mean"
    yield (
        "Accuracy was measured by the root mean squared error (RMSE), the mean absolute error "
        f"(MAE) and R², which is one minus the pooled squared error over that of {rival}."
    )
    if summary.batch and not summary.procedure.external:
        yield "For R², the errors and the outcome were first centred within each batch."
    yield (
        "Calibration was assessed by the slope of observed on predicted values, and by the "
        "intercept with that slope fixed at 1."
    )
    yield from jackknife_sentences(summary, "the logarithms of RMSE, MAE and 1 − R²")
    if summary.prediction_intervals:
        yield "The coverage of the prediction intervals has a score interval (Wilson 1927)."
