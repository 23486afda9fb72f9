"""Errors with at most 15 genes: covey's models against two usual recipes, on the same folds.

Every contender chooses its genes and its settings from the training rows of each fold.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from _common import dataset, parser, print_table
from _glmnet import GENE_SETS, run_r
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from covey import CoveyClassifier
from covey.learners import assign_folds, bss_wss

N_GENES = 15
N_FOLDS = 5

GLMNET = """
set.seed(0)
folds <- matrix(folds, ncol = length(y), byrow = TRUE)
result <- folds
for (run in seq_len(nrow(folds))) for (fold in unique(folds[run, ])) {
  test <- folds[run, ] == fold
  fit <- suppressWarnings(cv.glmnet(x[!test, ], y[!test], family = family, dfmax = 2 * most))
  steps <- match(fit$lambda, fit$glmnet.fit$lambda)
  best <- fit$lambda[which.min(ifelse(fit$glmnet.fit$df[steps] <= most, fit$cvm, Inf))]
  result[run, test] <- as.numeric(predict(fit, x[test, ], s = best, type = "class"))
}
"""

# The rows, their labels, and each repeat's folds. A contender predicts each row in each repeat.
Problem = tuple[np.ndarray, np.ndarray, np.ndarray]
Contender = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def of_estimator(estimator: Any) -> Contender:
    return lambda x, labels, folds: np.array(
        [cross_val_predict(estimator, x, labels, cv=PredefinedSplit(own)) for own in folds]
    )


def contenders() -> dict[str, Contender]:
    top = make_pipeline(
        SelectKBest(bss_wss, k=N_GENES), StandardScaler(), LogisticRegression(max_iter=1000)
    )
    tuned = GridSearchCV(top, {"logisticregression__C": [0.01, 0.1, 1]}, scoring="neg_log_loss")
    ours = {
        f"covey, `--model {model}`": CoveyClassifier(model, max_features=N_GENES, random_state=0)
        for model in ("auto", "lasso")
    }
    return {
        "Top 15 by BSS/WSS, then logistic": of_estimator(top),
        "The same, with C tuned": of_estimator(tuned),
        "`cv.glmnet`, at most 15": lambda x, y, folds: run_r(
            GLMNET, x, y, folds=folds, most=N_GENES
        ),
        **{name: of_estimator(model) for name, model in ours.items()},
    }


def problems(shared: Path, name: str, seeds: range) -> list[Problem]:
    """A gene set with each seed's folds; or for noise, the colon's rows with each seed's labels."""
    data = dataset(shared, "colon" if name == "noise" else name)
    x, labels = data.X.to_numpy(float).copy(), np.unique(data.y, return_inverse=True)[1]

    def with_folds(labels: np.ndarray, seeds: Iterable[int]) -> Problem:
        folds = [assign_folds(labels, N_FOLDS, np.random.default_rng(seed)) for seed in seeds]
        return x, labels, np.array(folds)

    if name != "noise":
        return [with_folds(labels, seeds)]
    halves = np.arange(len(x)) % 2
    return [
        with_folds(np.random.default_rng([1, seed]).permutation(halves), [seed]) for seed in seeds
    ]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--repeats", type=int, default=10, help="how often folds are drawn")
    options = arguments.parse_args()
    names, n_repeats = (GENE_SETS[:1], 1) if options.quick else (GENE_SETS, options.repeats)
    columns = [problems(options.shared, name, range(n_repeats)) for name in (*names, "noise")]

    def row(title: str, predict: Contender) -> list[str]:
        *real, noise = (
            100 * np.vstack([predict(x, y, folds) != y for x, y, folds in column]).mean(axis=1)
            for column in columns
        )
        figures = [f"{own.mean():.1f}" for own in real]
        return [title, *figures, with_error(np.mean(real, axis=0)), with_error(noise)]

    with threadpool_limits(1):
        rows = (row(*entry) for entry in contenders().items())
        print_table(["Errors, %", *names, "Mean", "Noise"], rows)


def with_error(values: np.ndarray) -> str:
    return f"{values.mean():.1f} ± {values.std() / np.sqrt(max(len(values) - 1, 1)):.1f}"


if __name__ == "__main__":
    main()
