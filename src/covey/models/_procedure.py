"""The one way in which covey fits a model, whatever the outcome. It needs no scikit-learn."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from covey._choices import BLEND, REGRESSION, model_name
from covey._errors import CoveyError
from covey.data import Task, Treatment, take_rows, with_marks_of
from covey.fitted import Encoded, Model
from covey.folds import Memo, fixed_seed
from covey.learners import without_rows
from covey.models._feature_shares import with_feature_shares
from covey.models._learning import Method
from covey.models._training_set import as_table, training_set
from covey.models._tuning import TunedFamilies
from covey.models.regression._coefficients import coefficients_of
from covey.optimize import check_count, resolve_optimizer
from covey.results import Coefficients
from covey.runtime import one_thread
from covey.stats import CutOff

SELECTIONS = ("auto", "bss_wss", "tnom", "none")


class AnyProcedure(Protocol):
    """What the outer loop runs: a `Procedure`, or any scikit-learn `estimator` in that guise."""

    @property
    def estimator(self) -> Any: ...

    @property
    def metric(self) -> str | None: ...

    @property
    def cut_off(self) -> CutOff | None: ...

    @property
    def store(self) -> Any: ...

    def seeded(self, seed: int, cut_off: CutOff | None = None) -> Self:
        """With `seed` wherever none was given, and with the `cut_off` in place of its own."""

    def check(self, task: Task, n_rows: int = 0) -> None:
        """Refuse, before any work, what does not suit the task or so many training rows."""

    def describe(self, task: Task) -> dict[str, Any]:
        """Its part of ``procedure`` in ``summary.json``."""

    def prepared(self, task: Task) -> Task:
        """The task as its folds are best taken from."""

    def fold(self, task: Task, train: np.ndarray, test: np.ndarray) -> tuple[Task, Any]:
        """The training task, and the table to predict."""

    def fit_in_unit(
        self, task: Task, memo: Memo | None = None, *, with_untuned: bool = False
    ) -> tuple[Any, Any]:
        """The fitted model; and if asked, and if it tunes something, its untuned twin.

        Only the parent process may touch the store's file, so `memo` takes its place.
        """


@dataclass(frozen=True)
class Procedure:
    """How to fit. The fields are the options of ``CoveyClassifier``, which explains them."""

    model: str = BLEND
    metric: str | None = None
    cut_off: CutOff | None = None
    optimizer: Any = "auto"
    n_trials: int | None = None
    selection: str = "auto"
    max_features: int | None = None
    covariates: Any = None
    spline: Any = None
    log: Any = None
    reference: Any = None
    omics: Any = None
    cv: Any = None
    store: Any = None
    n_jobs: int | None = None
    random_state: Any = None

    estimator: ClassVar[None] = None

    def __post_init__(self) -> None:
        resolve_optimizer(self.optimizer)
        check_count("n_trials", self.n_trials)
        if self.selection not in SELECTIONS:
            raise CoveyError(
                f"There is no selection {self.selection!r}. Choose from {', '.join(SELECTIONS)}."
            )
        Treatment.of(self.omics)
        check_count("max_features", self.max_features)
        if self.max_features is not None and self.selection == "none":
            raise CoveyError(
                "A limit on the features needs a way to choose them, but selection is 'none'. "
                "Leave out one of the two."
            )

    def name(self, outcome: Any) -> str:
        """That of the model, as the outcome spells it."""
        return model_name(self.model, outcome.learning.model_names(), outcome.for_whom)

    def method(self, outcome: Any) -> Method:
        name = self.name(outcome)
        for option in "spline", "log", "reference":
            given = getattr(self, option)
            if name != REGRESSION and given is not None and np.size(given):
                raise CoveyError(
                    f"--{option} shapes the terms of a regression. Add --model {REGRESSION}, or "
                    "leave it out."
                )
        method = outcome.learning.method(replace(self, model=name))
        if Treatment.of(self.omics).kind != "none" and self.omics and not _treats_omics(method):
            raise CoveyError(
                f"The model {name} takes the features as they are. Choose the default or the "
                "lasso, or leave out the options for omics."
            )
        return method

    def seeded(self, seed: int, cut_off: CutOff | None = None) -> Self:
        own = seed if self.random_state is None else self.random_state
        return replace(self, random_state=own, cut_off=cut_off or self.cut_off)

    def check(self, task: Task, n_rows: int = 0) -> None:
        task.outcome.assessment.headline(self.metric)
        self.method(task.outcome).check(task, n_rows)
        if self.cut_off:
            task.outcome.learning.check_cut_off(self.cut_off, task.labels, "the table")

    def describe(self, task: Task) -> dict[str, Any]:
        rows = training_set(task, covariates=self.covariates)
        return {
            "estimator": task.outcome.learning.estimator_name,
            "model": self.name(task.outcome),
            "optimizer": type(resolve_optimizer(self.optimizer)).__name__.lower(),
            "n_trials": self.n_trials,
            "decision_rule": task.outcome.assessment.headline(self.metric).name,
            "selection": self.selection,
            "max_features": self.max_features,
            "covariates": [str(task.feature_names[at]) for at in rows.covariates],
            **self.method(task.outcome).describe(rows),
        }

    def coefficients(self, task: Task) -> Coefficients | None:
        """The unshrunk effects, if the model is a plain regression."""
        if self.name(task.outcome) != REGRESSION:
            return None
        return coefficients_of(training_set(task, fixed_seed(self.random_state)), self)

    def prepared(self, task: Task) -> Task:
        if hasattr(self.cv, "split"):  # which may read the user's own table
            return task
        X = as_table(task.X)
        return task if isinstance(X, Encoded) else replace(task, X=Encoded.of(X))

    def fold(self, task: Task, train: np.ndarray, test: np.ndarray) -> tuple[Task, Any]:
        return task.take(train), take_rows(task.X, test)

    def fit(self, task: Task) -> Model:
        """The finished model, which can be saved and can read other files."""
        self.check(task, len(task))
        ready = self.prepared(task)
        model = with_feature_shares(self.fit_in_unit(ready, self.store)[0], ready)
        return remembering(shareable(model, ready), task, self)

    def fit_in_unit(
        self, task: Task, memo: Any = None, *, with_untuned: bool = False
    ) -> tuple[Model, Model | None]:
        omics = Treatment.of(self.omics) if _treats_omics(self.method(task.outcome)) else None
        with one_thread():
            seed = fixed_seed(self.random_state)
            rows = training_set(task, seed, self.covariates, omics, self.max_features)
            method = replace(self, store=memo).method(rows.outcome)
            return method.fit(rows, with_untuned=with_untuned)


def _treats_omics(method: Method) -> bool:
    """A regression has the user's own terms, and a classic learner gives its published results."""
    return isinstance(method, TunedFamilies)


def shareable(model: Model, task: Task) -> Model:
    """With nothing of any one row."""
    rows = training_set(task, omics=model.abundances)
    with one_thread():
        return without_rows(model, rows.table.values, rows.strata, rows.groups)


def remembering(model: Model, task: Task, procedure: Procedure) -> Model:
    """With all that another file is read by and compared with."""
    return replace(
        with_marks_of(task, model),
        # A finished regression is the plain equation. A fold's must predict wild rows too.
        fences=None if procedure.name(task.outcome) == REGRESSION else model.fences,
        recipe=task.remembered(),
        development={"n_rows": len(task), **task.outcome.describe(task.labels)},
        options=task.outcome.learning.estimator_options(procedure),
    )
