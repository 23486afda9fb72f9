"""The interface of a family's solver: many settings on one prepared fold, sharing their work."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from covey.fitted import Scorer
from covey.folds._features import Prepared

Options = Mapping[str, Any]


class Solver:
    """Fits settings on one prepared fold. A result depends only on the fold, setting and seed."""

    name: ClassVar[str]  # heads the keys of its results in the store

    def __init__(self, fold: Prepared, seed: int) -> None:
        self.fold, self.seed = fold, seed

    def divided(self, train: np.ndarray, test: np.ndarray) -> Self:
        """The solver of a fold of its own training rows. It may share whatever reads no label."""
        fold = self.fold
        groups = None if fold.groups is None else fold.groups[train]
        sides = {"x_train": fold.x_train[train], "x_test": fold.x_train[test]}
        part = fold._replace(labels=fold.labels[train], groups=groups, **sides)
        return type(self)(part, self.seed)

    def model(self, options: Options) -> Scorer:
        raise NotImplementedError

    def held_out(self, batch: Sequence[Options]) -> list[np.ndarray]:
        """For each setting, the scores of the fold's test rows."""
        return [self.model(options).scores(self.fold.x_test) for options in batch]


class OutOfBagSolver(Solver):
    """One fit on all rows scores each of them, and so can stand in for the inner folds.

    A subclass gives either `with_out_of_bag`, or `model` and `out_of_bag`.
    """

    def model(self, options: Options) -> Scorer:
        return self._fit(options)[0]

    def out_of_bag(self, batch: Sequence[Options]) -> list[np.ndarray]:
        """For each setting, each training row's scores from the parts that never saw the row."""
        return [self._fit(options)[1] for options in batch]

    def with_out_of_bag(self, options: Options) -> tuple[Scorer, np.ndarray]:
        raise NotImplementedError

    @cached_property
    def _fits(self) -> dict[str, tuple[Scorer, np.ndarray]]:
        return {}

    def _fit(self, options: Options) -> tuple[Scorer, np.ndarray]:
        if (key := str(sorted(options.items()))) not in self._fits:
            self._fits[key] = self.with_out_of_bag(options)
        return self._fits[key]
