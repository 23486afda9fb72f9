"""What the checks add to a default fit, in CPU seconds on one core.

The job is that of ``covey fit``, without start-up, reading and the report.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from _common import cpu_seconds, dataset, parser, print_table
from threadpoolctl import threadpool_limits

from covey import Dataset
from covey.data import find_reliance, prepare, task_of
from covey.data.checks._identifiers import columns_to_check
from covey.data.checks._subjects import find_subjects
from covey.evaluation import evaluate_task
from covey.models import Procedure

SETS = ["heart-c", "sonar", "vehicle", "sick", "golub"]


def wide(n_rows: int, n_columns: int) -> Dataset:
    labels = np.arange(n_rows) % 2
    values = np.random.default_rng(0).normal(size=(n_rows, n_columns))
    values[:, :50] += 0.3 * labels[:, None]
    X = pd.DataFrame(values, columns=[f"gene{n}" for n in range(n_columns)], copy=False)
    return Dataset(X, pd.Series(np.where(labels, "case", "control"), name="y", dtype="category"))


def measure(name: str, data: Dataset, n_folds: int) -> list[Any]:
    preparing, ready = cpu_seconds(lambda: prepare(data))
    subjects, _ = cpu_seconds(lambda: find_subjects(columns_to_check(ready.X), [], ready.labels))
    task = task_of(ready)
    job, (result, _) = cpu_seconds(
        lambda: evaluate_task(task, Procedure(), cv=n_folds, with_model=True)
    )
    reliance, _ = cpu_seconds(lambda: find_reliance(task.X, result.held_out))
    checks, job = preparing + subjects + reliance, job - reliance
    table = "{}, {:,} × {:,}".format(name, *data.X.shape)
    return [table, f"{job:.2f}", f"{checks:.3f}", f"{checks / job:.1%}"]


def main() -> None:
    options = parser(__doc__).parse_args()
    warnings.simplefilter("ignore")
    names, size, n_folds = (SETS[:1], (60, 300), 2) if options.quick else (SETS, (150, 20_000), 10)
    tables = {name: dataset(options.shared, name) for name in names} | {"random": wide(*size)}
    with threadpool_limits(1):
        for data in (tables[names[0]], wide(60, 300)):
            measure("", data, 2)  # loads the kernels
        rows = (measure(name, data, n_folds) for name, data in tables.items())
        print_table(["Table", "Whole job", "Checks", "Added"], rows)


if __name__ == "__main__":
    main()
