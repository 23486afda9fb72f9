"""A task as numbers, and its inner folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey.data import (
    Abundances,
    Task,
    Treatment,
    as_pandas,
    fenced,
    group_codes,
    listing,
    quoted,
    tamed,
)
from covey.fitted import Encoded, Model, Schema
from covey.folds import HeldOut, Memo, Split, make_splits, stratified_sample
from covey.learners import Table
from covey.models._batch_effects import evened_out
from covey.models._description import InnerFolds
from covey.models._family import Shape
from covey.models._omics import learn_abundances

# Settings are compared on at most so many rows on each side of an inner split.
MAX_TUNING_ROWS = 2500
ROWS_FOR_THREE_FOLDS = 3000


class Inner(NamedTuple):
    """A predictor's outputs for the training `rows` that inner folds held out, and their labels."""

    outputs: np.ndarray
    labels: np.ndarray
    rows: np.ndarray


@dataclass(frozen=True)
class TrainingSet:
    """`outcome` and `groups` are read afresh, so a fold is fitted like a table of its own.

    The wild cells of `table` are bounded by `fences`. `covariates` are the positions of the columns
    that every model keeps, and that no penalty shrinks.
    """

    task: Task
    encoded: Encoded
    table: Table
    outcome: Any
    groups: np.ndarray | None
    seed: int
    names: list[str] | None
    schema: Schema
    fences: np.ndarray
    covariates: tuple[int, ...] = ()
    abundances: Abundances | None = None

    @cached_property
    def strata(self) -> np.ndarray:
        return self.outcome.strata(self.table.labels)

    def cells(self) -> np.ndarray:
        """The table as numbers, with its wild cells as they are."""
        return self._values(self.encoded)

    def _values(self, X: pd.DataFrame | np.ndarray | Encoded) -> np.ndarray:
        values = self.schema.encode(X)
        return values if self.abundances is None else self.abundances.apply(values)

    def name_of(self, column: int) -> Any:
        return self.encoded.columns[column]

    def shape(self, selection: str, max_features: int | None = None) -> Shape:
        return Shape.of(self.table, selection, max_features, self.outcome.learning.ranking)

    def inner_splits(
        self, cv: Any, small_table_folds: int = 5, plenty: int = ROWS_FOR_THREE_FOLDS
    ) -> list[Split]:
        """Those of `cv`. By default more rows get fewer folds, which then estimate as well."""
        strata, seed = self.strata, self.seed
        if cv is not None:
            return make_splits(cv, strata, self.groups, seed, given=self.task.as_given)
        n_folds = 3 if len(strata) > plenty else 5 if len(strata) > 1000 else small_table_folds
        return [
            Split(*(stratified_sample(side, strata, MAX_TUNING_ROWS, seed) for side in split))
            for split in make_splits(n_folds, strata, self.groups, seed)
        ]

    def inner_design(self, splits: Sequence[Split], shape: Shape) -> InnerFolds:
        grouped = self.groups is not None
        return InnerFolds(n_folds=len(splits), grouped=grouped, selection=shape.gene_score)

    def held_out(
        self, splits: Sequence[Split], shape: Shape, memo: Memo | None = None, **options: Any
    ) -> HeldOut:
        options |= {"gene_score": shape.gene_score, "seed": self.seed, "memo": memo or Memo()}
        options["covariates"] = self.covariates
        return HeldOut(self.table, self.outcome, self.groups, splits, **options)

    def positions(self, columns: Any, role: str) -> tuple[int, ...]:
        """Where each of the named `columns` is. One may be given by its position."""
        if columns is None:
            return ()
        names: list[Any] = self.names or [*range(self.schema.n_columns)]
        positions = set()
        given = [columns] if np.ndim(columns) == 0 else list(columns)
        for name in (part for own in given for part in _names_in(own, names)):
            if name in names:
                positions.add(names.index(name))
            elif isinstance(name, Integral) and 0 <= int(name) < len(names):
                positions.add(int(name))
            else:
                raise CoveyError(
                    f"The {role} {quoted(name)} is not among the features, which are "
                    f"{listing(names, 10)}. Correct its name, or leave it out."
                )
        return tuple(sorted(positions))

    def with_unlabelled(self, X: Any) -> Self:
        """Add rows at the end, to be predicted. They get any labels, which must not be read."""
        values = np.vstack([self.table.values, tamed(self._values(as_table(X)), self.fences)])
        labels = self.table.labels[np.arange(len(values)) % len(self.table)]
        return replace(self, table=replace(self.table, values=values, labels=labels))

    def model(self, predictor: Any, **parts: Any) -> Model:
        """A model of these rows, which the outcome has yet to give its link."""
        own: dict[str, Any] = {
            "names": self.names,
            "schema": self.schema,
            "abundances": self.abundances,
            "fences": self.fences,
            "link": None,
        }
        return Model(outcome=self.outcome, predictor=predictor, **own | parts)


def training_set(
    task: Task,
    seed: int = 0,
    covariates: Any = None,
    omics: Treatment | Abundances | None = None,
    max_features: int | None = None,
) -> TrainingSet:
    """The task as covey's own models read it. What they cannot read is refused.

    `omics` are the steps to learn for a model of `max_features`, or those that one has learned.
    """
    X = as_table(task.X)
    X = X if isinstance(X, Encoded) else Encoded.of(X)
    outcome, labels = task.outcome.among(task.labels)
    schema, names = X.schema.pooled(X), X.columns
    values = schema.encode(X)
    is_named = set(map(type, names)) == {str} and len(set(names)) == len(names)
    table = Table(values, schema.sizes, labels, outcome.n_classes)
    groups = group_codes(task.groups, len(task))
    rows = TrainingSet(
        task,
        X,
        table,
        outcome,
        groups,
        seed,
        names if is_named else None,
        schema,
        np.empty((2, 0)),
    )
    rows = replace(rows, covariates=rows.positions(covariates, "covariate"))
    own = learn_abundances(rows, omics, max_features) if isinstance(omics, Treatment) else omics
    values = values if own is None else own.apply(values)
    values, fences = fenced(values, schema.sizes == 0)
    if task.batches is not None:
        columns = np.setdiff1d(np.flatnonzero(schema.sizes == 0), rows.covariates)
        values = evened_out(values, columns, task.batches, outcome.targets(labels))
    return replace(rows, table=replace(table, values=values), fences=fences, abundances=own)


def _names_in(word: Any, names: list[Any]) -> list[Any]:
    """Commas part names, unless a column has that very name."""
    is_list = isinstance(word, str) and word not in names
    return [part.strip() for part in word.split(",")] if is_list else [word]


def in_pandas(X: Any) -> Any:
    """An Arrow or polars table as a DataFrame, for covey's own models. Anything else stays."""
    return as_pandas(X.to_pandas() if hasattr(X, "column_names") else X)


def as_table(X: Any) -> pd.DataFrame | np.ndarray | Encoded:
    """A frame of any library as pandas', and all else as an array of numbers."""
    if isinstance(X, Encoded):
        return X
    X = in_pandas(X)
    if hasattr(X, "toarray"):
        raise CoveyError("covey's models take no sparse matrix. Pass X.toarray().")
    if not isinstance(X, pd.DataFrame):
        X = np.asarray(X, np.float64)
        if np.isinf(X).any():
            raise CoveyError(
                "X contains infinity. Replace it by NaN, which covey treats as missing."
            )
    if X.ndim != 2 or 0 in X.shape:
        raise CoveyError(f"X must be a table with rows and columns, but has the shape {X.shape}.")
    return X
