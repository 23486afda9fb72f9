"""Four optimizers on five test functions, beside the results that Rossi (2009) published."""

import numpy as np
import pandas as pd
from _common import IMAGES, parser, print_table
from matplotlib.figure import Figure
from scipy.stats import ttest_ind_from_stats

import covey
from covey.optimize import ACO, CSA, GA, PSO

SOLVED = 1e-12


def readings(dimensions):
    """Ways to read each optimizer's description, at its published population. Ours is first."""
    return {
        "aco": {
            "q = 0.1": ACO(population=60),
            "q as printed": ACO(population=60, q=1e-4),
        },
        "ga": {
            "0.05 per gene": GA(population=60),
            "0.05 per child": GA(population=60, mutation_rate=0.05 / dimensions),
        },
        "csa": {"": CSA(population=40)},
        "pso": {
            "0.7 literally": PSO(population=60, relative_velocity=False),
            "0.7 of half the range": PSO(population=60),
            "0.7 of the range": PSO(population=60, max_velocity=1.4),
        },
    }


def histories_of(cell, optimizer, n_runs, n_iterations):
    """The best value after each iteration, one row per run."""
    histories = np.zeros((n_runs, n_iterations))
    for seed, history in enumerate(histories):
        result = covey.minimize(
            getattr(covey.optimize, cell.function),
            [(-cell.bound, cell.bound)] * cell.dimensions,
            optimizer=optimizer,
            max_iter=n_iterations,
            vectorized=True,
            callback=lambda so_far: so_far.fun == 0,  # later iterations could change nothing
            random_state=seed,
        )
        history[: result.nit] = result.history
    return histories


def table_row(cell, reading, finals):
    """Welch's test needs only the published mean and deviation. All solved values are equal."""
    own = finals.mean(), finals.std(ddof=1), len(finals)
    both_solved = max(own[0], cell.mean) < SOLVED
    p = 1.0 if both_solved else ttest_ind_from_stats(*own, cell.mean, cell.sd, 30, False).pvalue
    return [
        cell.function,
        f"{cell.optimizer.upper()}, {reading}".removesuffix(", "),
        f"{cell.mean:.3g} ± {cell.sd:.2g}",
        f"{own[0]:.3g} ± {own[1]:.2g}",
        f"{np.median(finals):.3g}",
        (finals < SOLVED).sum(),
        "yes" if own[0] <= max(cell.mean, SOLVED) else "no",
        f"{p:.2g}",
    ]


def draw(histories, path):
    figure = Figure(figsize=(11, 6), layout="constrained")
    for position, (function, by_optimizer) in enumerate(histories.items(), 1):
        floored = {name: np.maximum(runs, SOLVED) for name, runs in by_optimizer.items()}
        ax = covey.plots.convergence(floored, ax=figure.add_subplot(2, 3, position), log=True)
        ax.set_title(function)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--other-readings", action="store_true", help="in place of covey's")
    options = arguments.parse_args()
    n_runs, n_iterations = (3, 200) if options.quick else (30, 10_000)
    histories = {}

    def rows():
        for cell in pd.read_csv(options.shared / "published" / "functions.csv").itertuples():
            ours, *others = readings(cell.dimensions)[cell.optimizer].items()
            for reading, optimizer in others if options.other_readings else [ours]:
                runs = histories_of(cell, optimizer, n_runs, n_iterations)
                histories.setdefault(cell.function, {})[cell.optimizer.upper()] = runs
                yield table_row(cell, reading, runs[:, -1])

    header = ["Function", "Optimizer", "Published", "covey", "Median", "Solved", "As good", "p"]
    print_table(header, rows())
    print(f"\nMean ± sd of {n_runs} runs of {n_iterations:,} iterations, and Welch's two-sided p.")
    if not (options.quick or options.other_readings):
        draw(histories, IMAGES / "functions.png")


if __name__ == "__main__":
    main()
