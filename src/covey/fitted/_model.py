"""The model that ``covey fit`` fits and saves, for any outcome."""

import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Protocol

import numpy as np
import pandas as pd

from covey._errors import CoveyError, CoveyWarning
from covey._findings import ask
from covey._storable import storable
from covey.data import (
    Abundances,
    Expected,
    Screened,
    as_pandas,
    counted,
    differences,
    frame_for,
    screened_predictions,
    tamed,
)
from covey.fitted._blend import Calibrates, Mixture
from covey.fitted._formula import Formula, Printed, linear_formula, on_cells
from covey.fitted._inputs import Panel
from covey.fitted._linear import Linear
from covey.fitted._schema import Encoded, Schema
from covey.runtime import one_thread

Results = dict[str, np.ndarray]


class Predictor(Protocol):
    """A `Mixture`, a `Formula` or a classic learner."""

    @property
    def used_columns(self) -> np.ndarray:
        """The positions of the columns on which the outputs depend."""

    def outputs(self, values: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        """An array of shape (n_rows, n_outputs), for encoded rows."""


class Link(Protocol):
    """An outcome's last step, from a predictor's outputs to what a user is told."""

    estimator: ClassVar[str]  # the scikit-learn estimator of this outcome, as "module:name"
    main_column: ClassVar[str]  # the one of `columns` that its ``predict`` returns

    def apply(self, outputs: np.ndarray, values: np.ndarray, /) -> Results:
        """The ``scores`` by which the model is assessed, and whatever else it says of each row."""

    def columns(self, results: Results, /) -> dict[str, np.ndarray]:
        """The results under the names that they have in a file of predictions."""

    def explained(self, results: Results, /) -> tuple[str, np.ndarray]:
        """The scale on which contributions add up: its name, and shape (n_rows, n_scores)."""

    def printed(self, formula: Formula, recalibration: Any, /) -> Printed:
        """For a model that is this `formula`."""


@storable("model")
@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model:
    """Encoded rows pass through the `predictor`, any `recalibration`, and the `link`.

    Attributes
    ----------
    names : list of str or None
        Those of all the columns that it was given, if they had names.
    abundances : Abundances or None
        How counts, intensities or proportions are treated, before all else.
    fences : array of shape (2, n_columns) or None
        The bounds of wild cells. A formula has none, and nor has a learner that keeps its own.
    recipe : dict
        How its table was read, and under "columns" what they looked like.
    options : dict
        The parameters of the estimator that would fit it again.
    searches, inner, panel
        What was tried in each family, on which inner folds, and the few columns that were chosen.
    importance : array of shape (n_columns,) or None
        Each column's share of a model of many.
    development : dict
        The size of its table, and the figures that ``covey fit`` reported.
    is_migrated : bool
        Whether it comes from a file of format 1 or 2, which kept single cells.
    row_marks : tuple
        By which its own patients are recognised. They are saved beside it, and never in its file.
    """

    outcome: Any
    names: list[str] | None
    schema: Schema
    abundances: Abundances | None = None
    fences: np.ndarray | None = None
    predictor: Predictor
    recalibration: Calibrates | None = None
    link: Link
    recipe: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    searches: dict[str, Any] = field(default_factory=dict)
    inner: dict[str, Any] = field(default_factory=dict)
    panel: Panel | None = None
    importance: np.ndarray | None = None
    development: dict[str, Any] = field(default_factory=dict)
    baseline: "Model | None" = None
    is_migrated: bool = False
    row_marks: tuple[Any, ...] = field(default=(), metadata={"is_stored": False})

    def predictions(self, X: Any, n_jobs: int | None = None) -> pd.DataFrame:
        """What ``covey predict`` says of each row of a user's table."""
        return self.screened(self.laid_out(X), n_jobs).table

    def screened(
        self, X: pd.DataFrame, n_jobs: int | None = None, known: Results | None = None
    ) -> Screened:
        """The same for rows that are `laid_out`, whose results may be `known` already."""

        def columns(rows: pd.DataFrame) -> pd.DataFrame:
            results = known if rows is X else None
            results = results or self.results(self.encode_as_fitted(rows), n_jobs)
            return pd.DataFrame(self.link.columns(results))

        return screened_predictions(X, self.expected, columns)

    def laid_out(self, X: Any) -> pd.DataFrame:
        """A table like that of training. A frame is read as ``covey predict`` reads a file."""
        X = as_pandas(X)
        is_read = "target" in self.recipe  # by covey's readers, and so may need their treatment
        if isinstance(X, pd.DataFrame) and self.names and (is_read or list(X) != self.names):
            X, findings = frame_for(self.expected, X)
            if self.is_of_a_study:
                ask(findings := [*findings, *differences(X, self.expected)])
            for finding in findings:
                warnings.warn(finding.worded("python", private=True), CoveyWarning, stacklevel=4)
        X = X if isinstance(X, pd.DataFrame) else np.asarray(X)
        if X.ndim != 2 or X.shape[1] != self.schema.n_columns:
            raise CoveyError(
                f"X has the shape {X.shape}, but the model takes rows of "
                f"{counted(self.schema.n_columns, 'column')}."
            )
        return X if isinstance(X, pd.DataFrame) else pd.DataFrame(X)

    def encode_as_fitted(self, X: pd.DataFrame | np.ndarray | Encoded) -> np.ndarray:
        """Rows that are `laid_out`, as numbers."""
        values = self.schema.encode(X)
        values = values if self.abundances is None else self.abundances.apply(values)
        return values if self.fences is None else tamed(values, self.fences)

    def outputs(self, values: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        with one_thread():
            outputs = self.predictor.outputs(values, n_jobs)
        return outputs if self.recalibration is None else self.recalibration.apply(outputs)

    def results(self, values: np.ndarray, n_jobs: int | None = None) -> Results:
        return self.link.apply(self.outputs(values, n_jobs), values)

    @property
    def labels(self) -> list[Any]:
        """The columns' names, or else their positions."""
        return self.names or list(range(self.schema.n_columns))

    @cached_property
    def used_columns(self) -> np.ndarray:
        return self.predictor.used_columns if self.panel is None else self.panel.columns

    @cached_property
    def used_features(self) -> list[Any]:
        """With those by which each sample is normalised."""
        labels, used = self.labels, self.used_columns
        if self.abundances is not None and np.isin(used, self.abundances.columns).any():
            used = np.union1d(used, self.abundances.reference_columns)
        return [labels[at] for at in used.tolist()]

    @cached_property
    def expected(self) -> Expected:
        expected = Expected.of_schema(self.schema, self.names, self.used_features, self.recipe)
        shares = (
            np.ones(self.schema.n_columns) if self.importance is None else self.importance.copy()
        )
        shares[[*self.schema.categories]] = 1
        importance = {expected.names[at]: float(shares[at]) for at in self.used_columns.tolist()}
        terms = self.predictor.terms if isinstance(self.predictor, Formula) else ()
        return replace(
            expected,
            abundances=self.abundances,
            importance=importance,
            logged=tuple(expected.names[own.column] for own in terms if own.shape == "log"),
            required=tuple(expected.names[own.column] for own in terms if own.needs_a_value),
        )

    @property
    def is_of_a_study(self) -> bool:
        """A model from an estimator's own ``fit`` predicts every row, as scikit-learn asks.

        So does one from an earlier release, as it always has.
        """
        return "metrics" in self.development and not self.is_migrated

    @cached_property
    def formula(self) -> Formula | None:
        """The predictor as a sum of terms, if it is one. Bounds on wild cells rule that out."""
        predictor, panel = self.predictor, self.panel
        if isinstance(predictor, Formula):
            return predictor
        if not isinstance(predictor, Mixture) or self.fences is not None or panel is None:
            return None
        member, *others = predictor.members
        if others or not isinstance(member.scorer, Linear):
            return None
        columns = np.r_[panel.covariates, panel.chosen].tolist()
        return linear_formula(
            member.transform, member.scorer, member.calibration, self.schema, columns
        )

    @cached_property
    def printed(self) -> Printed:
        """The formula for cells as a user has them, or as they are once normalised."""
        assert self.formula is not None
        formula = on_cells(self.formula.within(self.fences), self.abundances)
        return self.link.printed(formula, self.recalibration)


@storable("learner")
@dataclass(frozen=True)
class Learner:
    """A fitted classic learner or ensemble as a predictor. It reads only the `used_columns`."""

    estimator: Any
    used_columns: np.ndarray
    order: np.ndarray | None = None  # of the model's classes, among the estimator's sorted ones

    def outputs(self, values: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        own = values.take(self.used_columns, axis=1)
        names = getattr(self.estimator, "feature_names_in_", None)
        outputs = self.estimator.predict_proba(self.estimator.schema_.decode(own, names))
        return outputs if self.order is None else outputs[:, self.order]
