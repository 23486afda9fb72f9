"""Which optimizer should be the default? Regret on whole search spaces, against Optuna's TPE.

Regret is the best loss found after so many distinct settings, minus the lowest in the space.
"""

import tempfile
import time
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from _common import cpu_seconds, parser, print_table
from _surfaces import LossTable, kept
from scipy.stats import uniform

import covey
from covey.optimize import OPTIMIZERS, Space, search

GENES = ("colon", "glioma", "golub", "yeoh", "lung", "srbct")
# The tables, the seeds on each of their surfaces, and the budgets.
REPORTED = {
    "svm": (("australian", "diabetes", "segment", "vehicle", *GENES), 20, (25, 50, 100)),
    "mlp": (("bupa", "hepatitis", "ionosphere", "sonar"), 50, (15, 30, 50)),
    "boosting": (("australian", "diabetes", "ionosphere"), 50, (25, 50, 100)),
}
# TPE is too slow to follow further. Settings that it proposes again cost none of its budget.
MOST_TPE_SETTINGS, MOST_TPE_DRAWS = 50, 1000
CONTINUOUS = ("l2_regularization", "learning_rate", "max_features")
UNORDERED = ("interaction_cst",)


def look_up(table: LossTable, figures: np.ndarray, setting: dict[str, Any]) -> float:
    """A setting holds positions on the axes. Between them, figures are interpolated linearly."""
    for name in table.names:
        if name in CONTINUOUS:
            below = min(int(setting[name]), len(figures) - 2)
            share = setting[name] - below
            figures = (1 - share) * figures[below] + share * figures[below + 1]
        else:
            figures = figures[int(setting[name])]
    return float(figures)


def own_search(table: LossTable, optimizer: str, budget: int, seed: int) -> list[dict[str, Any]]:
    ranges: dict[str, Any] = {}
    for name, size in zip(table.names, table.loss.shape, strict=True):
        listed = list(map(str if name in UNORDERED else int, range(size)))
        ranges[name] = uniform(0, size - 1) if name in CONTINUOUS else listed
    return search(
        lambda batch: [look_up(table, table.loss, setting) for setting in batch],
        Space(ranges, ladder="C"),
        optimizer=optimizer,
        n_trials=budget,
        random_state=seed,
    ).settings


def tpe_search(table: LossTable, n_settings: int, n_draws: int, seed: int) -> list[dict[str, Any]]:
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    seen = {}
    while len(seen) < n_settings and len(study.get_trials(deepcopy=False)) < n_draws:
        trial = study.ask()
        for name, size in zip(table.names, table.loss.shape, strict=True):
            if name in UNORDERED:
                trial.suggest_categorical(name, list(range(size)))
            else:
                (trial.suggest_float if name in CONTINUOUS else trial.suggest_int)(
                    name, 0, size - 1
                )
        study.tell(trial, look_up(table, table.loss, trial.params))
        seen[str(trial.params)] = trial.params
    return list(seen.values())


def outcome(table: LossTable, optimizer: str, budgets: tuple[int, ...], seed: int) -> np.ndarray:
    """For each budget, the regret in thousandths and the winner's test error in percent."""
    if optimizer == "tpe":
        tried = tpe_search(table, MOST_TPE_SETTINGS, MOST_TPE_DRAWS, seed)
        searches = [tried[:budget] for budget in budgets if budget <= MOST_TPE_SETTINGS]
    else:  # a batch is sized by the budget, so each budget has a search of its own
        searches = [own_search(table, optimizer, budget, seed) for budget in budgets]
    figures = np.full((2, len(budgets)), np.nan)
    for at, settings in enumerate(searches):
        best = min(settings, key=lambda setting: look_up(table, table.loss, setting))
        regret = look_up(table, table.loss, best) - table.loss.min()
        figures[:, at] = 1000 * regret, 100 * look_up(table, table.test_error, best)
    return figures


def report(
    kind: str, names: Sequence[str], tables: list[LossTable], n_seeds: int, folder: Path
) -> None:
    budgets, means, errors, regrets = REPORTED[kind][2], {}, {}, {}
    for name in (*OPTIMIZERS, "tpe"):
        path = folder / f"tpe-{kind}-{n_seeds}.npy"
        if name == "tpe" and path.exists():
            figures = np.load(path)
        else:
            figures = np.array(
                [
                    [outcome(table, name, budgets, 1000 * at + seed) for seed in range(n_seeds)]
                    for at, table in enumerate(tables)
                ]
            )
            if name == "tpe":
                np.save(path, figures)
        means[name], regrets[name] = figures.mean(axis=(0, 1)), figures[:, :, 0, :2]
        errors[name] = np.sqrt(figures.var(axis=1, ddof=1).mean(axis=0) / (len(tables) * n_seeds))
    means["gp / tpe"] = ratio = means["gp"] / means["tpe"]
    relative = (errors[name] / means[name] for name in ("gp", "tpe"))
    errors["gp / tpe"] = ratio * np.hypot(*relative)

    def row(name: str) -> list[str]:
        pairs = zip(means[name].ravel(), errors[name].ravel(), strict=True)
        return [name, *(f"{m:.2f} ± {e:.2f}" if m == m else "" for m, e in pairs)]

    print(f"\n{kind}: {len(tables)} surfaces, {n_seeds} seeds; ± is the standard error over seeds")
    header = [f"{figure} at {n}" for figure in ("Regret", "Test error") for n in budgets]
    print_table(["Optimizer", *header], map(row, means))
    own, peer = (regrets[name].reshape(len(names), -1, 2).mean(axis=1) for name in ("gp", "tpe"))
    print_table(
        ["Regret", *(f"{name} at {n}" for name in ("gp", "tpe") for n in budgets[:2])],
        zip(names, *own.T.round(1), *peer.T.round(1), strict=True),
    )


def overheads(tables: dict[str, LossTable], long: int) -> None:
    def cost(table: LossTable, name: str, n_trials: int, n_seeds: int) -> str:
        def work() -> None:
            for seed in range(n_seeds):
                if name == "tpe":
                    tpe_search(table, n_trials, n_trials, seed)
                else:
                    own_search(table, name, n_trials, seed)

        return f"{1000 * cpu_seconds(work)[0] / n_trials / n_seeds:.3f}"

    def row(name: str) -> list[str]:
        last = "" if name == "tpe" else cost(tables["boosting"], name, long, 1)
        return [name, *(cost(table, name, 100, 5) for table in tables.values()), last]

    print("\nCPU milliseconds a trial, look-ups included, at 100 trials")
    print_table(["Optimizer", *tables, f"boosting at {long:,}"], map(row, ("gp", "pso", "tpe")))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--keep", type=Path, help="a folder for the surfaces and TPE's results")
    arguments.add_argument("--part", choices=[*REPORTED, "overhead"], help="by default all")
    options = arguments.parse_args()
    warnings.simplefilter("ignore", covey.CoveyWarning)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        folder, samples = options.keep or Path(scratch), {}
        for kind, (names, n_seeds, _) in REPORTED.items():
            if options.part not in (None, kind, "overhead"):
                continue
            names, n_seeds = (["hepatitis"], 2) if options.quick else (names, n_seeds)
            tables = [
                t for n in names for t in kept(kind, n, options.shared, folder, options.quick)
            ]
            samples[kind] = tables[-1]
            if options.part in (None, kind):
                report(kind, names, tables, n_seeds, folder)
        if options.part in (None, "overhead"):
            overheads(samples, 200 if options.quick else 5000)
    print(f"\nCPU time: {time.process_time():.0f} s")


if __name__ == "__main__":
    main()
