"""The intervals of added value, sites, subgroups and recalibration, and the aim of a cut-off.

Each class is normal with unit variances, so a linear model's true AUC is known exactly. The
stand-in learners are used, except where a line names one of covey's models.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from _common import print_table
from _stand_ins import fit_all
from scipy import special

import covey
from covey.learners import assign_folds
from covey.outcomes.classes._auc_comparisons import added_value, pooled_auc
from covey.outcomes.classes._smooth_calibration import smooth_calibration
from covey.stats import AUC, ClassPredictions, default_repeats

Outcome = dict[str, float]
N_FOLDS = 10


def draw(rng: Any, n_rows: int, gap: np.ndarray, share: float = 0.4) -> tuple[Any, Any]:
    """Rows whose positive class lies `gap` from the other."""
    y = rng.permutation(np.arange(n_rows) < round(share * n_rows)).astype(int)
    return rng.normal(size=(n_rows, gap.shape[-1])) + y[:, None] * gap, y


def true_auc(predict: Callable[[np.ndarray], np.ndarray], gaps: np.ndarray) -> Any:
    width = gaps.shape[-1]
    odds = special.logit(predict(np.vstack([np.zeros(width), np.eye(width)]))[:, 1])
    weights = odds[1:] - odds[0]
    return special.ndtr(gaps @ weights / max(np.sqrt(2 * weights @ weights), 1e-12))


def holds(interval: Any, truth: float) -> float:
    return float(interval[0] <= truth <= interval[1]) if np.isfinite(interval).all() else np.nan


def of_risks(y: np.ndarray, scores: np.ndarray) -> ClassPredictions:
    return ClassPredictions.of_one_model(y, scores.argmax(axis=1), scores, positive=1)


def fitted(rng: Any, X: np.ndarray, y: np.ndarray, learner: str = "ridge") -> Any:
    return fit_all(learner, X, y, None, np.ones((1, len(y)), bool), rng)[1]


def cross_validated(
    rng: Any, X: Any, y: Any, folds: Any, learner: str
) -> tuple[ClassPredictions, Any]:
    trains = [own != fold for own in folds for fold in range(N_FOLDS)]
    by_fit, predict = fit_all(learner, X, y, None, np.array([*trains, y >= 0]), rng)
    fits = folds + N_FOLDS * np.arange(len(folds))[:, None]
    scores = np.array(by_fit)[fits, np.arange(len(y))]
    return ClassPredictions(y, scores.argmax(axis=2), scores, folds, positive=1), predict


def folds_of(rng: Any, y: np.ndarray) -> np.ndarray:
    return np.array([assign_folds(y, N_FOLDS, rng, None) for _ in range(default_repeats(len(y)))])


def added(rng: Any, n_rows: int, known: float, new: float, n_new: int, learner: str) -> Outcome:
    """The baseline has two columns of strength `known`. Of the model's others, two have `new`."""
    gap = np.r_[known, known, new, new, np.zeros(n_new - 2)]
    X, y = draw(rng, n_rows, gap)
    folds = folds_of(rng, y)
    model, final = cross_validated(rng, X, y, folds, learner)
    baseline, rival = cross_validated(rng, X[:, :2], y, folds, "ridge")
    truth = true_auc(final, gap) - true_auc(rival, gap[:2])
    inside = added_value(model, baseline, 1 / (N_FOLDS - 1))
    X, y = draw(rng, n_rows, gap)
    outside = added_value(of_risks(y, final(X)), of_risks(y, rival(X[:, :2])), 0)
    return {
        "Covered": holds(inside.interval, truth),
        "“Better”": inside.verdict == "better",
        "Covered, new file": holds(outside.interval, truth),
        "“Better”, new file": outside.verdict == "better",
    }


def added_by_covey(rng: Any, n_rows: int, model: str) -> Outcome:
    X, y = draw(rng, n_rows, np.r_[0.7, 0.7, np.zeros(5)])
    result = covey.evaluate(covey.CoveyClassifier(model), X, y, baseline=X[:, :2], n_repeats=1)
    assert result.baseline
    return {"“Better”": result.baseline.verdict == "better"}


def sites(rng: Any, sizes: list[int], strength: float, spread: float) -> Outcome:
    """A site's signal is the usual one times exp(`spread` × a normal deviate)."""
    gap = np.r_[np.full(3, strength), np.zeros(3)]
    gaps, unseen = (np.outer(np.exp(spread * rng.normal(size=n)), gap) for n in (len(sizes), 400))
    tables = [draw(rng, size, own) for size, own in zip(sizes, gaps, strict=True)]
    X, y = (np.concatenate(part) for part in zip(*tables, strict=True))
    site = np.repeat(np.arange(len(sizes)), sizes)
    models = [fitted(rng, X[site != at], y[site != at]) for at in range(len(sizes))]
    held_out = [of_risks(y, model(X)) for model, (X, y) in zip(models, tables, strict=True)]
    truths = [true_auc(model, own) for model, own in zip(models, gaps, strict=True)]
    pooled = pooled_auc(held_out, share_training_rows=True)
    assert pooled
    elsewhere = true_auc(fitted(rng, X, y), unseen)
    averaged, weights = (truths, sizes) if pooled.new_site is None else (elsewhere, None)
    average = special.expit(np.average(special.logit(averaged), weights=weights))
    each = [holds(AUC.figure(own).interval, at) for own, at in zip(held_out, truths, strict=True)]
    return {
        "Each site": np.nanmean(each),
        "Pooled": holds(pooled.interval, average),
        "A new site": np.mean([holds(pooled.new_site or [np.nan], own) for own in elsewhere]),
        "Pooled width × 100": np.ptp(pooled.interval),
    }


def subgroup(rng: Any, n_rows: int, strength: float, n_noise: int, learner: str) -> Outcome:
    """In a quarter of the rows the signal is half as strong."""
    gap = np.r_[np.full(3, strength), np.zeros(n_noise)]
    is_minor = np.arange(n_rows) < n_rows // 4
    X, y = draw(rng, n_rows, np.where(is_minor[:, None], gap / 2, gap))
    held_out, final = cross_validated(rng, X, y, folds_of(rng, y), learner)
    return {
        name: holds(AUC.figure(held_out.subset(rows)).interval, true_auc(final, own))
        for name, rows, own in [("A quarter", is_minor, gap / 2), ("The rest", ~is_minor, gap)]
    }


def recalibration(rng: Any, n_rows: int, share: float) -> Outcome:
    """A model of a stronger signal and a commoner outcome meets a new file."""
    gap = np.r_[np.full(3, 0.7), np.zeros(2)]
    model = covey.CoveyClassifier("naive_bayes").fit(*draw(rng, 200, 1.3 * gap, 0.5))
    (X, y), (later, outcomes) = (draw(rng, n, gap, share) for n in (n_rows, 5000))
    own = covey.validate(model, X, y, recalibrate=True).recalibrated
    assert own and own.calibration
    truth = covey.validate(own.model, later, outcomes)
    assert truth.calibration
    pairs = {"Brier score": (own.metrics["brier"], truth.metrics["brier"])}
    pairs |= {name: (own.calibration[name], truth.calibration[name]) for name in own.calibration}
    outcome = {
        name: holds(figure.interval, true.estimate) for name, (figure, true) in pairs.items()
    }
    # Here the true risk at each given one is known, so the band can be checked too.
    odds = X @ gap - gap @ gap / 2 + special.logit(share)
    given = special.expit(np.outer(1.4 * odds + 0.7, [-1, 1]))
    if (smooth := smooth_calibration(of_risks(y, given))) is not None:
        risks, _, low, high = smooth
        observed = special.expit((special.logit(risks) - 0.7) / 1.4)
        outcome["Smooth curve"] = np.mean((low <= observed) & (observed <= high))
    return outcome


def aim(rng: Any, n_rows: int, share: float, model: str) -> Outcome:
    gap = np.r_[np.full(3, 0.8), np.zeros(5)]
    X, y = draw(rng, n_rows, gap, share)
    classifier = covey.CoveyClassifier(model, positive=1, sensitivity=0.9, random_state=0).fit(X, y)
    return {"Sensitivity on new rows": classifier.predict(draw(rng, 500, gap, 1)[0]).mean()}


Scenarios = list[tuple[str, int, Callable[[Any], Outcome]]]


def scenarios() -> Iterator[tuple[str, Scenarios]]:
    """Each table's title, and its lines with their numbers of studies."""

    def lines(study: Callable[..., Outcome], names: str, n_studies: int, *rows: Any) -> Scenarios:
        return [
            (names.format(*row), n_studies, partial(lambda rng, row: study(rng, *row), row=row))
            for row in rows
        ]

    names = "{0} rows; baseline {1}; {3} more, two of {2}; {4}"
    useless = [(80, 0.7, 0, 3, "ridge"), (300, 0.7, 0, 3, "ridge"), (80, 0, 0, 3, "ridge")]
    useless += [(300, 0, 0, 10, "ridge"), (100, 0.7, 0, 100, "selector")]
    useful = [(80, 0.7, 0.7, 5, "ridge"), (300, 0.7, 0.4, 5, "ridge")]
    useful += [(100, 0.5, 0.9, 100, "selector")]
    real = lines(added_by_covey, "{} rows; useless columns; covey's {}", 60, (120, "logistic"))
    yield "Added value", lines(added, names, 300, *useless, *useful) + real
    designs = [[100] * 2, [160, 400, 22, 3], [60] * 4, [60] * 5, [40] * 10]
    signals = [(0, 0), (0.7, 0), (0.7, 0.3)]
    rows = [(sizes, *signal) for sizes in designs for signal in signals]
    yield "Sites", lines(sites, "{}; signal {}; spread {}", 300, *rows)
    rows = [(120, 0.8, 3, "ridge"), (400, 0.8, 3, "ridge"), (200, 0, 3, "ridge")]
    rows += [(120, 0.9, 100, "selector")]
    yield "Subgroups' AUC", lines(subgroup, "{} rows; signal {}; {} noise; {}", 300, *rows)
    yield "Recalibration", lines(recalibration, "{} rows; share {}", 200, (100, 0.3), (600, 0.1))
    names = "{} rows; share {}; {}"
    rows = [(60, 0.4, "logistic"), (300, 0.4, "logistic"), (300, 0.1, "logistic")]
    slower = [(100, 0.4, "auto"), (300, 0.2, "auto"), (100, 0.4, "svm"), (100, 0.4, "forest")]
    yield "--sensitivity 0.9", lines(aim, names, 200, *rows) + lines(aim, names, 80, *slower)


def main(options: argparse.Namespace) -> None:
    warnings.simplefilter("ignore")  # of small sites, and of means of nothing
    for title, lines in scenarios():
        results = []
        for name, n_studies, study in lines:
            seeds = range(2 if options.quick else n_studies)
            results.append((name, [study(np.random.default_rng([15, seed])) for seed in seeds]))
        heads = list(results[0][1][0])
        print_table([title, "Studies", *heads], (_line(*own, heads) for own in results))


def _line(name: str, studies: list[Outcome], heads: list[str]) -> list[Any]:
    """Means in percent. A study in which a figure is undefined makes no claim about it."""
    means = [np.nanmean([own.get(head, np.nan) for own in studies]) for head in heads]
    return [name, len(studies), *("" if np.isnan(mean) else f"{100 * mean:.1f}" for mean in means)]
