"""What a finished model expects of a table."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from covey._errors import CoveyError
from covey.data.columns._abundances import Abundances
from covey.data.columns._population import Columns


@dataclass(frozen=True)
class Expected:
    """What a model takes.

    Attributes
    ----------
    names : list of str
        All its columns, in order. They are made up if not `is_named`.
    categories : dict
        The values of each nominal column, by name.
    used : frozenset of str
        The columns on which predictions depend. The others may be absent.
    recipe : dict
        The training table's `Dataset.recipe`, with its `remembered_columns` as "columns".
    abundances : Abundances or None
        How it treats counts, intensities or proportions.
    importance : dict
        Each column's share of the model, by name; 1 for one that it cannot do without.
    logged, required : tuples of str
        The columns whose logarithm it takes, and those in which it can take no blank.
    """

    names: list[str]
    categories: dict[str, list[Any]]
    used: frozenset[str]
    recipe: dict[str, Any]
    is_named: bool = True
    abundances: Abundances | None = None
    importance: dict[str, float] = field(default_factory=dict)
    logged: tuple[str, ...] = ()
    required: tuple[str, ...] = ()

    @classmethod
    def of(cls, model: Any) -> Self:
        """That of a `fitted.Model`, or of any of covey's estimators."""
        own = getattr(model, "fitted_", model)
        if hasattr(own, "expected"):
            return own.expected
        recipe = getattr(model, "recipe_", None) or {}
        names: Any = getattr(model, "feature_names_in_", None)
        names = recipe["columns"]["names"] if "columns" in recipe else names
        used = getattr(model, "used_features_", None)
        if hasattr(model, "schema_"):
            return cls.of_schema(model.schema_, names, used, recipe)
        categories = recipe["columns"]["categories"]
        return cls(list(names), categories, frozenset(names if used is None else used), recipe)

    @classmethod
    def of_schema(cls, schema: Any, names: Any, used: Any, recipe: dict[str, Any]) -> Self:
        """A model that was fitted on an array has no `names`."""
        is_named = names is not None
        names = list(names) if is_named else [f"column {at + 1}" for at in range(schema.n_columns)]
        categories = {names[at]: values for at, values in schema.categories.items()}
        used = used if is_named and used is not None else names
        return cls(names, categories, frozenset(used), recipe, is_named)

    @property
    def inputs(self) -> list[str]:
        """Its columns, and the further genes over which log-CPM sums."""
        return list(dict.fromkeys([*self.names, *(self.recipe.get("log_cpm") or ())]))

    def with_log_cpm(self) -> Self:
        """For a model whose table was given its logarithms by a program, and not by covey."""
        if self.recipe.get("log_cpm"):
            return self
        if "log_cpm" in self.recipe:
            raise CoveyError("This model was fitted without --log-cpm. Leave the option out.")
        genes = [name for name in self.names if name not in self.categories]
        return replace(self, recipe=self.recipe | {"log_cpm": genes})

    @property
    def columns(self) -> Columns | None:
        return self.recipe.get("columns")
