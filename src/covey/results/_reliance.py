"""Whether a claim that the result rests on one column agrees with the rest of the results."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def ranks_first(
    column: str, features: Sequence[str], folds: Sequence[dict[str, Any]], final: Any
) -> bool:
    """Whether it leads any signature, and has more than half of any importance measured.

    `folds` and `final` are the records of the fits, as ``details.json`` holds them.
    """
    if column not in features:
        return False
    position, panel = features.index(column), (final or {}).get("panel")
    if panel and position not in [*panel["chosen"][:1], *panel["covariates"]]:
        return False
    if not (rises := [own["importance"] for own in folds if "importance" in own]):
        return True
    means = np.array(rises, float).mean(axis=0).clip(0)
    return bool(means[position] > means.sum() / 2)
