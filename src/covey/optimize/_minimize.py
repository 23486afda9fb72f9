"""Minimising any function of a real vector."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from covey._errors import CoveyError
from covey.optimize._base import Optimizer, check_count
from covey.optimize._names import AUTO_POPULATION, resolve_optimizer

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

EVALUATIONS_PER_DIMENSION = 1000
# A population has converged when its losses have agreed this closely for so many iterations.
TOLERANCE = 1e-12
PATIENCE = 10


def minimize(
    func: Callable[[np.ndarray], Any],
    bounds: ArrayLike,
    *,
    optimizer: str | Optimizer = "auto",
    max_evals: int | None = None,
    max_iter: int | None = None,
    vectorized: bool = False,
    callback: Callable[["OptimizeResult"], Any] | None = None,
    random_state: Any = None,
) -> "OptimizeResult":
    """Search a box for the lowest value of a function, without derivatives.

    Parameters
    ----------
    func : callable
        Takes a point of shape (dimensions,) and returns a number. NaN counts as the worst.
    bounds : array-like of shape (dimensions, 2), or scipy.optimize.Bounds
        The lowest and highest value of each coordinate.
    optimizer : {"auto", "gp", "pso", "aco", "csa", "ga", "random", "grid"} or Optimizer
        "auto" is PSO, which suits a cheap function. Where a call takes milliseconds, try "gp".
    max_evals : int, optional
        The number of evaluations; 1,000 per dimension if neither limit is given. A population that
        converges before they are spent is restarted.
    max_iter : int, optional
        The number of iterations, the first population included. There are then no restarts.
    vectorized : bool, default=False
        Whether `func` takes shape (points, dimensions) and returns a value for each row.
    callback : callable, optional
        Called after each iteration with the result so far (`x`, `fun`, `nfev`, `nit`). It stops the
        search by returning True or raising StopIteration.
    random_state : int, Generator or RandomState, optional

    Returns
    -------
    scipy.optimize.OptimizeResult
        The best point ever seen as `x` and `fun`, with `nfev`, `nit`, `success`, `message` and
        `history`, the best value after each iteration.

    Examples
    --------
    >>> from covey import minimize
    >>> minimize(lambda x: (x[0] - 2) ** 2, [(-5, 5)], random_state=0).x.round(2)
    array([2.])
    """
    from scipy.optimize import OptimizeResult

    check_count("max_evals", max_evals)
    check_count("max_iter", max_iter)
    optimizer = resolve_optimizer(optimizer, AUTO_POPULATION)
    if max_evals is None and max_iter is None:
        max_evals = EVALUATIONS_PER_DIMENSION * len(optimizer.start(bounds).low)
    run = optimizer.start(bounds, budget=max_evals, random_state=random_state)
    restarts = max_iter is None and optimizer._converges
    evaluation_limit, iteration_limit = max_evals or math.inf, max_iter or math.inf

    best_point, best = run.ask()[0], math.inf
    history: list[float] = []
    n_evaluations = n_converged = 0
    message = "The budget was spent."
    while True:
        points = run.ask()[: None if max_evals is None else max_evals - n_evaluations]
        losses = _evaluate(func, points, vectorized)
        n_evaluations += len(points)
        leader = losses.argmin()
        lowest = float(losses[leader])
        if lowest < best:
            best_point, best = points[leader], lowest
        history.append(best)
        if callback is not None and _stops(
            callback, OptimizeResult(x=best_point, fun=best, nfev=n_evaluations, nit=len(history))
        ):
            message = "The callback stopped the search."
            break
        progress = max(n_evaluations / evaluation_limit, len(history) / iteration_limit)
        if progress >= 1:
            break
        run.tell(losses)
        run.progress = progress
        if restarts:
            converged = float(losses.max()) - lowest <= TOLERANCE * abs(lowest)
            n_converged = n_converged + 1 if converged else 0
            if n_converged == PATIENCE:
                run.restart()
                n_converged = 0

    return OptimizeResult(
        x=best_point.copy(),
        fun=best,
        nfev=n_evaluations,
        nit=len(history),
        history=np.array(history),
        success=best < math.inf,
        message=message if best < math.inf else "The function was NaN or infinite at every point.",
    )


def _evaluate(func: Callable, points: np.ndarray, vectorized: bool) -> np.ndarray:
    points = points.copy()  # func may write to its argument
    losses = np.asarray(func(points) if vectorized else [func(x) for x in points], dtype=float)
    if losses.size != len(points):
        raise CoveyError(
            f"func must return one number for each point, but gave shape {losses.shape} for "
            f"{len(points)} points. With vectorized=True it gets a point in each row."
        )
    return np.fmin(losses.ravel(), np.inf)


def _stops(callback: Callable, result: "OptimizeResult") -> bool:
    try:
        return bool(callback(result))
    except StopIteration:
        return True
