"""Two further parts of intervals.py: shuffled labels, and the rows needed."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from _common import print_table
from _scenarios import REPORT, chosen_studies
from _stand_ins import LEARNERS, fit_all
from _studies import Scenario, saved_studies

from covey.evaluation._shuffling import shuffle_labels, shuffle_test
from covey.learners import assign_folds
from covey.outcomes.classes import Classes
from covey.outcomes.classes._rows_needed import rows_needed
from covey.stats import ACCURACY, METRICS, ClassPredictions, summarise

N_SHUFFLES, N_FOLDS = 19, 3
MOST_ROWS = 6000


def shuffles(options: Namespace) -> None:
    """Every kind of table of noise. Naive Bayes stands in, as the level holds for any learner."""
    plain = {"model": "bayes", "n_columns": 15, "metric": "accuracy", "one_out": False}
    tables = dict.fromkeys(replace(own, **plain) for own in REPORT if own.signal == "noise")
    seeds, rows = range(3 if options.quick else 200), []
    for number, scenario in enumerate(tables):
        p_values = [_p_values(scenario, np.random.default_rng([number, seed])) for seed in seeds]
        alarms = 100 * np.mean(np.array(p_values) <= 0.05)
        rows.append([str(scenario).removeprefix("bayes, "), f"{alarms:.1f}"])
    print_table(["Noise", "p ≤ 0.05, %"], rows)


def _p_values(scenario: Scenario, rng: np.random.Generator) -> float:
    X, y, groups = scenario.draw(rng)

    def held_out(labels: np.ndarray) -> ClassPredictions:
        folds = assign_folds(labels, N_FOLDS, rng, groups)
        trains = folds != np.arange(N_FOLDS)[:, None]
        scores = fit_all("bayes", X, labels, groups, trains, rng)[0][folds, np.arange(len(y))][None]
        positive = 1 if y.max() == 1 else None
        design = {"groups": groups, "outcome": Classes(np.arange(y.max() + 1), positive)}
        return ClassPredictions(
            labels, scores.argmax(axis=2), scores, folds[None], positive, **design
        )

    real = held_out(y)
    shuffled = [held_out(y[shuffle_labels(y, groups, rng)]) for _ in range(N_SHUFFLES)]
    p_value, _ = shuffle_test(ACCURACY, real, shuffled)[0]
    return p_value


def more_rows(options: Namespace) -> None:
    header = ["Scenario", "Interval of", "Rows named (quartiles)", "Half-width with so many"]
    print_table(header, _rows_and_widths(options))


def _rows_and_widths(options: Namespace) -> Iterator[list[str]]:
    """New studies are run with the median of the rows that the small ones asked for."""

    def is_cheap(scenario: Scenario) -> bool:
        is_plain = scenario.n_columns <= 15 and not scenario.is_real and not scenario.one_out
        return is_plain and scenario.model in set(LEARNERS) - {"kernel"} and scenario.n_rows < 1000

    for scenario, studies in chosen_studies(options, is_cheap):
        small = [study.held_out for study in studies[:30]]
        asked = [
            found for own in small if (found := rows_needed(scenario.metric, own, summarise(own)))
        ]
        if len(asked) < len(small) / 2:
            continue
        names = [own.metric for own in asked]
        metric = METRICS[max(sorted(set(names)), key=names.count)]
        counts = [own.rows for own in asked if own.metric == metric.name]
        low, middle, high = np.quantile(counts, [0.25, 0.5, 0.75], method="nearest")
        width = "not run"
        if middle <= (1000 if options.quick else MOST_ROWS):
            larger, seeds = replace(scenario, n_rows=int(middle)), range(1 if options.quick else 10)
            runs = saved_studies(larger, seeds, options.keep, None)
            widths = [np.ptp(metric.figure(own.held_out).interval) for own in runs]
            width = f"{np.median(widths) / 2:.3f}"
        yield [str(scenario), metric.words, f"{middle:,} ({low:,} to {high:,})", width]
