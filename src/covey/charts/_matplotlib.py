"""A chart on matplotlib's axes, or as a file. matplotlib is slow to import, so only these do."""

import io
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from covey._errors import CoveyWarning
from covey.charts._chart import (
    BAND_OPACITY,
    DASHES,
    ORANGE,
    Band,
    Chart,
    Guide,
    Line,
    Mark,
    Points,
    Text,
    writable,
)
from covey.charts._scales import scales_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# For any call that draws a user's text, so that $ and \ stay as typed.
_AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
_SLANTED = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
_MARKERS = {"circle": "o", "ring": "o", "square": "s", "diamond": "D"}
_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}
_SETTINGS = {
    "font.sans-serif": ["DejaVu Sans"],
    "axes.edgecolor": "#666666",
    "legend.fontsize": 9,
    "svg.fonttype": "none",  # Text stays text, which the reader's own fonts draw.
    "svg.hashsalt": "covey",
    "pdf.fonttype": 42,  # Journals refuse the default, Type 3.
}
_DPI = 300
_SAVING: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None, "Creator": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"dpi": _DPI, "pil_kwargs": {"compress_level": 2}},
    "tiff": {"dpi": _DPI, "pil_kwargs": {"compression": "tiff_lzw"}},
}
_MISSING_GLYPH = r"Glyph \d+ .*missing from|Matplotlib currently does not support"


def draw(chart: Chart, ax: "Axes | None" = None, *, legend_below: bool = False) -> "Axes":
    """Draw on `ax`, or in a new pyplot figure. Lines that `ax` has already stay in the legend."""
    if ax is None:
        from matplotlib import pyplot  # It picks a back end, which a caller with axes never needs.

        size = 6.0, max(chart.size[1], 3.8) + 0.25 * bool(chart.legend)
        ax, legend_below = pyplot.figure(figsize=size, layout="constrained").add_subplot(), True
    legend = {line.get_label(): line for line in ax.lines if line.get_gid() == "series"}
    for mark in chart.marks:
        artist = _draw_mark(mark, ax)
        if not isinstance(mark, Text) and mark.label:
            artist.set(label=mark.label, gid="series")
            legend[mark.label] = artist
    depth = _draw_axes(chart, ax)
    if chart.warning:
        ax.set_title(chart.warning, color=ORANGE, fontsize="medium")
    if legend:
        _draw_legend(ax, legend, depth if legend_below else None)
    return ax


def chart_file(chart: Chart, extension: str) -> bytes:
    """As "svg", "pdf", "png" or "tiff", with one look whatever style a user has set."""
    import matplotlib
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    defaults: Any = {
        key: own for key, own in matplotlib.rcParamsDefault.items() if key != "backend"
    }
    with matplotlib.rc_context(), warnings.catch_warnings(), io.BytesIO() as file:
        matplotlib.rcParams.update(defaults | _SETTINGS)
        warnings.filterwarnings("ignore", _MISSING_GLYPH)
        # The axes have a fixed size, and the picture grows around them to hold the words.
        figure = Figure(
            figsize=(chart.size[0] - 0.7 * chart.has_axes, chart.size[1] - 0.5), dpi=_DPI
        )
        draw(chart, figure.add_axes((0, 0, 1, 1)), legend_below=True)
        undrawn = "" if extension == "svg" else _lend_fonts(figure)
        box = figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer()).padded(0.1)
        figure.savefig(file, format=extension, bbox_inches=box, **_SAVING[extension])
        content = file.getvalue()
    if undrawn:
        message = (
            f"No installed font has the characters {undrawn[:12]}, so the figures show boxes in "
            "their place. Install one, or use --figures svg."
        )
        warnings.warn(message, CoveyWarning, stacklevel=2)
    return content


def _draw_mark(mark: Mark, ax: Any) -> Any:
    if isinstance(mark, Text):
        place = {"ha": _ALIGNMENTS[mark.anchor], "va": "center", "fontsize": mark.size}
        return ax.text(mark.x, mark.y, writable(mark.text), color=mark.colour, **place, **_AS_TYPED)
    if isinstance(mark, Line | Guide):
        dashes = (0, DASHES[mark.dashes]) if DASHES[mark.dashes] else "-"
        style = {"color": mark.colour, "linewidth": mark.width, "linestyle": dashes}
        if isinstance(mark, Line):
            return ax.plot(mark.x, mark.y, **style)[0]
        return ax.axhline(mark.y, **style) if mark.x is None else ax.axvline(mark.x, **style)
    if isinstance(mark, Points):
        face = "none" if mark.shape == "ring" else mark.colour
        marker = _MARKERS[mark.shape]
        return ax.plot(mark.x, mark.y, marker, color=mark.colour, mfc=face, ms=mark.size)[0]
    if isinstance(mark, Band):
        style = {"color": mark.colour, "alpha": BAND_OPACITY, "linewidth": 0}
        return ax.fill_between(mark.x, mark.low, mark.high, **style)
    left, right, bottom, top = mark.sides
    return ax.bar(left, top - bottom, right - left, bottom, align="edge", color=mark.colour)[0]


def _draw_axes(chart: Chart, ax: Any) -> float:
    """Return how many points of words lie beneath the axes."""
    x, y = scales_of(chart)
    ax.set(**{name: "log" for name, own in {"xscale": x, "yscale": y}.items() if own.is_log})
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    ax.minorticks_off()
    for drawn, axis, scale in (ax.xaxis, chart.x, x), (ax.yaxis, chart.y, y):
        drawn.set_label_text(writable(axis.label), **_AS_TYPED)
        if axis.has_grid:
            drawn.grid(color="#E5E5E5", linewidth=0.6)
        # Plain numbers keep matplotlib's own ticks, which follow a user's changes of the limits.
        if axis.ticks is not None or axis.is_whole or axis.is_log:
            slant = _SLANTED if chart.slants_names and drawn is ax.xaxis else {}
            words = list(map(writable, scale.ticks.values()))
            drawn.set_ticks(list(scale.ticks), words, **_AS_TYPED, **slant)
        else:
            ax.locator_params(drawn.axis_name, nbins=6, steps=[1, 2, 5, 10])  # or they may touch
    ax.set(xlim=x.limits, ylim=y.limits)
    if not chart.has_axes:
        ax.set_axis_off()
        return 0
    depth = 36 + 4 * max(map(len, [*x.ticks.values(), ""])) * chart.slants_names
    for name, cells in chart.footer.items():
        depth += 13
        style = {"textcoords": "offset points", "fontsize": 9, **_AS_TYPED}
        ax.annotate(writable(name), (0, 0), (-20, -depth), "axes fraction", ha="right", **style)
        for share, cell in zip(np.ravel(x.share(list(chart.x.ticks or ()))), cells, strict=True):
            ax.annotate(cell, (share, 0), (0, -depth), "axes fraction", ha="center", **style)
    return depth


def _draw_legend(ax: Any, artists: dict[Any, Any], depth: float | None) -> None:
    """Beneath the axes if their `depth` is given, where it can cover no curve."""
    from matplotlib.transforms import offset_copy

    options: dict[str, Any] = {"edgecolor": "none", "handlelength": 2.6}
    if depth is not None:
        beneath = offset_copy(ax.transAxes, ax.figure, y=-depth, units="points")
        options |= {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": beneath}
        options["ncols"] = 2 if max(map(len, artists)) < 24 else 1
    # Labels are set afterwards, since matplotlib drops those that start with an underscore.
    legend = ax.legend(list(artists.values()), ["label"] * len(artists), **options)
    for text, label in zip(legend.get_texts(), artists, strict=True):
        text.set(text=writable(label), **_AS_TYPED)


def _lend_fonts(figure: Any) -> str:
    """Let installed fonts draw what DejaVu Sans cannot. Return the characters that none has."""
    from matplotlib.font_manager import fontManager, get_font
    from matplotlib.text import Text as Words

    texts = figure.findobj(Words)
    lacking = {character for text in texts for character in text.get_text() if character > " "}
    families = []
    # Matplotlib takes a family's plainest face, so that is the one to examine.
    faces = sorted(
        fontManager.ttflist, key=lambda face: (face.style, face.weight) == ("normal", 400)
    )
    files = {face.name: face.fname for face in faces}
    for name in ["DejaVu Sans", *sorted(files)]:
        if not lacking or name.startswith("Last Resort"):
            continue
        font = get_font(files[name])
        if found := {character for character in lacking if font.get_char_index(ord(character))}:
            families.append(name)
            lacking -= found
    for text in texts:
        text.set_fontfamily(families or "sans-serif")
    return "".join(sorted(lacking))
