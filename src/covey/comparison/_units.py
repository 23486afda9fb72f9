"""The units of a comparison: one family, or one estimator, on a data set's outer fold."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from covey._errors import CoveyError
from covey.comparison._contenders import Search
from covey.comparison._design import Design
from covey.comparison._judging import SearchRun, fold_record, judge
from covey.comparison._searches import Searches
from covey.comparison._tasks import Fold, SplitTask
from covey.data import Task
from covey.evaluation import UnitResult, as_json
from covey.folds import Memo
from covey.models import describe, predict_rows


class Team(NamedTuple):
    """One estimator on one fold; or one family's searches on folds that share their choices.

    Its record has, under ``models``, each member's list of the folds' records.
    """

    task: int
    dataset: str
    folds: list[Fold]
    members: dict[str, Any]
    design: Design | None = None  # which governs searches alone

    @property
    def name(self) -> str:
        name, first = next(iter(self.members.items()))
        return first.family if self.design else name

    def shared_work(self) -> list[Any]:
        """All that a setting's figures depend on. Other optimizers, runs and protocols share it."""
        if (design := self.design) is None:
            return []
        rules = design.published, design.n_inner_folds, design.selection, design.seed
        return [("compare", fold, self.name, rules) for fold in self.folds]

    def run(self, task: Task, memos: list[Memo]) -> UnitResult:
        try:
            if self.design:
                searches = Searches(task, self.folds, memos, self.name, self.design)
                records = searches.records(list(self.members.values()))
            else:
                records = [[fold_record([_fit(self.members[self.name], task, *self.folds)])]]
        except (ValueError, TypeError, ArithmeticError) as error:
            raise CoveyError(f"{self.dataset}: the model {self.name!r} failed. {error}") from error
        return UnitResult({}, {"models": as_json(dict(zip(self.members, records, strict=True)))})


def make_teams(
    datasets: Sequence[SplitTask], contenders: dict[str, Any], design: Design
) -> list[Team]:
    families: dict[str, dict[str, Search]] = defaultdict(dict)
    estimators = []
    for name, contender in contenders.items():
        if isinstance(contender, Search):
            families[contender.family][name] = contender
        else:
            estimators.append({name: contender})
    teams = []
    for at, data in enumerate(datasets):
        singly = [[fold] for fold in data.folds]
        together = singly if design.protocol == "C" else data.repeats
        teams += [Team(at, data.name, folds, one) for folds in singly for one in estimators]
        for members in families.values():
            teams += [Team(at, data.name, folds, members, design) for folds in together]
    # Every model meets every data set early, so that one which cannot be fitted stops all at once.
    return sorted(teams, key=lambda team: team.folds[0].number)


def _fit(procedure: Any, task: Task, fold: Fold) -> SearchRun:
    training, X_test = procedure.fold(task, fold.train, fold.test)
    start = time.perf_counter()
    model = procedure.fit_in_unit(training)[0]
    seconds = time.perf_counter() - start
    found = predict_rows(model, X_test, task.outcome)
    shares = np.eye(len(task.outcome.classes))[found["predicted"]]
    test = judge(task.labels[fold.test], shares, found["scores"], task.outcome.positive)
    own = describe(model)
    accuracy = own.inner_accuracy if procedure.metric in (None, "accuracy") else np.nan
    return SearchRun(1 - accuracy, own.n_settings, seconds, dict(own.chosen or {}), test)
