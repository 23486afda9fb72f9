"""Times to an event: accuracy, the coverage of intervals, and speed beside three peers.

accuracy  The default on the folds of ``data/survival/peers.csv``, beside the figures in that file.
coverage  How often each 95% interval holds the final model's figure on many new rows.
cpu       The nested default, over ten plain folds of scikit-survival's default forest.
lasso     A Cox lasso in five folds and on all rows, along the penalties of R's cv.glmnet.
rows      The whole command on a table and on ten times its rows.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from _common import cpu_seconds, geometric_mean, parser, print_table
from _glmnet import run_r
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

import covey
from covey.learners import LassoPath, Loss

FIGURES = "concordance", "uno_concordance", "roc_auc", "brier", "scaled_brier"


def as_y(times: np.ndarray, status: np.ndarray) -> np.ndarray:
    return np.rec.fromarrays([status > 0, times * 1.0], names="event,time")


def tables(shared: Path, quick: bool) -> Iterator[tuple[str, pd.DataFrame, np.ndarray, Any]]:
    folder = shared / "data" / "survival"
    peers = pd.read_csv(folder / "peers.csv")
    for name, own in list(peers.groupby("table", sort=False))[: 2 if quick else None]:
        data = covey.read(folder / f"{name}.csv.gz", aside={"time": "time"}, groups="none")
        X, y = data.X, as_y(data.aside["time"]["time"].to_numpy(), data.y.astype(float).to_numpy())
        yield name, X, y, own.set_index("model")


def accuracy(shared: Path, quick: bool) -> None:
    rows = {}
    for name, X, y, peers in tables(shared, quick):
        folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y.event))
        model = covey.CoveySurvival(horizon=peers["horizon"].iloc[0])
        found = covey.evaluate(model, X, y, cv=folds, n_jobs=1)
        held_out = found.predictions.groupby("fold")
        by_fold = [
            _harrell(own["time"], own["status"] == "event", own["score"]) for _, own in held_out
        ]
        ours = np.mean(by_fold), found.metrics["scaled_brier"].estimate
        rows[name] = [*ours, *peers.loc["sksurv_forest", ["c", "scaled_brier"]]]
    rows["Mean"] = np.mean(list(rows.values()), axis=0)
    header = ["Table", "C", "Scaled Brier", "Forest's C", "Forest's scaled Brier"]
    print_table(header, ([name, *(f"{at:.3f}" for at in own)] for name, own in rows.items()))


def _harrell(times: Any, is_event: Any, scores: Any) -> float:
    from sksurv.metrics import concordance_index_censored

    return concordance_index_censored(is_event, times, scores)[0]


class Scenario(NamedTuple):
    """The log hazard ratio has the deviation `signal`, which up to five columns share."""

    n_rows: int
    n_columns: int
    signal: float
    censored: float
    model: str = "auto"
    max_features: int | None = None

    def draw(self, n_rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        x = rng.normal(size=(n_rows, self.n_columns))
        x += 0.5 * np.roll(x, 1, axis=1)
        score = x[:, :10:2].sum(axis=1) * self.signal / np.sqrt(1.25 * x[:, :10:2].shape[1])
        ends = rng.exponential(np.exp(-score)), rng.uniform(0, self.closing, n_rows)
        return x, as_y(np.minimum(*ends), ends[0] < ends[1])

    @property
    def closing(self) -> float:
        """The longest follow-up, which leaves the share `censored`."""
        hazards = np.exp(self.signal * np.random.default_rng(0).normal(size=(500, 1)))
        lengths = np.geomspace(0.01, 100, 200)
        shares = (-np.expm1(-hazards * lengths) / (hazards * lengths)).mean(axis=0)
        return float(lengths[np.abs(shares - self.censored).argmin()])


SCENARIOS = {
    "Ordinary": Scenario(200, 8, 0.8, 0.4),
    "Heavy censoring": Scenario(300, 8, 0.8, 0.85),
    "Few events": Scenario(70, 6, 1.0, 0.7),
    "Strong": Scenario(100, 6, 2.0, 0.4),
    "Wide": Scenario(100, 300, 1.2, 0.4),
    "Wide, five genes": Scenario(100, 300, 1.2, 0.4, "additive", 5),
    "Noise, few events": Scenario(80, 8, 0.0, 0.7),
    "Noise, wide": Scenario(80, 300, 0.0, 0.4),
}


def study(scenario: Scenario, seed: int) -> tuple[Any, dict[str, float]]:
    """A cross-validation, and the final model's figures on new rows."""
    rng = np.random.default_rng(seed)
    (x, y), new = scenario.draw(scenario.n_rows, rng), scenario.draw(4000, rng)
    model = covey.CoveySurvival(
        scenario.model, horizon=0.4 * scenario.closing, max_features=scenario.max_features
    )
    truth = covey.validate(model.fit(x, y), *new).metrics
    return covey.evaluate(model, x, y, n_jobs=1), {name: truth[name].estimate for name in FIGURES}


def studies(scenario: Scenario, count: int) -> Iterator[tuple[Any, dict[str, float]]]:
    for seed in range(count):
        try:
            yield study(scenario, seed)
        except covey.CoveyError:  # too few events or too short a follow-up, as a user is told
            continue


def coverage(shared: Path, quick: bool) -> None:
    def line(name: str, scenario: Scenario) -> list[str]:
        held, called = [], []
        for found, truth in studies(scenario, 2 if quick else 100):
            ends = np.array([found.metrics[own].interval for own in FIGURES]).T
            held.append((ends[0] <= list(truth.values())) & (list(truth.values()) <= ends[1]))
            called.append(found.better_than_chance)
        return [name, *(f"{share:.0%}" for share in [*np.mean(held, axis=0), np.mean(called)])]

    print_table(
        ["Scenario", *FIGURES, "Called a result"], (line(*own) for own in SCENARIOS.items())
    )


def cpu(shared: Path, quick: bool) -> None:
    from sksurv.ensemble import RandomSurvivalForest

    ratios = {}
    for name, X, y, peers in tables(shared, quick):
        model = covey.CoveySurvival(horizon=peers["horizon"].iloc[0])
        if not ratios:
            covey.evaluate(model, X, y, cv=2, n_jobs=1)
        ours = cpu_seconds(lambda: covey.evaluate(model, X, y, n_jobs=1).summary())[0]  # noqa: B023
        x = pd.get_dummies(X).astype(float)
        x = x.fillna(x.mean()).to_numpy()
        train, test = next(StratifiedKFold(10, shuffle=True, random_state=0).split(x, y.event))
        forest = RandomSurvivalForest(random_state=0)
        one_fold = cpu_seconds(lambda: forest.fit(x[train], y[train]).predict(x[test]))[0]  # noqa: B023
        ratios[name] = ours, 10 * one_fold, ours / (10 * one_fold)
    rows = [[name, *(f"{at:.2f}" for at in own)] for name, own in ratios.items()]
    rows.append(["Geometric mean", "", "", f"{geometric_mean(r for *_, r in ratios.values()):.2f}"])
    print_table(["Table", "covey, s", "Ten times one fold of the forest, s", "Ratio"], rows)


GLMNET = """
y <- survival::Surv(time, status)
seconds <- system.time(fit <- cv.glmnet(x, y, family = "cox", foldid = fold + 1))
result <- cbind(fit$lambda, fit$glmnet.fit$dev.ratio[seq_along(fit$lambda)], sum(seconds[1:2]))
"""


def lasso(shared: Path, quick: bool) -> None:
    scenario = Scenario(*((100, 200) if quick else (300, 5000)), 1.2, 0.35)
    x, y = scenario.draw(scenario.n_rows, np.random.default_rng(0))
    folds = np.arange(len(x)) % 5
    alphas, explained, seconds = run_r(
        GLMNET, x, y.event, time=y.time, status=y.event, fold=folds
    ).T

    def path(rows: np.ndarray) -> LassoPath:
        return LassoPath(x[rows], Loss.cox(y.time[rows], y.event[rows]), alphas, tolerance=1e-7)

    def whole_job() -> np.ndarray:
        for fold in range(5):
            path(folds != fold).scores(x[folds == fold], range(len(alphas)))
        return path(folds >= 0).scores(x, range(len(alphas)))[..., 0]

    path(folds == 0).model(0)
    ours, scores = cpu_seconds(whole_job)
    model = covey.CoveySurvival("lasso")
    as_used = cpu_seconds(lambda: model.fit(x, y))[0]
    order = np.argsort(-y.time)
    losses = (np.logaddexp.accumulate(scores[:, order], axis=1) - scores[:, order]) @ y.event[order]
    gap = np.abs(1 - losses / losses[0] - explained).max()
    print_table(
        ["Job", "Seconds", "Speed-up", "Largest gap in the deviance explained"],
        [
            ["cv.glmnet", f"{seconds[0]:.2f}", "", ""],
            ["covey, on its penalties", f"{ours:.2f}", f"{seconds[0] / ours:.1f}×", f"{gap:.4f}"],
            ['CoveySurvival("lasso").fit', f"{as_used:.2f}", f"{seconds[0] / as_used:.1f}×", ""],
        ],
    )


def rows(shared: Path, quick: bool) -> None:
    def line(n_rows: int, folder: Path) -> list[str]:
        x, y = Scenario(n_rows, 12, 0.8, 0.5).draw(n_rows, np.random.default_rng(0))
        frame = pd.DataFrame(x.round(3)).add_prefix("x").assign(time=y.time, status=1 * y.event)
        frame.to_csv(folder / "cohort.csv", index=False)
        options = ["--time", "time", "--folds", "5", "--jobs", "1", "--out", str(n_rows)]
        command = [sys.executable, "-m", "covey", "fit", "cohort.csv", *options]
        start, quiet = time.perf_counter(), subprocess.DEVNULL
        with subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return [
            f"{n_rows:,}",
            f"{time.perf_counter() - start:.1f}",
            f"{usage.ru_maxrss / 1024:.0f}",
        ]

    with tempfile.TemporaryDirectory() as folder:
        sizes = (500, 1000) if quick else (500, 5000, 50_000)
        print_table(["Rows", "Seconds", "Peak MB"], (line(size, Path(folder)) for size in sizes))


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, coverage, cpu, lasso, rows)}
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=list(parts), action="append")
    options = arguments.parse_args()
    with threadpool_limits(1):
        for name in options.only or parts:
            parts[name](options.shared, options.quick)


if __name__ == "__main__":
    main()
