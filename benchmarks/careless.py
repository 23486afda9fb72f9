"""The default command beside a five-line script that cross-validates a default forest.

`wall` times both as whole processes, `cpu` the fitting alone on one thread, `first` the run that
compiles the kernels, and `growth` one fit as the rows, classes and levels grow.
"""

import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from _command import COVEY, wall_seconds
from _common import cpu_seconds, dataset, geometric_mean, parser, print_table
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

import covey
from covey._findings import Answer

SCRIPT = """import pandas as pd
from sklearn.model_selection import {folds}, cross_val_score
from {module} import {forest}
X = pd.read_csv({path!r}); y = {labels}
print(cross_val_score({forest}(), pd.get_dummies(X).to_numpy(float), y, cv={folds}(10)).mean())
"""


class Kind(NamedTuple):
    """An outcome's tables, the peer's script for them, and what covey is told."""

    tables: list[str]
    script: dict[str, str]
    options: dict[str, str]
    estimator: str


FOREST = {"module": "sklearn.ensemble", "labels": "X.pop(X.columns[-1])"}
KINDS = {
    "classes": Kind(
        ["heart-c", "colic", "sonar", "diabetes", "vehicle", "sick", "segment", "colon", "golub"],
        FOREST | {"forest": "RandomForestClassifier", "folds": "StratifiedKFold"},
        {},
        "CoveyClassifier",
    ),
    "numeric": Kind(
        ["diabetes_progression", "births", "concrete", "triazines", "meats"],
        FOREST | {"forest": "RandomForestRegressor", "folds": "KFold"},
        {"outcome": "numeric"},
        "CoveyRegressor",
    ),
    "survival": Kind(
        ["veteran", "whas500", "gbsg2", "nki70", "nsbcd"],
        {
            "module": "sksurv.ensemble",
            "forest": "RandomSurvivalForest",
            "labels": "pd.concat([X.pop('event') == 1, X.pop('time')], axis=1).to_records(False)",
            "folds": "KFold",
        },
        {"target": "event", "time": "time"},
        "CoveySurvival",
    ),
}
PARTS = ["wall", "cpu", "first", "growth"]


class Job(NamedTuple):
    """One plain CSV file for both sides, and the options that answer covey's questions on it."""

    table: Path
    script: Path
    options: dict[str, Any]
    size: str
    estimator: str


def job_of(shared: Path, kind: str, name: str, folder: Path) -> Job:
    if kind == "classes":
        data = dataset(shared, name)
        frame = data.X.assign(**{data.y.name: data.y})
    else:
        frame = pd.read_csv(shared / "data" / kind / f"{name}.csv.gz")
    table, script = folder / f"{name}.csv", folder / f"careless_{name}.py"
    frame.to_csv(table, index=False)
    script.write_text(SCRIPT.format(path=str(table), **KINDS[kind].script))
    options = answered(table, KINDS[kind].options)
    return Job(
        table, script, options, f"{len(frame):,} × {frame.shape[1] - 1:,}", KINDS[kind].estimator
    )


def answered(table: Path, options: dict[str, Any]) -> dict[str, Any]:
    """The last answer is the one that keeps the columns, and so the most work."""
    while questions := covey.check(table, **options).questions:
        options = questions[0].answers[-1].added_to(options)
    return options


def wall(job: Job) -> tuple[float, float]:
    arguments = Answer("", job.options).arguments
    with tempfile.TemporaryDirectory() as out:  # a new one, so that nothing is resumed
        ours = wall_seconds(*COVEY, "fit", job.table, *arguments, "--out", out)
    return wall_seconds(sys.executable, job.script), ours


def cpu(job: Job) -> tuple[float, float]:
    """Ten folds of each, once, with the table read and the kernels loaded."""
    *reading, fitting = job.script.read_text().splitlines()
    exec("\n".join(reading), script := {})
    X, y, model = script["X"], script["y"], getattr(covey, job.estimator)(random_state=0)
    honest = partial(covey.evaluate, model, X, y, n_repeats=1, keep=list(X), groups="none")
    with threadpool_limits(1), redirect_stdout(StringIO()):
        honest(cv=2)
        return cpu_seconds(partial(exec, fitting, script))[0], cpu_seconds(honest)[0]


def contest(jobs: dict[str, Job], measure: Callable[[Job], Any], runs: int) -> Iterator[list[str]]:
    ratios = []
    for name, job in jobs.items():
        theirs, ours = np.median([measure(job) for _ in range(runs)], axis=0)
        ratios.append(ours / theirs)
        yield [name, job.size, f"{theirs:.2f}", f"{ours:.2f}", f"{ratios[-1]:.2f}"]
    yield ["Geometric mean", "", "", "", f"{geometric_mean(ratios):.2f}"]


def first_two_runs() -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        cache = {"NUMBA_CACHE_DIR": f"{folder}/kernels"}
        return [wall_seconds(*COVEY, "demo", "--out", f"{folder}/{n}", env=cache) for n in (1, 2)]


def synthetic(n_rows: int, n_classes: int = 2, n_levels: int = 0) -> tuple[pd.DataFrame, Any]:
    """Twenty columns, half of them informative. With `n_levels`, one is a category of noise."""
    values, y = make_classification(
        n_rows, 20, n_informative=10, n_classes=n_classes, flip_y=0.05, random_state=0
    )
    X = pd.DataFrame(values).add_prefix("x")
    if n_levels:
        X["x0"] = pd.Categorical(np.random.default_rng(0).integers(n_levels, size=n_rows))
    return X, y


def fit_seconds(*shape: int) -> float:
    X, y = synthetic(*shape)
    model = covey.CoveyClassifier(random_state=0)
    return min(cpu_seconds(lambda: model.fit(X, y))[0] for _ in range(2))


def growth(n_rows: int) -> Iterator[list[str]]:
    ordinary = {times * n_rows: fit_seconds(times * n_rows) for times in (1, 3, 10)}
    for size, seconds in ordinary.items():
        ratio = f"{seconds / ordinary[n_rows]:.1f}× that of {n_rows:,} rows"
        yield [f"{size:,} rows", f"{seconds:.2f}", ratio]
    for size in 3 * n_rows, 10 * n_rows:
        for words, shape in ("100 classes", (100, 0)), ("a category of 300 levels", (2, 300)):
            seconds = fit_seconds(size, *shape)
            ratio = f"{seconds / ordinary[size]:.1f}× that of an ordinary table"
            yield [f"{size:,} rows, {words}", f"{seconds:.2f}", ratio]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments.add_argument("--outcomes", nargs="+", choices=KINDS, default=list(KINDS))
    arguments.add_argument("--tables", nargs="+", help="only these")
    options = arguments.parse_args()
    runs = 1 if options.quick else 3
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        for measure in [measure for measure in (wall, cpu) if measure.__name__ in options.parts]:
            for kind in options.outcomes:
                names = [n for n in KINDS[kind].tables if n in (options.tables or [n])]
                names = names[: 1 if options.quick else None]
                jobs = {name: job_of(options.shared, kind, name, Path(scratch)) for name in names}
                header = [f"{kind}: {measure.__name__}", "Size", "Script, s", "covey, s", "Ratio"]
                print_table(header, contest(jobs, measure, runs))
    if "first" in options.parts:
        first, second = np.median([first_two_runs() for _ in range(runs)], axis=0)
        cells = [f"{own:.1f}" for own in (first, second, first / second)]
        print_table(["First run, s", "Second, s", "Ratio"], [cells])
    if "growth" in options.parts:
        with threadpool_limits(1):
            rows = growth(100 if options.quick else 500)
            print_table(["One fit on 20 columns", "CPU s", ""], rows)


if __name__ == "__main__":
    main()
