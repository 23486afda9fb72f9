"""What the checks add to a default fit, in CPU seconds on one core.

The job is that of ``covey fit``, without start-up, reading and the report.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from _common import cpu_seconds, dataset, parser, print_table
from threadpoolctl import threadpool_limits

from covey import CoveyClassifier, Dataset
from covey.data import fenced, find_reliance, make_task, task_of
from covey.data.checks._identifiers import columns_to_check
from covey.data.checks._subjects import find_subjects
from covey.evaluation import evaluate_task
from covey.fitted import Schema

SETS = ["heart-c", "sonar", "diabetes", "golub"]


def wide(n_rows: int, n_columns: int) -> Dataset:
    labels = np.arange(n_rows) % 2
    values = np.random.default_rng(0).normal(size=(n_rows, n_columns))
    values[:, :50] += 0.3 * labels[:, None]
    X = pd.DataFrame(values, columns=[f"gene{n}" for n in range(n_columns)], copy=False)
    return Dataset(X, pd.Series(np.where(labels, "case", "control"), name="y", dtype="category"))


def fencing_seconds(X: pd.DataFrame) -> float:
    schema = Schema.infer(X)
    values, numeric = schema.encode(X), schema.sizes == 0
    return cpu_seconds(lambda: fenced(values, numeric, in_place=True))[0]


def measure(name: str, data: Dataset, n_folds: int) -> list[Any]:
    model = CoveyClassifier(random_state=0)
    preparing, task = cpu_seconds(lambda: task_of(data))
    subjects, _ = cpu_seconds(lambda: find_subjects(columns_to_check(data.X), [], task.labels))
    job, (result, _) = cpu_seconds(lambda: evaluate_task(task, model, cv=n_folds, with_model=True))
    reliance, _ = cpu_seconds(lambda: find_reliance(task.X, result._run.predictions))
    fences = fencing_seconds(task.X)
    n_fits = n_folds * len(result._run.predictions.folds) + 1
    in_job = reliance + n_fits * fences
    checks = preparing + subjects + in_job

    in_python = cpu_seconds(lambda: make_task(task.X, task.y))[0] + fences
    fit, _ = cpu_seconds(lambda: model.fit(task.X, task.y))
    return [
        "{}, {:,} × {:,}".format(name, *data.X.shape),
        *(f"{job - in_job:.2f}", f"{checks:.3f}", f"{checks / (job - in_job):.1%}"),
        *(f"{fit - in_python:.3f}", f"{in_python:.3f}", f"{in_python / (fit - in_python):.1%}"),
    ]


def main() -> None:
    options = parser(__doc__).parse_args()
    warnings.simplefilter("ignore")
    names, size, n_folds = (SETS[:1], (60, 300), 2) if options.quick else (SETS, (1000, 60_000), 10)
    tables = {name: dataset(options.shared, name) for name in names} | {"random": wide(*size)}
    with threadpool_limits(1):
        for data in (tables[names[0]], wide(60, 300)):
            measure("", data, 2)  # loads the kernels
        header = ["Table", "Whole job", "Checks", "Added", "One `fit`", "Checks", "Added"]
        print_table(header, (measure(name, data, n_folds) for name, data in tables.items()))


if __name__ == "__main__":
    main()
