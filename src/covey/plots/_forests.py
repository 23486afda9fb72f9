"""Forest plots: the AUC of each site or subgroup, with its interval."""

from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes

from covey._errors import CoveyError
from covey.plots._results import Results
from covey.plots._style import AS_TYPED, COLOURS, GREY, prepare_axes
from covey.stats import AUC

if TYPE_CHECKING:
    from covey.evaluation import Evaluation

_LONGEST_NAME = 22


def sites(evaluation: "Evaluation | Results", *, ax: Axes | None = None) -> Axes:
    """Plot the AUC at each site, their pooled AUC and, from five, the range expected at a new one.

    Parameters
    ----------
    evaluation : Evaluation
        Made with ``site``.
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure. The axes are returned.
    """
    summary, totals = Results.of(evaluation).summary, {}
    if pooled := summary.get("pooled_sites"):
        totals["Pooled"] = pooled
        if pooled["new_site"]:
            totals["A new site"] = {"estimate": None, "interval": pooled["new_site"]}
    return _forest(summary.get("sites"), "site", totals, ax)


def subgroups(evaluation: "Evaluation | Results", *, ax: Axes | None = None) -> Axes:
    """Plot the AUC in each subgroup, and in all rows.

    Parameters
    ----------
    evaluation : Evaluation
        Made with ``by``.
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure. The axes are returned.
    """
    summary = Results.of(evaluation).summary
    return _forest(summary.get("subgroups"), "by", {"All rows": summary["metrics"][AUC.name]}, ax)


def _forest(parts: Any, keyword: str, totals: dict[str, Any], ax: Axes | None) -> Axes:
    if not parts:
        raise CoveyError(f"This plot needs an evaluation that was made with {keyword}=.")
    ax = prepare_axes(ax, xlabel="AUC, with its 95% interval")
    figures = [*(own["metrics"][AUC.name] for own in parts.values()), *totals.values()]
    lowest = 0.45
    for line, figure in enumerate(figures):
        colour, marker = (COLOURS[0], "s") if line < len(parts) else (COLOURS[1], "D")
        if None in figure["interval"]:
            ax.text(0.52, line, "no AUC: one class", color=GREY, va="center", fontsize=9)
            continue
        lowest = min(lowest, figure["interval"][0] - 0.03)
        ax.plot(figure["interval"], [line, line], color=colour, linewidth=1.8)
        if figure["estimate"] is not None:
            ax.plot(figure["estimate"], line, marker, color=colour, markersize=6)
    ax.axvline(0.5, color=GREY, linewidth=0.9, linestyle=":")
    names = [f"{_shortened(name)} ({own['n_rows']:,})" for name, own in parts.items()]
    ax.set_yticks(range(len(figures)), [*names, *totals], **AS_TYPED)
    ax.set(xlim=(lowest, 1.02), ylim=(len(figures) - 0.4, -0.6))
    ax.grid(axis="y", visible=False)
    return ax


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
