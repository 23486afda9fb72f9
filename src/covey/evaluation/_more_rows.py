"""What more rows would buy, as ``summary.json`` holds it."""

from typing import Any

import numpy as np

from covey.stats import ClassPredictions, Figure, rows_needed


def describe_rows_needed(
    headline: str, predictions: ClassPredictions, figures: dict[str, Figure], classes: np.ndarray
) -> dict[str, Any] | None:
    needed = rows_needed(headline, predictions, figures)
    if needed is None:
        return None
    name = None if needed.rare_class is None else str(classes[needed.rare_class])
    return needed._asdict() | {"rare_class": name}
