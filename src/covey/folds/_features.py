"""One fold's rows as a learner's input. All that is learned comes from its training rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from covey._storable import storable
from covey.learners import Preprocessor, Scaling, Table, rank_columns


class View(NamedTuple):
    """How many of the best columns to keep (None for all, unranked), and how to scale them."""

    n_genes: int | None = None
    scaling: Scaling = "standard"


@storable("transform")
@dataclass(frozen=True)
class Transform:
    """A fitted view: the positions of the kept columns, and their preprocessing."""

    columns: np.ndarray
    preprocessor: Preprocessor

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return self.preprocessor.transform(values.take(self.columns, axis=1))

    @property
    def used_columns(self) -> np.ndarray:
        return self.columns[np.union1d(self.preprocessor.numeric, self.preprocessor.nominal)]


class Prepared(NamedTuple):
    """A view of a fold."""

    transform: Transform
    x_train: np.ndarray
    labels: np.ndarray
    n_classes: int
    x_test: np.ndarray
    groups: np.ndarray | None


@dataclass
class FoldFeatures:
    """Prepares views of a fold. Its columns are ranked once, whatever number is kept."""

    table: Table
    groups: np.ndarray | None
    train: np.ndarray
    test: np.ndarray
    gene_score: str | None

    @cached_property
    def ranking(self) -> np.ndarray:
        assert self.gene_score is not None
        return rank_columns(self.table, self.train, self.gene_score)

    def prepare(self, view: View) -> Prepared:
        table = self.table
        if view.n_genes is None:
            columns = np.arange(len(table.sizes))
            train, test = table.values[self.train], table.values[self.test]
        else:
            columns = np.sort(self.ranking[: view.n_genes])
            kept = table.values.take(columns, axis=1)
            train, test = kept[self.train], kept[self.test]
        labels = table.labels[self.train]
        training = Table(train, table.sizes[columns], labels, table.n_classes)
        preprocessor = Preprocessor.fit(training, view.scaling)
        return Prepared(
            Transform(columns, preprocessor),
            preprocessor.transform(train),
            labels,
            table.n_classes,
            preprocessor.transform(test),
            None if self.groups is None else self.groups[self.train],
        )
