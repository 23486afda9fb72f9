"""The null distribution of the shuffled-label test."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from covey._errors import CoveyError
from covey.evaluation import capitalised, shuffled_metric
from covey.plots._results import Results
from covey.plots._style import COLOURS, add_legend, prepare_axes

if TYPE_CHECKING:
    from covey.evaluation import Evaluation


def null_distribution(evaluation: "Evaluation | Results", *, ax: Axes | None = None) -> Axes:
    """Plot the headline metric under each shuffle of the labels, and under the real ones.

    Parameters
    ----------
    evaluation : Evaluation
        Made with ``n_permutations``.
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure. The axes are returned.
    """
    results = Results.of(evaluation)
    summary, shuffled = results.summary, shuffled_estimates(results)
    metric = shuffled_metric(summary)
    observed = summary["metrics"][metric.name]["estimate"]
    if not len(shuffled) or observed is None:
        raise CoveyError("There are no shuffled estimates to plot. Give evaluate n_permutations.")
    ax = prepare_axes(ax, xlabel=capitalised(metric.words), ylabel="Shuffles")
    ends = min(shuffled.min(), observed), max(shuffled.max(), observed)
    # A whole number of rows wide, or else some bins would hold more possible values than others.
    step = 1 / np.count_nonzero(results.predictions.tested)
    width = step * np.ceil(max(ends[1] - ends[0], 0.1) / 20 / step)
    edges = np.arange(shuffled.min() - step / 2, shuffled.max() + width, width)
    bars = ax.stairs(np.histogram(shuffled, edges)[0], edges, fill=True, color="#9DB4C6")
    line = ax.axvline(observed, color=COLOURS[1], linewidth=2)
    ax.set_xlim(ends[0] - 2 * width, ends[1] + 2 * width)
    ax.xaxis.set_major_locator(MaxNLocator(5))
    ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    real = f"Real labels (p = {summary['permutations']['p_value']:.3g})"
    place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": 2, "handlelength": 1.5}
    add_legend(ax, [bars, line], ["Shuffled labels", real], **place)
    return ax


def shuffled_estimates(results: Results) -> np.ndarray:
    """Those that the test compared, where they are defined."""
    headlines = (results.summary["permutations"] or {}).get("estimates", [])
    estimates = np.array(results.summary.get("shuffled_aucs") or headlines, float)
    return estimates[np.isfinite(estimates)]
