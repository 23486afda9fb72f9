"""Errors with at most 15 genes: covey's models against two usual recipes, on the same folds.

Every contender chooses its genes and its settings from the training rows of each fold.
"""

from collections.abc import Callable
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

# Given the rows, their labels and each repeat's folds, the predicted label in each repeat.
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


def problem(shared: Path, name: str, seeds: range) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows, labels and folds. For noise, the labels are shuffled against the colon's rows."""
    data = dataset(shared, "colon" if name == "noise" else name)
    x, labels = data.X.to_numpy(float).copy(), np.unique(data.y, return_inverse=True)[1]
    if name == "noise":
        labels = np.random.default_rng(0).permutation(np.arange(len(labels)) % 2)
    folds = [assign_folds(labels, N_FOLDS, np.random.default_rng(seed)) for seed in seeds]
    return x, labels, np.array(folds)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--repeats", type=int, default=5, help="how often the folds are drawn")
    options = arguments.parse_args()
    names, seeds = (
        (GENE_SETS[:1], range(1)) if options.quick else (GENE_SETS, range(options.repeats))
    )
    problems = [problem(options.shared, name, seeds) for name in (*names, "noise")]

    def row(title: str, predict: Contender) -> list[str]:
        *real, noise = (100 * (predict(*own) != own[1]).mean(axis=1) for own in problems)
        means = np.mean(real, axis=0)
        mean = f"{means.mean():.1f} ± {means.std() / np.sqrt(max(len(means) - 1, 1)):.1f}"
        return [title, *(f"{own.mean():.1f}" for own in real), mean, f"{noise.mean():.1f}"]

    with threadpool_limits(1):
        rows = (row(*entry) for entry in contenders().items())
        print_table(["Errors, %", *names, "Mean", "Noise"], rows)


if __name__ == "__main__":
    main()
