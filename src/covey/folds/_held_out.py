"""Candidates' held-out scores on fixed inner folds, each computed once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from covey.fitted import Scorer, Transform
from covey.folds._features import FoldFeatures, Prepared, View
from covey.folds._inner import InnerLoop
from covey.folds._solvers import Options, OutOfBagSolver, Solver
from covey.folds._splits import Split, stratified_sample
from covey.folds._store import Memo
from covey.learners import Table

Setting = Mapping[str, Any]

# Larger views are prepared again when they are needed, with the same result.
_KEPT_CELLS = 250_000
# In a larger table preparing is a small part of the work, and each scaling takes much memory.
_MOST_SHARED_ROWS, _MOST_SHARED_CELLS = 5000, 3_000_000


class _Fold:
    """A fold's views and the solvers at work on them.

    Given the `whole` table's fold, it divides that one's solvers wherever no column is selected.
    """

    def __init__(
        self,
        features: FoldFeatures,
        seed: int,
        whole: "_Fold | None" = None,
        kept_cells: int = _KEPT_CELLS,
    ) -> None:
        self._features, self._seed, self._whole = features, seed, whole
        self._kept_cells = kept_cells
        self._views: dict[View, Prepared] = {}
        self.solvers: dict[tuple[type[Solver], View], tuple[Transform, Any]] = {}

    def solver(self, kind: type[Solver], view: View) -> tuple[Transform, Any]:
        if view.n_genes and view.n_genes >= len(self._features.table.sizes):
            view = view._replace(n_genes=None)
        if (kind, view) not in self.solvers:
            self.solvers[kind, view] = self._new_solver(kind, view)
        return self.solvers[kind, view]

    def _new_solver(self, kind: type[Solver], view: View) -> tuple[Transform, Any]:
        if self._whole and view.n_genes is None:
            transform, solver = self._whole.solver(kind, view)
            return transform, solver.divided(self._features.train, self._features.test)
        prepared = self._views.get(view) or self._features.prepare(view)
        if prepared.x_train.size <= self._kept_cells:
            self._views[view] = prepared
        return prepared.transform, kind(prepared, self._seed)


class HeldOut:
    """The scores of any solver's settings on the test rows of `splits`, in that order.

    A setting holds the solver's options and may add ``n_genes`` and ``scaling``. `identity` must
    cover all other arguments but `n_jobs` and `calibrates`, as it heads each key in `memo`.
    `shares_scaling` lets the folds impute and scale as the whole table does, which reads no label.
    It is only for a table of training rows.
    """

    def __init__(
        self,
        table: Table,
        outcome: Any,
        groups: np.ndarray | None,
        splits: Sequence[Split],
        *,
        gene_score: str | None,
        seed: int,
        memo: Memo,
        covariates: tuple[int, ...] = (),
        calibrates: bool = True,
        shares_scaling: bool = False,
        identity: str = "",
        n_jobs: int | None = None,
    ) -> None:
        self._table, self._outcome, self._groups, self._seed = table, outcome, groups, seed
        self._sibling = partial(
            HeldOut,
            gene_score=gene_score,
            seed=seed,
            memo=memo,
            covariates=covariates,
            calibrates=calibrates,
            n_jobs=n_jobs,
        )
        self._features = partial(
            FoldFeatures, table, outcome, groups, gene_score=gene_score, covariates=covariates
        )
        self._judge = outcome.learning.calibrator if calibrates else outcome.learning.as_fitted
        self._whole: dict[int, _Fold] = {}
        self._models: dict[str, tuple[Transform, Scorer]] = {}
        self._calibrations: dict[str, tuple[np.ndarray, Any, float]] = {}
        self._memo = memo
        self._n_jobs = n_jobs or 1  # not joblib's configured workers: solvers must stay here
        is_small = len(table) <= _MOST_SHARED_ROWS and table.values.size <= _MOST_SHARED_CELLS
        whole = self._all_rows(None) if shares_scaling and is_small else None
        self._folds = [_Fold(self._features(*split), seed, whole) for split in splits]
        self._use(splits, f"{identity}/shared" if whole else identity)

    def _use(self, splits: Sequence[Split], identity: str) -> None:
        self._splits, self._identity = splits, identity
        self.rows = np.concatenate([split.test for split in splits])
        self.labels = self._table.labels[self.rows]
        self._calibrator = self._judge(self.labels)
        self._loop = InnerLoop(splits, partial(_numbered, self._folds))

    def scores(self, kind: type[Solver], settings: Sequence[Setting]) -> list[np.ndarray]:
        """For each setting, float32 scores with a line for each of `rows`."""
        keys = [self._key(kind, setting) for setting in settings]
        missing: dict[View, dict[str, Options]] = defaultdict(dict)
        for key, setting in zip(keys, settings, strict=True):
            if self._memo.get(key) is None:
                view, options = _divide(setting)
                missing[view][key] = options
        for view, batch in missing.items():
            # Out of bag is held out only if no group links rows and no label chose the columns.
            if issubclass(kind, OutOfBagSolver) and self._groups is None and view.n_genes is None:
                solver = self._all_rows(None).solver(kind, view)[1]
                results = [own[self.rows] for own in solver.out_of_bag(list(batch.values()))]
            else:
                results = self._cross_validate(kind, view, list(batch.values()))
            for key, scores in zip(batch, results, strict=True):
                self._memo.put(key, scores.astype(np.float32))
        return [self._memo[key] for key in keys]

    def calibrated(
        self, kind: type[Solver], settings: Sequence[Setting]
    ) -> list[tuple[np.ndarray, Any, float]]:
        """For each setting its scores, their calibration, and the loss that judges it."""
        keys = [self._key(kind, setting) for setting in settings]
        for key, scores in zip(keys, self.scores(kind, settings), strict=True):
            if key not in self._calibrations:
                calibration, loss = self._calibrator(scores)
                self._calibrations[key] = scores, calibration, loss
        return [self._calibrations[key] for key in keys]

    def among_commonest(self, n_classes: int | None) -> "HeldOut":
        """The same folds with only the rows of so many classes, for comparing settings."""
        if n_classes is None:
            return self
        labels = self._table.labels
        counts = np.bincount(labels, minlength=self._table.n_classes)
        places = np.argsort(np.argsort(-counts, kind="stable"))[labels]
        sides = ([side[places[side] < n_classes] for side in split] for split in self._splits)
        splits = [Split(train, test) for train, test in sides if len(train) and len(test)]
        if not splits:  # a user's own may test only rare classes
            return self
        outcome, labels = self._outcome.among(np.minimum(places, n_classes - 1))
        table = replace(self._table, labels=labels, n_classes=n_classes)
        identity = f"{self._identity}/{n_classes}"
        return self._sibling(table, outcome, self._groups, splits, identity=identity)

    def first_folds(self, n_rows: int | None) -> "HeldOut":
        """As few of the folds as hold out `n_rows`, to compare settings on. Work is shared."""
        counts = np.cumsum([len(split.test) for split in self._splits])
        n_folds = int(counts.searchsorted(n_rows or np.inf)) + 1
        if n_folds >= len(self._splits):
            return self
        fewer = copy(self)
        fewer._use(self._splits[:n_folds], f"{self._identity}/first {n_folds}")
        return fewer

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
        """Free the inner folds' working memory. Results stay, and the solvers on all rows."""
        for fold in *self._folds, *self._loop.folds.values():
            fold.solvers.clear()

    def _cross_validate(self, kind: type[Solver], view: View, batch: list[Options]) -> list[Any]:
        by_setting = self._loop.run(
            _fold_scores, (kind, view), batch, n_jobs=self._n_jobs, prefer="threads"
        )
        return [np.concatenate(by_fold) for by_fold in by_setting]

    def _all_rows(self, max_rows: int | None) -> _Fold:
        rows = np.arange(len(self._table))
        size = min(max_rows or len(rows), len(rows))
        if size not in self._whole:
            strata = self._outcome.strata(self._table.labels)
            sample = stratified_sample(rows, strata, size, self._seed)
            # All rows rank the columns, so that every family of a blend reads the same ones.
            features = self._features(sample, rows[:0], judged=rows)
            self._whole[size] = _Fold(features, self._seed, kept_cells=_MOST_SHARED_CELLS)
        return self._whole[size]

    def _key(self, kind: type[Solver], setting: Setting) -> str:
        return f"{self._identity}/{kind.name}/{sorted(setting.items())}"


def _numbered(folds: list[_Fold], number: int, split: Split) -> _Fold:
    return folds[number]


def _fold_scores(how: tuple[type[Solver], View], fold: _Fold, batch: list[Options]) -> Any:
    return fold.solver(*how)[1].held_out(batch)


def _divide(setting: Setting) -> tuple[View, Options]:
    options = dict(setting)
    return View(options.pop("n_genes", None), options.pop("scaling", "standard")), options
