"""The solver along an elastic net's path of penalties, for any outcome that names its loss."""

from collections.abc import Sequence
from functools import cache
from typing import Any, ClassVar

import numpy as np

from covey.fitted import Linear, Scorer
from covey.folds import Options, Prepared, Solver
from covey.learners import LassoPath, Loss, ladder, reference_inputs


class PathSolver(Solver):
    """Its options are an ``l1_ratio`` and one of its `alphas`. Covariates are not penalised."""

    # As in `ladder` and `LassoPath`.
    top: ClassVar[float] = 1.0
    per_halving: ClassVar[int] = 2
    tolerance: ClassVar[float] = 1e-8

    def __init__(self, fold: Prepared, seed: int) -> None:
        super().__init__(fold, seed)
        self._paths: dict[float, LassoPath] = {}

    def loss(self) -> Loss:
        raise NotImplementedError

    @classmethod
    @cache
    def alphas(cls, l1_ratio: float, weakest: float = 0.0) -> list[float]:
        """Falling penalties, down to the one whose L1 part is `weakest`."""
        steps = ladder(2.0**-12 / l1_ratio, l1_ratio, cls.per_halving, cls.top)
        return [alpha for alpha in steps.tolist() if alpha * l1_ratio >= weakest]

    def model(self, options: Options) -> Scorer:
        return self._linear(options)

    def _linear(self, options: Options) -> Linear:
        [step] = self._steps([options], options["l1_ratio"])
        return self._path(options["l1_ratio"]).model(step)

    def held_out(self, batch: Sequence[Options]) -> list[np.ndarray]:
        terms, scores = self._terms(self.fold.x_test), dict[int, np.ndarray]()
        for ratio in {options["l1_ratio"] for options in batch}:
            own = [at for at, options in enumerate(batch) if options["l1_ratio"] == ratio]
            steps = self._steps([batch[at] for at in own], ratio)
            scores.update(zip(own, self._path(ratio).scores(terms, steps), strict=True))
        return [scores[at] for at in range(len(batch))]

    def _terms(self, x: np.ndarray) -> np.ndarray:
        return x

    def _penalties(self) -> dict[str, Any]:
        fold = self.fold
        barred = reference_inputs(fold.transform.preprocessor, fold.x_train)
        return {"free": fold.is_covariate, "barred": barred}

    def _path(self, l1_ratio: float) -> LassoPath:
        if l1_ratio not in self._paths:
            terms, alphas = self._terms(self.fold.x_train), self.alphas(l1_ratio)
            self._paths[l1_ratio] = LassoPath(
                terms, self.loss(), alphas, l1_ratio, tolerance=self.tolerance, **self._penalties()
            )
        return self._paths[l1_ratio]

    def _steps(self, batch: Sequence[Options], l1_ratio: float) -> list[int]:
        wanted = [options["alpha"] for options in batch]
        return np.abs(np.subtract.outer(wanted, self.alphas(l1_ratio))).argmin(axis=1).tolist()


def free_terms(fold: Prepared, n_terms: int) -> np.ndarray:
    """A mask of the covariates, among terms of which the fold's inputs are the first."""
    is_free = np.zeros(n_terms, bool)
    if fold.is_covariate is not None:
        is_free[: len(fold.is_covariate)] = fold.is_covariate
    return is_free
