"""A cross-validated lasso path against R's cv.glmnet, on the six gene sets.

Both sides standardise the columns, follow glmnet's own penalties in ten folds, score the held-out
rows and fit all rows. Both are warm, use one thread and have the table in memory. The objective
values are those of the paths on all rows.
"""

from pathlib import Path

import numpy as np
from _common import cpu_seconds, dataset, geometric_mean, parser, print_table
from _glmnet import GENE_SETS, run_r
from scipy.special import log_softmax
from threadpoolctl import threadpool_limits

from covey.learners import Lasso, LassoPath, Loss

GLMNET = """
runs <- lapply(seq_len(repeats), function(run) {
  set.seed(run)
  seconds <- system.time(fit <- cv.glmnet(x, y, family = family, nfolds = 10))
  list(seconds = seconds[["user.self"]] + seconds[["sys.self"]], path = fit$glmnet.fit)
})
path <- runs[[1]]$path
spread <- sqrt(colMeans(sweep(x, 2, colMeans(x))^2))
betas <- if (is.list(path$beta)) path$beta else list(path$beta)
norm <- Reduce(`+`, lapply(betas, function(beta) colSums(abs(as.matrix(beta)) * spread)))
objective <- deviance(path) / 2 / nrow(x) + path$lambda * norm
result <- cbind(path$lambda, objective, min(sapply(runs, `[[`, "seconds")))
"""


def objectives(x: np.ndarray, labels: np.ndarray, alphas: np.ndarray) -> np.ndarray:
    path = LassoPath(x, Loss.logistic(labels, labels.max() + 1), alphas)
    steps = range(len(alphas))
    losses = -log_softmax(path.scores(x, steps), axis=2)[:, np.arange(len(x)), labels].mean(axis=1)
    return losses + alphas * np.abs(path.coefficients(steps)[1][:-1]).sum(axis=(0, 2))


def compare(shared: Path, name: str, repeats: int) -> tuple[float, float, np.ndarray]:
    """The best seconds of glmnet and of covey, and covey's excess objective at each penalty."""
    data = dataset(shared, name)
    x, labels = data.X.to_numpy(float).copy(), np.unique(data.y, return_inverse=True)[1]
    alphas, theirs, seconds = run_r(GLMNET, x, labels, repeats=[repeats]).T
    excess = objectives(x, labels, alphas) / theirs - 1
    models = [Lasso(alphas, random_state=run) for run in range(repeats)]
    ours = min(cpu_seconds(lambda model=model: model.fit(x, labels))[0] for model in models)
    return seconds[0], ours, excess


def main() -> None:
    options = parser(__doc__).parse_args()
    names, repeats = (GENE_SETS[:1], 1) if options.quick else (GENE_SETS, 3)
    with threadpool_limits(1):
        results = {name: compare(options.shared, name, repeats) for name in names}
    header = [
        "Set",
        "cv.glmnet, ms",
        "covey, ms",
        "Speed-up",
        "Objective, mean",
        "Objective, worst",
    ]
    rows = [
        [name, f"{1e3 * r:.0f}", f"{1e3 * ours:.0f}", f"{r / ours:.1f}×"]
        + [f"{excess:+.0e}" for excess in (excesses.mean(), excesses.max())]
        for name, (r, ours, excesses) in results.items()
    ]
    print_table(header, rows)
    mean = geometric_mean(r / ours for r, ours, _ in results.values())
    print(f"\nGeometric mean of the speed-ups: {mean:.1f}×")


if __name__ == "__main__":
    main()
