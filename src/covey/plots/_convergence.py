"""How the best value found improves as a search goes on."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from covey._errors import CoveyError
from covey.plots._style import add_legend, prepare_axes, series_style

# More points than a page can show only make an SVG file large.
_MAX_POINTS = 1000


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
    curves = [_quartiles(name, history) for name, history in histories.items()]
    floor = _log_floor(np.hstack([values for _, values in curves])) if log else -np.inf
    ax = prepare_axes(ax, xlabel=xlabel, ylabel=ylabel)
    lines = []
    for position, (iterations, values) in enumerate(curves):
        lower, median, upper = np.maximum(values, floor)
        style = series_style(position)
        lines += ax.plot(iterations, median, marker="o" if len(median) == 1 else "", **style)
        if (upper > lower).any():
            ax.fill_between(iterations, lower, upper, color=style["color"], alpha=0.15, linewidth=0)
    if log:
        ax.set_yscale("log")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5], min_n_ticks=1))
    add_legend(ax, lines, histories)
    return ax


def _quartiles(name: str, history: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The iterations to draw, counted from 1, and the three quartiles of the runs at each."""
    problem = f"The history of {name!r} must be a row of numbers, or one equally long row per run."
    try:
        runs = np.atleast_2d(np.asarray(history, float))
    except (TypeError, ValueError) as error:
        raise CoveyError(problem) from error
    if runs.ndim != 2 or runs.size == 0:
        raise CoveyError(problem)
    shown = np.flatnonzero(np.isfinite(runs).any(axis=0))
    if len(shown) > _MAX_POINTS:
        shown = shown[np.linspace(0, len(shown) - 1, _MAX_POINTS).astype(int)]
    values = np.where(np.isfinite(runs[:, shown]), runs[:, shown], np.nan)
    return shown + 1, np.nanquantile(values, [0.25, 0.5, 0.75], axis=0).reshape(3, -1)


def _log_floor(values: np.ndarray) -> float:
    if (values < 0).any():
        raise CoveyError("A logarithmic axis cannot show negative values. Use log=False.")
    return float(values[values > 0].min()) if values.any() else 1.0
