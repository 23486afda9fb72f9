"""A search's scores in the result store, one entry for each setting and fold."""

import time
from collections.abc import Hashable
from typing import Any

import numpy as np

from covey.folds import Problem, Split, configured, fingerprint
from covey.models._search_results import SearchResults
from covey.optimize import Setting, setting_key

# A commit takes longer than a quick unit of work, so results wait this long for company.
_COMMIT_SECONDS = 0.5


class StoredScores:
    """Finds and keeps the scores of whatever can be identified. Failures are not kept."""

    def __init__(self, store: Any, problem: Problem, splits: list[Split]) -> None:
        self._store, self._estimator = store, problem.estimator
        sides = ["test", "train"] if problem.score_training_rows else ["test"]
        self._columns = ["fit_time", "score_time", "fast"]
        self._columns += [f"{side}_{name}" for side in sides for name in problem.scoring.metrics]
        self._scope = fingerprint(
            "search",
            (problem.X, problem.y, problem.groups, problem.fit_params),
            (problem.scoring.metrics, self._columns),
            problem.sklearn_config["transform_output"],
        )
        self._memo = store.memo(self._scope)
        self._folds = [fingerprint(self._scope, *split) for split in splits]
        self._identities: list[str | None] = []
        self._estimators: dict[Hashable, str | None] = {}
        self._waiting: dict[str | None, np.ndarray] = {}
        self._committed_at = time.monotonic()

    def recall(self, results: SearchResults, rows: np.ndarray) -> np.ndarray:
        """Fill in what is known of new settings. Returns which (row, fold) cells were."""
        self._identities += [self._identify(results.settings[row]) for row in rows]
        known = np.zeros((len(rows), len(self._folds)), bool)
        for fold in range(len(self._folds)):
            found = [self._memo.get(self._key(row, fold)) for row in rows]
            known[:, fold] = [entry is not None for entry in found]
            if known[:, fold].any():
                entries = np.array([entry for entry in found if entry is not None])
                for name, values in zip(self._columns, entries.T, strict=True):
                    results[name][rows[known[:, fold]], fold] = values
        return known

    def keep(self, results: SearchResults, rows: np.ndarray, fold: int) -> None:
        kept = [row for row in rows.tolist() if self._key(row, fold)]
        kept = [row for row in kept if (row, fold) not in results.errors]
        if kept:
            entries = np.column_stack([results[name][kept, fold] for name in self._columns])
            keys = [self._key(row, fold) for row in kept]
            self._waiting.update(zip(keys, entries, strict=True))
        if time.monotonic() - self._committed_at > _COMMIT_SECONDS:
            self.commit()

    def commit(self) -> None:
        waiting, self._waiting = self._waiting, {}
        self._store.commit(self._scope, waiting)
        self._committed_at = time.monotonic()

    def _key(self, row: int, fold: int) -> str | None:
        return self._identities[row] and f"{self._folds[fold]}{self._identities[row]}"

    def _identify(self, setting: Setting) -> str | None:
        if self._scope is None:
            return None
        # Building an estimator for each C would take longer than the fast path's fits.
        plain = {n: v for n, v in setting.items() if type(v) is float and "timeout" not in n}
        rest = {name: value for name, value in setting.items() if name not in plain}
        key = setting_key(rest)
        if key not in self._estimators:
            self._estimators[key] = fingerprint(configured(self._estimator, rest))
        return self._estimators[key] and fingerprint(self._estimators[key], sorted(plain.items()))
