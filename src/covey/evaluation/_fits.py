"""The usual unit of the outer loop: fit a procedure on some rows, and predict others."""

from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from covey.data import Task, take_rows
from covey.evaluation._importance import importance
from covey.evaluation._instability import probe_rows
from covey.evaluation._outer import UnitResult
from covey.folds import Memo, Results
from covey.models import (
    AnyProcedure,
    Procedure,
    Regression,
    describe,
    describe_signature,
    predict_by_panel_size,
    predict_fold,
    predict_rows,
    shareable,
    with_feature_shares,
)


class Fit(NamedTuple):
    """Fit on `train` and predict `test`; with no `test`, hand back the fitted model instead.

    A `shuffle` gives each row the label of another. Such a unit keeps nothing but its predictions.
    The arrays are those of ``predict_rows``; and under a prefix, the same for any untuned model,
    for the first few chosen columns and for a `rival`. A unit that is `examined` adds the columns'
    importance, and scores for the rows that all such units predict.
    """

    procedure: AnyProcedure
    seed: int
    train: np.ndarray
    test: np.ndarray | None
    shuffle: np.ndarray | None = None
    examined: bool = False
    rival: Regression | None = None
    task: int = 0

    def shared_work(self) -> list[Any]:
        # Candidates are filed by their rows alone, so that another search finds them too.
        return [self.train] if self.shuffle is None else []

    def run(self, task: Task, memos: list[Memo]) -> UnitResult:
        procedure, outcome = self.procedure, task.outcome
        if self.test is None:
            return self._on_all_rows(task, memos)
        labelled = task if self.shuffle is None else task.with_labels_of(self.shuffle)
        training, X_test = procedure.fold(labelled, self.train, self.test)
        if self.shuffle is not None:
            return UnitResult(predict_rows(procedure.fit_in_unit(training)[0], X_test, outcome), {})
        model, untuned = procedure.fit_in_unit(training, *memos, with_untuned=True)
        arrays, of_untuned, by_family = predict_fold(model, untuned, X_test, outcome)
        arrays |= _under("untuned", of_untuned)
        labels, record = task.labels[self.test], describe(model).as_record()
        if by_family:
            record["families"] = outcome.assessment.families(by_family, labels)
        if self.rival:
            arrays |= _under("rival", self.rival.ranking_of(training, X_test))
        if self.examined:
            probes = take_rows(task.X, probe_rows(task))
            arrays["probes"] = predict_rows(model, probes, outcome)["scores"]
            record |= importance(model, training, X_test, labels, self.seed)
        most = getattr(procedure.estimator or procedure, "max_features", None)
        for size, results in predict_by_panel_size(model, training, X_test, most).items():
            arrays |= _under(f"first {size}", results)
            record.setdefault("panel_sizes", []).append(size)
        return UnitResult(arrays, record)

    def _on_all_rows(self, task: Task, memos: list[Memo]) -> UnitResult:
        procedure = self.procedure
        model = with_feature_shares(procedure.fit_in_unit(task, *memos)[0], task)
        record = describe(model).as_record() | describe_signature(model, task)
        if not isinstance(procedure, Procedure):
            return UnitResult({}, record, model)
        if self.task == 0 and (found := procedure.coefficients(task)):  # and not the baseline's
            record["regression"] = asdict(found)
        return UnitResult({}, record, shareable(model, task))


def _under(prefix: str, results: Results) -> Results:
    return {f"{prefix}/{name}": array for name, array in results.items()}
