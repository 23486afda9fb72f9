"""Optimizers of real vectors in a box, behind one ask/tell interface."""

from covey.optimize._aco import ACO
from covey.optimize._base import Optimizer, check_count
from covey.optimize._baselines import Grid, Random
from covey.optimize._csa import CSA
from covey.optimize._functions import ackley, rastrigin, rosenbrock, schaffer_f6, sphere
from covey.optimize._ga import GA
from covey.optimize._gp import GP
from covey.optimize._minimize import minimize
from covey.optimize._names import AUTO, AUTO_POPULATION, OPTIMIZERS, resolve_optimizer
from covey.optimize._parameters import is_number
from covey.optimize._pso import PSO
from covey.optimize._search import DEFAULT_TRIALS, Trials, search
from covey.optimize._space import Setting, Space, setting_key

__all__ = [
    "ACO",
    "CSA",
    "GA",
    "GP",
    "PSO",
    "Grid",
    "Optimizer",
    "Random",
    "ackley",
    "minimize",
    "rastrigin",
    "rosenbrock",
    "schaffer_f6",
    "sphere",
]
