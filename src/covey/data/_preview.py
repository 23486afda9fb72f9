"""A table as it is read, before any column has a role. It is shown a few columns at a time."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import pandas as pd

from covey._errors import CoveyError
from covey.data._raw import Layout, Place, RawTable, Source
from covey.data.columns._roles import features_of, labels_of, with_dates
from covey.data.formats._recognise import load


@dataclass(frozen=True, eq=False)
class Preview:
    table: RawTable
    missing: Sequence[str]
    _spelled: dict[str, pd.Series] = field(default_factory=dict)

    @classmethod
    def of(cls, source: Source, layout: Layout) -> Self:
        return cls(load(source, layout), layout.missing)

    @cached_property
    def places(self) -> dict[str, Place]:
        """Every column by its name, with those of the sample sheet first."""
        places: dict[str, Place] = {}
        for home in filter(None, [self.table.annotations, self.table]):
            for position in home.positions:
                places.setdefault(home.names[position], (home, position))
        return places

    def is_in_sheet(self, name: str) -> bool:
        return self.places[name][0] is not self.table

    def label(self, name: str) -> str:
        """What the file calls the column besides its name, with any unit."""
        return ", ".join(self.places[name][0].variables.get(name, {}).values())

    def column(self, name: str, *, as_categories: bool = False) -> pd.Series:
        """With its type; or as categories, if that is asked for or the type is in doubt."""
        home, position = self.places[name]
        if not as_categories:
            with suppress(CoveyError):
                return with_dates(features_of(home, [position], (), self.missing)).iloc[:, 0]
        if name not in self._spelled:  # for a column of numbers, this reads the file again
            self._spelled[name] = labels_of(home, position, self.missing)
        return self._spelled[name]
