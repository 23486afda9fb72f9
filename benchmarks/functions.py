"""Four optimizers on five test functions, beside the results that Rossi (2009) published."""

import numpy as np
import pandas as pd
from _common import IMAGES, parser, print_table
from matplotlib.figure import Figure

import covey
from covey.optimize import ACO, CSA, GA, PSO

SOLVED = 1e-12
# The published populations. The unit of PSO's velocity is not stated, so 0.7 is taken literally.
OPTIMIZERS = {
    "aco": ACO(population=60),
    "ga": GA(population=60),
    "csa": CSA(population=40),
    "pso": PSO(population=60, relative_velocity=False),
}


def histories_of(cell, n_runs, n_iterations):
    """The best value after each iteration, one row per run."""
    histories = np.zeros((n_runs, n_iterations))
    for seed, history in enumerate(histories):
        result = covey.minimize(
            getattr(covey.optimize, cell.function),
            [(-cell.bound, cell.bound)] * cell.dimensions,
            optimizer=OPTIMIZERS[cell.optimizer],
            max_iter=n_iterations,
            vectorized=True,
            callback=lambda so_far: so_far.fun == 0,  # later iterations could change nothing
            random_state=seed,
        )
        history[: result.nit] = result.history
    return histories


def table_row(cell, finals):
    as_good = finals.mean() <= max(cell.mean, SOLVED)
    return [
        cell.function,
        cell.optimizer.upper(),
        f"{cell.mean:.3g} ± {cell.sd:.2g}",
        f"{finals.mean():.3g} ± {finals.std(ddof=1):.2g}",
        f"{np.median(finals):.3g}",
        (finals < SOLVED).sum(),
        "yes" if as_good else "no",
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
    options = parser(__doc__).parse_args()
    n_runs, n_iterations = (3, 200) if options.quick else (30, 10_000)
    histories, rows = {}, []
    for cell in pd.read_csv(options.shared / "published" / "functions.csv").itertuples():
        runs = histories_of(cell, n_runs, n_iterations)
        histories.setdefault(cell.function, {})[cell.optimizer.upper()] = runs
        rows.append(table_row(cell, runs[:, -1]))
    header = ["Function", "Optimizer", "Published", "covey", "Median", "Runs solved", "As good"]
    print_table(header, rows)
    n_as_good = sum(row[-1] == "yes" for row in rows)
    print(f"\nMean ± sd of {n_runs} runs of {n_iterations:,} iterations.")
    print(f"At least as good as published in {n_as_good} of {len(rows)} cells.")
    if not options.quick:
        draw(histories, IMAGES / "functions.png")


if __name__ == "__main__":
    main()
