"""The CPU time of the honest procedure, beside a random forest's cross_val_score.

Then how one default fit grows with the rows, the classes and the levels of a category.
"""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from _common import cpu_seconds, dataset, geometric_mean, parser, print_table
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_limits

import covey

DATASETS = ["heart-c", "colic", "sonar", "diabetes", "vehicle", "sick", "segment", "colon", "golub"]


def careless(X: pd.DataFrame, y: np.ndarray) -> float:
    """The cheapest pipeline that serves the table: a frame of numbers goes in as an array."""
    forest = RandomForestClassifier(random_state=0)
    if not len(X.select_dtypes(exclude="number").columns):
        model = make_pipeline(SimpleImputer(), forest)
        return cross_val_score(model, X.to_numpy(), y, cv=10).mean()
    encoder = make_column_transformer(
        (SimpleImputer(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return cross_val_score(make_pipeline(encoder, forest), X, y, cv=10).mean()


def honest(X: pd.DataFrame, y: np.ndarray) -> Any:
    model = covey.CoveyClassifier(random_state=0)
    return covey.evaluate(model, X, y, cv=10, n_repeats=1, random_state=0)


def contest(shared: Path, names: list[str]) -> Iterator[list[str]]:
    ratios = []
    for name in names:
        data = dataset(shared, name)
        X, y = data.X, np.asarray(data.y)
        covey.CoveyClassifier(n_trials=1).fit(X[::3], y[::3])  # loads the kernels
        theirs, ours = (cpu_seconds(partial(job, X, y))[0] for job in (careless, honest))
        ratios.append(ours / theirs)
        size = f"{X.shape[0]:,} × {X.shape[1]:,}"
        yield [name, size, f"{theirs:.2f}", f"{ours:.2f}", f"{ratios[-1]:.2f}"]
    yield ["Geometric mean", "", "", "", f"{geometric_mean(ratios):.2f}"]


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
    arguments.add_argument("--datasets", nargs="*", default=DATASETS)
    options = arguments.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        if names := options.datasets[: 1 if options.quick else None]:
            header = ["Data", "Size", "Careless, s", "Honest, s", "Ratio"]
            print_table(header, contest(options.shared, names))
        print_table(["One fit on 20 columns", "CPU s", ""], growth(100 if options.quick else 500))


if __name__ == "__main__":
    main()
