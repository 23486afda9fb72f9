"""What a family is. Its search follows from the table's shape, and knows no particular data set."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any, NamedTuple, Self

import numpy as np

from covey._errors import CoveyError
from covey._outcome import outcome_named
from covey.folds import Solver
from covey.learners import Table
from covey.models._walk import walk
from covey.optimize import Grid, Setting, Space, Trials, resolve_optimizer, search

# The number of genes in Rossi (2009), and so that of the default settings.
PUBLISHED_GENES = 50
# How columns are ranked under a limit on their number, until the inner folds prefer another way.
PANEL_METHOD = "forward"
# The most cells of a wide table that one candidate may use, which bounds each fold's memory.
_MAX_VIEW_CELLS = 3_000_000


@dataclass(frozen=True)
class Shape:
    """A training table's size. `gene_score` ranks its columns, and is None if all are kept.

    No view may have more than `max_features` columns besides the covariates.
    """

    n_rows: int
    n_columns: int
    n_numeric: int
    n_classes: int
    gene_score: str | None
    max_features: int | None = None

    @classmethod
    def of(
        cls, table: Table, selection: str, max_features: int | None = None, ranking: str = "bss_wss"
    ) -> Self:
        """`ranking` is the outcome's way to rank single columns."""
        n_rows, n_columns = table.values.shape
        if selection == "auto" and max_features:
            selection = PANEL_METHOD
        elif selection == "auto":
            selection = ranking if n_columns > max(200, n_rows) else "none"
        n_numeric = int(np.count_nonzero(table.sizes == 0))
        gene_score = None if selection == "none" else selection
        return cls(n_rows, n_columns, n_numeric, table.n_classes, gene_score, max_features)

    @property
    def selects_genes(self) -> bool:
        return self.gene_score is not None

    @property
    def n_default_inputs(self) -> int:
        return self.gene_counts((PUBLISHED_GENES,))[0] if self.selects_genes else self.n_columns

    @property
    def scalings(self) -> list[str]:
        """Those worth trying. Ranks tame the skewed columns of clinical tables."""
        are_few = not self.selects_genes or (self.max_features or np.inf) <= PUBLISHED_GENES
        return ["standard", "rank"] if self.n_numeric and are_few else ["standard"]

    def gene_counts(self, counts: tuple[int, ...]) -> list[int]:
        """Those of `counts` that the table has, and then as many as memory and the user allow."""
        most = min(self.n_columns, max(_MAX_VIEW_CELLS // self.n_rows, 1000))
        most = min(most, self.max_features or most)
        return [*(count for count in counts if count < most), most]

    def n_inputs(self, most: int | None = None) -> int:
        """All columns, unless they are ranked, and more than `most` or than may be used."""
        return (
            self.gene_counts((most,) if most else ())[0] if self.selects_genes else self.n_columns
        )

    def plan(
        self, branches: list[dict[str, Any]], most: int | None = None, **default: Any
    ) -> "SearchPlan":
        """That of a family which reads its `n_inputs`, and chooses among them itself."""
        if (count := self.n_inputs(most)) == self.n_columns:
            return SearchPlan(branches, default)
        space = [branch | {"n_genes": [count]} for branch in branches]
        return SearchPlan(space, default | {"n_genes": count})


@dataclass(frozen=True)
class SearchPlan:
    """A family's settings for one table. Each may add ``n_genes`` and ``scaling`` to its options.

    Attributes
    ----------
    n_trials : int or None
        The budget when the user gives none; None means the whole space.
    n_averaged : int
        How many of the best settings are kept.
    n_fitted_rows : int or None
        A larger table is sampled down to this for the final fit.
    n_tuning_classes : int or None
        Settings are compared on the rows of so many of the commonest classes.
    n_tuning_rows : int or None
        Settings are compared on as few of the inner folds as hold out so many rows.
    first_cost : float or None
        With no optimizer or budget from the user, walk the space from this C, at or beside the
        default's, instead of searching it.
    ladder : str or None
        The parameter along which settings share their work, which a search takes into account.
    """

    space: list[dict[str, Any]]
    default: dict[str, Any]
    n_trials: int | None = None
    n_averaged: int = 1
    n_fitted_rows: int | None = None
    first_cost: float | None = None
    ladder: str | None = None
    n_tuning_classes: int | None = None
    n_tuning_rows: int | None = None

    def is_walked(self, optimizer: Any, n_trials: int | None) -> bool:
        return self.first_cost is not None and optimizer == "auto" and n_trials is None

    def with_genes(
        self,
        shape: Shape,
        counts: tuple[int, ...] = (10, 25, 50, 100, 250, 1000),
        most: int | None = None,
    ) -> Self:
        """On a wide table, tune the number of genes together with the rest."""
        if not shape.selects_genes:
            return self
        n_genes = [count for count in shape.gene_counts(counts) if most is None or count <= most]
        return replace(
            self,
            space=[{**branch, "n_genes": n_genes} for branch in self.space],
            default={**self.default, "n_genes": shape.n_default_inputs},
        )

    def search(
        self,
        losses: Callable[[list[Setting]], Any],
        optimizer: Any,
        n_trials: int | None,
        seed: Any,
    ) -> Trials:
        """Try the default, and then what `optimizer` proposes."""
        if n_trials == 1:
            return Trials([self.default], np.array(losses([self.default])))
        if self.first_cost and self.is_walked(optimizer, n_trials):
            return walk(losses, self.space, self.default, self.first_cost)
        space = Space(self.space, self.ladder)
        whole = self.n_trials is None or isinstance(resolve_optimizer(optimizer), Grid)
        budget = n_trials or (int(space.size) + 1 if whole else self.n_trials)
        first = [self.default]
        return search(
            losses, space, optimizer=optimizer, n_trials=budget, first=first, random_state=seed
        )

    def winners(self, trials: Trials) -> list[Setting]:
        """The settings to average, best first. Among equal losses the earlier wins."""
        ranked = np.argsort(trials.losses, kind="stable")[: self.n_averaged]
        best = [trials.settings[at] for at in ranked if np.isfinite(trials.losses[at])]
        if not best:
            raise FloatingPointError("none of its settings gave finite scores")
        return best


class ParameterWords(NamedTuple):
    """How a parameter is written: its `label`, and a `phrase` with a place for its value.

    The methods paragraph adds the `remark`, with the values in its place, if any is above 1.
    """

    label: str
    phrase: str
    remark: str = ""


class PublishedRules(NamedTuple):
    """How Rossi (2009) searched a family, for ``covey compare --published``.

    Attributes
    ----------
    voter : type
        A solver that gives shares of votes in place of scores.
    exponents : dict
        Under protocol A these parameters take any value between two powers of 2.
    swarm : (int, int) or None
        The population and the iterations under protocols B and C, if not those of A.
    """

    voter: type[Solver]
    exponents: Mapping[str, tuple[int, int]] = {}
    swarm: tuple[int, int] | None = None


@dataclass(frozen=True, kw_only=True)
class Family:
    """All that covey knows about one kind of model.

    Attributes
    ----------
    name : str
        As in ``--model`` and in saved results, so it never changes.
    noun : str
        Its name within a sentence.
    sentence : str
        Completes "The model was" in the methods paragraph. ``{parameter}`` becomes the range
        of the values tried.
    references : dict
        The works that `sentence` cites, by the words in its parentheses.
    parameters : dict
        The words for each option of the solver.
    plan : function of a Shape
        Its search as a model of its own.
    plan_in_blend : function of a Shape and the user's budget, or None
        Its search as a part of the default model. It may give None, to stay out on this table.
    stands_alone : bool
        Whether it is a ``--model`` of its own.
    is_tuned : bool
        Whether `plan` holds more than the default.
    n_inner_folds : int
        On a table of up to 1,000 rows.
    max_rows : int or None
        It refuses more training rows.
    is_cheap_in_bulk : bool
        Whether its whole space in one batch costs less than a good part of it in many.
    has_formula : bool
        Whether its model, on its own, is linear in the cells and names its own columns.
    frees_covariates : bool
        Whether its penalty spares them. Calibration would shrink them, so it then gets none.
    """

    name: str
    noun: str
    sentence: str
    references: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, ParameterWords] = field(default_factory=dict)
    solver: type[Solver]
    plan: Callable[[Shape], SearchPlan]
    plan_in_blend: Callable[[Shape, int | None], SearchPlan | None] | None = None
    stands_alone: bool = True
    is_tuned: bool = True
    n_inner_folds: int = 10
    max_rows: int | None = None
    is_cheap_in_bulk: bool = False
    has_formula: bool = False
    frees_covariates: bool = False
    published: PublishedRules | None = None

    def check_rows(self, n_rows: int) -> None:
        if self.max_rows is not None and n_rows > self.max_rows:
            raise CoveyError(
                f"The model {self.name!r} takes at most {self.max_rows:,} training rows, not "
                f"{n_rows:,}. Use the default model, or fewer rows."
            )

    def setting_words(self, setting: Mapping[str, Any]) -> str:
        phrases = {"n_genes": "the best {:,} features"}
        phrases |= {name: words.phrase for name, words in self.parameters.items()}
        said = [phrase.format(setting[name]) for name, phrase in phrases.items() if name in setting]
        return ", ".join(said + ["features as normal scores"] * (setting.get("scaling") == "rank"))


def all_families(outcome: str = "classes") -> list[Family]:
    return list(resolve_name(outcome_named(outcome).learning_path).families)


def family_named(name: str, outcome: str = "classes") -> Family:
    """A name that is not registered, as in another program's results, gives words and no more."""
    nothing = SearchPlan([], {})
    unknown = Family(name=name, noun=name, sentence=name, solver=Solver, plan=lambda _: nothing)
    return next((family for family in all_families(outcome) if family.name == name), unknown)
