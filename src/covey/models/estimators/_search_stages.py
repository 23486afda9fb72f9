"""One fold's rows on their way through a pipeline, with each distinct step fitted once."""

from collections.abc import Mapping, Sequence, Set, Sized
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import get_tags, indexable

from covey._errors import CoveyError
from covey.data import take_rows
from covey.folds import Split
from covey.models.estimators._groups import groups_argument
from covey.models.estimators._search_candidates import Step
from covey.models.estimators._search_scoring import Scoring
from covey.models.estimators._search_svc import SharedSolver

# Larger outputs are quicker to compute again than to send to another process and back.
_MOST_BYTES_SENT = 4 * 2**20
_MOST_STAGES = 64


@dataclass(frozen=True)
class Problem:
    """What every fold of a search reads."""

    estimator: Any
    X: Any
    y: Any
    groups: Any
    fit_params: dict[str, Any]
    score_params: dict[str, Any]
    scoring: Scoring
    score_training_rows: bool
    raise_errors: bool
    sklearn_config: dict[str, Any]

    @property
    def stored_columns(self) -> list[str]:
        sides = ["test", "train"] if self.score_training_rows else ["test"]
        scores = [f"{side}_{name}" for side in sides for name in self.scoring.metrics]
        return ["fit_time", "score_time", "fast", *scores]

    def fit_keywords(self, step: Step, rows: np.ndarray) -> dict[str, Any]:
        """What a step's ``fit`` gets besides X and y."""
        prefix = "" if step.name is None else f"{step.name}__"
        own = {
            name.removeprefix(prefix): self._of_rows(value, rows)
            for name, value in self.fit_params.items()
            if name.startswith(prefix)
        }
        return groups_argument(step.estimator, take_rows(self.groups, rows)) | own

    def fit_on_all_rows(self, estimator: Any) -> None:
        estimator.fit(self.X, self.y, **groups_argument(estimator, self.groups) | self.fit_params)

    def score_keywords(self, rows: np.ndarray) -> dict[str, Any]:
        return {name: self._of_rows(value, rows) for name, value in self.score_params.items()}

    def _of_rows(self, value: Any, rows: np.ndarray) -> Any:
        if count_rows(value) != count_rows(self.X):
            return value
        return take_rows(list(value) if isinstance(value, Sequence) else indexable(value)[0], rows)


@dataclass
class Stage:
    """The rows after some steps: those to fit on, and those to score ("test", maybe "train")."""

    fitted: list[tuple[str | None, Any]]
    x_fit: Any
    x_scored: dict[str, Any]
    solver: SharedSolver | None = None
    n_bytes: int = field(init=False)

    def __post_init__(self) -> None:
        self.n_bytes = sum(map(_count_bytes, [self.x_fit, *self.x_scored.values()]))


class Stages:
    """The stages of one fold, of which those most recently used are kept between batches."""

    def __init__(self, split: Split, most_bytes: int) -> None:
        self.split = split
        self._most_bytes = most_bytes
        self._kept: dict[int | None, Stage] = {}
        self._labels: dict[str, Any] = {}

    def labels(self, problem: Problem) -> dict[str, Any]:
        """y on the "train" and the "test" rows."""
        if not self._labels:
            sides = self.split._asdict().items()
            self._labels = {side: take_rows(problem.y, rows) for side, rows in sides}
        return self._labels

    def scored_rows(self, problem: Problem) -> dict[str, np.ndarray]:
        train, test = self.split
        return {"test": test, "train": train} if problem.score_training_rows else {"test": test}

    def after(self, steps: tuple[Step, ...], problem: Problem) -> Stage:
        key = steps[-1].number if steps else None
        stage = self._kept.pop(key, None)
        if stage is None and steps:
            stage = self._apply(steps[-1], self.after(steps[:-1], problem), problem)
        self._kept[key] = stage or self._raw(problem)
        return self._kept[key]

    def trim(self, at_least: int = 0) -> None:
        while len(self._kept) > at_least and (
            len(self._kept) > _MOST_STAGES
            or sum(stage.n_bytes for stage in self._kept.values()) > self._most_bytes
        ):
            del self._kept[next(iter(self._kept))]

    def __getstate__(self) -> dict[str, Any]:
        small = {
            key: stage
            for key, stage in self._kept.items()
            if key is not None and stage.n_bytes <= _MOST_BYTES_SENT
        }
        return vars(self) | {"_kept": small}

    def _raw(self, problem: Problem) -> Stage:
        X = columns_for(problem.estimator, problem.X, self.split.train)
        scored = {side: take_rows(X, rows) for side, rows in self.scored_rows(problem).items()}
        return Stage([], take_rows(X, self.split.train), scored)

    def _apply(self, step: Step, before: Stage, problem: Problem) -> Stage:
        transformer = clone(step.estimator)
        x, y = private_copy(before.x_fit), private_copy(self.labels(problem)["train"])
        keywords = problem.fit_keywords(step, self.split.train)
        if hasattr(transformer, "fit_transform"):
            x = transformer.fit_transform(x, y, **keywords)
        else:
            x = transformer.fit(x, y, **keywords).transform(x)
        scored = {
            side: transformer.transform(private_copy(rows))
            for side, rows in before.x_scored.items()
        }
        return Stage([*before.fitted, (step.name, transformer)], x, scored)


def columns_for(estimator: Any, X: Any, train: np.ndarray) -> Any:
    """`X`; or, if it is a precomputed kernel or distances, its columns of the training rows."""
    if not (hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.pairwise):
        return X
    X = np.asarray(X) if not sparse.issparse(X) else X
    if X.ndim != 2 or X.shape[0] != X.shape[1]:
        raise CoveyError(
            f"X should be a square kernel matrix, a column for each row, not of shape {X.shape}."
        )
    return X[:, train]


def private_copy(x: Any) -> Any:
    """Rows that an estimator may overwrite, as one with ``copy=False`` does."""
    if isinstance(x, np.ndarray):
        return x.copy(order="K")
    return x.copy() if hasattr(x, "copy") else x


def count_rows(data: Any) -> int | None:
    """None for what has no rows, such as a number, a text or a dict of options."""
    if hasattr(data, "shape"):
        return data.shape[0] if data.shape else None
    return (
        len(data) if isinstance(data, Sized) and not isinstance(data, str | Mapping | Set) else None
    )


def _count_bytes(x: Any) -> int:
    return 8 * (x.nnz if sparse.issparse(x) else int(np.prod(getattr(x, "shape", len(x)))))
