"""One family's settings on one outer fold. Each is fitted once, whichever search asks for it."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from covey.comparison._design import Design
from covey.comparison._judging import Judgement, judge, row_errors
from covey.comparison._tasks import Fold
from covey.data import Task, Treatment, take_rows
from covey.folds import Memo, Setting, Split
from covey.models import Family, SearchPlan, training_set

# The columns of `Surface.validate`.
LOSS, ERROR, SECONDS = range(3)


class Surface:
    """Losses on the inner folds, and predictions for the test rows, whose labels no fit sees.

    `memo` keeps a few numbers for each setting. The held-out scores behind them live only as
    long as this object.
    """

    def __init__(self, task: Task, fold: Fold, family: Family, design: Design, memo: Memo) -> None:
        self._solver, self._memo = family.solver, memo
        self._voter = family.published.voter if design.published and family.published else None
        self._labels, self._positive = task.labels[fold.test], task.outcome.positive
        self._one_hot = np.eye(len(task.outcome.classes))
        self.seconds_fitting = 0.0

        omics = None if design.published else Treatment()
        known = training_set(
            task.take(np.r_[fold.train, fold.validation]), design.seed, omics=omics
        )
        self._classes = pd.Index(task.outcome.classes).get_indexer(known.outcome.classes)
        self.shape = known.shape(design.selection)
        self.plan = _with_trainings(family.plan(self.shape), design)

        train, n_known = np.arange(len(fold.train)), len(known.table)
        if len(fold.validation):
            splits = [Split(train, np.arange(len(train), n_known))]
        elif wanted := design.n_inner_folds:  # a single fold is a tenth of the rows
            splits = known.inner_splits(10 if wanted == 1 else wanted)[:wanted]
        else:
            splits = known.inner_splits(None, family.n_inner_folds)
        sizes = np.array([len(split.test) for split in splits])
        self._row_weights = np.repeat(1 / sizes / len(sizes), sizes)

        rows = known.with_unlabelled(take_rows(task.X, fold.test))
        self._inner = rows.held_out(splits, self.shape)
        self._outer = rows.held_out([Split(train, np.arange(n_known, len(rows.table)))], self.shape)
        self._judged: dict[tuple[str, ...], Judgement] = {}
        self._seconds: dict[str, float] = {}

    def validate(self, settings: Sequence[Setting]) -> np.ndarray:
        """For each setting, the loss that chooses, the validation error and the cost."""
        keys = [_key(setting) for setting in settings]
        new = {key: s for key, s in zip(keys, settings, strict=True) if self._memo.get(key) is None}
        if new:
            start = time.perf_counter()
            figures = self._measure(list(new.values()))
            seconds = time.perf_counter() - start
            self.seconds_fitting += seconds
            for key, (loss, error) in zip(new, figures, strict=True):
                self._memo.put(key, np.array([loss, error, seconds / len(new)]))
        found = np.array([self._memo[key] for key in keys])
        self._seconds.update(zip(keys, found[:, SECONDS].tolist(), strict=True))
        return found

    @property
    def seconds_per_setting(self) -> float:
        """Settings share work, so only their mean cost is independent of who asked first."""
        return sum(self._seconds.values()) / len(self._seconds)

    def test_errors(self, settings: Sequence[Setting]) -> list[float]:
        """Each setting's error on the test rows."""
        keys = [f"test/{_key(setting)}" for setting in settings]
        new = {key: s for key, s in zip(keys, settings, strict=True) if self._memo.get(key) is None}
        for key, own in zip(new, self._predict(list(new.values())), strict=True):
            self._memo.put(key, np.array([row_errors(self._labels, self._shares(own)).mean()]))
        return [float(self._memo[key][0]) for key in keys]

    def test(self, winners: Sequence[Sequence[Setting]]) -> list[Judgement]:
        """For each search, the test of the average of its winning settings."""
        keys = [tuple(map(_key, settings)) for settings in winners]
        wanted = {_key(setting): setting for settings in winners for setting in settings}
        batch = list(wanted.values())
        predictions = scores = dict(zip(wanted, self._predict(batch), strict=True))
        if self._voter:  # votes are too coarse to rank rows by
            scores = dict(zip(wanted, self._outer.scores(self._solver, batch), strict=True))
        for key in set(keys) - self._judged.keys():
            shares = self._shares(np.mean([predictions[part] for part in key], axis=0))
            ranking = self._widened(np.mean([scores[part] for part in key], axis=0))
            self._judged[key] = judge(self._labels, shares, ranking, self._positive)
        return [self._judged[key] for key in keys]

    def release(self) -> None:
        self._inner.release()
        self._outer.release()

    def _measure(self, settings: list[Setting]) -> list[tuple[float, float]]:
        labels = self._inner.labels
        if self._voter:
            batch = self._inner.scores(self._voter, settings)
            errors = [self._mean_of_folds(row_errors(labels, shares)) for shares in batch]
            return list(zip(errors, errors, strict=True))
        figures = []
        for scores, calibration, loss in self._inner.calibrated(self._solver, settings):
            predicted = (calibration.slope * scores + calibration.intercepts).argmax(axis=1)
            figures.append((loss, self._mean_of_folds(predicted != labels)))
        return figures

    def _mean_of_folds(self, errors: np.ndarray) -> float:
        return round(float(errors @ self._row_weights), 12)  # so that ties stay ties

    def _predict(self, settings: list[Setting]) -> list[np.ndarray]:
        """The test rows' shares of votes, or their calibrated probabilities."""
        if self._voter:
            return self._outer.scores(self._voter, settings)
        inner = self._inner.calibrated(self._solver, settings)
        self._inner.release()
        outer = self._outer.scores(self._solver, settings)
        return [
            calibration.apply(scores)
            for (_, calibration, _), scores in zip(inner, outer, strict=True)
        ]

    def _shares(self, prediction: np.ndarray) -> np.ndarray:
        if self._voter:
            return self._widened(prediction)
        return self._one_hot[self._classes[prediction.argmax(axis=1)]]

    def _widened(self, columns: np.ndarray) -> np.ndarray:
        """With a column of zeros for each class that the training rows lack."""
        return columns @ self._one_hot[self._classes]


def _key(setting: Setting) -> str:
    return str(sorted(setting.items()))


def _with_trainings(plan: SearchPlan, design: Design) -> SearchPlan:
    if design.n_trainings is None or "n_repeats" not in plan.default:
        return plan
    return replace(
        plan,
        space=[branch | {"n_repeats": [design.n_trainings]} for branch in plan.space],
        default=plan.default | {"n_repeats": design.n_trainings},
    )
