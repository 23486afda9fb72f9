"""CoveySearchCV against scikit-learn's searches: CPU time, one thread, with the refit."""

import warnings

import numpy as np
from _common import cpu_seconds, dataset, geometric_mean, parser, print_table
from scipy.stats import loguniform
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import RandomizedSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from covey import CoveySearchCV, CoveyWarning

DATASETS = ["sonar", "ionosphere", "diabetes", "vehicle", "segment", "colon"]
PARTS = ["budget", "continuous"]
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
CONTINUOUS = {"svc__C": loguniform(2**-5, 2**15), "svc__gamma": loguniform(2**-15, 2**3)}


def svm_pipeline(X):
    selection = [("select", SelectKBest(k=50))] if X.shape[1] > len(X) else []
    return Pipeline([*selection, ("scale", StandardScaler()), ("svc", SVC())])


def timed_fit(search, X, y):
    return cpu_seconds(lambda: search.fit(X, y))


def sampled_row(estimator, space, X, y, n_trials):
    """covey's default optimizer may favour costlier settings, so its random search is timed too."""
    shared = {"cv": FOLDS, "random_state": 0}
    searches = [
        RandomizedSearchCV(estimator, space, n_iter=n_trials, **shared),
        CoveySearchCV(estimator, space, n_trials=n_trials, **shared),
        CoveySearchCV(estimator, space, n_trials=n_trials, optimizer="random", **shared),
    ]
    times = [timed_fit(search, X, y)[0] for search in searches]
    scores = " / ".join(f"{search.best_score_:.3f}" for search in searches)
    return [times[0] / times[1], times[0] / times[2]], [*(f"{t:.3g}" for t in times), scores]


def with_mean(measurements):
    """Rows from (name, (ratios, other cells)), and then the ratios' geometric means."""
    all_ratios = []
    for name, (ratios, cells) in measurements:
        all_ratios.append(ratios)
        yield [name, *(f"{ratio:.1f}×" for ratio in ratios), *cells]
    means = [f"{geometric_mean(column):.1f}×" for column in zip(*all_ratios, strict=True)]
    yield ["Geometric mean", *means, *[""] * len(cells)]


def budget_row(X, y, grid, n_trials):
    searches = [
        CoveySearchCV(svm_pipeline(X), grid, cv=FOLDS, random_state=0, **how)
        for how in ({"n_trials": n_trials}, {"optimizer": "grid"})
    ]
    some, whole = (timed_fit(search, X, y)[0] for search in searches)
    scores = " / ".join(f"{search.best_score_:.3f}" for search in searches)
    return [some / whole], [f"{some:.3g}", f"{whole:.3g}", scores]


def report(tables, parts, step, n_trials):
    grid = {"svc__C": 2.0 ** np.arange(-5, 16, step), "svc__gamma": 2.0 ** np.arange(-15, 4, step)}
    n_settings = len(grid["svc__C"]) * len(grid["svc__gamma"])
    if "budget" in parts:
        print(f"\n{n_trials} trials on that grid, beside all {n_settings}")
        print_table(
            ["Data", "Cost of the trials", "Trials (s)", "Whole grid (s)", "Best scores"],
            with_mean((name, budget_row(X, y, grid, n_trials)) for name, (X, y) in tables.items()),
        )
    header = ["Data", "auto vs RandomizedSearchCV", "random vs RandomizedSearchCV"]
    header += ["RandomizedSearchCV (s)", "auto (s)", "random (s)", "Best scores"]
    if "continuous" in parts:
        print(f"\n{n_trials} trials of continuous C and γ")
        print_table(
            header,
            with_mean(
                (name, sampled_row(svm_pipeline(X), CONTINUOUS, X, y, n_trials))
                for name, (X, y) in tables.items()
            ),
        )


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--datasets", nargs="+", help=f"by default: {' '.join(DATASETS)}")
    arguments.add_argument("--folds", type=int, default=FOLDS.n_splits)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = arguments.parse_args()
    FOLDS.n_splits = options.folds
    tables = {}
    for name in options.datasets or (DATASETS[:1] if options.quick else DATASETS):
        data = dataset(options.shared, name)
        tables[name] = data.X.to_numpy(float), np.unique(data.y, return_inverse=True)[1]
    warnings.simplefilter("ignore", CoveyWarning)
    CoveySearchCV(SVC(), {"C": [1]}).fit(*next(iter(tables.values())))  # compile before timing
    with threadpool_limits(1):
        report(tables, options.parts, *((4, 10) if options.quick else (1, 100)))


if __name__ == "__main__":
    main()
