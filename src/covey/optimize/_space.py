"""A search space: named settings on one side, points of the unit cube on the other."""

import math
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from covey._errors import CoveyError
from covey.optimize._parameters import (
    ABSENT,
    LONGEST_LISTING,
    Parameter,
    Unordered,
    read_parameter,
    token,
)

Setting = dict[str, Any]


class Space:
    """The settings that a dict, or a list of dicts, of lists and SciPy distributions allows.

    Each dict is a branch with coordinates of its own, and the choice of branch is unordered.
    `ladder` names a parameter whose higher values are fitted by way of its lower ones, as an SVM's
    C is, so that settings which differ in nothing else share their work.
    """

    def __init__(
        self,
        distributions: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        ladder: str | None = None,
    ) -> None:
        self._ladder = ladder
        branches = [distributions] if isinstance(distributions, Mapping) else distributions
        if not (isinstance(branches, Sequence) and branches and all(map(_is_branch, branches))):
            raise CoveyError(
                "A search space is a dict from parameter names to lists or distributions, or a "
                f"list of such dicts, not {distributions!r}."
            )
        self.branches: list[dict[str, Parameter]] = [
            {name: read_parameter(name, branch[name]) for name in sorted(branch)}
            for branch in branches
        ]
        self._choice = Unordered(range(len(self.branches)))
        self._sizes = [math.prod(p.size for p in branch.values()) for branch in self.branches]
        # Settings that two branches share are counted twice here, and once in `size`.
        self.n_indices: Any = sum(self._sizes)
        self._columns: list[dict[str, slice]] = [{} for _ in branches]
        end = self._choice.n_coordinates
        for branch, columns in zip(self.branches, self._columns, strict=True):
            for name, parameter in branch.items():
                columns[name] = slice(end, end := end + parameter.n_coordinates)
        self.n_coordinates = max(end, 1)
        self.is_uniform = all(p.is_uniform for branch in self.branches for p in branch.values())

    @cached_property
    def size(self) -> float:
        """The number of distinct settings; infinite if any parameter is continuous."""
        if len(self.branches) > 1 and self.n_indices <= LONGEST_LISTING:
            return len(set(map(setting_key, self)))
        return self.n_indices

    def __iter__(self) -> Iterator[Setting]:
        """The settings of a finite space, in GridSearchCV's order."""
        for branch in self.branches:
            for values in product(*(parameter.values for parameter in branch.values())):
                yield dict(zip(branch, values, strict=True))

    def at(self, index: int) -> Setting:
        """The setting that iteration gives at `index`."""
        for branch, size in zip(self.branches, self._sizes, strict=True):
            if index < size:
                setting = dict.fromkeys(branch)
                for name, parameter in reversed(branch.items()):
                    index, position = divmod(index, len(parameter.values))
                    setting[name] = parameter.values[position]
                return setting
            index -= int(size)
        raise IndexError(index)

    def decode(self, points: np.ndarray) -> list[Setting]:
        """The setting nearest to each row of `points`."""
        chosen = self._choice.decode(points[:, : self._choice.n_coordinates])
        settings: list[Setting] = [{} for _ in chosen]
        for number, branch in enumerate(self.branches):
            rows = [row for row, choice in enumerate(chosen) if choice == number]
            own_points = points if len(rows) == len(points) else points[rows]
            for name, parameter in branch.items():
                coordinates = own_points[:, self._columns[number][name]]
                for row, value in zip(rows, parameter.decode(coordinates), strict=True):
                    settings[row][name] = value
        return settings

    def snap(self, points: np.ndarray) -> np.ndarray:
        """One point for each setting. What its branch does not use lies in the middle."""
        snapped, choice = np.full_like(points, 0.5), slice(self._choice.n_coordinates)
        snapped[:, choice] = self._choice.snap(points[:, choice])
        chosen = np.array(self._choice.decode(points[:, choice]))
        for number, branch in enumerate(self.branches):
            rows = chosen == number if len(self.branches) > 1 else slice(None)
            for name, columns in self._columns[number].items():
                snapped[rows, columns] = branch[name].snap(points[rows, columns])
        return snapped

    @property
    def ladders(self) -> list[int]:
        """The ladder's coordinate in each branch where it has a range of numbers."""
        name = self._ladder
        return [
            columns[name].start
            for branch, columns in zip(self.branches, self._columns, strict=True)
            if name in branch and type(branch[name]) is not Unordered and branch[name].size > 1
        ]

    def within(self, values: Mapping[str, Any]) -> Setting | None:
        """The setting of the space that agrees with `values`, which may name more parameters."""
        for branch in self.branches:
            setting = _find(branch, values)
            if all(value is not ABSENT for value in setting.values()):
                return setting
        return None

    def edges(self, setting: Setting) -> dict[str, str]:
        """The parameters that are at the "lowest" or "highest" end of their range."""
        branch = self._branch_of(setting)
        ends = {name: parameter.edge(setting[name]) for name, parameter in branch.items()}
        return {name: end for name, end in ends.items() if end}

    def around(self, setting: Setting) -> "Space":
        """The continuous space between a setting's neighbours. Unordered values stay fixed."""
        branch = self._branch_of(setting)
        return Space(
            {
                name: branch[name].around(value) if name in branch else [value]
                for name, value in setting.items()
            },
            self._ladder,
        )

    def lattice(self, size: int) -> "Space":
        """The coarsest finite space of `size` settings or more, with evenly spaced quantiles."""

        def with_side(side: int) -> Space:
            shares = (np.arange(side)[:, None] + 0.5) / side
            return Space(
                [
                    {name: p if p.size < math.inf else p.decode(shares) for name, p in b.items()}
                    for b in self.branches
                ]
            )

        return with_side(bisect_left(range(size), True, 1, key=lambda n: with_side(n).size >= size))

    def _branch_of(self, setting: Setting) -> dict[str, Parameter]:
        """The branch that holds most of a setting, which may lie outside the space."""
        return max(
            (branch for branch in self.branches if branch.keys() <= setting.keys()),
            key=lambda branch: sum(v is not ABSENT for v in _find(branch, setting).values()),
            default={},
        )


def setting_key(setting: Setting) -> Hashable:
    """Equal for equal settings."""
    return frozenset(zip(setting, map(token, setting.values()), strict=True))


def _find(branch: dict[str, Parameter], values: Mapping[str, Any]) -> Setting:
    return {name: p.find(values[name]) if name in values else ABSENT for name, p in branch.items()}


def _is_branch(branch: Any) -> bool:
    return isinstance(branch, Mapping) and all(isinstance(name, str) for name in branch)
