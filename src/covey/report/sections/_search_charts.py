"""What the inner searches tried, and how soon they found their best."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from covey.charts import ORANGE, Axis, Chart, Mark, Points, progress_marks
from covey.report._account import Account
from covey.report._words import capitalised, range_words, value_words
from covey.results import FitRecord

# From the best settings to the worst: one hue, so that the order survives grey print.
_SHADES = ("#08306B", "#2171B5", "#6BAED6", "#BDD7E7", "#DDDDDD")
_SHADE_QUANTILES = (0.1, 0.25, 0.5, 0.75)


class SearchCourse(NamedTuple):
    """Settings in the order tried. `values` are losses, or scores if `sign` is −1."""

    settings: list[dict[str, Any]]
    values: np.ndarray
    best: int
    sign: int
    measure: str


def searches(account: Account, record: FitRecord) -> dict[str, SearchCourse]:
    """The searches of one fit that had a choice, by family."""
    found = {
        family: SearchCourse(own.settings, np.array(own.losses), own.best, 1, account.loss)
        for family, own in record.searches.items()
    }
    if (trials := record.trials) and trials.scores:
        scores, measure = np.array(trials.scores), trials.scoring or "score"
        found["search"] = SearchCourse(trials.settings, scores, trials.best, -1, measure)
    return {family: own for family, own in found.items() if len(own.settings) > 1}


def evolutions(account: Account) -> list[dict[str, list[float]]]:
    """The genetic algorithm's history in each outer fold, if there was one."""
    histories = (own.ensemble.history for own in account.details.records if own.ensemble)
    return [history for history in histories if "best_fitness" in history]


def progress_chart(account: Account) -> Chart | None:
    caption = "The median over the outer folds, between its quartiles. These values are optimistic."
    if evolved := evolutions(account):
        names = {"Best so far": "best_fitness", "Population mean": "mean_fitness"}
        histories = {n: np.array([own[key] for own in evolved], float) for n, key in names.items()}
        steps, measure = "Generation (1 is the random start)", "fitness"
        caption += " Fitness combines the inner error with the number of members; lower is better."
    else:
        (histories, measure), steps = _best_so_far(account), "Settings tried"
        caption += " Lower is better." * (measure == account.loss)
    if not histories:
        return None
    changes = "; ".join(
        f"{name} from {np.median(runs[:, 0]):.3f} to {np.median(runs[:, -1]):.3f}"
        for name, runs in histories.items()
    )
    return Chart(
        "search-progress",
        progress_marks(histories),
        Axis(steps, is_whole=True),
        Axis(f"Inner {measure} (optimistic)"),
        alternative=f"The best inner value as the search went on: {changes}.",
        title="Convergence",
        caption=caption,
    )


def landscape_chart(account: Account) -> Chart | None:
    """Shaded by the search on all rows if there was one, and otherwise by the first fold's."""
    final, records = account.details.final, account.details.records
    shown = _kernel_searches(account, [final or records[0]])
    folds = _kernel_searches(account, records)
    if not (shown and folds):
        return None
    search, best = shown[0], shown[0].settings[shown[0].best]
    chosen = np.transpose([_place(own.settings[own.best]) for own in folds])
    marks = [
        *_squares(search),
        Points(chosen[0], chosen[1], "Chosen in a fold", ORANGE, "ring", 11),
    ]
    if final:
        cost, gamma = _place(best)
        marks.append(Points([cost], [gamma], "Final model", ORANGE, "diamond", 7))
    where = "on all rows" if final else "in the first outer fold"
    caption = f"The settings visited {where}, shaded by their optimistic inner {search.measure}."
    if len({(own.get("C"), own.get("gamma")) for own in search.settings}) < len(search.settings):
        caption += " A square shows the best over the other parameters."
    return Chart(
        "landscape",
        marks,
        Axis("log₂ C", is_whole=True, has_grid=False),
        Axis("log₂ γ", is_whole=True, has_grid=False),
        alternative=f"Map of the {len(search.settings)} settings of C and gamma visited {where}. "
        f"The best was C = {value_words(best['C'])} and gamma = {value_words(best['gamma'])}.",
        title="The C × γ landscape",
        caption=caption,
    )


def _best_so_far(account: Account) -> tuple[dict[str, np.ndarray], str]:
    """By family, an array of outer folds × trials; and the name of what it holds."""
    runs: dict[str, list[np.ndarray]] = {}
    measure = ""
    for record in account.details.records:
        for family, own in searches(account, record).items():
            best = own.sign * np.fmin.accumulate(own.sign * own.values)
            runs.setdefault(capitalised(account.family(family).noun), []).append(best)
            measure = own.measure
    return {
        name: np.array([np.pad(run, (0, max(map(len, own)) - len(run)), "edge") for run in own])
        for name, own in runs.items()
    }, measure


def _kernel_searches(account: Account, records: Sequence[FitRecord]) -> list[SearchCourse]:
    found = (own for record in records for own in searches(account, record).values())
    return [own for own in found if np.isfinite(_place(own.settings[own.best])).all()]


def _place(setting: dict[str, Any]) -> tuple[float, ...]:
    values = (setting.get(name) or 0 for name in ("C", "gamma"))
    return tuple(float(np.log2(value)) if value > 0 else np.nan for value in values)


def _squares(search: SearchCourse) -> list[Mark]:
    lowest: dict[tuple[float, ...], float] = {}
    for setting, loss in zip(search.settings, search.sign * search.values, strict=True):
        if np.isfinite([*(place := _place(setting)), loss]).all():
            lowest[place] = min(loss, lowest.get(place, np.inf))
    places, losses = np.array(list(lowest)), np.array(list(lowest.values()))
    shades = np.searchsorted(np.quantile(losses, _SHADE_QUANTILES), losses)
    marks: list[Mark] = []
    for shade in np.unique(shades):
        label = range_words(search.sign * losses[shades == shade], ".3f") + " (best)" * (not marks)
        costs, gammas = places[shades == shade].T
        marks.append(Points(costs, gammas, label, _SHADES[shade], "square", 7))
    return marks
