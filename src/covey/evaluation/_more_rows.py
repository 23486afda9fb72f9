"""What more rows would buy, as ``summary.json`` holds it and in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from covey.stats import METRICS, ClassPredictions, Figure, rows_needed


def describe_rows_needed(
    headline: str, predictions: ClassPredictions, figures: dict[str, Figure], classes: np.ndarray
) -> dict[str, Any] | None:
    needed = rows_needed(headline, predictions, figures)
    if needed is None:
        return None
    name = None if needed.rare_class is None else str(classes[needed.rare_class])
    return needed._asdict() | {"rare_class": name}


def more_rows_words(summary: Mapping[str, Any]) -> list[str]:
    """Nothing if the interval is narrow, or the results are those of the first release."""
    if not (needed := summary.get("rows_needed")):
        return []
    groups = f", in about {needed['groups']:,} groups," if needed["groups"] else ""
    text = (
        f"By extrapolation, roughly {needed['rows']:,} rows in all{groups} would narrow the "
        f"interval of the {METRICS[needed['metric']].words} to ±{needed['half_width']:g}."
    )
    if (name := needed["rare_class"]) is not None:
        text += (
            f" The rare class “{name}” is what limits it: that needs about "
            f"{needed['rare_rows']:,} rows, and has {summary['classes'][name]:,}."
        )
    return [text]
