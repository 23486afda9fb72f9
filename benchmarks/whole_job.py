"""The whole job beside the scikit-learn scripts that it replaces, all on one thread.

The scripts take hours, so each is timed on the first `--inner-folds` inner folds of one outer fold
and multiplied. covey always runs whole.
"""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from _command import COVEY, wall_seconds
from _common import cpu_seconds, dataset_path, geometric_mean, parser, print_table
from _peers import encoder
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import covey
from covey.data import take_rows
from covey.evaluation._evaluate import count_repeats

DATASETS = ["colic", "vehicle", "segment", "colon", "golub"]
GRID = {"svc__C": 2.0 ** np.arange(-5, 16), "svc__gamma": 2.0 ** np.arange(-15, 4)}
FOLDS = StratifiedKFold(10, shuffle=True, random_state=0)


def users_pipeline(data: covey.Dataset) -> tuple[Pipeline, Any]:
    """The cheapest pipeline that serves the table, and the table in the form that it takes."""
    if len(data.X.select_dtypes("category").columns):
        return Pipeline([("encode", encoder()), ("svc", SVC())]), data.X
    selection = [("select", SelectKBest(k=50))] if data.X.shape[1] > len(data.X) else []
    return Pipeline([*selection, ("scale", StandardScaler()), ("svc", SVC())]), data.X.to_numpy()


def careful_script(pipeline: Pipeline, X: Any, y: np.ndarray, splits: list) -> None:
    """Preprocessing and distances once per fold, and a kernel once per γ."""
    for train, test in splits:
        preprocessing = clone(pipeline[:-1])
        x_train = preprocessing.fit_transform(take_rows(X, train), y[train])
        x_test = preprocessing.transform(take_rows(X, test))
        within, across = (euclidean_distances(x, x_train, squared=True) for x in (x_train, x_test))
        for gamma in GRID["svc__gamma"]:
            train_kernel, test_kernel = np.exp(-gamma * within), np.exp(-gamma * across)
            for cost in GRID["svc__C"]:
                SVC(C=cost, kernel="precomputed").fit(train_kernel, y[train]).predict(test_kernel)


def measure(path: Path, folder: Path, n_inner: int) -> list[float]:
    """Seconds of the two scripts, covey's search and the command; then the three ratios."""
    data = covey.read(path)
    (pipeline, X), y = users_pipeline(data), np.asarray(data.y)
    outer = next(FOLDS.split(y, y))[0]
    rows = take_rows(X, outer), y[outer]
    inner = list(FOLDS.split(*rows))[:n_inner]
    plain_search = GridSearchCV(pipeline, GRID, cv=inner, refit=False)
    plain = cpu_seconds(lambda: plain_search.fit(*rows))[0] * 100 / n_inner
    careful = cpu_seconds(lambda: careful_script(pipeline, *rows, inner))[0] * 100 / n_inner

    search = covey.CoveySearchCV(pipeline, GRID, optimizer="grid", cv=FOLDS)
    clone(search).set_params(n_trials=2).fit(*rows)  # loads the kernels
    nested = cpu_seconds(lambda: covey.evaluate(search, X, y, cv=FOLDS))[0]
    command = wall_seconds(*COVEY, "fit", path, "--jobs", 1, "--out", folder)
    same_folds = plain * count_repeats(10, None, len(y))
    return [plain, careful, nested, command, plain / nested, careful / nested, same_folds / command]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--datasets", nargs="*", default=DATASETS)
    arguments.add_argument("--inner-folds", type=int, default=10, choices=range(1, 11))
    options = arguments.parse_args()
    names, n_inner = (["colon"], 1) if options.quick else (options.datasets, options.inner_folds)
    header = ["Data", "Plain script, s", "Careful script, s", "Nested search, s", "`covey fit`, s"]
    header += ["Search vs plain", "Search vs careful", "`covey fit` vs plain"]
    warnings.simplefilter("ignore", covey.CoveyWarning)
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        wall_seconds(*COVEY, "demo", "--out", scratch)  # fills the cache of compiled kernels

        def lines() -> Any:
            ratios = []
            for name in names:
                figures = measure(dataset_path(options.shared, name), Path(scratch) / name, n_inner)
                ratios.append(figures[4:])
                times = (f"{s:,.0f}" if s > 100 else f"{s:.1f}" for s in figures[:4])
                yield [name, *times, *(f"{ratio:.0f}×" for ratio in figures[4:])]
            means = (f"{geometric_mean(column):.0f}×" for column in zip(*ratios, strict=True))
            yield ["Geometric mean", *[""] * 4, *means]

        print_table(header, lines())


if __name__ == "__main__":
    main()
