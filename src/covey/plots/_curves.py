"""Curves of an evaluation's held-out scores."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from covey._errors import CoveyError
from covey.plots._results import Results
from covey.plots._style import COLOURS, GREY, add_legend, prepare_axes, series_style
from covey.stats import calibration_curve, precision_recall_curve, roc_curve, smooth_calibration

if TYPE_CHECKING:
    from covey.evaluation import Evaluation

_GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.9, "linestyle": ":"}
_SPREAD: dict[str, Any] = {"fill": True, "color": "#999999", "linewidth": 0}
# Points nearer than this share of the axes look like one.
_RESOLUTION = 1 / 400
_MAX_INNER_LEGEND = 4


def roc(
    evaluation: "Evaluation | Results", *, ax: Axes | None = None, label: str | None = None
) -> Axes:
    """Plot the mean of the test folds' ROC curves, whose area is the reported AUC.

    Parameters
    ----------
    evaluation : Evaluation
        With more than two classes, each gets a curve against the rest.
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure. The axes are returned.
    label : str, optional
        The model's name in the legend, so that several can share `ax`.
    """
    results = Results.of(evaluation)
    curves = _class_curves(results, roc_curve)
    if not curves:
        raise CoveyError("There is no ROC curve: no test fold holds two classes. Use fewer folds.")
    ax = _unit_square(ax, "False positive rate (1 − specificity)", "Recall (sensitivity)")
    _draw(ax, curves, ax.plot([0, 1], [0, 1], **_GUIDE), "lower right", label)
    return ax


def precision_recall(
    evaluation: "Evaluation | Results", *, ax: Axes | None = None, label: str | None = None
) -> Axes:
    """Plot precision against recall, over the held-out rows of all folds together.

    Parameters
    ----------
    evaluation : Evaluation
        With more than two classes, each gets a curve against the rest.
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure. The axes are returned.
    label : str, optional
        The model's name in the legend, so that several can share `ax`.
    """
    results = Results.of(evaluation)
    points = _class_curves(results, precision_recall_curve)
    curves = {name: _steps(*curve) for name, curve in points.items()}
    ax = _unit_square(ax, "Recall (sensitivity)", "Precision")
    guide = []
    if results.positive is not None:
        guide = ax.plot(
            [0, 1], [np.mean(results.predictions.labels == results.positive)] * 2, **_GUIDE
        )
    _draw(ax, curves, guide, "lower left", label)
    return ax


def calibration(evaluation: "Evaluation | Results", *, ax: Axes | None = None) -> Axes:
    """Plot how often an outcome happened against the probability that it was given.

    Two classes also get a smooth curve with its 95% band, over a histogram of the probabilities.

    Parameters
    ----------
    evaluation : Evaluation
        Of an estimator with ``predict_proba``. The outcome is the positive class or, with more
        than two classes, that the most probable class is right.
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure. The axes are returned.
    """
    results = Results.of(evaluation)
    if not results.predictions.has_probabilities:
        raise CoveyError("A calibration curve needs an estimator with predict_proba.")
    if results.positive is None:
        labels = "Probability of the most probable class", "Share of rows where it is right"
    else:
        labels = "Probability of the positive class", "Share of rows that are positive"
    ax = _unit_square(ax, *labels)
    predictions = results.predictions
    smooth = None if results.positive is None else smooth_calibration(predictions)
    style = "o-" if smooth is None else "o"
    parts: dict[str, Any] = {
        "Observed": ax.plot(*calibration_curve(predictions)[:2], style, color=COLOURS[0], ms=4)[0],
        "Perfect calibration": ax.plot([0, 1], [0, 1], **_GUIDE)[0],
    }
    if smooth is not None:
        risks, curve, low, high = smooth
        ax.fill_between(risks, low, high, color=COLOURS[0], alpha=0.18, linewidth=0)
        parts["Smoothed, with its 95% band"] = ax.plot(risks, curve, color=COLOURS[0])[0]
    if results.positive is not None:
        # Against the whole square, a rare outcome's curve would be a speck in its corner.
        risks = predictions.positive_scores()[1]
        highest = max(np.quantile(risks, 0.99), *parts["Observed"].get_ydata())
        end = next(own for own in (0.1, 0.2, 0.5, 1.0) if highest <= own or own == 1)
        counts, edges = np.histogram(risks, 40, (0, end))
        foot = -0.13 * end
        ax.stairs(foot + 0.1 * end * counts / counts.max(), edges, baseline=foot, **_SPREAD)
        ticks = [0, end / 2, end]
        ax.set(xlim=(-0.02 * end, 1.02 * end), ylim=(foot, 1.02 * end), xticks=ticks, yticks=ticks)
    add_legend(ax, list(parts.values()), parts, loc="upper left")
    return ax


def _class_curves(
    results: Results, curve: Callable[..., tuple[np.ndarray, np.ndarray]]
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each class's curve by name. One that has none is empty, so that colours do not shift."""
    curves = {
        results.classes[label]: curve(results.predictions.against_rest(label))
        for label in results.curve_classes
    }
    return curves if any(len(x) for x, _ in curves.values()) else {}


def _steps(recall: np.ndarray, precision: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A straight line between two thresholds would promise a precision that none has."""
    rises = np.diff(recall, prepend=0) > 0
    return np.append(0, np.repeat(recall[rises], 2)[:-1]), np.repeat(precision[rises], 2)


def _unit_square(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    ax = prepare_axes(ax, xlabel=xlabel, ylabel=ylabel)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    return ax


def _draw(
    ax: Axes,
    curves: dict[str, tuple[np.ndarray, np.ndarray]],
    guide: list[Any],
    corner: str,
    label: str | None = None,
) -> None:
    """Curves that `ax` already has keep their colours and their places in the legend."""
    lines = [line for line in ax.lines if not str(line.get_label()).startswith("_child")]
    for position, (name, (x, y)) in enumerate(curves.items(), len(lines)):
        if len(x) > 1:
            cells = np.round(np.column_stack([x, y]) / _RESOLUTION)
            shown = np.r_[True, (cells[1:-1] != cells[:-2]).any(axis=1), True]
            words = name if label is None else label if len(curves) == 1 else f"{label}: {name}"
            lines += ax.plot(x[shown], y[shown], label=words, **series_style(position))
    names = [line.get_label() for line in lines]
    place: dict[str, Any] = {"loc": corner}
    if len(lines) > _MAX_INNER_LEGEND:
        place = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}
    add_legend(ax, lines + guide, names + ["Chance"] * len(guide), **place)
