"""Figures of a comparison. Under protocol A or B, each says that it is optimistic."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from covey._errors import CoveyError
from covey.charts import draw
from covey.comparison import Comparison
from covey.report import densities_chart, ranks_chart, roc_curves_chart


def critical_difference(comparison: Comparison, *, ax: Axes | None = None) -> Axes:
    """Plot the models' mean ranks over data sets, as in Demšar (2006).

    A bar joins the models that Nemenyi's test does not tell apart at the 5% level. If Friedman's
    test finds no difference, one bar joins them all.

    Parameters
    ----------
    comparison : Comparison
        Of two or more models on two or more data sets.
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    ax : matplotlib Axes
    """
    _check(comparison)
    if (ranks := ranks_chart(comparison)) is None:
        raise CoveyError("Ranks need two or more models on two or more data sets.")
    return draw(ranks, ax)


def roc_curves(
    comparison: Comparison, dataset: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Plot each model's ROC curve: the mean over folds, runs and, if more than two, classes.

    Parameters
    ----------
    comparison : Comparison
    dataset : str, optional
        Its name, which is needed if there are several.
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    ax : matplotlib Axes
    """
    _check(comparison)
    dataset = _one_of(comparison.datasets, dataset, "dataset")
    if (curves := roc_curves_chart(comparison, dataset)) is None:
        raise CoveyError("There is no ROC curve: no test fold holds two classes. Use fewer folds.")
    return draw(curves, ax)


def error_densities(
    comparison: Comparison,
    dataset: str | None = None,
    model: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Plot how the validation and test errors are spread over all the settings of a grid.

    Parameters
    ----------
    comparison : Comparison
        With an exhaustive grid, such as ``"svm:grid"``, among its models.
    dataset, model : str, optional
        Their names, which are needed if there are several data sets or several grids.
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    ax : matplotlib Axes
    """
    _check(comparison)
    dataset = _one_of(comparison.datasets, dataset, "dataset")
    if not (grids := [name for data, name in comparison._grid_errors if data == dataset]):
        raise CoveyError('Densities need an exhaustive grid. Add a model such as "svm:grid".')
    return draw(densities_chart(comparison, dataset, _one_of(grids, model, "model")), ax)


def _check(comparison: Any) -> None:
    if not hasattr(comparison, "standings"):
        raise CoveyError(
            f"This plot needs the result of covey.compare, not a {type(comparison).__name__}."
        )


def _one_of(names: Sequence[str], name: str | None, what: str) -> str:
    if name is None and len(names) == 1:
        return names[0]
    if name is None or name not in names:
        raise CoveyError(f"Give {what} as one of {list(names)}, not {name!r}.")
    return name
