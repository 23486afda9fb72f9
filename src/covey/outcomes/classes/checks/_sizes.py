"""Whether the classes allow an honest estimate, and which of them is the event."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Answer, Finding, note, question
from covey.data import (
    Dataset,
    Examination,
    as_number,
    check_training_size,
    class_counts,
    counted,
    is_numeric,
    listing,
    named_positive,
    quoted,
)

_STRONG_IMBALANCE = 9
_MANY_CLASSES = 20


def refuse_hopeless_classes(dataset: Dataset) -> None:
    assert dataset.y is not None
    counts, name = class_counts(dataset.y), quoted(dataset.y.name)
    if _is_quantity(counts):
        raise CoveyError(
            f"The target {name} has {counted(len(counts), 'different number')}, so it looks like "
            "a measurement for regression, not like classes. Name the column of labels with "
            f"--target{_other_targets(dataset.X)}. If the file has genes in rows, use --transpose "
            "or --labels."
        )
    check_training_size(len(dataset.y), len(counts))
    if len(counts) < 2:
        raise CoveyError(
            f"The target {name} has only one class, {quoted(counts.index[0])}. Add rows of another "
            f"class, or name the column of labels with --target{_other_targets(dataset.X)}."
        )
    if len(single := counts.index[counts == 1]):
        raise CoveyError(
            f"In the target {name}, only one row has the class {listing(single)}, and one row "
            "cannot be both learned from and tested. Correct the label, merge the class with "
            "another, delete the row, or name the right column with --target."
        )


def check_classes(table: Examination, classes: list[Any]) -> Iterator[Finding]:
    if table.options.get("positive") is None and _are_bare_codes(classes):
        yield question(
            "event",
            f"The codes of {quoted(table.target)} do not say which is the event. Which is it?",
            *(Answer.of(f"It is {own}", positive=own) for own in reversed(classes)),
            columns=[table.target],
        )
    sizes = pd.Series(np.bincount(table.labels, minlength=len(classes)), classes)
    yield from _scarce(sizes, "rows", table.n_folds)
    if table.groups is not None:
        spread = table.groups.groupby(sizes.index[table.labels]).nunique()
        if (spread == 1).any():
            raise CoveyError(
                f"All rows of the class {listing(spread.index[spread == 1])} are in one group of "
                f"{quoted(table.groups.name)}, so the class cannot be both learned and tested. Add "
                "groups that have it, merge it with another class, or delete its rows. If rows are "
                "in fact unrelated, give --groups none."
            )
        yield from _scarce(
            spread[sizes.reindex(spread.index) >= table.n_folds], "groups", table.n_folds
        )
    if table.options.get("by_accuracy", True) and sizes.max() >= _STRONG_IMBALANCE * sizes.min():
        yield note(
            "imbalance",
            f"The classes are strongly imbalanced: {quoted(sizes.idxmax())} has {sizes.max():,} "
            f"rows and {quoted(sizes.idxmin())} has {sizes.min():,}. Accuracy can be high while a "
            "small class is missed.",
            Answer.of("To give each class the same weight", metric="balanced_accuracy"),
        )


def _are_bare_codes(classes: list[Any]) -> bool:
    """Words that name no event, such as ALL and AML, at least cannot be mistaken in a report."""
    are_numbers = all(as_number(str(own)) is not None for own in classes)
    return len(classes) == 2 and are_numbers and named_positive(*classes) is None


def _scarce(counts: pd.Series, unit: str, n_folds: int) -> Iterator[Finding]:
    if len(scarce := counts[counts < n_folds]):
        sizes = ", ".join(f"{quoted(label)} has {count}" for label, count in scarce[:8].items())
        yield note(
            "small-class",
            f"Some classes have fewer {unit} than the {n_folds} folds asked for: {sizes}"
            f"{', and so on' if len(scarce) > 8 else ''}. Not every fold can test them, and "
            "their figures are rough. Add data, merge classes or use fewer folds.",
        )


def _is_quantity(counts: pd.Series) -> bool:
    numbers = [as_number(str(label)) for label in counts.index[:1000]]
    if len(numbers) <= 5 or numbers.count(None) > 0.1 * len(numbers):
        return False
    values = np.array([number for number in numbers if number is not None])
    has_fractions = (values != np.rint(values)).any()
    if (counts == 1).mean() > 1 / 3 or (has_fractions and len(values) > 10):
        return True
    return len(values) > _MANY_CLASSES and counts.min() < 5


def _other_targets(X: pd.DataFrame) -> str:
    nominal = X.columns[~is_numeric(X)][:100]
    candidates = [name for name in nominal if 2 <= X[name].nunique() <= _MANY_CLASSES]
    return f" (perhaps {listing(candidates)})" if candidates else ""
