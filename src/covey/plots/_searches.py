"""What the inner searches tried, and how soon they found their best."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from covey._errors import CoveyError
from covey.evaluation import capitalised
from covey.models import family_named
from covey.plots._convergence import convergence
from covey.plots._results import Results
from covey.plots._style import COLOURS, add_legend, prepare_axes

if TYPE_CHECKING:
    from covey.evaluation import Evaluation

# From the best settings to the worst: one hue, so that the order survives grey print.
_SHADES = ("#08306B", "#2171B5", "#6BAED6", "#BDD7E7", "#DDDDDD")
_SHADE_QUANTILES = (0.1, 0.25, 0.5, 0.75)
_CHOSEN = COLOURS[1]


class SearchCourse(NamedTuple):
    """Settings in the order tried. `values` are losses, or scores if `sign` is −1."""

    settings: list[dict[str, Any]]
    values: np.ndarray
    best: int
    sign: int
    measure: str


def searches(record: dict[str, Any]) -> dict[str, SearchCourse]:
    """The searches of one fit that had a choice, by family."""
    found = {
        family: SearchCourse(
            own["settings"], np.array(own["losses"], float), own["best"], 1, "log-loss"
        )
        for family, own in record.get("searches", {}).items()
    }
    if (trials := record.get("trials")) and trials["scores"]:
        scores, measure = np.array(trials["scores"], float), trials["scoring"] or "score"
        found["search"] = SearchCourse(trials["settings"], scores, trials["best"], -1, measure)
    return {family: own for family, own in found.items() if len(own.settings) > 1}


def search_progress(evaluation: "Evaluation | Results", *, ax: Axes | None = None) -> Axes:
    """Plot the best inner value found against the settings tried, or against the generations.

    Each line is the median over the outer folds, in a band from the lower to the upper quartile.

    Parameters
    ----------
    evaluation : Evaluation
        Of a tuned ``CoveyClassifier``, a search or evolved bagging.
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure. The axes are returned.
    """
    results = Results.of(evaluation)
    if evolved := evolutions(results):
        names = {"Best so far": "best_fitness", "Population mean": "mean_fitness"}
        fitness = {name: [history[key] for history in evolved] for name, key in names.items()}
        xlabel = "Generation (1 is the random start)"
        return convergence(fitness, ax=ax, xlabel=xlabel, ylabel="Inner fitness (optimistic)")
    histories, measure = best_so_far(results)
    if not histories:
        raise CoveyError("There is no search to plot: this estimator tried only one setting.")
    ylabel = f"Best inner {measure} (optimistic)"
    return convergence(histories, ax=ax, xlabel="Settings tried", ylabel=ylabel)


def evolutions(results: Results) -> list[dict[str, list[float]]]:
    """The genetic algorithm's history in each outer fold, if there was one."""
    histories = (record.get("ensemble", {}).get("history", {}) for record in results.records)
    return [history for history in histories if "best_fitness" in history]


def best_so_far(results: Results) -> tuple[dict[str, np.ndarray], str]:
    """By family, an array of outer folds × trials; and the name of what it holds."""
    runs: dict[str, list[np.ndarray]] = {}
    measure = ""
    for record in results.records:
        for family, own in searches(record).items():
            best = own.sign * np.fmin.accumulate(own.sign * own.values)
            runs.setdefault(capitalised(family_named(family).noun), []).append(best)
            measure = own.measure
    return {
        name: np.array([np.pad(run, (0, max(map(len, own)) - len(run)), "edge") for run in own])
        for name, own in runs.items()
    }, measure


def landscape(evaluation: "Evaluation | Results", *, ax: Axes | None = None) -> Axes:
    """Plot the values of C and γ that an SVM's search visited, and those chosen in each fold.

    The shades come from the search on all rows if there was one, and otherwise from that of the
    first outer fold. Where other parameters vary too, a square shows the best of them.

    Parameters
    ----------
    evaluation : Evaluation
        Of a ``CoveyClassifier`` with an SVM, or of a search over ``C`` and ``gamma``.
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure. The axes are returned.
    """
    results = Results.of(evaluation)
    shown = landscape_search(results)
    if shown is None:
        raise CoveyError("There is no landscape to plot: no search varied both C and gamma.")
    ax = prepare_axes(ax, xlabel="log₂ C", ylabel="log₂ γ")
    ax.grid(visible=False)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True))
    handles, labels = _squares(ax, shown)
    chosen = [_place(own.settings[own.best]) for own in _svm_searches(results.records)]
    style: dict[str, Any] = {"linestyle": "", "markeredgewidth": 1.3}
    handles += ax.plot(*np.transpose(chosen), "o", mec=_CHOSEN, mfc="none", ms=11, **style)
    labels.append("Chosen in a fold")
    if results.details["final"]:
        final = _place(shown.settings[shown.best])
        handles += ax.plot(*final, "*", mfc=_CHOSEN, mec="white", ms=14, mew=0.6)
        labels.append("Final model")
    ax.margins(0.06)
    add_legend(ax, handles, labels, loc="upper left", bbox_to_anchor=(1.01, 1), handlelength=1)
    return ax


def landscape_search(results: Results) -> SearchCourse | None:
    """The search whose settings the landscape shades."""
    candidates = _svm_searches([results.details["final"] or results.records[0]])
    return candidates[0] if candidates and _svm_searches(results.records) else None


def _svm_searches(records: list[dict[str, Any]]) -> list[SearchCourse]:
    found = (own for record in records for own in searches(record).values())
    return [own for own in found if np.isfinite(_place(own.settings[own.best])).all()]


def _place(setting: dict[str, Any]) -> tuple[float, ...]:
    values = (setting.get(name) or 0 for name in ("C", "gamma"))
    return tuple(float(np.log2(value)) if value > 0 else np.nan for value in values)


def _squares(ax: Axes, search: SearchCourse) -> tuple[list[Any], list[str]]:
    lowest: dict[tuple[float, ...], float] = {}
    for setting, loss in zip(search.settings, search.sign * search.values, strict=True):
        if np.isfinite([*(place := _place(setting)), loss]).all():
            lowest[place] = min(loss, lowest.get(place, np.inf))
    places, losses = np.array(list(lowest)), np.array(list(lowest.values()))
    shades = np.searchsorted(np.quantile(losses, _SHADE_QUANTILES), losses)
    handles: list[Any] = []
    labels: list[str] = []
    for shade in np.unique(shades):
        own = shades == shade
        handles += ax.plot(*places[own].T, "s", color=_SHADES[shade], ms=7, zorder=2 - shade / 10)
        values = search.sign * losses[own]
        ends = dict.fromkeys(f"{end:.3f}" for end in (values.min(), values.max()))
        labels.append(" to ".join(ends) + ("" if labels else f" (best inner {search.measure})"))
    return handles, labels
