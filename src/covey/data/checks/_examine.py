"""What is suspect in a labelled table. A file and a DataFrame are examined alike."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from covey.data._wording import Remedies, counted, listing, quoted
from covey.data.checks._copies import count_copies
from covey.data.checks._distinct_values import Tally
from covey.data.checks._follow_up import find_follow_up
from covey.data.checks._giveaways import Hindsight, find_giveaways, separating_columns
from covey.data.checks._identifiers import columns_to_check, may_be_serial
from covey.data.checks._target_checks import doubts_about_classes, lookalikes
from covey.data.checks._wild_cells import wild_cell_warnings
from covey.data.columns._counts import looks_like_counts
from covey.data.columns._labels import positive_class
from covey.data.columns._numeric import MANY_COLUMNS, is_numeric


@dataclass(frozen=True, eq=False)
class Examination:
    """A table with the `columns` that get a close look. The user vouches for those in `kept`."""

    X: pd.DataFrame
    target: Tally
    columns: list[Tally]
    hindsight: list[Hindsight]
    kept: Collection[Any]
    remedies: Remedies

    @classmethod
    def of(cls, X: pd.DataFrame, y: pd.Series, kept: Collection[Any], remedies: Remedies) -> Self:
        target = Tally.of(y.name, y.astype("category").array)
        labels, positive = target.codes, positive_class(target.values, target.codes, None)
        columns = columns_to_check(X, separating_columns(X, labels))
        is_wide = is_numeric(X).sum() > MANY_COLUMNS
        # The reader vouches for every gene, but a row of them can still be the label.
        suspects = [
            c for c in columns if c.name not in kept or len(kept) >= X.shape[1] > MANY_COLUMNS
        ]
        found = [
            *find_follow_up(suspects, labels, positive, [y.name, *target.values]),
            *find_giveaways(suspects, labels, positive, is_wide=is_wide),
        ]
        surest: dict[Any, Hindsight] = {}
        for finding in sorted(found, key=lambda finding: not finding.is_certain):
            surest.setdefault(finding.name, finding)
        return cls(X, target, columns, list(surest.values()), kept, remedies)

    def without(self, names: Collection[Any]) -> Self:
        return replace(
            self,
            X=self.X.loc[:, ~self.X.columns.isin(list(names))],
            columns=[column for column in self.columns if column.name not in names],
            hindsight=[found for found in self.hindsight if found.name not in names],
        )

    def doubts(
        self,
        groups: np.ndarray | None,
        row_name: Callable[[int], object],
        *,
        by_accuracy: bool,
        is_log_cpm: bool,
    ) -> Iterator[str]:
        remedies, labels = self.remedies, self.target.codes
        yield from doubts_about_classes(self.target, by_accuracy, remedies)
        for reason in dict.fromkeys(found.reason for found in self.hindsight):
            names = [found.name for found in self.hindsight if found.reason == reason]
            yield (
                f"{'One column' if len(names) == 1 else 'Each of these columns'} {reason}: "
                f"{listing(names)}. If it is derived from the outcome or known only afterwards, "
                f"{remedies.drop}, or the estimate will flatter{remedies.keep}."
            )
        yield from wild_cell_warnings(self.X, labels, row_name, remedies)
        yield from self._doubts_about_columns()
        n_copies = count_copies(self.X, self.columns, labels, groups)
        if n_copies >= 0.01 * len(labels):  # fewer cannot move a figure
            yield (
                f"Duplicated: {counted(n_copies, 'row')} with the same features and label as an "
                f"earlier one{'' if groups is None else ' in another group'}, which chance does "
                "not explain. Copies of one record flatter the estimate, so if that is what they "
                "are, delete them or put them in one group."
            )
        if not is_log_cpm and looks_like_counts(self.X):
            yield (
                "The features look like raw sequencing counts, which grow with each sample's "
                f"depth. If they are, {remedies.log_cpm}."
            )

    def _doubts_about_columns(self) -> Iterator[str]:
        remedies, first = self.remedies, self.columns[0]
        if first.name not in self.kept and may_be_serial(first):
            yield (
                f"Column {quoted(first.name)} rises in every row, like a serial number, but is "
                f"used as a feature. If it is an identifier, {remedies.drop}{remedies.keep}."
            )
        varied = []
        for column in (column for column in self.columns if not column.is_numeric):
            if len(column.values) > max(20, len(self.X) / 5) and column.name not in self.kept:
                varied.append(column.name)
            elif alike := lookalikes(column.values):
                yield (
                    f"In column {quoted(column.name)}, {listing(alike, 6)} differ only in case, "
                    "spacing or notation, and count as separate categories. If they are one, "
                    "spell them alike."
                )
        if varied:
            yield (
                f"Read as categories, but with too many to learn from: {listing(varied)}. Remove "
                f"units from numbers, merge rare values, or {remedies.drop}; if it names subjects, "
                f"{remedies.groups.format(name=quoted(varied[0]))}."
            )
