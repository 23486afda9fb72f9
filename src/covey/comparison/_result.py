"""What :func:`covey.compare` returns. Its document is a stored format: add, but never change."""

import json
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._files import PathLike, write_text
from covey.comparison import _tables
from covey.comparison._text import as_latex, as_text
from covey.data import csv_text
from covey.stats import Friedman, Nemenyi, friedman_test, nemenyi_test

FORMAT_VERSION = 1
FILE_NAME = "comparison.json"


class Comparison:
    """Models' errors on shared folds, and the tests between them. Print it for the tables.

    Errors are shares from 0 to 1, and means over the outer folds. Every table ends with a column
    ``protocol``, which reads ``"A (optimistic)"``, ``"B (optimistic)"`` or ``"C"``.

    Attributes
    ----------
    models, datasets : list of str
    optimistic : bool
        Whether the protocol let test rows take part in the choice of settings.
    table : DataFrame
        A line for each ``dataset`` and ``model``: ``validation_error`` and ``test_error``, their
        deviations over folds (``test_sd``) and over runs (``test_run_sd``), ``auc``,
        ``balanced_accuracy``, ``precision``, ``recall``, ``specificity``, ``f1``, ``n_settings``,
        ``seconds`` for one fold, and the range of the ``chosen`` values.
    folds : DataFrame
        The errors, AUC, settings and time of each ``dataset``, ``model``, ``fold`` and ``run``.
    pairs : DataFrame
        Corrected paired t-tests of the ``first`` model's error minus the ``second``'s on each
        ``dataset``: ``difference``, ``statistic``, ``p_value``, ``p_holm`` and, if that is below
        0.05, the ``winner``.
    standings : DataFrame
        Each ``model``'s ``wins``, ``ties`` and ``losses`` in those tests, and its ``mean_rank``.
    friedman, nemenyi : results of those tests in :mod:`covey.stats`, or None
        They need two data sets and two models.
    grids : DataFrame
        For each exhaustive grid, the minimum, median and maximum over its settings of both
        errors, and their ``correlation``.
    warnings : tuple of str
    """

    def __init__(self, document: dict[str, Any]) -> None:
        self._document = document
        self.models = [model["name"] for model in document["models"]]
        self.datasets = [dataset["name"] for dataset in document["datasets"]]
        self.optimistic = document["design"]["protocol"] != "C"
        self.warnings = tuple(document["warnings"])

    @cached_property
    def table(self) -> pd.DataFrame:
        return self._labelled(_tables.main_table(self._document))

    @cached_property
    def folds(self) -> pd.DataFrame:
        return self._labelled(_tables.fold_table(self._document))

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return self._labelled(_tables.pair_table(self._document))

    @cached_property
    def standings(self) -> pd.DataFrame:
        mean_ranks = self.friedman.mean_ranks if self.friedman else None
        return self._labelled(_tables.standings_table(self.models, self.pairs, mean_ranks))

    @cached_property
    def grids(self) -> pd.DataFrame:
        return self._labelled(_tables.grid_table(self._grid_errors))

    @cached_property
    def friedman(self) -> Friedman | None:
        return friedman_test(self._errors) if min(self._errors.shape) > 1 else None

    @cached_property
    def nemenyi(self) -> Nemenyi | None:
        return nemenyi_test(self._errors) if self.friedman else None

    def to_csv(self) -> str:
        """`table` as CSV that is safe to open in a spreadsheet."""
        return csv_text(self.table)

    def to_latex(self) -> str:
        """The tables for a paper. They need LaTeX's ``booktabs`` package."""
        return as_latex(self)

    def save(self, path: PathLike) -> None:
        """Write all the results to a JSON file, or to ``comparison.json`` in a folder."""
        write_text(_file(path), self._json())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read what :meth:`save` wrote, or the folder of ``covey compare``."""
        path = _file(path)
        try:
            document = json.loads(path.read_bytes())
            if is_known := document["format_version"] <= FORMAT_VERSION:
                comparison = cls(document)
                str(comparison)  # reads every part, so that damage shows here
        except OSError as error:
            raise CoveyError(f"Cannot read {path}: {error.strerror or error}.") from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise CoveyError(
                f"{path} is not a saved comparison, or is damaged. Run the comparison again."
            ) from error
        if not is_known:
            raise CoveyError(f"{path} was written by a newer covey. Upgrade covey to read it.")
        return comparison

    @property
    def _errors(self) -> np.ndarray:
        return self.table["test_error"].to_numpy().reshape(len(self.datasets), len(self.models))

    @property
    def _protocol(self) -> str:
        return self._document["design"]["protocol"] + " (optimistic)" * self.optimistic

    @cached_property
    def _grid_errors(self) -> dict[tuple[str, str], np.ndarray]:
        return _tables.grid_errors(self._document)

    def _json(self) -> str:
        return json.dumps(self._document, separators=(",", ":")) + "\n"

    def _labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(protocol=self._protocol)

    def __str__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return resolve_name("covey.report:render_comparison")(self, fragment=True)

    def __repr__(self) -> str:
        models, datasets = ", ".join(self.models), ", ".join(self.datasets)
        return f"<Comparison of {models} on {datasets}, protocol {self._protocol}>"


def _file(path: PathLike) -> Path:
    return Path(path, FILE_NAME) if Path(path).is_dir() else Path(path)
