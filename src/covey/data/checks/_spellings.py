"""Values that differ only in how they are written: 'Died' and 'died ', or '1' and '1.0'."""

from collections import defaultdict

import numpy as np
import pandas as pd

from covey.data._wording import folded
from covey.data.columns._cells import as_number


def loose_key(value: object) -> str | float:
    """What is equal in all spellings of a value."""
    number = as_number(str(value).strip())
    return folded(value).replace(" ", "").rstrip(".") if number is None else number


def with_one_spelling(column: pd.Series) -> pd.Series:
    """A categorical with each value in its commonest spelling. The same object if none differ."""
    values, places = column.cat.categories.tolist(), defaultdict(list)
    for at, value in enumerate(values):
        key = loose_key(value)
        # The genotypes AA, Aa and aa differ, and so do the codes 1.1 and 1.10.
        is_genotype = isinstance(key, str) and len(key) == 2 and key[0] == key[1]
        if not (is_genotype or (isinstance(key, float) and key % 1)):
            places[key].append(at)
    if all(len(alike) == 1 for alike in places.values()):
        return column
    codes = column.cat.codes.to_numpy(np.intp)
    sizes, chosen = np.bincount(codes + 1, minlength=len(values) + 1)[1:], np.arange(len(values))
    for alike in places.values():
        chosen[alike] = alike[sizes[alike].argmax()]
    merged = pd.Categorical.from_codes(np.append(chosen, -1)[codes], dtype=column.dtype)
    merged = merged.remove_categories([own for at, own in enumerate(values) if chosen[at] != at])
    return pd.Series(merged, column.index, name=column.name)
