"""CoveySearchCV against scikit-learn's searches: CPU time, one thread, with the refit."""

import warnings

import numpy as np
from _common import cpu_seconds, dataset, geometric_mean, parser, print_table
from scipy.stats import loguniform, randint
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from covey import CoveySearchCV, CoveyWarning

DATASETS = ["sonar", "ionosphere", "diabetes", "vehicle", "segment", "colon"]
PARTS = ["grid", "budget", "continuous", "general"]
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
CONTINUOUS = {"svc__C": loguniform(2**-5, 2**15), "svc__gamma": loguniform(2**-15, 2**3)}
WITHOUT_FAST_PATH = {
    "tree": (
        DecisionTreeClassifier(random_state=0),
        {"max_depth": randint(1, 20), "min_samples_leaf": randint(1, 30)},
    ),
    # Its fits are so quick that the searches' own overhead is most of the time.
    "naive Bayes": (GaussianNB(), {"var_smoothing": loguniform(1e-12, 1)}),
}


def svm_pipeline(X):
    selection = [("select", SelectKBest(k=50))] if X.shape[1] > len(X) else []
    return Pipeline([*selection, ("scale", StandardScaler()), ("svc", SVC())])


def precomputed_loop(pipeline, grid, X, y):
    """What a careful user would write: preprocessing once per fold, and a kernel once per γ."""
    costs, gammas = grid["svc__C"], grid["svc__gamma"]
    scores = np.zeros((len(costs), len(gammas)))
    for train, test in FOLDS.split(X, y):
        preprocessing = clone(pipeline[:-1])
        x_train = preprocessing.fit_transform(X[train], y[train])
        within = euclidean_distances(x_train, squared=True)
        across = euclidean_distances(preprocessing.transform(X[test]), x_train, squared=True)
        for column, gamma in enumerate(gammas):
            train_kernel, test_kernel = np.exp(-gamma * within), np.exp(-gamma * across)
            for row, cost in enumerate(costs):
                svc = SVC(C=cost, kernel="precomputed").fit(train_kernel, y[train])
                scores[row, column] += np.mean(svc.predict(test_kernel) == y[test])
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    return clone(pipeline).set_params(svc__C=costs[row], svc__gamma=gammas[column]).fit(X, y)


def timed_fit(search, X, y):
    return cpu_seconds(lambda: search.fit(X, y))


def grid_row(X, y, grid):
    pipeline = svm_pipeline(X)
    their_time, theirs = timed_fit(GridSearchCV(pipeline, grid, cv=FOLDS), X, y)
    loop_time, _ = cpu_seconds(lambda: precomputed_loop(pipeline, grid, X, y))
    our_time, ours = timed_fit(CoveySearchCV(pipeline, grid, optimizer="grid", cv=FOLDS), X, y)
    order = [ours.cv_results_["params"].index(params) for params in theirs.cv_results_["params"]]
    gaps = abs(ours.cv_results_["mean_test_score"][order] - theirs.cv_results_["mean_test_score"])
    times = [f"{seconds:.3g}" for seconds in (their_time, loop_time, our_time)]
    agreement = [
        f"{np.mean(gaps < 1e-12):.1%}",
        f"{np.mean(gaps <= 0.01):.1%}",
        f"{gaps.max():.4f}",
    ]
    return [their_time / our_time, loop_time / our_time], times + agreement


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
    if "grid" in parts:
        print(f"\nAn RBF SVC on a grid of {n_settings} settings")
        header = ["Data", "vs GridSearchCV", "vs loop", "GridSearchCV (s)", "Loop (s)", "covey (s)"]
        print_table(
            [*header, "Scores equal", "Within 0.01", "Largest gap"],
            with_mean((name, grid_row(X, y, grid)) for name, (X, y) in tables.items()),
        )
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
    if "general" in parts:
        print(f"\n{n_trials} trials of an estimator with no fast path")
        print_table(
            header,
            with_mean(
                (f"{name}, {learner}", sampled_row(*problem, X, y, n_trials))
                for name, (X, y) in tables.items()
                for learner, problem in WITHOUT_FAST_PATH.items()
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
