"""Simulated studies for intervals.py: the scenarios, and each study's predictions and truth."""

import pickle
import warnings
import zlib
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from _common import dataset_path
from _rivals import rival_intervals
from _stand_ins import LEARNERS, fit_all
from sklearn.model_selection import LeaveOneOut

import covey
from covey.evaluation import count_repeats
from covey.folds import make_splits
from covey.stats import ClassPredictions, fit_logistic, logit

SIGNALS = {"noise": 0.0, "weak": 1.2, "moderate": 1.9, "strong": 2.8}  # between class means
N_INFORMATIVE = 5
BUDGETS = {"logistic": {"n_trials": 3, "cv": 3}, "svm": {"n_trials": 5, "cv": 3}}
BUDGETS["auto"] = BUDGETS["logistic"]


@dataclass(frozen=True)
class Scenario:
    """A source of tables, and the model that is fitted to them.

    `signal` is a key of `SIGNALS`, or the name of a real table. Rows of a group share `related` of
    their noise, and their label unless `labels` is "mixed"; with "by size", the groups of the last
    class are six times as large. Sizes vary from 1 to twice `group_size`, less 1.
    """

    model: str
    n_rows: int
    signal: str
    shares: tuple[int, ...] = (50, 50)
    n_columns: int = 15
    columns: str = "normal"
    group_size: int = 1
    related: float = 0.8
    labels: str = "shared"
    metric: str = "accuracy"
    one_out: bool = False
    n_studies: int = field(default=200, compare=False, repr=False)

    def __str__(self) -> str:
        words = [self.model, f"{self.n_rows} rows", self.signal]
        if len(self.shares) > 2:
            words.append(f"{len(self.shares)} classes")
        elif self.shares != (50, 50):
            words.append("{}/{}".format(*self.shares))
        words += [f"{self.n_columns} columns"] * (self.n_columns != 15)
        words += [self.columns] * (self.columns != "normal")
        if self.group_size > 1:
            words.append(f"groups of {self.group_size} sharing {self.related:.0%}")
            words += [f"labels {self.labels}"] * (self.labels != "shared")
        words += ["leave-one-out"] * self.one_out
        return ", ".join(words + ["balanced rule"] * (self.metric != "accuracy"))

    @property
    def is_real(self) -> bool:
        return self.signal not in SIGNALS

    def draw(self, rng: np.random.Generator) -> tuple:
        """A table whose class sizes are left to chance, but for three rows or groups in each."""
        shares = np.array(self.shares) / sum(self.shares)
        while True:
            of_group = rng.choice(len(shares), self.n_rows, p=shares)
            sizes = rng.integers(1, 2 * self.group_size, self.n_rows) * self._scale()[of_group]
            groups = np.repeat(np.arange(self.n_rows), sizes)[: self.n_rows]
            y = of_group[groups]
            if self.labels == "mixed":  # a third of the rows follow their group
                own = rng.choice(len(shares), self.n_rows, p=shares)
                y = np.where(rng.random(self.n_rows) < 1 / 3, y, own)
            if min(len(set(groups[y == label])) for label in range(len(shares))) >= 3:
                break
        noise = rng.standard_normal((self.n_rows, self.n_columns))
        if self.group_size == 1:
            return self._features(noise, y), y, None
        common = rng.standard_normal((groups[-1] + 1, self.n_columns))[groups]
        noise = (1 - self.related) ** 0.5 * noise + self.related**0.5 * common
        return self._features(noise, y), y, groups

    @cached_property
    def population(self) -> tuple[np.ndarray, np.ndarray]:
        """Unrelated rows in the source's exact class shares, on which the truth is measured."""
        size = int(np.clip(20 * self.n_rows, 3000, 20_000))
        shares = np.array(self.shares) * self._scale()
        y = np.repeat(np.arange(len(shares)), np.round(size * shares / shares.sum()).astype(int))
        noise = np.random.default_rng(0).standard_normal((len(y), self.n_columns))
        for label in range(len(shares)):  # so that chance adds no signal to the class means
            noise[y == label] -= noise[y == label].mean(axis=0)
        return self._features(noise, y), y

    def _scale(self) -> np.ndarray:
        last = np.arange(len(self.shares)) == len(self.shares) - 1
        return np.where(last & (self.labels == "by size"), 6, 1)

    def _features(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        if self.columns == "unequal spread":
            X[y == 1] *= 2.5
        width = min(N_INFORMATIVE, self.n_columns // len(self.shares))
        for label in range(len(self.shares)):
            shift = SIGNALS[self.signal] / (2 * width) ** 0.5
            X[y == label, label * width : (label + 1) * width] += shift
        if self.columns == "skewed":
            return np.exp(X)
        return np.digitize(X, [-0.3, 0.8]).astype(float) if self.columns == "categorical" else X


class Study(NamedTuple):
    """`new_file` is the final model on a second table of the same size and source."""

    held_out: ClassPredictions
    new_file: ClassPredictions
    truth: dict[str, float]
    rivals: dict[str, dict[str, tuple[float, float]]]


def true_values(new: ClassPredictions) -> dict[str, float]:
    """Every figure of one model on many rows, from its definition."""
    y, called, risks = new.labels, new.predicted[0], new.scores[0]
    by_class = []
    for label in range(new.n_classes) if new.positive is None else [new.positive]:
        actual, own = y == label, risks[:, label]
        tn, fp, fn, tp = np.bincount(2 * actual + (called == label), minlength=4)
        level = np.unique(-own, return_inverse=True)[1]
        hits, others = np.bincount(level, actual), np.bincount(level, ~actual)
        with np.errstate(all="ignore"):
            figures = {
                "roc_auc": others @ (hits.cumsum() - hits / 2) / (hits.sum() * others.sum()),
                "precision": tp / (tp + fp),
                "recall": tp / (tp + fn),
                "specificity": tn / (tn + fp),
                "f1": 2 * tp / (2 * tp + fp + fn),
                "npv": tn / (tn + fn),
                "average_precision": hits @ (hits.cumsum() / (hits + others).cumsum()) / hits.sum(),
                "lr_positive": tp / (tp + fn) / (fp / (tn + fp)),
                "lr_negative": fn / (tp + fn) / (tn / (tn + fp)),
            }
        by_class.append(figures)
    means = [name for name in figures if not name.startswith("lr_")]
    truth = {name: np.nan_to_num([own[name] for own in by_class]).mean() for name in means}
    squares = np.square(risks - np.eye(new.n_classes)[y]).sum(axis=1).mean()
    if new.positive is not None:
        odds, ones = logit(risks[:, 1]), np.ones((len(y), 1))
        centred = np.column_stack([ones, odds - odds.mean()])
        truth = figures | {
            "observed_expected": y.mean() / risks[:, 1].mean(),
            "intercept": fit_logistic(ones, y, odds)[0],
            "slope": fit_logistic(centred, y)[1] if odds.std() > 1e-9 else np.nan,
        }
    return truth | {
        "accuracy": np.mean(called == y),
        "balanced_accuracy": np.mean(np.bincount(y, called == y) / np.bincount(y)),
        "brier": squares if new.positive is None else squares / 2,
        "log_loss": -np.log(risks[np.arange(len(y)), y].clip(np.finfo(float).eps)).mean(),
    }


@cache
def real_table(shared: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    clinical = shared / "data" / "clinical" / f"{name}.csv"
    table = covey.read(clinical if clinical.exists() else dataset_path(shared, name))
    X = pd.get_dummies(table.X, drop_first=True).astype(float)
    X = X.fillna(X.median()).loc[:, X.std() > 0]
    # By falling size, so that the rarer of two classes is the second.
    return X.to_numpy(), pd.Categorical(table.y, table.y.value_counts().index).codes.astype(int)


def sample(scenario: Scenario, rng: np.random.Generator, shared: Path | None) -> tuple:
    """The study's table, a second one, and the rows that give the truth."""
    if not scenario.is_real:
        return scenario.draw(rng), scenario.draw(rng), scenario.population
    X, y = real_table(shared, scenario.signal)
    while True:
        own, rest = np.split(rng.permutation(len(y)), [scenario.n_rows])
        if np.bincount(y[own], minlength=y.max() + 1).min() >= 3:
            break
    second = rng.choice(rest, scenario.n_rows)
    return (X[own], y[own], None), (X[second], y[second], None), (X[rest], y[rest])


def cross_validate(scenario: Scenario, X, y, groups, seed: int):
    """Held-out predictions on covey's own folds, and a function that applies the final model."""
    cv = LeaveOneOut() if scenario.one_out else 10
    n_repeats = count_repeats(cv, None, len(y))
    splits = make_splits(cv, y, groups, seed, n_repeats=n_repeats, given=(X, y, None))
    trains = np.ones((len(splits) + 1, len(y)), bool)
    for train, (_, test) in zip(trains, splits, strict=False):
        train[test] = False
    if scenario.model in LEARNERS:
        rng = np.random.default_rng(seed)
        everywhere, final = fit_all(scenario.model, X, y, groups, trains, rng)
        parts = [own[test] for own, (_, test) in zip(everywhere, splits, strict=False)]
    else:

        def fitted(rows):
            options = BUDGETS.get(scenario.model, {})
            model = covey.CoveyClassifier(scenario.model, random_state=seed, **options)
            with warnings.catch_warnings(action="ignore", category=covey.CoveyWarning):
                return model.fit(X[rows], y[rows], None if groups is None else groups[rows])

        parts = [fitted(train).predict_proba(X[test]) for train, test in splits]
        final = fitted(trains[-1]).predict_proba

    def decide(probabilities, train):
        divisors = 1 if scenario.metric == "accuracy" else np.bincount(y[train])
        return (probabilities / divisors).argmax(axis=1)

    n_classes, shape = y.max() + 1, (n_repeats, len(y))
    folds, predicted = np.empty(shape, np.int8), np.empty(shape, np.int8)
    scores = np.empty((*shape, n_classes))
    for number, ((train, test), part) in enumerate(zip(splits, parts, strict=True)):
        repeat, fold = divmod(number, len(splits) // n_repeats)
        folds[repeat, test], scores[repeat, test] = fold, part
        predicted[repeat, test] = decide(part, train)
    positive = 1 if n_classes == 2 else None

    def apply(X_new, y_new, groups_new=None) -> ClassPredictions:
        risks = final(X_new)
        decided = decide(risks, trains[-1])
        return ClassPredictions.of_one_model(
            y_new, decided, risks, positive=positive, groups=groups_new
        )

    return ClassPredictions(y, predicted, scores, folds.astype(int), positive, groups=groups), apply


def run_study(scenario: Scenario, seed: int, shared: Path | None) -> Study:
    rng = np.random.default_rng([zlib.crc32(str(scenario).encode()), seed])
    own, second, population = sample(scenario, rng, shared)
    held_out, apply = cross_validate(scenario, *own, seed)
    truth, rivals = true_values(apply(*population)), rival_intervals(replace(held_out))
    return Study(held_out, apply(*second), truth, rivals)


def saved_studies(
    scenario: Scenario, seeds: range, folder: Path, shared: Path | None
) -> list[Study]:
    """Each study is run once, and kept in `folder`."""
    name = "".join(letter if letter.isalnum() else "-" for letter in str(scenario))
    path = folder / f"{name}.pickle"
    studies = pickle.loads(path.read_bytes()) if path.exists() else {}
    if missing := [seed for seed in seeds if seed not in studies]:
        studies |= {seed: run_study(scenario, seed, shared) for seed in missing}
        path.with_suffix(".part").write_bytes(pickle.dumps(studies))
        path.with_suffix(".part").replace(path)
    return [studies[seed] for seed in seeds]
