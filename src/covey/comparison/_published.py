"""Rossi's (2009) rules: settings are judged by their error, and searches stop by iterations."""

from dataclasses import replace
from typing import Any

from covey.comparison._design import Design
from covey.models import PublishedRules, SearchPlan
from covey.optimize import OPTIMIZERS


def published_plan(
    plan: SearchPlan, rules: PublishedRules, protocol: str, optimizer: str
) -> SearchPlan:
    """The number of genes is fixed, and protocol A may have real values in place of a grid."""
    space = dict(plan.space[0])
    if protocol == "A":
        space |= {name: _powers(*ends, optimizer) for name, ends in rules.exponents.items()}
    if "n_genes" in space:
        space["n_genes"] = [plan.default["n_genes"]]
    return replace(plan, space=[space], n_averaged=1)


def published_stopping(rules: PublishedRules, optimizer: str, design: Design) -> dict[str, Any]:
    """The optimizer and its iterations. Random search draws as many points as a swarm."""
    if rules.swarm and design.protocol != "A":
        population, n_iterations = rules.swarm[0], design.max_iter or rules.swarm[1]
    else:
        population, n_iterations = 30, design.max_iter or 100
        if optimizer == "csa":
            population, n_iterations = 40, max(round(0.6 * n_iterations), 1)
    population *= 2 if design.n_inner_folds == 1 else 1
    # Table 5.2: however many ants there are, they keep an archive of 30 and the printed q.
    options: dict[str, Any] = {"archive": 30, "q": 1e-4} if optimizer == "aco" else {}
    sized = replace(OPTIMIZERS[optimizer], population=population, **options)
    return {"optimizer": sized, "max_iter": n_iterations}


def _powers(lowest: int, highest: int, optimizer: str) -> Any:
    if optimizer == "grid":
        return [2.0**k for k in range(lowest, highest + 1)]
    from scipy.stats import loguniform  # slow to import

    return loguniform(2.0**lowest, 2.0**highest)
