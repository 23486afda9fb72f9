"""Which columns the folds selected, and which the predictions lean on."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from covey._errors import CoveyError
from covey.plots._results import Results
from covey.plots._style import AS_TYPED, COLOURS, prepare_axes

if TYPE_CHECKING:
    from covey.evaluation import Evaluation

_MOST_COLUMNS = 15
_MOST_GENES = 30


def gene_frequency(evaluation: "Evaluation | Results", *, ax: Axes | None = None) -> Axes:
    """Plot the share of outer folds that selected each of the 30 genes selected most often.

    Parameters
    ----------
    evaluation : Evaluation
        Of a ``CoveyClassifier`` that selected genes.
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure. The axes are returned.
    """
    results = Results.of(evaluation)
    selected = selections(results)
    if selected is None:
        raise CoveyError("There are no selected genes to plot: this estimator used every column.")
    order = _most_selected(selected)
    ax = prepare_axes(ax, xlabel="Share of folds that selected it")
    _bars(ax, results, order, selected.mean(axis=0))
    ax.set_xlim(0, 1)
    ax.tick_params(axis="y", labelsize=7)
    return ax


def importance(results: Results, *, ax: Axes | None = None) -> Axes:
    """Plot the held-out permutation importance that ``covey fit`` measures on narrow tables."""
    means = importances(results).mean(axis=0)
    ax = prepare_axes(ax, xlabel="Rise in held-out Brier score")
    _bars(ax, results, largest(means), means)
    return ax


def selections(results: Results) -> np.ndarray | None:
    """Whether each outer fold selected each column. None if no fold left any out."""
    kept = [
        record["panel"]["chosen"] if "panel" in record else record["genes"]["columns"]
        for record in results.records
        if "panel" in record or "genes" in record
    ]
    selected = np.zeros((len(kept), len(results.details["features"])), bool)
    for fold, columns in zip(selected, kept, strict=True):
        fold[columns] = True
    return None if selected.all() else selected


def _most_selected(selected: np.ndarray) -> np.ndarray:
    """The columns selected most often. Among equals, those in the shortest lists come first."""
    counts, exclusiveness = selected.sum(axis=0), (1 / selected.sum(axis=1).clip(1)) @ selected
    return np.lexsort((-exclusiveness, -counts))[: min(_MOST_GENES, np.count_nonzero(counts))]


def importances(results: Results) -> np.ndarray:
    """Folds × columns; no folds if it was not measured."""
    measured = [record["importance"] for record in results.records if "importance" in record]
    # The records sum over the classes, but with two the Brier score is that of one risk.
    return np.array(measured, float) / (1 if results.positive is None else 2)


def largest(values: np.ndarray) -> np.ndarray:
    return np.argsort(-values, kind="stable")[:_MOST_COLUMNS]


def _bars(ax: Axes, results: Results, order: np.ndarray, values: np.ndarray) -> None:
    places = np.arange(len(order))
    ax.barh(places, values[order], height=0.65, color=COLOURS[0])
    ax.set_yticks(places, [results.details["features"][column] for column in order], **AS_TYPED)
    ax.set_ylim(len(order) - 0.4, -0.6)
    ax.grid(visible=False, axis="y")
    ax.tick_params(axis="y", length=0)
