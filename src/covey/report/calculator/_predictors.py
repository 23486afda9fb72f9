"""What the calculator says of each predictor."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from covey._privacy import OTHER
from covey.fitted import LOG_CPM_UNITS, Model, Term


@dataclass(frozen=True)
class Predictor:
    """A category has `levels`. A number's `low` and `high` bound it in development, if known."""

    position: int
    name: str
    label: str
    unit: str
    levels: list[str]
    low: float
    high: float
    terms: list[Term]

    @property
    def has_range(self) -> bool:
        return not self.levels and self.low < self.high

    def sums(self, cells: np.ndarray) -> np.ndarray:
        """What each of the encoded `cells` adds to the formula's first sum."""
        values = np.broadcast_to(cells[:, None], (len(cells), self.position + 1))
        return np.sum([term.inputs(values) * term.coefficients[0] for term in self.terms], axis=0)


def predictors_of(model: Model) -> list[Predictor]:
    by_column = defaultdict(list)
    for term in model.printed.formula.terms:
        by_column[term.column].append(term)
    recipe, names = model.recipe, model.labels
    unknown = np.full((1, len(names)), np.nan)
    ends, genes = recipe.get("columns", {}).get("quantiles", unknown), recipe.get("log_cpm") or ()
    predictors = []
    for at, terms in by_column.items():
        name = str(names[at])
        words: dict[str, Any] = recipe.get("variables", {}).get(name, {})
        levels = [
            "any other" if own == OTHER else str(own) for own in model.schema.categories.get(at, ())
        ]
        unit = LOG_CPM_UNITS if name in genes else words.get("unit", "")
        low, high = ends[[0, -1], at].tolist()
        predictors.append(
            Predictor(at, name, words.get("label", name), unit, levels, low, high, terms)
        )
    return predictors
