"""Candidates' held-out scores on fixed inner folds, each computed once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from covey.folds._features import FoldFeatures, Prepared, Transform, View
from covey.folds._parallel import map_units
from covey.folds._solvers import ForestSolver, Options, Scorer, Solver
from covey.folds._splits import Split, stratified_sample
from covey.folds._store import Memo
from covey.learners import Table

Setting = Mapping[str, Any]
Batch = tuple[type[Solver], View, list[Options]]

# Larger views are prepared again when they are needed, with the same result.
_KEPT_CELLS = 250_000


class _Fold:
    """A fold's views and the solvers at work on them."""

    def __init__(self, features: FoldFeatures, seed: int) -> None:
        self._features, self._seed = features, seed
        self._views: dict[View, Prepared] = {}
        self.solvers: dict[tuple[type[Solver], View], tuple[Transform, Any]] = {}

    def solver(self, kind: type[Solver], view: View) -> tuple[Transform, Any]:
        if (kind, view) not in self.solvers:
            prepared = self._views.get(view) or self._features.prepare(view)
            if prepared.x_train.size <= _KEPT_CELLS:
                self._views[view] = prepared
            self.solvers[kind, view] = prepared.transform, kind(prepared, self._seed)
        return self.solvers[kind, view]


class HeldOut:
    """The scores of any solver's settings on the test rows of `splits`, in that order.

    A setting holds the solver's options and may add ``n_genes`` and ``scaling``. `identity` must
    cover all other arguments but `n_jobs`, as it heads each key in `memo`.
    """

    def __init__(
        self,
        table: Table,
        groups: np.ndarray | None,
        splits: Sequence[Split],
        *,
        gene_score: str,
        seed: int,
        memo: Memo,
        identity: str,
        n_jobs: int | None = None,
    ) -> None:
        self.rows = np.concatenate([split.test for split in splits])
        self.labels = table.labels[self.rows]
        self._table, self._groups, self._gene_score, self._seed = table, groups, gene_score, seed
        self._folds = [self._fold(*split) for split in splits]
        self._whole: dict[int, _Fold] = {}
        self._models: dict[str, tuple[Transform, Scorer]] = {}
        self._memo, self._identity = memo, identity
        self._n_jobs = n_jobs or 1  # not joblib's configured workers: solvers must stay here

    def scores(self, kind: type[Solver], settings: Sequence[Setting]) -> list[np.ndarray]:
        """For each setting, float32 scores of shape (len(self.rows), n_classes)."""
        keys = [self._key(kind, setting) for setting in settings]
        missing: dict[View, dict[str, Options]] = defaultdict(dict)
        for key, setting in zip(keys, settings, strict=True):
            if self._memo.get(key) is None:
                view, options = _divide(setting)
                missing[view][key] = options
        for view, batch in missing.items():
            # Out of bag is held out only if no group links rows and no label chose the columns.
            if kind is ForestSolver and self._groups is None and view.n_genes is None:
                results = [self._out_of_bag(key, view, options) for key, options in batch.items()]
            else:
                results = self._cross_validate((kind, view, list(batch.values())))
            for key, scores in zip(batch, results, strict=True):
                self._memo.put(key, scores.astype(np.float32))
        return [self._memo[key] for key in keys]

    def refit(
        self, kind: type[Solver], setting: Setting, max_rows: int | None = None
    ) -> tuple[Transform, Scorer]:
        """The setting's model on all rows, or on a stratified sample of `max_rows`."""
        key = self._key(kind, setting)
        if key not in self._models:
            view, options = _divide(setting)
            transform, solver = self._all_rows(max_rows).solver(kind, view)
            self._models[key] = transform, solver.model(options)
        return self._models[key]

    def release(self) -> None:
        """Free the solvers' working memory. Results stay."""
        for fold in (*self._folds, *self._whole.values()):
            fold.solvers.clear()

    def _cross_validate(self, task: Batch) -> list[np.ndarray]:
        units = map_units(_fold_scores, task, self._folds, n_jobs=self._n_jobs, prefer="threads")
        by_fold = [scores for _, scores in sorted(units, key=lambda unit: unit[0])]
        return [np.concatenate(parts) for parts in zip(*by_fold, strict=True)]

    def _out_of_bag(self, key: str, view: View, options: Options) -> np.ndarray:
        transform, solver = self._all_rows(None).solver(ForestSolver, view)
        model, scores = solver.with_out_of_bag(options)
        self._models[key] = transform, model
        return scores[self.rows]

    def _all_rows(self, max_rows: int | None) -> _Fold:
        rows = np.arange(len(self._table))
        size = min(max_rows or len(rows), len(rows))
        if size not in self._whole:
            sample = stratified_sample(rows, self._table.labels, size, self._seed)
            self._whole[size] = self._fold(sample, rows[:0])
        return self._whole[size]

    def _fold(self, train: np.ndarray, test: np.ndarray) -> _Fold:
        features = FoldFeatures(self._table, self._groups, train, test, self._gene_score)
        return _Fold(features, self._seed)

    def _key(self, kind: type[Solver], setting: Setting) -> str:
        return f"{self._identity}/{kind.name}/{sorted(setting.items())}"


def _fold_scores(task: Batch, fold: _Fold) -> list[np.ndarray]:
    kind, view, batch = task
    return fold.solver(kind, view)[1].held_out(batch)


def _divide(setting: Setting) -> tuple[View, Options]:
    options = dict(setting)
    return View(options.pop("n_genes", None), options.pop("scaling", "standard")), options
