"""Figures of a comparison. Under protocol A or B, each says that it is optimistic."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from covey._errors import CoveyError
from covey.plots._curves import _GUIDE, _draw, _unit_square
from covey.plots._style import AS_TYPED, COLOURS, GREY, add_legend, prepare_axes, series_style

if TYPE_CHECKING:
    from covey.comparison import Comparison

_NAME_WIDTH = 16


def critical_difference(comparison: "Comparison", *, ax: Axes | None = None) -> Axes:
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
    if comparison.friedman is None or comparison.nemenyi is None:
        raise CoveyError("Ranks need two or more models on two or more data sets.")
    order = np.argsort(comparison.nemenyi.mean_ranks, kind="stable")
    ranks, critical = comparison.nemenyi.mean_ranks[order], comparison.nemenyi.critical_difference
    bars = _bars(ranks, critical if comparison.friedman.p_value < 0.05 else np.inf)
    n_models, n_left = len(ranks), (len(ranks) + 1) // 2
    ax = prepare_axes(ax)
    _rank_axis(ax, n_models, critical)
    for level, (low, high) in enumerate(bars, 1):
        ax.plot([low, high], [-0.35 * level] * 2, color="black", linewidth=3.5, zorder=3)
    top, span = -0.35 * len(bars) - 0.6, n_models - 1
    for place, (model, rank) in enumerate(zip(order, ranks, strict=True)):
        is_left = place < n_left
        y = top - (place if is_left else n_models - 1 - place)
        edge = 1 - 0.05 * span if is_left else n_models + 0.05 * span
        ax.plot([rank, rank, edge], [0, y, y], color=COLOURS[0], linewidth=1.2)
        label = textwrap.fill(comparison.models[model], _NAME_WIDTH, max_lines=2, placeholder="…")
        ax.annotate(
            f"{label} ({rank:.2f})",
            (edge, y),
            (-4 if is_left else 4, 0),
            textcoords="offset points",
            ha="right" if is_left else "left",
            va="center",
            **AS_TYPED,
        )
    reach = max(n_models, 1 + critical)
    ax.set(xlim=(1 - 0.1 * span, reach + 0.1 * span), ylim=(top - n_left + 0.5, 2))
    return _labelled(ax, comparison)


def roc_curves(
    comparison: "Comparison", dataset: str | None = None, *, ax: Axes | None = None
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
    results = comparison._document["datasets"][comparison.datasets.index(dataset)]["results"]
    areas = comparison.table.set_index(["dataset", "model"])["auc"]
    curves = {}
    for model, records in results.items():
        if not np.isnan(area := areas[dataset, model]):
            rates = np.nanmean(np.array([record["roc"] for record in records], float), axis=0)
            curve = np.append(0, np.linspace(0, 1, len(rates))), np.append(0, rates)
            curves[f"{model} ({area:.3f})"] = curve
    if not curves:
        raise CoveyError("There is no ROC curve: no test fold holds two classes. Use fewer folds.")
    ax = _unit_square(ax, "False positive rate (1 − specificity)", "Recall (sensitivity)")
    _draw(ax, curves, ax.plot([0, 1], [0, 1], **_GUIDE), "lower right")
    return _labelled(ax, comparison)


def error_densities(
    comparison: "Comparison",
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
    grids = {name: own for (data, name), own in comparison._grid_errors.items() if data == dataset}
    if not grids:
        raise CoveyError('Densities need an exhaustive grid. Add a model such as "svm:grid".')
    errors = 100 * grids[_one_of(list(grids), model, "model")].mean(axis=1)
    # Many settings tie at the majority's error, which defeats the usual rules of thumb.
    width = max(np.ptp(errors) / 35, 0.1)
    x = np.linspace(max(errors.min() - 3 * width, 0), errors.max() + 3 * width, 200)
    ax = prepare_axes(ax, xlabel="A setting's mean error (%)", ylabel="Density of settings")
    lines = []
    for position, values in enumerate(errors):
        # The mirror image keeps the mass that would fall below zero.
        kernels = np.exp(-0.5 * ((x[:, None] - np.append(values, -values)) / width) ** 2)
        density = kernels.sum(axis=1) / (len(values) * width * np.sqrt(2 * np.pi))
        lines += ax.plot(x, density, **series_style(position))
    ax.set_ylim(bottom=0)
    add_legend(ax, lines, ["Validation", "Test"])
    return _labelled(ax, comparison)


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


def _labelled(ax: Axes, comparison: "Comparison") -> Axes:
    if comparison.optimistic:
        ax.set_title(f"Protocol {comparison._protocol}", color=COLOURS[1], fontsize="medium")
    return ax


def _bars(ranks: np.ndarray, critical: float) -> list[tuple[float, float]]:
    """The ends of each longest stretch of sorted ranks within `critical` of one another."""
    lasts = np.searchsorted(ranks, ranks + critical, side="right") - 1
    margin = 0.012 * (len(ranks) - 1)  # keeps the bar of tied ranks visible
    return [
        (ranks[first] - margin, ranks[last] + margin)
        for first, last in enumerate(lasts)
        if last > first and (first == 0 or last > lasts[first - 1])
    ]


def _rank_axis(ax: Axes, n_models: int, critical: float) -> None:
    ax.set_axis_off()
    ticks = np.arange(1, n_models + 1)
    ax.plot(ticks, np.zeros(n_models), color=GREY, linewidth=1, marker=2)
    for tick in ticks[:: 1 + n_models // 16]:
        ax.annotate(str(tick), (tick, 0), (0, 7), textcoords="offset points", ha="center")
    ax.plot([1, 1 + critical], [1.2, 1.2], color="black", linewidth=1, marker="|")
    label = f"Critical difference in mean rank: {critical:.2f}"
    ax.annotate(label, (1, 1.2), (0, 6), textcoords="offset points")
