"""The optimizers by name."""

from covey._errors import CoveyError
from covey.optimize._aco import ACO
from covey.optimize._base import Optimizer
from covey.optimize._baselines import Grid, Random
from covey.optimize._csa import CSA
from covey.optimize._ga import GA
from covey.optimize._gp import GP
from covey.optimize._pso import PSO

OPTIMIZERS: dict[str, Optimizer] = {
    "gp": GP(),
    "pso": PSO(),
    "aco": ACO(),
    "csa": CSA(),
    "ga": GA(),
    "random": Random(),
    "grid": Grid(),
}
# What "auto" selects: the lowest regret in benchmarks/regret.py.
AUTO = "gp"
# Where evaluations may be cheap, or stop by the published rule, it is the best of the populations.
AUTO_POPULATION = "pso"


def resolve_optimizer(optimizer: str | Optimizer, auto: str = AUTO) -> Optimizer:
    if isinstance(optimizer, Optimizer):
        return optimizer
    if isinstance(optimizer, str) and (optimizer == "auto" or optimizer in OPTIMIZERS):
        return OPTIMIZERS[auto if optimizer == "auto" else optimizer]
    raise CoveyError(
        f"There is no optimizer {optimizer!r}. Choose from auto, {', '.join(OPTIMIZERS)}, "
        "or give an instance such as covey.optimize.PSO(population=5)."
    )
