"""The families that ``CoveyClassifier`` tunes: their spaces, defaults and budgets.

All of it follows from the table's shape. Nothing here knows any particular data set.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from covey.folds import ForestSolver, LogisticSolver, MLPSolver, Solver, SVMSolver
from covey.learners import COSTS, default_units

PUBLISHED_GENES = 50
# The most cells of a wide table that one candidate may use, which bounds each fold's memory.
_MAX_VIEW_CELLS = 3_000_000
_MAX_BLENDED_SVM_ROWS = 8_000


@dataclass(frozen=True)
class Shape:
    n_rows: int
    n_columns: int
    n_numeric: int
    n_classes: int
    selects_genes: bool

    def gene_counts(self, counts: tuple[int, ...]) -> list[int]:
        """Those of `counts` that the table has, and then as many as memory allows."""
        most = min(self.n_columns, max(_MAX_VIEW_CELLS // self.n_rows, 1000))
        return [*(count for count in counts if count < most), most]

    @property
    def n_default_inputs(self) -> int:
        return min(self.n_columns, PUBLISHED_GENES) if self.selects_genes else self.n_columns


@dataclass(frozen=True)
class Family:
    """A solver, the settings to search, and how many of the best to average.

    `n_trials` is the budget when the user gives none; None means the whole space.
    """

    name: str
    solver: type[Solver]
    space: list[dict[str, list[Any]]]
    default: dict[str, Any]
    n_trials: int | None = None
    n_averaged: int = 1
    max_rows: int | None = None


def is_wide(n_rows: int, n_columns: int) -> bool:
    return n_columns > max(200, n_rows)


def svm(shape: Shape) -> Family:
    """Rossi's 399 settings."""
    space = {"C": [2.0**k for k in range(-5, 16)], "gamma": [2.0**k for k in range(-15, 4)]}
    default = {"C": 1.0, "gamma": 1 / shape.n_default_inputs}
    return _with_genes(Family("svm", SVMSolver, [space], default, n_trials=100), shape)


def mlp(shape: Shape) -> Family:
    """Rossi's 11,000 settings, each trained fewer times as rows become plentiful."""
    n_repeats = 10 if shape.n_rows <= 150 else 3 if shape.n_rows <= 500 else 1
    fixed = {"scaling": "range", "n_repeats": n_repeats}
    space: dict[str, list[Any]] = {
        "hidden_units": list(range(2, 101, 2)),
        "learning_rate": [step / 20 for step in range(1, 21)],
        "momentum": [step / 10 for step in range(11)],
        **{name: [value] for name, value in fixed.items()},
    }
    units = default_units(shape.n_default_inputs, shape.n_classes)
    default = {"hidden_units": units, "learning_rate": 0.3, "momentum": 0.2, **fixed}
    family = Family("mlp", MLPSolver, [space], default, n_trials=30)
    return _with_genes(family, shape, most=250)


def logistic(shape: Shape) -> Family:
    space: dict[str, list[Any]] = {"C": list(COSTS), "scaling": _scalings(shape)}
    family = Family("logistic", LogisticSolver, [space], {"C": 1.0, "scaling": "standard"})
    return _with_genes(family, shape, counts=(10, 50, 250, 1000))


def forest(shape: Shape, *, random_thresholds: bool = False) -> Family:
    """Forests are not tuned. They choose among all columns themselves, if memory allows."""
    n_trees = 500 if shape.n_rows <= 1000 else 300 if shape.n_rows <= 5000 else 150
    setting = {"n_trees": n_trees, "random_thresholds": random_thresholds}
    if shape.selects_genes and (most := shape.gene_counts(())[0]) < shape.n_columns:
        setting |= {"n_genes": most, "n_trees": 150}  # now grown again in each inner fold
    space = {name: [value] for name, value in setting.items()}
    return Family("extra_trees" if random_thresholds else "forest", ForestSolver, [space], setting)


def blend(shape: Shape, n_trials: int | None) -> list[Family]:
    return [
        _blended_svm(shape, n_trials),
        _blended_logistic(shape),
        forest(shape),
        forest(shape, random_thresholds=True),
    ]


SINGLE: dict[str, Callable[[Shape], Family]] = {
    "svm": svm,
    "mlp": mlp,
    "logistic": logistic,
    "forest": forest,
}


def _blended_svm(shape: Shape, n_trials: int | None) -> Family:
    """A coarse grid around γ = 1/columns, searched whole. A larger budget gets a finer one."""
    step = 1 if n_trials and n_trials > 100 else 2
    if shape.selects_genes:
        counts = shape.gene_counts((50, 250, 1000))[:3]
        views = [({"n_genes": [count]}, count) for count in counts]
        costs, widths = range(0, 9, step), range(-4, 1, step)
    else:
        views = [({}, shape.n_columns)]
        costs, widths = range(-2, 11, step), range(-6, 3, step)
    space: list[dict[str, list[Any]]] = [
        {
            "C": [2.0**k for k in costs],
            "gamma": [2.0**k / n_inputs for k in widths],
            "scaling": _scalings(shape),
            **view,
        }
        for view, n_inputs in views
    ]
    default = {**svm(shape).default, "scaling": "standard"}
    return Family("svm", SVMSolver, space, default, n_averaged=3, max_rows=_MAX_BLENDED_SVM_ROWS)


def _blended_logistic(shape: Shape) -> Family:
    """On wide tables it keeps all the genes, and so sees what the SVM's selection misses."""
    family = logistic(shape)
    if not shape.selects_genes:
        return family
    most = shape.gene_counts(())
    space = [{**family.space[0], "n_genes": most}]
    return replace(family, space=space, default={**family.default, "n_genes": most[0]})


def _scalings(shape: Shape) -> list[str]:
    return ["standard", "rank"] if shape.n_numeric and not shape.selects_genes else ["standard"]


def _with_genes(
    family: Family,
    shape: Shape,
    counts: tuple[int, ...] = (10, 25, 50, 100, 250, 1000),
    most: int | None = None,
) -> Family:
    """On a wide table, tune the number of genes together with the rest."""
    if not shape.selects_genes:
        return family
    n_genes = [count for count in shape.gene_counts(counts) if most is None or count <= most]
    return replace(
        family,
        space=[{**branch, "n_genes": n_genes} for branch in family.space],
        default={**family.default, "n_genes": shape.n_default_inputs},
    )
