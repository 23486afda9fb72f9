"""One fold's rows as a learner's input. All that is learned comes from its training rows."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from covey.fitted import Transform
from covey.learners import (
    Scaling,
    Table,
    fit_preprocessor,
    input_sources,
    ranks_jointly,
)


class View(NamedTuple):
    """How many of the best columns to keep besides the covariates, and how to scale them.

    None keeps all, unranked.
    """

    n_genes: int | None = None
    scaling: Scaling = "standard"


class Prepared(NamedTuple):
    """A view of a fold. `is_covariate` masks the columns of `x_train`, if there are any such."""

    transform: Transform
    x_train: np.ndarray
    labels: np.ndarray
    n_classes: int
    x_test: np.ndarray
    groups: np.ndarray | None
    is_covariate: np.ndarray | None = None
    outcome: Any = None


@dataclass
class FoldFeatures:
    """Prepares views of a fold. Its columns are ranked on `train`, or else on `judged`."""

    table: Table
    outcome: Any
    groups: np.ndarray | None
    train: np.ndarray
    test: np.ndarray
    gene_score: str | None
    covariates: tuple[int, ...] = ()
    judged: np.ndarray | None = None
    _ranking: np.ndarray | None = None

    def best(self, count: int) -> np.ndarray:
        """The covariates and the best `count` other columns, in the order of the table."""
        table, method = self.table, str(self.gene_score)
        count = min(count, len(table.sizes) - len(self.covariates))
        if self._ranking is None or len(self._ranking) < count:
            rows = self.train if self.judged is None else self.judged
            depth = count if ranks_jointly(method) else len(table.sizes)
            self._ranking = self.outcome.learning.best_columns(
                table, rows, method, depth, self.covariates
            )
        return np.union1d(self._ranking[:count], np.array(self.covariates, int))

    def prepare(self, view: View) -> Prepared:
        table = self.table
        columns, kept = np.arange(len(table.sizes)), table.values
        if view.n_genes is not None and view.n_genes < len(columns):
            columns = self.best(view.n_genes)
            kept = kept.take(columns, axis=1)
        train, test = kept[self.train], kept[self.test]
        labels = table.labels[self.train]
        training = Table(train, table.sizes[columns], labels, table.n_classes)
        preprocessor = fit_preprocessor(training, view.scaling)
        is_covariate = np.isin(columns[input_sources(preprocessor)], self.covariates)
        return Prepared(
            Transform(columns, preprocessor),
            preprocessor.transform(train),
            labels,
            table.n_classes,
            preprocessor.transform(test),
            None if self.groups is None else self.groups[self.train],
            is_covariate if is_covariate.any() else None,
            self.outcome,
        )
