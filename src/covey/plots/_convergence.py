"""How the best value found improves as a search goes on."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from covey._errors import CoveyError
from covey.charts import Axis, Chart, draw, progress_marks


def convergence(
    histories: Mapping[str, ArrayLike],
    *,
    ax: Axes | None = None,
    log: bool = False,
    xlabel: str = "Iteration",
    ylabel: str = "Best value found",
) -> Axes:
    """Plot the progress of one or several searches.

    Parameters
    ----------
    histories : mapping of name to array of shape (n_iterations,) or (n_runs, n_iterations)
        The best value so far at each iteration. Several runs are drawn as their median, in a band
        from the lower to the upper quartile. NaN and infinity count as no value.
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure.
    log : bool, default=False
        Use a logarithmic axis, on which zero is drawn at the smallest positive value shown.
    xlabel, ylabel : str

    Returns
    -------
    ax : matplotlib Axes
    """
    if not isinstance(histories, Mapping) or not histories:
        raise CoveyError('histories must map one or more names to values, as in {"PSO": values}.')
    runs = {name: _runs(name, history) for name, history in histories.items()}
    floor = _log_floor(np.hstack([own.ravel() for own in runs.values()])) if log else -np.inf
    axes = Axis(xlabel, is_whole=True), Axis(ylabel, is_log=log)
    return draw(Chart("convergence", progress_marks(runs, floor), *axes), ax)


def _runs(name: str, history: ArrayLike) -> np.ndarray:
    problem = f"The history of {name!r} must be a row of numbers, or one equally long row per run."
    try:
        runs = np.atleast_2d(np.asarray(history, float))
    except (TypeError, ValueError) as error:
        raise CoveyError(problem) from error
    if runs.ndim != 2 or runs.size == 0:
        raise CoveyError(problem)
    return runs


def _log_floor(values: np.ndarray) -> float:
    values = values[np.isfinite(values)]
    if (values < 0).any():
        raise CoveyError("A logarithmic axis cannot show negative values. Use log=False.")
    return float(values[values > 0].min()) if values.any() else 1.0
