"""The look that covey's plots share. It never touches matplotlib's global settings."""

from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend

# Okabe and Ito's colour-blind-safe palette, without its yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
# A second cue, for print. Five styles and seven colours repeat only after 35 series.
LINE_STYLES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
GREY = "#666666"
FIGURE_SIZE = (6.0, 3.8)

# Keywords for any matplotlib call that draws a user's text, so that $ and \ stay as typed.
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}


def series_style(position: int) -> dict[str, Any]:
    """The keywords that set one line apart from the others."""
    return {
        "color": COLOURS[position % len(COLOURS)],
        "linestyle": LINE_STYLES[position % len(LINE_STYLES)],
        "linewidth": 1.8,
    }


def prepare_axes(ax: Axes | None, *, xlabel: str = "", ylabel: str = "") -> Axes:
    """Label and style `ax`, or the axes of a new pyplot figure if it is None."""
    if ax is None:
        from matplotlib import pyplot  # It picks a back end, which a caller with axes never needs.

        ax = pyplot.figure(figsize=FIGURE_SIZE, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#E5E5E5", linewidth=0.6)
    ax.set_axisbelow(True)
    ax.set_xlabel(xlabel, **AS_TYPED)
    ax.set_ylabel(ylabel, **AS_TYPED)
    return ax


def add_legend(
    ax: Axes, handles: Sequence[Artist], labels: Iterable[object], **options: Any
) -> Legend:
    """Add a legend that shows each label as typed."""
    # Labels are set afterwards, since matplotlib may drop those that start with an underscore.
    settings: dict[str, Any] = {"edgecolor": "none", "handlelength": 3, **options}
    legend = ax.legend(handles, ["label"] * len(handles), **settings)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=str(label), **AS_TYPED)
    return legend
