"""What it costs that a saved model holds no row: each fit as it is tested, and as it is saved."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from _common import cpu_seconds, parser, print_table
from accuracy import gene_tasks, published_tasks
from sklearn.metrics import log_loss

from covey.data import make_task, take_rows
from covey.models import Procedure, shareable

HEADER = [
    "Table",
    "Error as tested, %",
    "Error as saved, %",
    "Same decision, %",
    "Mean difference of probabilities",
    "Log-loss as tested",
    "Log-loss as saved",
    "CPU to fit, ms",
    "CPU to finish, ms",
]
FORMS = [".2f", ".2f", ".1f", ".4f", ".3f", ".3f", ".0f", ".0f"]


def compared(model: str, X: Any, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> list[float]:
    task, procedure = make_task(take_rows(X, train), y[train]), Procedure(model, random_state=0)
    fitting, (tested, _) = cpu_seconds(lambda: procedure.fit_in_unit(task))
    finishing, saved = cpu_seconds(lambda: shareable(tested, task))
    classes, rows = task.outcome.classes, take_rows(X, test)
    before, after = (own.outputs(own.encode_as_fitted(rows)) for own in (tested, saved))
    return [
        *(100 * np.mean(classes[own.argmax(axis=1)] != y[test]) for own in (before, after)),
        100 * np.mean(before.argmax(axis=1) == after.argmax(axis=1)),
        np.abs(before - after).sum(axis=1).mean() / 2,
        *(log_loss(y[test], own, labels=classes) for own in (before, after)),
        1000 * fitting,
        1000 * finishing,
    ]


def lines(shared: Path, model: str, n_splits: int) -> Iterator[list[str]]:
    for group, tasks in ("UCI", published_tasks), ("genes", gene_tasks):
        means = []
        for name, X, y, splits in tasks(shared, n_splits):
            means.append(np.mean([compared(model, X, y, *split) for split in splits], axis=0))
            yield [name, *map(format, means[-1], FORMS)]
        yield [f"**Mean, {group}**", *map(format, np.mean(means, axis=0), FORMS)]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", default="auto")
    options = arguments.parse_args()
    with warnings.catch_warnings(action="ignore"):
        print_table(HEADER, lines(options.shared, options.model, 1 if options.quick else 10))


if __name__ == "__main__":
    main()
