"""Outcomes that are numbers: accuracy, the intervals' coverage, and the cost in time and memory."""

import resource
import subprocess
import sys
import warnings
from collections.abc import Iterator
from itertools import starmap
from typing import NamedTuple

import numpy as np
import pandas as pd
from _common import cpu_seconds, geometric_mean, parser, print_table
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

import covey

FIGURES = ("r2", "rmse", "mae", "intercept", "slope")
# Skewness 0, 2 and 2.9, each with mean 0 and variance 1.
ERRORS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "exponential": lambda rng, n: rng.exponential(size=n) - 1,
    "log-normal": lambda rng, n: (rng.lognormal(0, 0.7, n) - 1.2776) / 1.016,
}


def tables(options) -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    """With every column, as the peers had them."""
    for path in sorted((options.shared / "data" / "numeric").glob("*.gz"))[
        : 2 if options.quick else None
    ]:
        table = pd.read_csv(path)
        yield path.name.partition(".")[0], table.iloc[:, :-1], table.iloc[:, -1]


def accuracy(options) -> None:
    peers = pd.read_csv(options.shared / "data" / "numeric" / "peers.csv")
    peers, rows = peers.pivot(index="table", columns="model", values="r2"), {}
    for name, X, y in tables(options):
        scores = np.empty((len(y), 3))
        for train, test in KFold(5, shuffle=True, random_state=0).split(X):
            model = covey.CoveyRegressor(random_state=options.seed).fit(X.iloc[train], y[train])
            scores[test, 0] = model.predict(X.iloc[test])
            scores[test, 1:] = model.predict_interval(X.iloc[test])
        rows[name] = {
            "covey": 1 - np.mean((y - scores[:, 0]) ** 2) / np.var(y),
            "CatBoost": peers.loc[name, "catboost"],
            "Simple blend": peers.loc[name, "blend"],
            "Best peer": peers.loc[name].max(),
            "Intervals held": np.mean((scores[:, 1] <= y) & (y <= scores[:, 2])),
        }
    table = pd.DataFrame(rows).T
    n_close = (table["covey"] >= table["Best peer"] - 0.05).sum()
    table.loc["Mean"] = table.mean()
    print_table(["R²", *table], table.map("{:.3f}".format).itertuples())
    print(f"\nWithin 0.05 of the best peer on {n_close} of {len(rows)} tables.")


def speed(options) -> None:
    """The nested default beside ten plain folds of a random forest, in CPU seconds."""
    ratios = []

    def timed(name: str, X: pd.DataFrame, y: pd.Series) -> list[str]:
        numbers = pd.get_dummies(X).astype(float)
        numbers = numbers.fillna(numbers.mean()).to_numpy()
        folds = list(KFold(10, shuffle=True, random_state=0).split(X))[: options.forest_folds]
        forest, _ = cpu_seconds(
            lambda: [
                RandomForestRegressor().fit(numbers[train], y[train]).predict(numbers[test])
                for train, test in folds
            ]
        )
        forest *= 10 / len(folds)
        own, _ = cpu_seconds(lambda: evaluated(X, y))
        ratios.append(own / forest)
        return [name, *(f"{value:.2f}" for value in (own, forest, ratios[-1]))]

    evaluated(*SCENARIOS[0].draw(np.random.default_rng(0), 50))  # loads the kernels
    print_table(["Table", "covey", "Forest", "Ratio"], starmap(timed, tables(options)))
    print(f"\nGeometric mean {geometric_mean(ratios):.2f}, worst {max(ratios):.2f}.")


def evaluated(X, y, model: str = "auto", seed: int = 0):
    estimator = covey.CoveyRegressor(model)
    return covey.evaluate(
        estimator, X, y, groups="none", keep=list(getattr(X, "columns", ())), random_state=seed
    )


class Scenario(NamedTuple):
    n_rows: int
    n_columns: int
    errors: str
    r2: float  # that of the true function
    model: str = "auto"

    def draw(self, rng: np.random.Generator, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
        X = rng.normal(size=(n_rows, self.n_columns))
        signal = (X[:, 0] + 0.7 * X[:, 1] + 0.5 * X[:, 2] + (X[:, 3] ** 2 - 1) / 8**0.5) / 2**0.5
        return X, self.r2**0.5 * signal + (1 - self.r2) ** 0.5 * ERRORS[self.errors](rng, n_rows)


SCENARIOS = [
    Scenario(50, 8, "normal", 0.0),
    Scenario(50, 8, "exponential", 0.5),
    Scenario(50, 8, "log-normal", 0.8),
    Scenario(50, 300, "exponential", 0.0),
    Scenario(50, 300, "log-normal", 0.7),
    Scenario(150, 8, "log-normal", 0.3),
    Scenario(50, 8, "log-normal", 0.0, "lasso"),
    Scenario(60, 300, "normal", 0.6, "lasso"),
]


def study(scenario: Scenario, seed: int, X_new: np.ndarray, y_new: np.ndarray) -> list[float]:
    """Whether each interval holds the final model's figure on new rows, and whether R² beats 0."""
    X, y = scenario.draw(np.random.default_rng([1, seed]), scenario.n_rows)
    result = evaluated(X, y, scenario.model, seed)
    predicted = covey.CoveyRegressor(scenario.model, random_state=seed).fit(X, y).predict(X_new)
    errors = y_new - predicted
    truth = {
        "r2": 1 - np.mean(errors**2) / np.mean((y_new - y.mean()) ** 2),
        "rmse": np.mean(errors**2) ** 0.5,
        "mae": np.abs(errors).mean(),
        "intercept": errors.mean(),
        "slope": np.polyfit(predicted, y_new, 1)[0] if predicted.std() > 1e-6 else np.nan,
    }
    figures = result.metrics | result.calibration
    margins = [np.prod(np.subtract(figures[name].interval, truth[name])) for name in FIGURES]
    return [*(np.nan if np.isnan(own) else own <= 0 for own in margins), result.better_than_chance]


def coverage(options) -> None:
    rows = {}
    for scenario in SCENARIOS:
        new = scenario.draw(np.random.default_rng(0), 4000)
        studies = [
            study(scenario, seed, *new) for seed in range(2 if options.quick else options.studies)
        ]
        name = "{} × {}, {} errors, R² {:g}, {}".format(*scenario)
        rows[name] = pd.DataFrame(studies, columns=[*FIGURES, "found"], dtype=float).mean()
        print(name, rows[name].round(2).tolist(), file=sys.stderr, flush=True)
    table = pd.DataFrame(rows).T
    table.loc["Mean"], table.loc["Worst"] = table.mean(), table.min()
    print_table(["Held the truth", *table], table.map("{:.1%}".format).itertuples())


def scaling(options) -> None:
    """One outer fold of ten. Each size has a process of its own, for its peak memory."""
    sizes = (200, 2000) if options.quick else (500, 5000, 50_000)
    command = [sys.executable, __file__, str(options.shared), "--rows"]
    print_table(
        ["Rows", "CPU seconds", "Peak MB", "R²"],
        (
            [size, *subprocess.check_output([*command, str(size)], text=True).split()]
            for size in sizes
        ),
    )


def one_size(n_rows: int) -> None:
    X, y = Scenario(n_rows, 20, "exponential", 0.6).draw(np.random.default_rng(0), n_rows)
    covey.CoveyRegressor().fit(X[:40], y[:40])
    one_fold = [next(KFold(10).split(X))]
    seconds, result = cpu_seconds(lambda: covey.evaluate(covey.CoveyRegressor(), X, y, cv=one_fold))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{seconds:.2f} {megabytes} {result.metrics['r2'].estimate:.3f}")


PARTS = {"accuracy": accuracy, "speed": speed, "coverage": coverage, "scaling": scaling}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--part", choices=PARTS, action="append", help="by default, all")
    arguments.add_argument("--studies", type=int, default=100, help="in each simulated scenario")
    arguments.add_argument("--seed", type=int, default=0, help="of the models, for accuracy")
    arguments.add_argument("--forest-folds", type=int, default=10, help="that are really timed")
    arguments.add_argument("--rows", type=int, help="only time a table of this size")
    options = arguments.parse_args()
    warnings.simplefilter("ignore", covey.CoveyWarning)
    with threadpool_limits(1):
        if options.rows:
            return one_size(options.rows)
        for part in options.part or PARTS:
            PARTS[part](options)


if __name__ == "__main__":
    main()
