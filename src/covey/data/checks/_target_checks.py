"""Whether the labels and groups allow an honest estimate."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey.data import _limits
from covey.data._wording import Remedies, counted, folded, listing, quoted
from covey.data.checks._distinct_values import Tally
from covey.data.columns._cells import as_number
from covey.data.columns._numeric import is_numeric

_STRONG_IMBALANCE = 9
_MANY_CLASSES = 20
_ALIKE = "The labels {} differ only in case, spacing or notation"


def class_counts(y: pd.Series) -> pd.Series:
    """The size of each class that has rows, in declared order."""
    counts = y.value_counts(sort=False)
    return counts[counts > 0]


def loose_key(value: object) -> str | float:
    """What is equal in 'Yes' and 'yes ', and in '1' and '1.0'."""
    number = as_number(str(value).strip())
    return folded(value) if number is None else number


def lookalikes(values: Iterable[object]) -> list[object]:
    """The values that differ from another only in case, spacing or a number's notation."""
    spellings = defaultdict(list)
    for value in values:
        key = loose_key(value)
        spellings[key.replace(" ", "").rstrip(".") if isinstance(key, str) else key].append(value)
    return [value for alike in spellings.values() if len(alike) > 1 for value in alike]


_FEW_GROUPS = 10


def check_target(X: pd.DataFrame, y: pd.Series, n_folds: int) -> Iterator[str]:
    """Refuse labels that cannot be evaluated, and warn of classes too small for the folds."""
    counts, name = class_counts(y), quoted(y.name)
    if _is_quantity(counts):
        raise CoveyError(
            f"The target {name} has {counted(len(counts), 'different number')}, so it looks like "
            "a measurement for regression, and covey only classifies. Cut it into classes, or "
            f"name the column of labels with --target{_other_targets(X)}. If the file has genes "
            "in rows, use --transpose or --labels."
        )
    _limits.check_training_size(len(y), len(counts))
    if len(counts) < 2:
        raise CoveyError(
            f"The target {name} has only one class, {quoted(counts.index[0])}. Add rows of another "
            f"class, or name the column of labels with --target{_other_targets(X)}."
        )
    single = counts.index[counts == 1]
    if len(single):
        alike = lookalikes(counts.index)
        raise CoveyError(
            f"In the target {name}, only one row has the class {listing(single)}, and one row "
            "cannot be both learned from and tested. Correct the label, merge the class with "
            "another, delete the row, or name the right column with --target."
            + (f" {_ALIKE.format(listing(alike, 6))}." if alike else "")
        )
    yield from _scarce(counts, "rows", n_folds)


def doubts_about_classes(target: Tally, by_accuracy: bool, remedies: Remedies) -> Iterator[str]:
    if alike := lookalikes(target.values):
        yield (
            f"{_ALIKE.format(listing(alike, 6))}, and count as separate classes. If they are one, "
            "spell them alike."
        )
    sizes, (least, most) = (
        target.sizes,
        target.values[[target.sizes.argmin(), target.sizes.argmax()]],
    )
    if by_accuracy and sizes.max() >= _STRONG_IMBALANCE * sizes.min():
        yield (
            f"The classes are strongly imbalanced: {quoted(most)} has {sizes.max():,} rows and "
            f"{quoted(least)} has {sizes.min():,}. Accuracy can be high while a small class is "
            f"missed, so {remedies.balance}."
        )


def check_groups(y: pd.Series, groups: pd.Series, n_folds: int) -> Iterator[str]:
    name = quoted(groups.name)
    if groups.nunique() < 2:
        raise CoveyError(
            f"All rows are in one group of {name}, so none can be held out. Give --groups the "
            "column that tells subjects apart."
        )
    spread = groups.groupby(y, observed=True).nunique()
    if (spread == 1).any():
        raise CoveyError(
            f"All rows of the class {listing(spread.index[spread == 1])} are in one group of "
            f"{name}, so the class cannot be both learned and tested. Add groups that have it, "
            "merge it with another class, or delete its rows. If rows are in fact unrelated, give "
            "--groups none."
        )
    if groups.nunique() < _FEW_GROUPS:
        yield (
            f"Column {name} makes only {groups.nunique()} groups, so the intervals will be very "
            "wide. If they are hospitals or centres, give it to --site instead of --groups."
        )
    has_enough_rows = class_counts(y)[spread.index] >= n_folds
    yield from _scarce(spread[has_enough_rows], "groups", n_folds)


def _scarce(counts: pd.Series, unit: str, n_folds: int) -> Iterator[str]:
    scarce = counts[counts < n_folds]
    if len(scarce):
        sizes = ", ".join(f"{quoted(label)} has {count}" for label, count in scarce[:8].items())
        yield (
            f"Some classes have fewer {unit} than the {n_folds} folds asked for: {sizes}"
            f"{', and so on' if len(scarce) > 8 else ''}. Not every fold can test them, and "
            "their figures are rough. Add data, merge classes or lower --folds."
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
