"""Losses over whole search spaces, fitted once and kept, so that a search is only look-ups."""

from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from _common import dataset
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.preprocessing import minmax_scale
from threadpoolctl import threadpool_limits

import covey
from covey.learners import MLPFold, MLPSetting, calibrate

# A tenth of the published settings, over the same ranges.
MLP_AXES = {
    "hidden_units": range(2, 101, 10),
    "learning_rate": np.arange(1, 21, 2) / 20,
    "momentum": np.arange(11) / 10,
}
# `max_iter` comes last, as one fit gives all its values.
BOOSTING_AXES: dict[str, Any] = {
    "interaction_cst": [None, "pairwise", "no_interactions"],
    "l2_regularization": [0.1, 3.0, 90.0],
    "learning_rate": [0.03, 0.09, 0.27, 0.81],
    "max_features": [0.1, 0.55, 1.0],
    "max_leaf_nodes": [3, 6, 12],
    "min_samples_leaf": [3, 12, 48],
    "max_iter": [5, 10, 20, 40],
}


class LossTable(NamedTuple):
    """Figures with an axis for each of `names`."""

    names: list[str]
    loss: np.ndarray
    test_error: np.ndarray


def kept(kind: str, name: str, shared: Path, folder: Path, quick: bool = False) -> list[LossTable]:
    """The tables of a data set, from `folder` if they are there."""
    path = folder / f"{kind}-{name}{'-quick' * quick}.npz"
    if not path.exists():
        with threadpool_limits(1):
            names, losses, errors = zip(*KINDS[kind](*_table(shared, name), quick), strict=True)
        folder.mkdir(parents=True, exist_ok=True)
        np.savez(path, names=names[0], loss=losses, test_error=errors)
    with np.load(path) as saved:
        pairs = zip(saved["loss"], saved["test_error"], strict=True)
        return [LossTable(saved["names"].tolist(), *pair) for pair in pairs]


def _table(shared: Path, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    if name.startswith("wide"):
        seed = int(name.removeprefix("wide"))
        signal = {"n_informative": 4 + 4 * seed, "n_redundant": 15 * seed, "class_sep": 1.5}
        X, y = make_classification(80, 1500, n_clusters_per_class=1, random_state=seed, **signal)
        return pd.DataFrame(X).add_prefix("gene"), y
    data = dataset(shared, name)
    return data.X, pd.factorize(np.asarray(data.y))[0]


def _numbers(X: pd.DataFrame) -> np.ndarray:
    return minmax_scale(SimpleImputer().fit_transform(pd.get_dummies(X).astype(float)))


def _svm(X: pd.DataFrame, y: np.ndarray, quick: bool) -> Iterator[LossTable]:
    """What ``covey fit --model svm`` searches, in each of four outer folds."""
    result = covey.compare("svm:grid", (X, y), cv=2 if quick else 4)
    for record in result._document["datasets"][0]["results"]["svm:grid"]:
        grid = record["grid"]
        axes = {name: len(own) for name, own in sorted(grid["space"][0].items()) if len(own) > 1}
        figures = (np.reshape(grid[key], list(axes.values())) for key in ("loss", "test_error"))
        yield LossTable(list(axes), *figures)


def _mlp(X: pd.DataFrame, y: np.ndarray, quick: bool) -> Iterator[LossTable]:
    """The calibrated log-loss of three networks on five inner folds, as in ``--model mlp``."""
    x, x_test, y, y_test = train_test_split(_numbers(X), y, stratify=y, random_state=0)
    splits = list(StratifiedKFold(5, shuffle=True, random_state=0).split(x, y))
    inner = [MLPFold(x[train], y[train], y.max() + 1, x[test]) for train, test in splits]
    outer = MLPFold(x, y, y.max() + 1, x_test)
    labels, figures = np.concatenate([y[test] for _, test in splits]), []
    for values in product(*MLP_AXES.values()):
        setting = MLPSetting(
            **dict(zip(MLP_AXES, values, strict=True)), max_epochs=1 if quick else 500
        )
        *held_out, tested = (
            np.log(fold.probabilities(setting, 3).mean(axis=0) + 0.01) for fold in (*inner, outer)
        )
        calibration, loss = calibrate(np.concatenate(held_out), labels)
        figures.append((loss, np.mean(calibration.apply(tested).argmax(axis=1) != y_test)))
    yield _tabulated(MLP_AXES, figures)


def _boosting(X: pd.DataFrame, y: np.ndarray, quick: bool) -> Iterator[LossTable]:
    """The log-loss on one quarter of the rows and the error on another."""
    x, x_rest, y, y_rest = train_test_split(
        _numbers(X), y, test_size=0.5, stratify=y, random_state=0
    )
    axes = {name: own[:2] if quick else own for name, own in BOOSTING_AXES.items()}
    *ranges, stages = axes.values()
    figures = []
    for values in product(*ranges):
        setting = dict(zip(axes, (*values, stages[-1]), strict=True))
        model = HistGradientBoostingClassifier(**setting, max_bins=32, random_state=0).fit(x, y)
        for stage, shares in enumerate(model.staged_predict_proba(x_rest), 1):
            if stage in stages:
                losses = -np.log(shares[np.arange(len(y_rest)), y_rest].clip(1e-9))
                figures.append((losses[::2].mean(), (shares.argmax(axis=1) != y_rest)[1::2].mean()))
    yield _tabulated(axes, figures)


def _tabulated(axes: dict[str, Any], figures: list[tuple[float, float]]) -> LossTable:
    shape = [len(values) for values in axes.values()]
    return LossTable(list(axes), *np.transpose(figures).reshape(2, *shape))


KINDS: dict[str, Callable[..., Iterator[LossTable]]] = {
    "svm": _svm,
    "mlp": _mlp,
    "boosting": _boosting,
}
