"""Which optimizer should be the default? Regret on whole SVM grids, against Optuna's TPE.

Regret is the best loss found, minus the lowest on the grid, after 25, 50 and 100 distinct settings.
The grids are those of tuning_study.py, judged by error, and those that CoveyClassifier searches,
judged by calibrated log-loss. Needs optuna.
"""

import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import optuna
from _common import cpu_seconds, dataset, parser, print_table
from tuning_study import GENES, UCI

import covey
from covey.optimize._search import search
from covey.optimize._space import Space

BUDGETS = (25, 50, 100)
OPTIMIZERS = ("pso", "aco", "csa", "ga", "grid", "random")
# TPE proposes many settings again. They are looked up, and cost none of its budget.
MOST_TPE_DRAWS = 1000


class Grid(NamedTuple):
    """One outer fold's figures, with an axis for each parameter."""

    dataset: str
    loss: np.ndarray
    test_error: np.ndarray

    @property
    def axes(self) -> dict[str, list[int]]:
        return {f"x{axis}": list(range(size)) for axis, size in enumerate(self.loss.shape)}


class Found(NamedTuple):
    """For each budget, the points tried in order; and the cost of the largest."""

    points: list[list[tuple[int, ...]]]
    seconds: float
    n_trials: int


def grids(options: Any, names: Any, **design: Any) -> Iterator[Grid]:
    for name in names:
        data = dataset(options.shared, name)
        result = covey.compare("svm:grid", data, store=options.store, **design)
        for record in result._document["datasets"][0]["results"]["svm:grid"]:
            grid = record["grid"]
            shape = [len(values) for _, values in sorted(grid["space"][0].items())]
            yield Grid(
                name, *(np.reshape(grid[k], shape).squeeze() for k in ("loss", "test_error"))
            )


def own_search(grid: Grid, optimizer: str, seed: int) -> Found:
    """A population is sized by its budget, so each budget has a search of its own."""

    def look_up(settings: list[dict[str, int]]) -> list[float]:
        return [grid.loss[tuple(setting.values())] for setting in settings]

    points, space = [], Space(grid.axes)
    for budget in BUDGETS:
        start = time.process_time()
        trials = search(look_up, space, optimizer=optimizer, n_trials=budget, random_state=seed)
        seconds = time.process_time() - start
        points.append([tuple(setting.values()) for setting in trials.settings])
    return Found(points, seconds, BUDGETS[-1])


def tpe_search(grid: Grid, seed: int) -> Found:
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    seen: dict[tuple[int, ...], None] = {}
    axes = grid.axes

    def draw(n_draws: int) -> None:
        for _ in range(n_draws):
            if len(seen) < BUDGETS[-1]:
                trial = study.ask()
                point = tuple(trial.suggest_int(name, 0, own[-1]) for name, own in axes.items())
                study.tell(trial, grid.loss[point])
                seen[point] = None

    # TPE slows down as trials gather, so only its first hundred are timed.
    seconds = cpu_seconds(lambda: draw(BUDGETS[-1]))[0]
    draw(MOST_TPE_DRAWS - BUDGETS[-1])
    return Found([list(seen)[:budget] for budget in BUDGETS], seconds, len(study.trials))


def measure(surfaces: list[Grid], n_seeds: int, n_tpe_seeds: int, unit: float) -> None:
    """Print mean regrets, each with its standard error over the seeds, and then overheads."""
    figures, runs = {}, defaultdict(list)
    for name in (*OPTIMIZERS, "tpe"):
        seeds = range(n_tpe_seeds if name == "tpe" else n_seeds)
        figures[name] = np.empty((len(surfaces), len(seeds), len(BUDGETS) + 1))
        for at, grid in enumerate(surfaces):
            for repeat in seeds:
                seed = 1000 * at + repeat
                found = tpe_search(grid, seed) if name == "tpe" else own_search(grid, name, seed)
                best = [min(points, key=grid.loss.__getitem__) for points in found.points]
                regrets = [unit * (grid.loss[point] - grid.loss.min()) for point in best]
                figures[name][at, repeat] = *regrets, 100 * grid.test_error[best[-1]]
                runs[name].append((found.seconds, found.n_trials, len(found.points[-1])))

    def row(name: str) -> list[str]:
        means = figures[name].mean(axis=(0, 1))
        variances = figures[name].var(axis=1, ddof=1).mean(axis=0)
        errors = np.sqrt(variances / figures[name][..., 0].size)
        cells = [f"{mean:.2f} ± {error:.2f}" for mean, error in zip(means, errors, strict=True)]
        return [name, *cells, f"{1e6 * np.mean(runs[name], axis=0)[0] / BUDGETS[-1]:.0f}"]

    header = ["Optimizer", *map(str, BUDGETS), "Test error at 100 (%)", "µs a trial"]
    print_table(header, map(row, figures))
    _, n_draws, n_distinct = np.mean(runs["tpe"], axis=0)
    print(f"\nTPE drew {n_draws:.0f} times for {n_distinct:.1f} distinct settings.", flush=True)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--store", type=Path, help="the fits that tuning_study.py kept")
    options = arguments.parse_args()
    warnings.simplefilter("ignore", covey.CoveyWarning)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    names = ("colon",) if options.quick else (*UCI, *GENES)
    *seeds, n_folds = (2, 2, 2) if options.quick else (30, 4, 10)
    print("Regret in validation error, in points")
    by_error = list(grids(options, names, published=True, cv=n_folds))
    measure(by_error[::2], *seeds, unit=100)
    print("\nRegret in calibrated log-loss, in thousandths")
    measure(list(grids(options, names, cv=min(n_folds, 4))), *seeds, unit=1000)
    print(f"\nCPU time: {time.process_time():.0f} s")


if __name__ == "__main__":
    main()
