"""Scoring a batch of any estimator's settings on one fold, on the fast path where it applies."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.pipeline import Pipeline

from covey.models.estimators._search_candidates import Candidate, configured
from covey.models.estimators._search_stages import Problem, Stage, Stages, private_copy
from covey.models.estimators._search_svc import SharedSolver, StandIn, Unsupported, Variant

# The most decision values held at once.
_MOST_DECISIONS = 2**22


class Scores:
    """Results on one fold, a row per candidate.

    The columns are fit_time, score_time, fast (1 or 0), and test_ or train_ and a metric's name.
    A cell that was never written is NaN.
    """

    def __init__(self, n_candidates: int, stored: list[str]) -> None:
        self._n_candidates, self._stored = n_candidates, stored
        self.columns = {name: np.zeros(n_candidates) for name in ("fit_time", "score_time", "fast")}
        self.errors: dict[int, str] = {}

    @classmethod
    def recalled(cls, rows: list[np.ndarray], stored: list[str]) -> Self:
        scores = cls(len(rows), stored)
        scores.columns = dict(zip(stored, np.array(rows).T, strict=True))
        return scores

    def __iter__(self) -> Iterator[np.ndarray | None]:
        """For the store: each candidate's cells in the `stored` columns, or None if it failed."""
        rows = np.column_stack([self[name] for name in self._stored])
        return (None if at in self.errors else row for at, row in enumerate(rows))

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.columns:
            self.columns[name] = np.full(self._n_candidates, np.nan)
        return self.columns[name]


def score_fold(problem: Problem, stages: Stages, candidates: Sequence[Candidate]) -> Scores:
    """A search's work in the inner loop."""
    with config_context(**problem.sklearn_config):
        scores = _FoldScorer(problem, stages, candidates).run()
    stages.trim()
    return scores


class _FoldScorer:
    def __init__(self, problem: Problem, stages: Stages, candidates: Sequence[Candidate]) -> None:
        self._problem, self._stages, self._candidates = problem, stages, candidates
        self._scores = Scores(len(candidates), problem.stored_columns)
        self._y_fit = stages.labels(problem)["train"]
        scored = stages.scored_rows(problem).items()
        self._y = {side: stages.labels(problem)[side] for side, _ in scored}
        self._keywords = {side: problem.score_keywords(rows) for side, rows in scored}

    def run(self) -> Scores:
        by_steps: dict[tuple, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        by_siblings = defaultdict(list)
        for row, candidate in enumerate(self._candidates):
            by_siblings[candidate.siblings.last.number].append(row)
        for number, rows in by_siblings.items():
            steps = self._candidates[rows[0]].siblings.preprocessing
            by_steps[tuple(step.number for step in steps)][number] = rows
        # Sorted, settings that share their first steps follow each other.
        for numbers in sorted(by_steps):
            self._score_after_same_steps(list(by_steps[numbers].values()))
            self._stages.trim(at_least=len(numbers) + 1)
        return self._scores

    def _score_after_same_steps(self, sibling_rows: list[list[int]]) -> None:
        everyone = [row for rows in sibling_rows for row in rows]
        steps = self._candidates[everyone[0]].siblings.preprocessing
        with self._failing(everyone):
            with self._timing("fit_time", everyone):
                stage = self._stages.after(steps, self._problem)
            for rows in sibling_rows:
                for row in self._try_fast_path(stage, rows):
                    with self._failing([row]):
                        self._fit_and_score(stage, row)

    def _fit_and_score(self, stage: Stage, row: int) -> None:
        siblings, own = self._candidates[row]
        with self._timing("fit_time", [row]):
            estimator = configured(siblings.last.estimator, own)
            keywords = self._problem.fit_keywords(siblings.last, self._stages.split.train)
            estimator.fit(private_copy(stage.x_fit), private_copy(self._y_fit), **keywords)
        if siblings.last.name is not None and not self._problem.scoring.reads_predictions_only:
            estimator = Pipeline([*stage.fitted, (siblings.last.name, estimator)])
        with self._timing("score_time", [row]):
            for side, x in self._scorer_input(stage).items():
                self._score(estimator, private_copy(x), side, row)

    def _try_fast_path(self, stage: Stage, rows: list[int]) -> list[int]:
        """Score what the shared solver can, and return the rest.

        Any failure is left to the general path, which either succeeds or gives the true cause.
        """
        siblings = self._candidates[rows[0]].siblings
        if siblings.variant is None:
            return rows
        try:
            solver = self._solver(stage)
        except (Unsupported, ValueError, TypeError):
            return rows
        n_pairs = len(solver.classes) * (len(solver.classes) - 1) // 2
        size = max(_MOST_DECISIONS // (n_pairs * sum(map(len, self._y.values()))), 1)
        blocks = [rows[start : start + size] for start in range(0, len(rows), size)]
        while blocks:
            block = blocks.pop()
            try:
                self._solve_and_score(stage, solver, siblings.variant, block)
            except (Unsupported, ValueError, TypeError):
                if len(block) > 1:  # one bad setting must not send the others the slow way
                    blocks += [block[: len(block) // 2], block[len(block) // 2 :]]
        return [rows[index] for index in np.flatnonzero(self._scores["fast"][rows] == 0)]

    def _solver(self, stage: Stage) -> SharedSolver:
        if stage.solver is None:
            stage.solver = SharedSolver(stage.x_fit, self._y_fit, list(stage.x_scored.values()))
            stage.n_bytes = 2 * stage.n_bytes + 8 * len(self._y_fit) ** 2  # rows and distances
        return stage.solver

    def _solve_and_score(
        self, stage: Stage, solver: SharedSolver, variant: Variant, rows: list[int]
    ) -> None:
        with self._timing("fit_time", rows):
            changes = [self._candidates[row].own for row in rows]
            by_side = solver.decisions(variant, changes)
            served = solver.is_unique(variant, changes)
        with self._timing("score_time", rows):
            for side, decisions in zip(self._y, by_side, strict=True):
                predicted = variant.predictions(decisions, len(solver.classes))
                scoring, y = self._problem.scoring, self._y[side]
                plain = not self._keywords[side]
                if plain and (many := scoring.score_many(y, solver.classes, predicted, decisions)):
                    for name, values in many.items():
                        self._scores[f"{side}_{name}"][rows] = values
                    continue
                x = self._scorer_input(stage)[side]
                for index, row in enumerate(rows):
                    stand_in = StandIn(variant, solver.classes, x, decisions[index])
                    served[index] *= self._accepts(stand_in, x, side, row)
        self._scores["fast"][rows] = served

    def _accepts(self, stand_in: StandIn, x: Any, side: str, row: int) -> bool:
        with suppress(Exception):
            self._score(stand_in, x, side, row)
            return self._scores.errors.pop(row, None) is None
        return False

    def _scorer_input(self, stage: Stage) -> dict[str, Any]:
        if self._problem.scoring.reads_predictions_only:
            return stage.x_scored
        return self._stages.after((), self._problem).x_scored

    def _score(self, estimator: Any, x: Any, side: str, row: int) -> None:
        scores = self._problem.scoring.score(estimator, x, self._y[side], self._keywords[side])
        for name, score in scores.items():
            if isinstance(score, str):
                self._scores.errors.setdefault(row, f"{name}: {score.strip().splitlines()[-1]}")
            self._scores[f"{side}_{name}"][row] = np.nan if isinstance(score, str) else score

    @contextmanager
    def _timing(self, column: str, rows: list[int]) -> Iterator[None]:
        """Divide the time that shared work takes among those who share it."""
        start = time.perf_counter()
        yield
        self._scores[column][rows] += (time.perf_counter() - start) / len(rows)

    @contextmanager
    def _failing(self, rows: list[int]) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._problem.raise_errors:
                raise
            self._scores.errors |= dict.fromkeys(rows, f"{type(error).__name__}: {error}")
