"""How often the intervals hold the truth, how wide they are, and how often they find a signal."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from _common import print_table
from _rivals import MAIN_METRICS, REFERENCE
from _scenarios import chosen_studies
from _studies import Scenario, Study

from covey.outcomes.classes._likelihood_ratios import likelihood_ratios
from covey.stats import METRICS, UNDEFINED, ClassPredictions, calibration_figures, summarise

HEADS = {
    "accuracy": "Acc.",
    "balanced_accuracy": "Bal.",
    "roc_auc": "AUC",
    "precision": "Prec.",
    "recall": "Sens.",
    "specificity": "Spec.",
    "f1": "F",
    "npv": "NPV",
    "average_precision": "AP",
    "brier": "Brier",
    "log_loss": "Log-loss",
    "lr_positive": "LR+",
    "lr_negative": "LR−",
    "intercept": "Int.",
    "slope": "Slope",
    "observed_expected": "O/E",
}
MAIN = slice(len(MAIN_METRICS))
AUC = list(HEADS).index("roc_auc")
COVEY, ONE_REPEAT, NEW_FILE = "covey", "covey, one repeat", "covey, new file"
FEWEST_STUDIES = 50


class Outcome(NamedTuple):
    """One rule in one scenario. `coverage` and `width` have a value for each of `HEADS`."""

    coverage: np.ndarray
    width: np.ndarray
    found: float


def all_intervals(predictions: ClassPredictions) -> dict[str, tuple[float, float]]:
    ratios = {f"lr_{name}": own for name, own in (likelihood_ratios(predictions) or {}).items()}
    figures = summarise(predictions) | ratios | (calibration_figures(predictions) or {})
    return {name: figure.interval for name, figure in figures.items()}


def first_repeat(predictions: ClassPredictions) -> ClassPredictions:
    parts = {name: getattr(predictions, name)[:1] for name in ("predicted", "scores", "folds")}
    return replace(predictions, **parts)


def judged(studies: list[Study]) -> dict[str, Outcome]:
    """By rule. A figure that is undefined, in a study or in truth, makes no claim."""
    found = [
        {
            COVEY: all_intervals(study.held_out),
            **study.rivals,
            ONE_REPEAT: all_intervals(first_repeat(study.held_out)),
            NEW_FILE: all_intervals(study.new_file),
        }
        for study in studies
    ]
    truth = np.array([[study.truth.get(name, np.nan) for name in HEADS] for study in studies])
    outcomes = {}
    for rule in found[0]:
        ends = [[own[rule].get(name, UNDEFINED.interval) for name in HEADS] for own in found]
        low, high = np.moveaxis(ends, 2, 0)
        claims = ~np.isnan(truth) & ~np.isnan(low)
        counts = claims.sum(axis=0)
        counts = np.where(counts >= min(FEWEST_STUDIES, len(studies)), counts, np.nan)
        held = claims & (low - 1e-9 <= truth) & (truth <= high + 1e-9)
        widths = np.where(claims, high - low, 0).sum(axis=0) / counts
        outcomes[rule] = Outcome(held.sum(axis=0) / counts, widths, np.mean(low[:, AUC] > 0.5))
    return outcomes


Results = dict[Scenario, dict[str, Outcome]]


def percent(shares, digits: int = 0) -> list[str]:
    return ["" if np.isnan(own) else f"{100 * own:.{digits}f}" for own in np.atleast_1d(shares)]


def over(results: Results, rule: str, field: str, keep=lambda scenario: True) -> np.ndarray:
    """A field of one rule's outcomes in some scenarios, with those that are undefined masked."""
    values = [getattr(own[rule], field) for scenario, own in results.items() if keep(scenario)]
    return np.ma.masked_invalid(values)


def is_noise(scenario: Scenario) -> bool:
    return scenario.signal == "noise"


def rule_rows(results: Results) -> Iterator[list[str]]:
    def is_weak(scenario: Scenario) -> bool:
        return (scenario.n_rows, scenario.signal) == (60, "weak")

    def is_loose(scenario: Scenario) -> bool:
        return scenario.group_size > 1 and scenario.related <= 0.2

    for rule in next(iter(results.values())):
        if rule == NEW_FILE:
            continue
        coverage = over(results, rule, "coverage")[:, MAIN]
        widths = [
            (over(results, rule, "width", keep) / over(results, REFERENCE, "width", keep))[:, MAIN]
            for keep in (lambda scenario: True, is_loose)
        ]
        yield [
            rule,
            ", ".join(percent(coverage.min(axis=0))),
            ", ".join(percent(coverage.mean(axis=0), 1)),
            *(", ".join(f"{ratio:.2f}" for ratio in own.mean(axis=0)) for own in widths),
            *percent(over(results, rule, "found", is_weak).mean()),
            *percent(over(results, rule, "found", is_noise).max(), 1),
        ]


def figure_rows(results: Results) -> Iterator[list[str]]:
    """For each figure, its lowest and mean coverage in the scenarios with a signal and without."""
    columns = []
    for rule in COVEY, ONE_REPEAT, NEW_FILE:
        for keep in (lambda scenario: not is_noise(scenario)), is_noise:
            coverage = over(results, rule, "coverage", keep)
            lowest, mean = (
                percent(own.filled(np.nan)) for own in (coverage.min(0), coverage.mean(0))
            )
            columns.append([a and f"{a} ({b})" for a, b in zip(lowest, mean, strict=True)])
    widths = (over(results, COVEY, "width") / over(results, REFERENCE, "width")).mean(axis=0)
    columns.append(["" if np.isnan(own) else f"{own:.2f}" for own in widths.filled(np.nan)])
    return zip(HEADS.values(), *columns, strict=True)


def main(options: Namespace) -> None:
    results, biases, counts = {}, {}, {}
    for scenario, studies in chosen_studies(options):
        results[scenario], counts[scenario] = judged(studies), len(studies)
        errors = [METRICS["roc_auc"].value(own.held_out) - own.truth["roc_auc"] for own in studies]
        biases[scenario] = np.mean(errors)
    header = ["Rule", "Lowest coverage", "Mean coverage", "Width", "Width, loose groups"]
    print_table([*header, "Weak signal found", "Most false alarms"], rule_rows(results))
    cases = [
        f"{case}, {kind}"
        for case in ("Default", "One repeat", "New file")
        for kind in ("signal", "noise")
    ]
    print_table(["Figure", *cases, "Width"], figure_rows(results))
    rows = []
    for scenario, own in results.items():
        new, old = own[COVEY], own[REFERENCE]
        ratio = np.ma.masked_invalid(new.width / old.width)[MAIN].mean()
        rows.append([scenario, counts[scenario], *percent(new.coverage), f"{ratio:.2f}"])
        rows[-1] += [
            f"{biases[scenario]:+z.3f}",
            "{} ({})".format(*percent([new.found, old.found])),
        ]
    print_table(["Scenario", "Studies", *HEADS.values(), "Width", "AUC's bias", "Found"], rows)
