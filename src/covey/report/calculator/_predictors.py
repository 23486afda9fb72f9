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

    Outside `accepted`, ``covey predict`` gives no prediction. NaN is unknown.
    """

    position: int
    name: str
    label: str
    unit: str
    levels: list[str]
    low: float
    high: float
    accepted: list[float]
    terms: list[Term]

    @property
    def has_range(self) -> bool:
        return not self.levels and self.low < self.high

    @property
    def accepted_words(self) -> str:
        """Rounded inward, and without the negative values of what is never negative."""
        low, high = self.accepted
        if not low < high:
            return ""
        step = 10.0 ** np.floor(np.log10((self.high - self.low) / 5))
        low = max(low, 0) if self.low >= 0 else low
        return range_words([np.ceil(low / step) * step, np.floor(high / step) * step], ".6g")

    def sums(self, cells: np.ndarray) -> np.ndarray:
        """What each of the encoded `cells` adds to the formula's first sum."""
        values = np.broadcast_to(cells[:, None], (len(cells), self.position + 1))
        return np.sum([term.inputs(values) * term.coefficients[0] for term in self.terms], axis=0)


def predictors_of(model: Model) -> list[Predictor]:
    by_column = defaultdict(list)
    for term in model.printed.formula.terms:
        by_column[term.column].append(term)
    recipe, names, units = model.recipe, model.labels, scaled_units(model)
    seen = accepted = np.full((2, len(names)), np.nan)
    if "columns" in recipe:
        ranges = Ranges.among(recipe["columns"], len(by_column.keys() - model.schema.categories))
        seen, accepted = ranges.seen, ranges.accepted.copy()
    if model.abundances is not None:
        accepted[:, model.abundances.columns] = np.nan
    predictors = []
    for at, terms in by_column.items():
        name = str(names[at])
        words: dict[str, Any] = recipe.get("variables", {}).get(name, {})
        levels = [
            "any other" if own == OTHER else str(own) for own in model.schema.categories.get(at, ())
        ]
        label, unit = words.get("label", name), units.get(name, words.get("unit", ""))
        (low, high), ends = seen[:, at].tolist(), accepted[:, at].tolist()
        predictors.append(Predictor(at, name, label, unit, levels, low, high, ends, terms))
    return predictors
