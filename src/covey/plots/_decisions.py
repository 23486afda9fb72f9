"""The decision curve."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from covey._errors import CoveyError
from covey.plots._results import Results
from covey.plots._style import GREY, add_legend, prepare_axes, series_style

if TYPE_CHECKING:
    from covey.evaluation import Evaluation


def decision_curve(evaluation: "Evaluation | Results", *, ax: Axes | None = None) -> Axes:
    """Plot the net benefit of acting on the model, beside that of treating all and treating none.

    Parameters
    ----------
    evaluation : Evaluation
        Of two classes, with probabilities. A baseline gets its own curve.
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure. The axes are returned.
    """
    results = Results.of(evaluation)
    if not results.summary.get("net_benefit"):
        raise CoveyError("A decision curve needs two classes, and an estimator with predict_proba.")
    table = pd.DataFrame(results.summary["net_benefit"])
    is_positive, risks = results.predictions.positive_scores()
    # Hardly anyone is treated above the highest risks, where the curve is only noise.
    last = np.clip(max(np.quantile(risks, 0.98), 1.5 * is_positive.mean()), 0.1, 0.95)
    table = table[table["threshold"] <= last]
    ax = prepare_axes(ax, xlabel="Risk from which one would treat", ylabel="Net benefit")
    styles = {"model": series_style(0), "baseline": series_style(1)}
    styles["treat_all"] = {"color": GREY, "linewidth": 1.2, "linestyle": "-."}
    shown = [name for name in styles if name in table]
    lines = [ax.plot(table["threshold"], table[name], **styles[name])[0] for name in shown]
    lines.append(ax.axhline(0, color=GREY, linewidth=1.2, linestyle=":"))
    most = max(is_positive.mean(), 0.001)  # what a perfect model would gain
    ax.set(xlim=(0, last), ylim=(-0.2 * most, 1.1 * most))
    names = [name.replace("_", " ").capitalize() for name in shown]
    add_legend(ax, lines, [*names, "Treat none"], loc="upper right")
    return ax
