"""The confusion matrix."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from covey.plots._results import Results
from covey.plots._style import AS_TYPED, prepare_axes

if TYPE_CHECKING:
    from covey.evaluation import Evaluation


def confusion_matrix(evaluation: "Evaluation | Results", *, ax: Axes | None = None) -> Axes:
    """Plot the held-out rows of each true and predicted class, as a mean over the repeats.

    A cell's shade is its share of the true class.

    Parameters
    ----------
    evaluation : Evaluation
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure. The axes are returned.
    """
    results = Results.of(evaluation)
    counts, shares = confusion_counts(results)
    ax = prepare_axes(ax, xlabel="Predicted class", ylabel="True class")
    ax.grid(visible=False)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    ax.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=1)
    for (true, predicted), count in np.ndenumerate(counts):
        colour = "white" if shares[true, predicted] > 0.6 else "black"
        text = count_text(count)
        ax.text(predicted + 0.5, true + 0.5, text, color=colour, ha="center", va="center")
    centres = np.arange(len(counts)) + 0.5
    is_crowded = len(counts) * max(map(len, results.classes)) > 30
    slant: dict[str, Any] = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    )
    ax.set_xticks(centres, results.classes, **AS_TYPED | slant)
    ax.set_yticks(centres, results.classes, **AS_TYPED)
    ax.set_ylim(len(counts), 0)
    return ax


def confusion_counts(results: Results) -> tuple[np.ndarray, np.ndarray]:
    """The mean counts, and each as a share of its true class."""
    counts = results.predictions.confusion()
    totals = counts.sum(axis=1, keepdims=True)
    return counts, counts / np.where(totals > 0, totals, 1)


def count_text(count: float) -> str:
    return f"{count:,.1f}".removesuffix(".0")
