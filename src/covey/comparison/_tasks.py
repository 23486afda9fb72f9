"""The data sets of a comparison, each with the outer folds that all models share."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from covey._errors import CoveyError, CoveyWarning
from covey._files import is_path
from covey._findings import OpenQuestions
from covey.comparison._contenders import Search
from covey.comparison._design import Design
from covey.data import Dataset, Task, make_task, read_table, task_of
from covey.evaluation import count_repeats, data_hash
from covey.folds import make_splits
from covey.learners import TableClassifier
from covey.models import family_named, training_set


class Fold(NamedTuple):
    """Only protocol A sets `validation` rows aside; the others split `train` again."""

    number: int
    train: np.ndarray
    test: np.ndarray
    validation: np.ndarray


@dataclass(frozen=True)
class SplitTask:
    """One data set. `repeats` holds the outer folds of each time that they were drawn."""

    name: str
    task: Task
    data_hash: str | None
    repeats: list[list[Fold]]

    @property
    def folds(self) -> list[Fold]:
        return [fold for repeat in self.repeats for fold in repeat]


def name_datasets(datasets: Any) -> dict[str, Any]:
    """A file goes by its name, or by its path where two names are alike."""
    if isinstance(datasets, Mapping):
        named = {str(name): given for name, given in datasets.items()}
    else:
        listed = datasets if _is_collection(datasets) else [datasets]
        names = [
            Path(Path(given).name.removesuffix(".gz")).stem if is_path(given) else f"data {number}"
            for number, given in enumerate(listed, 1)
        ]
        named = {}
        for name, given in zip(names, listed, strict=True):
            name = str(given) if is_path(given) and names.count(name) > 1 else name
            if name in named:
                raise CoveyError(f"The data set {name} is named twice. Give each once.")
            named[name] = given
    if not named:
        raise CoveyError("There is no data set to compare the models on. Give one or more.")
    return named


@contextmanager
def about(name: str) -> Iterator[None]:
    """Start each question, error and warning with the name of the data set."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CoveyWarning)
        try:
            yield
        except OpenQuestions as error:
            named = (replace(own, text=f"{name}: {own.text}") for own in error.questions)
            error.questions = tuple(named)
            raise
        except (ValueError, TypeError) as error:
            raise CoveyError(f"{name}: {error}") from error
    for warning in caught:
        warnings.warn(f"{name}: {warning.message}", warning.category, stacklevel=3)


def split_task(
    name: str,
    given: Any,
    contenders: dict[str, Any],
    design: Design,
    *,
    cv: Any,
    n_repeats: int,
    positive: Any,
) -> SplitTask:
    """Read and split one data set, and check that every model can take it."""
    with about(name):
        task = _task_of(given, positive, cv if isinstance(cv, int) and cv > 1 else 10)
        for finding in task.findings:
            advice = finding.worded().replace("--metric balanced_accuracy", "the balanced error")
            warnings.warn(advice, CoveyWarning, stacklevel=1)
        data = SplitTask(name, task, data_hash(task), _outer_folds(task, design, cv, n_repeats))
        _check_models(data, contenders)
    return data


def _is_collection(given: Any) -> bool:
    if not isinstance(given, list | tuple):
        return False
    return not given or any(is_path(part) or isinstance(part, Dataset | tuple) for part in given)


def _task_of(given: Any, positive: Any, n_folds: int) -> Task:
    if is_path(given):
        given = read_table(given)
    if isinstance(given, Dataset):
        return task_of(given, positive, to_compare=True, n_folds=n_folds)
    if isinstance(given, list | tuple) and len(given) in (2, 3):
        X, y, groups = (*given, None)[:3]
        X = np.asarray(X) if isinstance(X, list) else X
        try:
            return make_task(X, y, groups, positive, to_estimate=True, to_compare=True)
        except OpenQuestions as error:
            error.add_note("To answer, pass covey.read(frame, target=..., ...) as the data set.")
            raise
    raise CoveyError(
        "A data set is a path, a Dataset, (X, y) or (X, y, groups), but this has the type "
        f"{type(given).__name__}."
    )


def _outer_folds(task: Task, design: Design, cv: Any, n_repeats: int) -> list[list[Fold]]:
    n_repeats = count_repeats(cv, n_repeats, len(task.labels))
    splits = make_splits(
        cv,
        task.labels,
        task.groups,
        design.seed,
        n_repeats=n_repeats,
        announce=True,
        given=task.as_given,
    )
    n_folds = len(splits) // n_repeats
    if len(splits) < 2:
        raise CoveyError("Models cannot be compared on one split. Give cv two or more.")
    if design.protocol == "A" and not (isinstance(cv, Integral) and n_folds >= 3):
        raise CoveyError(
            "Protocol A needs a number of folds of at least 3, for training, validation and test."
        )
    folds = [Fold(at, train, test, test[:0]) for at, (train, test) in enumerate(splits)]
    repeats = [folds[start : start + n_folds] for start in range(0, len(folds), n_folds)]
    if design.protocol == "A":
        repeats = [list(map(_rotation, repeat, repeat[1:] + repeat[:1])) for repeat in repeats]
    task.outcome.check_folds(task.labels, [fold.train for repeat in repeats for fold in repeat])
    return repeats


def _rotation(fold: Fold, following: Fold) -> Fold:
    return fold._replace(train=np.setdiff1d(fold.train, following.test), validation=following.test)


def _check_models(data: SplitTask, contenders: dict[str, Any]) -> None:
    task = data.task
    estimators = [getattr(model, "estimator", None) for model in contenders.values()]
    if any(own is None or isinstance(own, TableClassifier) for own in estimators):
        training_set(task)
    n_rows = max(len(fold.train) for fold in data.folds)
    for name, model in contenders.items():
        if not isinstance(model, Search):
            model.check(task, n_rows)
            if model.estimator is not None and (fault := _unreadable(model.estimator, task.X)):
                raise CoveyError(
                    f"The model {name!r} cannot read {fault}. Put it at the end of a pipeline "
                    "that imputes and encodes the columns."
                )
            continue
        family_named(model.family).check_rows(n_rows)
        if task.groups is not None and min(_n_inner_groups(data)) < 2:
            raise CoveyError(
                f"The model {name!r} needs two groups in each training fold, to choose a setting. "
                "Use more folds, or collect more groups."
            )


def _n_inner_groups(data: SplitTask) -> Iterator[int]:
    assert data.task.groups is not None
    return (len(set(data.task.groups[np.r_[f.train, f.validation]])) for f in data.folds)


def _unreadable(estimator: Any, X: Any) -> str | None:
    """What a bare scikit-learn classifier would stop at. Of others too little is known."""
    options = estimator.get_params()
    is_bare = not any("__" in option or option == "categorical_features" for option in options)
    tags = get_tags(estimator)
    is_table = isinstance(X, pd.DataFrame | np.ndarray)
    is_known = type(estimator).__module__.startswith("sklearn.") and not tags.no_validation
    if not (is_table and is_bare and is_known):
        return None
    try:
        values = np.asarray(X, float)
    except (TypeError, ValueError):
        return "the columns that are not numbers"
    return "missing values" if np.isnan(values).any() and not tags.input_tags.allow_nan else None
