"""One family's settings on one outer fold. Each is fitted once, whichever search asks for it."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from covey.comparison._design import Design
from covey.comparison._judging import Judgement, judge, row_errors
from covey.comparison._published import VOTERS
from covey.comparison._tasks import Fold
from covey.data import Task, group_codes, take_rows
from covey.folds import HeldOut, Memo, Setting, Split, make_splits
from covey.learners import Table, calibrate
from covey.models import SINGLE, CoveyClassifier, Family, shape_of

# The columns of `Surface.validate`.
LOSS, ERROR, SECONDS = range(3)


class Surface:
    """Losses on the inner folds, and predictions for the test rows, whose labels no fit sees.

    `memo` keeps a few numbers for each setting. The held-out scores behind them live only as
    long as this object.
    """

    def __init__(self, data: Task, fold: Fold, family: str, design: Design, memo: Memo) -> None:
        self._published, self._memo = design.published, memo
        self._labels, self._positive = data.labels[fold.test], data.positive
        self._one_hot = np.eye(len(data.classes))
        self.seconds_fitting = 0.0

        rows = np.concatenate([fold.train, fold.validation])
        reader = CoveyClassifier()
        known = reader._read_training(take_rows(data.X, rows), take_rows(data.y, rows))
        groups = group_codes(take_rows(data.groups, rows), len(rows))
        self._classes = np.searchsorted(data.classes, reader.classes_)
        self.shape = shape_of(known, design.selection)
        self.family = _with_trainings(SINGLE[family](self.shape), design)

        train = np.arange(len(fold.train))
        if len(fold.validation):
            splits = [Split(train, np.arange(len(train), len(rows)))]
        else:
            splits = _inner_splits(known, groups, family, design)
        sizes = np.array([len(split.test) for split in splits])
        self._row_weights = np.repeat(1 / sizes / len(sizes), sizes)

        values = np.vstack([known.values, reader._read_rows(take_rows(data.X, fold.test))])
        blank_labels = np.pad(known.labels, (0, len(fold.test)))
        table = Table(values, known.sizes, blank_labels, known.n_classes)
        gene_score = "tnom" if design.selection == "tnom" else "bss_wss"
        options: dict[str, Any] = {"gene_score": gene_score, "seed": design.seed, "identity": ""}
        self._inner = HeldOut(table, groups, splits, memo=Memo(), **options)
        final = Split(train, np.arange(len(rows), len(table)))
        self._outer = HeldOut(table, groups, [final], memo=Memo(), **options)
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
        if self._published:  # votes are too coarse to rank rows by
            scores = dict(zip(wanted, self._outer.scores(self.family.solver, batch), strict=True))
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
        if self._published:
            batch = self._inner.scores(VOTERS[self.family.name], settings)
            errors = [self._mean_of_folds(row_errors(labels, shares)) for shares in batch]
            return list(zip(errors, errors, strict=True))
        figures = []
        for scores in self._inner.scores(self.family.solver, settings):
            calibration, loss = calibrate(scores, labels)
            predicted = (calibration.slope * scores + calibration.intercepts).argmax(axis=1)
            figures.append((loss, self._mean_of_folds(predicted != labels)))
        return figures

    def _mean_of_folds(self, errors: np.ndarray) -> float:
        return round(float(errors @ self._row_weights), 12)  # so that ties stay ties

    def _predict(self, settings: list[Setting]) -> list[np.ndarray]:
        """The test rows' shares of votes, or their calibrated probabilities."""
        if self._published:
            return self._outer.scores(VOTERS[self.family.name], settings)
        inner = self._inner.scores(self.family.solver, settings)
        self._inner.release()
        outer = self._outer.scores(self.family.solver, settings)
        return [
            calibrate(held_out, self._inner.labels)[0].probabilities(scores)
            for held_out, scores in zip(inner, outer, strict=True)
        ]

    def _shares(self, prediction: np.ndarray) -> np.ndarray:
        if self._published:
            return self._widened(prediction)
        return self._one_hot[self._classes[prediction.argmax(axis=1)]]

    def _widened(self, columns: np.ndarray) -> np.ndarray:
        """With a column of zeros for each class that the training rows lack."""
        return columns @ self._one_hot[self._classes]


def _key(setting: Setting) -> str:
    return str(sorted(setting.items()))


def _with_trainings(family: Family, design: Design) -> Family:
    if design.n_trainings is None or "n_repeats" not in family.default:
        return family
    return replace(
        family,
        space=[branch | {"n_repeats": [design.n_trainings]} for branch in family.space],
        default=family.default | {"n_repeats": design.n_trainings},
    )


def _inner_splits(
    table: Table, groups: np.ndarray | None, family: str, design: Design
) -> list[Split]:
    wanted = design.n_inner_folds
    if wanted is None:
        return CoveyClassifier()._inner_splits(
            table, groups, design.seed, 5 if family == "mlp" else 10
        )
    return make_splits(10 if wanted == 1 else wanted, table.labels, groups, design.seed)[:wanted]
