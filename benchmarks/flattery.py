"""How much protocols A and B, and choosing genes on all rows, lower the reported error.

The SVM's whole grid is searched by the published rules, on real labels under several draws of the
folds, and on shuffled labels, where every honest balanced error is 50% on average.
"""

import time
import warnings
from typing import Any

import numpy as np
from _common import dataset, parser, print_table

import covey
from covey.folds._store import Memo
from covey.learners import bss_wss

SHORTCUTS = ("C", "B", "A", "C's validation error", "C, genes beforehand", "B, genes beforehand")


def errors(X: np.ndarray, y: np.ndarray, seed: int, n_folds: int) -> list[tuple[float, float]]:
    """The error and the balanced error that each shortcut reports."""
    beforehand = X[:, np.argsort(-bss_wss(X, y))[:50]]
    fits = Memo()  # B and C share theirs

    def run(columns: np.ndarray, protocol: str) -> Any:
        design = {"protocol": protocol, "cv": n_folds, "random_state": seed, "store": fits}
        return covey.compare("svm:grid", (columns, y), published=True, **design).table.iloc[0]

    rows = [run(X, "C"), run(X, "B"), run(X, "A")]
    figures = [(row.test_error, 1 - row.balanced_accuracy) for row in rows]
    figures.append((rows[0].validation_error, np.nan))
    rows = [run(beforehand, "C"), run(beforehand, "B")]
    return figures + [(row.test_error, 1 - row.balanced_accuracy) for row in rows]


def mean_and_error(values: np.ndarray, sign: str = "") -> str:
    spread = values.std(ddof=1) / np.sqrt(len(values))
    return f"{100 * values.mean():{sign}.1f} ± {100 * spread:.1f}".replace("-", "−")


def main() -> None:
    options = parser(__doc__).parse_args()
    warnings.simplefilter("ignore", covey.CoveyWarning)
    n_draws, n_shuffles, n_folds = (2, 2, 3) if options.quick else (10, 20, 10)
    rows = []
    for name in ("colon",) if options.quick else ("colon", "glioma"):
        data = dataset(options.shared, name)
        X, y = data.X.to_numpy(float), np.asarray(data.y)
        real = np.array([errors(X, y, seed, n_folds) for seed in range(n_draws)])
        shuffles = [np.random.default_rng(seed).permutation(y) for seed in range(n_shuffles)]
        null = np.array([errors(X, labels, seed, n_folds) for seed, labels in enumerate(shuffles)])
        for labels, found in (("real", real), ("shuffled", null)):
            gaps = (found[:, 1:, 0] - found[:, :1, 0]).T
            honest = mean_and_error(found[:, 0, 0])
            rows.append([f"{name}, {labels}", honest, *(mean_and_error(gap, "+") for gap in gaps)])
        balanced = ["" if np.isnan(own[0]) else mean_and_error(own) for own in null[..., 1].T]
        rows.append([f"{name}, shuffled: balanced error", *balanced])
    print("C's error in percent, and each shortcut's minus C's; ± is the standard error")
    print_table(["Labels", *SHORTCUTS], rows)
    print(f"\nCPU time: {time.process_time():.0f} s")


if __name__ == "__main__":
    main()
