"""The scores of a search's settings on every fold, and ``cv_results_`` made from them."""

import warnings
from collections import Counter
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.exceptions import FitFailedWarning

from covey._errors import CoveyError, CoveyWarning
from covey.models.estimators._search_scores import Scores
from covey.optimize import Setting, is_number

_CAUSES_SHOWN = 3


class FailedSettingsWarning(CoveyWarning, FitFailedWarning):
    """Also scikit-learn's warning, so that filters written for GridSearchCV go on working."""


class WrongTypeError(CoveyError, TypeError):
    """Every setting failed, for a cause that the estimator itself reports as a TypeError."""


class SearchResults:
    """Columns of shape (n_settings, n_folds), named as in `Scores`."""

    def __init__(self, n_folds: int) -> None:
        self.n_folds = n_folds
        self.n_batches = 0
        self.settings: list[Setting] = []
        self.columns: dict[str, np.ndarray] = {}
        self.errors: dict[tuple[int, int], str] = {}

    def extend(self, settings: list[Setting]) -> np.ndarray:
        """Make room for new settings, and return their rows."""
        self.settings += settings
        self.n_batches += 1
        blank = np.full((len(settings), self.n_folds), np.nan)
        self.columns = {name: np.vstack([old, blank]) for name, old in self.columns.items()}
        return np.arange(len(self.settings) - len(settings), len(self.settings))

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.columns:
            self.columns[name] = np.full((len(self.settings), self.n_folds), np.nan)
        return self.columns[name]

    def record(self, rows: np.ndarray, fold: int, scores: Scores) -> None:
        for name, values in scores.columns.items():
            self[name][rows, fold] = values
        self.errors |= {(int(rows[index]), fold): text for index, text in scores.errors.items()}

    def reorder(self, order: np.ndarray) -> None:
        self.settings = [self.settings[row] for row in order]
        self.columns = {name: column[order] for name, column in self.columns.items()}
        new_row = np.argsort(order).tolist()
        self.errors = {(new_row[row], fold): text for (row, fold), text in self.errors.items()}

    @property
    def metrics(self) -> list[str]:
        return [name.removeprefix("test_") for name in self.columns if name.startswith("test_")]

    @property
    def path(self) -> str:
        fast = self["fast"].astype(bool)
        failed = np.zeros_like(fast)
        for cell in self.errors:
            failed[cell] = True
        return "general" if not fast.any() else "fast" if (fast | failed).all() else "mixed"

    def means(self, metric: str) -> np.ndarray:
        """NaN for a setting that failed on any fold."""
        if metric not in self.metrics:
            return np.full(len(self.settings), np.nan)
        return self[f"test_{metric}"].mean(axis=1)

    def report_failures(self, metric: str, fit_params: list[str]) -> None:
        """One warning for all the settings that failed, or an error if none is left."""
        unscored = np.isnan(self.means(metric))
        causes = dict.fromkeys(np.flatnonzero(unscored).tolist(), "The score was NaN on a fold.")
        causes |= {row: self.errors[row, fold] for row, fold in sorted(self.errors, reverse=True)}
        if unscored.all():
            given = f", fitted with {', '.join(fit_params)}" if fit_params else ""
            raise (WrongTypeError if causes[0].startswith("TypeError") else CoveyError)(
                f"All {len(causes)} settings failed; error_score='raise' shows where. "
                f"The first was {self.settings[0]}{given}:\n{causes[0]}"
            )
        if causes:
            examples = {cause: self.settings[row] for row, cause in sorted(causes.items())[::-1]}
            lines = [
                f"{count} such as {examples[cause]}: {cause}"
                for cause, count in Counter(causes.values()).most_common(_CAUSES_SHOWN)
            ]
            summary = f"{len(causes)} of {len(self.settings)} settings failed or scored NaN."
            warnings.warn("\n".join([summary, *lines]), FailedSettingsWarning, stacklevel=3)

    def cv_results(self, error_score: Any) -> dict[str, Any]:
        """The table that GridSearchCV would give."""
        table: dict[str, Any] = {}
        for name in ("fit_time", "score_time"):
            table |= _mean_and_deviation(name, self[name])
        for name in dict.fromkeys(name for setting in self.settings for name in setting):
            table[f"param_{name}"] = self._parameter_column(name)
        table["params"] = self.settings
        for metric in self.metrics:
            for name in filter(self.columns.__contains__, [f"test_{metric}", f"train_{metric}"]):
                scores = self[name].copy()
                for cell in self.errors:
                    scores[cell] = error_score if np.isnan(scores[cell]) else scores[cell]
                table |= {f"split{fold}_{name}": scores[:, fold] for fold in range(self.n_folds)}
                table |= _mean_and_deviation(name, scores)
                if name.startswith("test_"):
                    table[f"rank_{name}"] = _ranks(self.means(metric))
        return table

    def _parameter_column(self, name: str) -> np.ma.MaskedArray:
        rows = [row for row, setting in enumerate(self.settings) if name in setting]
        values = [self.settings[row][name] for row in rows]
        numeric = all(map(is_number, values))
        given = np.array(values) if numeric else np.fromiter(values, object, len(values))
        column = np.ma.masked_all(len(self.settings), given.dtype)
        column[rows] = given
        return column


def _mean_and_deviation(name: str, values: np.ndarray) -> dict[str, np.ndarray]:
    with np.errstate(invalid="ignore"):  # infinite scores have no deviation
        return {f"mean_{name}": values.mean(axis=1), f"std_{name}": values.std(axis=1)}


def _ranks(means: np.ndarray) -> np.ndarray:
    """Failed settings come last, whatever `error_score` shows for them."""
    scored = ~np.isnan(means)
    ranks = np.full(len(means), scored.sum() + 1, np.int32)
    ranks[scored] = rankdata(-means[scored], method="min")
    return ranks
