"""The usual unit of the outer loop: fit a procedure on some rows, and predict others."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone

from covey.data import Task
from covey.evaluation._outer import Outcome
from covey.evaluation._records import describe_held_out
from covey.folds import Memo, Results
from covey.models import (
    chosen_cut_off,
    describe,
    describe_signature,
    fit_task,
    fold_for,
    predict_by_panel_size,
    predict_rows,
)
from covey.stats import CutOff, decide_at


class Fit(NamedTuple):
    """Fit on `train` and predict `test`; with no `test`, hand back the fitted model instead.

    A `shuffle` gives each row the label of another. Such a unit keeps nothing but its predictions.
    The arrays are ``predicted`` and ``scores``, and the same for the untuned model, if any.
    """

    procedure: Any
    seed: int
    train: np.ndarray
    test: np.ndarray | None
    shuffle: np.ndarray | None = None
    with_importance: bool = False
    task: int = 0
    cut_off: CutOff | None = None  # for a procedure that sets none itself

    def shared_work(self) -> list[Any]:
        # Candidates are filed by their rows alone, so that another search finds them too.
        return [self.train] if self.shuffle is None else []

    def run(self, task: Task, memos: list[Memo]) -> Outcome:
        if self.test is None:
            model = fit_with_twin(self.procedure, task, *memos)[0]
            return Outcome({}, describe(model).as_record() | describe_signature(model, task), model)
        labelled = task if self.shuffle is None else task.with_labels_of(self.shuffle)
        training, X_test = fold_for(self.procedure, labelled, self.train, self.test)
        if self.shuffle is not None:
            model = fit_with_twin(self.procedure, training)[0]
            return Outcome(self._predicted(model, training, X_test)[0], {})
        model, untuned = fit_with_twin(self.procedure, training, *memos, with_untuned=True)
        arrays, decided = self._predicted(model, training, X_test)
        if untuned is not None:
            twins = self._predicted(untuned, training, X_test)[0]
            arrays |= {f"untuned_{name}": array for name, array in twins.items()}
        donors = training.X if self.with_importance else None
        labels = task.labels[self.test]
        held_out = describe_held_out(model, X_test, labels, task.outcome.classes, donors, self.seed)
        for size, scores in predict_by_panel_size(
            model, training, X_test, task.outcome.classes
        ).items():
            arrays |= {f"first_{size}_scores": scores, f"first_{size}_predicted": scores.argmax(1)}
            held_out.setdefault("panel_sizes", []).append(size)
        return Outcome(arrays, describe(model).as_record() | held_out | decided)

    def _predicted(self, model: Any, training: Task, X_test: Any) -> tuple[Results, dict[str, Any]]:
        """The arrays, and for the record any ``threshold`` that had to be chosen for them."""
        arrays = predict_rows(model, X_test, training.outcome.classes)
        if self.cut_off is None or training.outcome.positive is None:
            return arrays, {}
        threshold = chosen_cut_off(self.cut_off, model, training, self.seed)
        arrays["predicted"] = decide_at(arrays["scores"], training.outcome.positive, threshold)
        return arrays, {"threshold": threshold}


def fit_with_twin(
    procedure: Any, task: Task, memo: Memo | None = None, *, with_untuned: bool = False
) -> tuple[Any, Any]:
    """The fitted model and, where it tunes something and it is wanted, its untuned twin."""
    model = clone(procedure)
    # Only the parent may touch the store's file.
    for part in _parts_with_store(model):
        part.store = memo
    fitted = fit_task(model, task, with_untuned=with_untuned)
    for part in _parts_with_store(model):
        part.store = None
    return fitted


def own_store(procedure: Any) -> Any:
    """The store that was given to the procedure, or to a part of it."""
    return next((part.store for part in _parts_with_store(procedure) if part.store), None)


def _parts_with_store(estimator: Any) -> Iterator[Any]:
    """covey's estimators that take a store, among the settings and fitted parts of `estimator`."""
    waiting, seen = [estimator], set()
    while waiting:
        part = waiting.pop()
        if not isinstance(part, BaseEstimator | dict | list | tuple) or id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, BaseEstimator):
            is_ours = any(kind.__module__.startswith("covey.") for kind in type(part).__mro__)
            if is_ours and "store" in vars(part):
                yield part
            part = vars(part)
        waiting += part.values() if isinstance(part, dict) else part
