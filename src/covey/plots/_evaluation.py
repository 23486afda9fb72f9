"""The charts of a report, one by one.

Each function takes the result of :func:`covey.fit`, :func:`covey.evaluate` or
:func:`covey.validate`, and draws on `ax`, or else in a new figure. It returns the axes.
"""

from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes

from covey._errors import CoveyError
from covey.charts import GREY, Chart, Line, draw


def chart(evaluation: Any, name: str, *, ax: Axes | None = None) -> Axes:
    """Plot any chart of the report, for any outcome.

    Parameters
    ----------
    evaluation : Study or Evaluation
    name : str
        As its file is called by ``covey report --figures``, such as ``"importance"``. The error
        for an unknown name lists those that there are.
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure. The axes are returned.
    """
    charts = _charts(evaluation)
    if name not in charts:
        raise CoveyError(f"There is no chart {name!r}. Choose from {', '.join(charts)}.")
    return draw(charts[name], ax)


def roc(evaluation: Any, *, ax: Axes | None = None, label: str | None = None) -> Axes:
    """Plot the mean of the test folds' ROC curves, whose area is the reported AUC.

    With more than two classes, each gets a curve against the rest. `label` is the model's name in
    the legend, so that several can share `ax`.
    """
    fault = "There is no ROC curve: it needs a test fold that holds two classes."
    return draw(_beside_others(_found(evaluation, "roc", fault), ax, label), ax)


def precision_recall(evaluation: Any, *, ax: Axes | None = None, label: str | None = None) -> Axes:
    """Plot precision against recall, over the held-out rows of all folds together.

    With more than two classes, each gets a curve against the rest. `label` is the model's name in
    the legend, so that several can share `ax`.
    """
    fault = "There is no curve of precision and recall: it needs classes."
    return draw(_beside_others(_found(evaluation, "precision-recall", fault), ax, label), ax)


def calibration(evaluation: Any, *, ax: Axes | None = None) -> Axes:
    """Plot how often an outcome happened against the probability that it was given.

    Two classes also get a smooth curve with its 95% band, over a histogram of the probabilities.
    With more, the outcome is that the most probable class is right.
    """
    fault = "A calibration curve needs an estimator with predict_proba."
    return draw(_found(evaluation, "calibration", fault), ax)


def confusion_matrix(evaluation: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the held-out rows of each true and predicted class, as a mean over the repeats.

    A cell's shade is its share of the true class.
    """
    return draw(_found(evaluation, "confusion", "A confusion matrix needs classes."), ax)


def decision_curve(evaluation: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the net benefit of acting on the model, and on any baseline, beside treating all."""
    fault = "A decision curve needs two classes, and an estimator with predict_proba."
    return draw(_found(evaluation, "decision-curve", fault), ax)


def sites(evaluation: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the AUC at each site, their pooled AUC and, from five, the range at a new one."""
    fault = "This plot needs an evaluation that was made with site=."
    return draw(_found(evaluation, "sites", fault), ax)


def subgroups(evaluation: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the AUC in each subgroup, and in all rows."""
    fault = "This plot needs an evaluation that was made with by=."
    return draw(_found(evaluation, "subgroups", fault), ax)


def null_distribution(evaluation: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the headline metric under each shuffle of the labels, and under the real ones."""
    fault = "There are no shuffled estimates to plot. Give evaluate n_permutations."
    return draw(_found(evaluation, "shuffled-labels", fault), ax)


def gene_frequency(evaluation: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the share of outer folds that selected each of the 30 genes selected most often."""
    fault = "There are no selected genes to plot: this estimator used every column."
    return draw(_found(evaluation, "gene-frequency", fault), ax)


def panel_sizes(evaluation: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the held-out AUC against the number of features, with its 95% interval.

    In each outer fold, a regression is fitted on the first few features that the fold's model
    chose, and on the covariates. A dashed line gives the AUC of the model itself.
    """
    fault = 'There are no panels to plot. Give max_features, or model="lasso".'
    return draw(_found(evaluation, "panel-sizes", fault), ax)


def search_progress(evaluation: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the best inner value found against the settings tried, or against the generations.

    Each line is the median over the outer folds, in a band from the lower to the upper quartile.
    """
    fault = "There is no search to plot: this estimator tried only one setting."
    return draw(_found(evaluation, "search-progress", fault), ax)


def landscape(evaluation: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the values of C and γ that an SVM's search visited, and those chosen in each fold.

    The shades come from the search on all rows if there was one, and otherwise from that of the
    first outer fold. Where other parameters vary too, a square shows the best of them.
    """
    fault = "There is no landscape to plot: no search varied both C and gamma."
    return draw(_found(evaluation, "landscape", fault), ax)


def _charts(evaluation: Any) -> dict[str, Chart]:
    if not hasattr(type(evaluation), "_report"):
        raise CoveyError(
            "This plot needs the result of covey.fit or covey.evaluate, not a "
            f"{type(evaluation).__name__}."
        )
    return evaluation._report.charts


def _found(evaluation: Any, name: str, fault: str) -> Chart:
    if (found := _charts(evaluation).get(name)) is None:
        raise CoveyError(fault)
    return found


def _beside_others(curves: Chart, ax: Axes | None, label: str | None) -> Chart:
    """Curves that `ax` has already keep their colours, and these take the next."""
    own = [mark for mark in curves.marks if isinstance(mark, Line) and mark.colour != GREY]
    n_drawn = sum(line.get_color() != GREY for line in ax.lines) if ax else 0
    marks = [mark for mark in curves.marks if mark not in own]
    for position, line in enumerate(own, n_drawn):
        words = line.label if label is None else label + f": {line.label}" * (len(own) > 1)
        marks.append(Line.nth(position, line.x, line.y, words))
    return replace(curves, marks=marks)
