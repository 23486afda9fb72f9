"""covey's MLP against scikit-learn's for equal epochs, and its kernel against a matrix product."""

import warnings
from functools import partial
from unittest.mock import patch

import numpy as np
from _common import cpu_seconds, dataset, geometric_mean, parser, print_table
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from covey.learners import MLP, _mlp_training, bss_wss
from covey.learners._mlp_training import MLPFold, MLPSetting, default_units
from covey.learners._partition import assign_folds
from covey.learners._preprocess import fit_preprocessor

DATASETS = ("colon", "glioma", "sonar", "ionosphere", "diabetes", "vehicle")
N_GENES = 50
N_FOLDS = 3


def prepared_folds(shared, name):
    """Training and test rows in [0, 1]. Genes are chosen on the training rows."""
    data = dataset(shared, name)
    table = MLP()._read_training(data.X, data.y)
    folds = assign_folds(table.labels, N_FOLDS, np.random.default_rng(0))
    for fold in range(N_FOLDS):
        train, test = table.take(folds != fold), table.take(folds == fold)
        preprocessor = fit_preprocessor(train, "range")
        x, x_test = preprocessor.transform(train.values), preprocessor.transform(test.values)
        if x.shape[1] > len(table):
            genes = np.argsort(-bss_wss(x, train.labels))[:N_GENES]
            x, x_test = x[:, genes], x_test[:, genes]
        yield x, train.labels, x_test, test.labels


def contestants(n_units, n_epochs, seed):
    """covey, then scikit-learn by rows and by batches, all with the published default setting."""
    peer = partial(
        MLPClassifier,
        (n_units,),
        activation="logistic",
        solver="sgd",
        alpha=0,
        learning_rate_init=0.3,
        momentum=0.2,
        nesterovs_momentum=False,
        max_iter=n_epochs,
        n_iter_no_change=n_epochs,
        random_state=seed,
    )
    own = MLP(n_units, max_epochs=n_epochs, validation_fraction=0, random_state=seed)
    return own, peer(batch_size=1), peer()


def race(shared, name, n_epochs):
    """Each contestant's mean CPU seconds per fit, and its test error in percent."""
    results = []
    for seed, (x, y, x_test, y_test) in enumerate(prepared_folds(shared, name)):
        models = contestants(default_units(x.shape[1], y.max() + 1), n_epochs, seed)
        models[0].fit(x, y)  # each shape of table may load other kernels
        for model in models:
            seconds, _ = cpu_seconds(partial(model.fit, x, y))
            results.append((seconds, 100 * (1 - model.score(x_test, y_test))))
    return np.reshape(results, (N_FOLDS, 3, 2)).mean(axis=0).T


def print_races(shared, names, n_epochs):
    seconds, errors = np.stack([race(shared, name, n_epochs) for name in names], axis=1)
    ratios = seconds[:, 1:] / seconds[:, :1]
    rows = zip(
        [*names, "mean (geometric for speed)"],
        [*seconds[:, 0], geometric_mean(seconds[:, 0])],
        [*ratios, [geometric_mean(column) for column in ratios.T]],
        [*errors, errors.mean(axis=0)],
        strict=True,
    )
    print_table(
        [
            f"{n_epochs} epochs",
            "covey, ms",
            "vs `batch_size=1`",
            "vs default batch",
            "Error %: covey",
            "`batch_size=1`",
            "default batch",
        ],
        (
            [name, f"{1e3 * time:.1f}", f"{by_row:.0f}×", f"{by_batch:.1f}×", *error.round(1)]
            for name, time, (by_row, by_batch), error in rows
        ),
    )


def fastest(work):
    return min(cpu_seconds(work)[0] for _ in range(5))


def kernel_rows():
    rng = np.random.default_rng(0)
    square = rng.random((768, 768), np.float32)
    peak = 2 * len(square) ** 3 / fastest(lambda: square @ square) / 1e9
    x, n_epochs, n_repeats = rng.random((250, N_GENES)), 10, 10
    fold = MLPFold(x, (x[:, 0] > 0.5) * 1, 2, x[:5], validation_fraction=0)
    for n_units in 10, 50, 100:
        setting = MLPSetting(n_units, max_epochs=n_epochs)
        seconds = fastest(partial(fold.probabilities, setting, n_repeats)) / n_repeats
        # Per weight and row, 2 operations forward and 4 to update, and 2 to pass an error back.
        # Padding is not counted.
        operations = 6 * (N_GENES + 1) * n_units + 8 * (n_units + 1) * 2
        rate = operations * len(x) * n_epochs / seconds / 1e9
        yield n_units, f"{1e3 * seconds:.2f}", f"{rate:.0f}", f"{peak:.0f}", f"{rate / peak:.0%}"


def few_rows():
    """The two ways to train 50 units for 30 epochs, which give the same networks."""
    setting = MLPSetting(50, momentum=0.5, max_epochs=30)
    for n_rows, n_inputs in (100, 50), (50, 50), (50, 250), (50, 2000):
        x = np.random.default_rng(0).random((n_rows, n_inputs))
        fold = MLPFold(x, (x[:, 0] > 0.5) * 1, 2, x[:5], validation_fraction=0)
        cells = []
        for n_repeats in 1, 10:
            seconds = []
            for rows_per_input in 0, n_rows:
                with patch.object(_mlp_training, "_ROWS_PER_INPUT", rows_per_input):
                    seconds.append(fastest(partial(fold.probabilities, setting, n_repeats)))
            cells += [f"{1e3 * seconds[0] / n_repeats:.2f}", f"{seconds[0] / seconds[1]:.1f}×"]
        yield f"{n_rows} × {n_inputs:,}", *cells


def main():
    arguments = parser(__doc__).parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        for model in contestants(2, 1, 0):  # Compiling and first calls are not timed.
            model.fit(np.eye(2), [0, 1])
        print_races(arguments.shared, DATASETS[:1] if arguments.quick else DATASETS, 30)
        print_table(
            ["Hidden units", "ms per training", "GFLOP/s", "Matrix product, GFLOP/s", "Share"],
            kernel_rows(),
        )
        print_table(
            ["Rows × inputs", "By weights, ms", "By rows", "Each of ten, ms", "By rows"], few_rows()
        )


if __name__ == "__main__":
    main()
