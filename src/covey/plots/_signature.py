"""A short list of features: how it differs by class, and what a shorter one would cost."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from covey._errors import CoveyError
from covey.plots._results import Results
from covey.plots._style import AS_TYPED, COLOURS, GREY, add_legend, prepare_axes, series_style
from covey.stats import AUC

if TYPE_CHECKING:
    from covey.evaluation import Evaluation

_SLANTED: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
_LONGEST_LABEL = 24


def panel_sizes(evaluation: "Evaluation | Results", *, ax: Axes | None = None) -> Axes:
    """Plot the held-out AUC against the number of features, with its 95% interval.

    In each outer fold, a logistic regression is fitted on the first few features that the fold's
    model chose, and on the covariates. A dashed line gives the AUC of the model itself.

    Parameters
    ----------
    evaluation : Evaluation
        Of a ``CoveyClassifier`` that is a lasso or has ``max_features``.
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure. The axes are returned.
    """
    results = Results.of(evaluation)
    if not (points := panel_points(results)):
        raise CoveyError('There are no panels to plot. Give max_features, or model="lasso".')
    sizes, areas, lows, highs = np.array(points).T
    besides = " besides the covariates" if sizes[0] == 0 else ""
    ax = prepare_axes(ax, xlabel=f"Number of features{besides}", ylabel="Held-out AUC")
    places = np.log1p(sizes)
    ax.fill_between(places, lows, highs, color=COLOURS[0], alpha=0.15, linewidth=0)
    [line] = ax.plot(places, areas, marker="o", markersize=4, **series_style(0))
    own = ax.axhline(results.summary["metrics"][AUC.name]["estimate"], **series_style(1))
    chance = ax.axhline(0.5, color=GREY, linestyle=":", linewidth=1)
    # The last size is the user's own, and may lie too close to the one before it for two labels.
    is_labelled = np.append(np.diff(places) > 0.045 * np.ptp(places), True)
    ax.set_xticks(places[is_labelled], [f"{size:.0f}" for size in sizes[is_labelled]])
    ax.set_ylim(min(0.45, np.nanmin(lows) - 0.02), 1.01)
    add_legend(ax, [line, own, chance], ["The first features", "The model itself", "Chance"])
    return ax


def panel_points(results: Results) -> list[tuple[int, float, float, float]]:
    """Each size with its AUC and that one's interval, up to the longest list of any fold."""
    longest = max(len(own["panel"]["chosen"]) if "panel" in own else -1 for own in results.records)
    points = []
    for panel in results.details.get("panel_sizes", ()):
        if panel["estimate"] is not None:
            low, high = panel["interval"]
            points.append((min(panel["size"], longest), panel["estimate"], low, high))
        if panel["size"] >= longest:
            break
    return points


def heat_map_features(results: Results) -> list[dict]:
    features = results.details["final"]["signature"]["features"]
    return [feature for feature in features if feature["percentiles"]]


def signature_heat_map(results: Results, *, by_row: bool = True, ax: Axes | None = None) -> Axes:
    """Plot each feature's percentiles by class: for every row, or as the class's mean."""
    features, names = heat_map_features(results), results.details["features"]
    counts = (
        results.details["final"]["signature"]["n_shown"] if by_row else [1] * len(results.classes)
    )
    cells = np.array([feature["percentiles" if by_row else "by_class"] for feature in features])
    ax = prepare_axes(ax)
    image = ax.imshow(cells, cmap="RdBu_r", vmin=0, vmax=100, aspect="auto", interpolation="none")
    edges = np.cumsum([0, *counts]) - 0.5
    for edge in edges[1:-1]:
        ax.axvline(edge, color="white", linewidth=5)
        ax.axvline(edge, color="black", linewidth=1.2)
    labels = [_short(name) for name in results.classes]
    is_crowded = any(
        len(label) > 55 * count / sum(counts) for label, count in zip(labels, counts, strict=True)
    )
    slant = _SLANTED if is_crowded else {}
    ax.set_xticks((edges[1:] + edges[:-1]) / 2, labels, **AS_TYPED, **slant)
    rows = [" = ".join(filter(None, [names[own["column"]], own["level"]])) for own in features]
    ax.set_yticks(range(len(rows)), [_short(row) for row in rows], fontsize=8, **AS_TYPED)
    ax.grid(visible=False)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    bar = ax.figure.colorbar(image, ax=ax, ticks=[0, 50, 100], aspect=30, pad=0.03)
    bar.set_label("Percentile" if by_row else "Mean percentile")
    return ax


def _short(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
