"""What the store adds to a nested SVM run on vehicle, and what it saves on a second one.

The runs are those of ``covey fit --model svm`` on one core, without start-up and the report.
"""

import tempfile
import time
from pathlib import Path
from typing import Any

from _common import dataset, parser, print_table

from covey import CoveyClassifier
from covey.data import make_task
from covey.evaluation import evaluate_task


def seconds(data: Any, n_folds: int, store: Path | None) -> float:
    model = CoveyClassifier("svm")
    start = time.perf_counter()
    evaluate_task(make_task(data.X, data.y), model, cv=n_folds, store=store, with_model=True)
    return time.perf_counter() - start


def one_round(data: Any, n_folds: int) -> tuple[float, float, float, float]:
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder) / "results.sqlite"
        without, first, again = (seconds(data, n_folds, place) for place in (None, store, store))
        return without, first, again, store.stat().st_size / 1e6


def main() -> None:
    options = parser(__doc__).parse_args()
    data = dataset(options.shared, "vehicle")
    n_folds, n_rounds = (2, 1) if options.quick else (10, 2)
    seconds(data, 2, None)  # loads the kernels
    rounds = [one_round(data, n_folds) for _ in range(n_rounds)]
    without, first, again, megabytes = map(min, zip(*rounds, strict=True))
    print(f"{n_folds} folds, the best of {n_rounds}. The store takes {megabytes:.0f} MB.")
    rows = [
        ["No store", f"{without:.2f}", ""],
        ["Empty store", f"{first:.2f}", f"{first / without - 1:+.1%} on no store"],
        ["Full store", f"{again:.2f}", f"{again / first:.1%} of the first run"],
    ]
    print_table(["Run", "Seconds", "Comparison"], rows)


if __name__ == "__main__":
    main()
