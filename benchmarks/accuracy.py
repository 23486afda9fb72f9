"""The default model beside its peers: error, log-loss, AUC and CPU time, on the same splits."""

import warnings
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import _peers
import numpy as np
import pandas as pd
from _common import cpu_seconds, dataset, parser, print_table, published_splits
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold
from threadpoolctl import threadpool_limits

import covey
from covey.data import take_rows
from covey.data.checks._prepare import prepare
from covey.models import class_scores

Task = tuple[str, Any, np.ndarray, list[tuple[np.ndarray, np.ndarray]]]
DEFAULT = {"covey": covey.CoveyClassifier(random_state=0)}
# The other tables in data/formats have seven rows, or no class of their own.
FORMATS = {
    "biopsy.csv": {"target": "class"},
    "heart_scale": {},
    "Raisin_Dataset.xlsx": {},
    "GSE19161_series_matrix.txt": {"target": "event indicator"},
    "leukemia.gct": {"labels": "leukemia.cls"},
    "oh0.wc.arff": {},
}


def published_tasks(shared: Path, n_splits: int) -> Iterator[Task]:
    for name in pd.read_csv(shared / "published" / "bagging.csv").dataset:
        data = dataset(shared, name)
        yield name, data.X, np.asarray(data.y), published_splits(shared, name)[:n_splits]


def folded(name: str, data: Any, n_splits: int) -> Task:
    y = np.asarray(data.y)
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=4, random_state=0).split(y, y)
    is_wide = data.X.shape[1] > 200  # scikit-learn is slow to check so many column names
    return name, data.X.to_numpy() if is_wide else data.X, y, list(folds)[:n_splits]


def gene_tasks(shared: Path, n_splits: int) -> Iterator[Task]:
    for path in sorted((shared / "data" / "genes").glob("*.csv.gz")):
        yield folded(path.name.removesuffix(".csv.gz"), covey.read(path), n_splits)


def format_tasks(shared: Path, n_splits: int) -> Iterator[Task]:
    folder = shared / "data" / "formats"
    for name, options in FORMATS.items():
        paths = {key: folder / value for key, value in options.items() if key == "labels"}
        yield folded(name, prepare(covey.read(folder / name, **options | paths)), n_splits)


def score(model: Any, X: Any, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> dict:
    seconds, fitted = cpu_seconds(lambda: clone(model).fit(take_rows(X, train), y[train]))
    classes = np.unique(y)
    probabilities, truth = (
        class_scores(fitted, take_rows(X, test), classes),
        y[test, None] == classes,
    )
    present = truth.any(axis=0)
    return {
        "error": 100 * np.mean(fitted.predict(take_rows(X, test)) != y[test]),
        "log_loss": -np.log(np.maximum(probabilities[truth], 1e-6)).mean(),
        "auc": roc_auc_score(truth[:, present], probabilities[:, present]),
        "cpu": seconds,
    }


def contest(models: dict[str, Any], tasks: Iterator[Task]) -> None:
    rows = []
    for name, X, y, splits in tasks:
        score(next(iter(models.values())), X, y, *splits[0])  # loads covey's kernels
        for label, model in models.items():
            rows += [{"set": name, "model": label, **score(model, X, y, *s)} for s in splits]
    report(pd.DataFrame(rows))


def report(rows: pd.DataFrame) -> None:
    means = rows.groupby(["set", "model"], sort=False).mean()
    errors = means.error.unstack(sort=False).round(6)
    print_table(
        ["Error, %", *errors],
        ([name, *(f"{e:.1f}" for e in row)] for name, row in errors.iterrows()),
    )
    overall = means.groupby("model", sort=False).mean()
    lines = {"Mean error, %": overall.error.map("{:.2f}".format)}
    lines["Mean rank"] = errors.rank(axis=1).mean().map("{:.1f}".format)
    lead = errors.sub(errors.iloc[:, 0], axis=0)
    tally = [f"{(d > 0).sum()}/{(d == 0).sum()}/{(d < 0).sum()}" for _, d in lead.items()]
    lines["covey wins/ties/loses"] = ["", *tally[1:]]
    lines["Log-loss"] = overall.log_loss.map("{:.3f}".format)
    lines["AUC"] = overall.auc.map("{:.3f}".format)
    lines["CPU s to fit all sets once"] = (overall.cpu * len(errors)).map("{:.1f}".format)
    print_table(["", *errors], ([name, *cells] for name, cells in lines.items()))


def main() -> None:
    arguments = parser(__doc__)
    parts = ["tables", "genes", "formats"]
    arguments.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments.add_argument("--alone", action="store_true", help="leave out the peers")
    options = arguments.parse_args()

    def tasks(source: Callable[[Path, int], Iterator[Task]], n_splits: int) -> Iterator[Task]:
        if options.quick:
            return islice(source(options.shared, 1), 1)
        return source(options.shared, n_splits)

    def beside(peers: dict[str, Any]) -> dict[str, Any]:
        return DEFAULT if options.alone else DEFAULT | peers

    warnings.simplefilter("ignore")
    threadpool_limits(1)
    for part in options.parts:
        print(f"\n## {part}", flush=True)
        if part == "tables":
            contest(beside(_peers.table_peers()), tasks(published_tasks, 10))
        elif part == "genes":
            contest(beside(_peers.gene_peers()), tasks(gene_tasks, 20))
        else:
            contest(beside(_peers.gene_peers()), tasks(format_tasks, 10))


if __name__ == "__main__":
    main()
