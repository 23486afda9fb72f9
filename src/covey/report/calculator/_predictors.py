"""What the calculator says of each predictor."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from covey._privacy import OTHER
from covey.data import Ranges
from covey.fitted import Model, Term, scaled_units
from covey.report._words import range_words


@dataclass(frozen=True)
class Predictor:
    """A category has `levels`. A number lay from `low` to `high` in development.

    Outside `accepted`, ``covey predict`` gives no prediction, nor for the `codes` within it, such
    as 999, nor if many of a row's numbers are not `ordinary`. NaN is unknown. A scale has a few
    whole numbers.
    """

    position: int
    name: str
    label: str
    unit: str
    levels: list[str]
    low: float
    high: float
    ordinary: list[float]
    accepted: list[float]
    codes: list[float]
    is_scale: bool
    terms: list[Term]

    @property
    def has_range(self) -> bool:
        return not self.levels and self.low < self.high

    @property
    def range_words(self) -> str:
        """What is accepted is rounded inward, and is not negative where nothing seen was."""
        seen, (low, high) = range_words([self.low, self.high], ",.7g"), self.accepted
        if self.is_scale and self.high - self.low == 1:
            return seen.replace(" to ", " or ")
        if not low < high:
            return f"Seen: {seen}"
        step = 10.0 ** np.floor(np.log10(self.high - self.low))
        low = max(low, 0) if self.low >= 0 else low
        ends = (
            min(np.ceil(low / step) * step, self.low),
            max(np.floor(high / step) * step, self.high),
        )
        return f"Seen: {seen}. Accepted: {range_words(ends, ',.7g')}"

    def sums(self, cells: np.ndarray) -> np.ndarray:
        """What each of the encoded `cells` adds to the formula's first sum."""
        values = np.broadcast_to(cells[:, None], (len(cells), self.position + 1))
        return np.sum([term.inputs(values) * term.coefficients[0] for term in self.terms], axis=0)


def predictors_of(model: Model) -> list[Predictor]:
    by_column = defaultdict(list)
    for term in model.printed.formula.terms:
        by_column[term.column].append(term)
    recipe, names, units = model.recipe, model.labels, scaled_units(model)
    seen, ordinary, accepted = np.full((3, 2, len(names)), np.nan)
    ranges = None
    if "columns" in recipe:
        ranges = Ranges.among(recipe["columns"], len(by_column.keys() - model.schema.categories))
        seen, accepted = ranges.seen, ranges.accepted.copy()
        ordinary = Ranges.of(recipe["columns"]).accepted
    if model.abundances is not None:
        ordinary[:, model.abundances.columns] = accepted[:, model.abundances.columns] = np.nan
    predictors = []
    for at, terms in by_column.items():
        name, levels = str(names[at]), model.schema.categories.get(at, ())
        words: dict[str, Any] = recipe.get("variables", {}).get(name, {})
        predictor = Predictor(
            position=at,
            name=name,
            label=words.get("label", name),
            unit=units.get(name, words.get("unit", "")),
            levels=["any other" if own == OTHER else str(own) for own in levels],
            low=float(seen[0, at]),
            high=float(seen[1, at]),
            ordinary=ordinary[:, at].tolist(),
            accepted=accepted[:, at].tolist(),
            codes=ranges.codes(at) if ranges and not np.isnan(accepted[0, at]) else [],
            is_scale=bool(ranges and ranges.is_scale[at]),
            terms=terms,
        )
        predictors.append(predictor)
    return predictors
