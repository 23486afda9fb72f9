"""Plots as parts of a page, or as files for a manuscript. Nothing here needs pyplot."""

import hashlib
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple
from xml.etree import ElementTree

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from covey._errors import CoveyWarning

_SETTINGS = {
    "font.sans-serif": ["DejaVu Sans"],
    "axes.edgecolor": "#666666",
    "xtick.color": "#444444",
    "ytick.color": "#444444",
    "legend.fontsize": 9,
    "svg.fonttype": "none",  # Text stays text, which the reader's own fonts draw.
    "svg.hashsalt": "covey",
    "pdf.fonttype": 42,  # Journals refuse the default, Type 3.
}
_UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}
_MISSING_GLYPH = r"Glyph \d+ .*missing from|Matplotlib currently does not support"
_REFERENCE = re.compile(r"^(url\(#|#)(.+?)(\)?)$")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_DASHES = {"-": "none", "--": "7 3", "-.": "9 3 2 3", ":": "2 3"}
_SYMBOLS = {"s": "■", "*": "★", "D": "◆", "^": "▲"}


@dataclass(frozen=True)
class Chart:
    """A plot that is yet to be drawn, with the words that go with it.

    `name` names its file and is unique in a page. `alternative` says what it shows to a reader
    who cannot see it. `size` is in inches: at 4.4, text is still legible on a phone. `margins`
    (left, bottom, right, top) save the page a layout pass; None fits them to the labels. With
    `legend_below`, the page sets the legend as text, which wraps however long it is.
    """

    name: str
    draw: Callable[[Axes], Any]
    alternative: str
    title: str = ""
    caption: str = ""
    size: tuple[float, float] = (4.4, 3.3)
    margins: tuple[float, float, float, float] | None = (0.68, 0.52, 0.14, 0.1)
    legend_below: bool = False


class LegendEntry(NamedTuple):
    label: str
    colour: str
    dashes: str | None  # None for a symbol without a line
    symbol: str = "■"


def inline_chart(chart: Chart) -> tuple[Markup, list[LegendEntry]]:
    """The chart as an ``<svg>`` element, and the legend that belongs below it."""
    with _own_settings():
        ax = _draw(chart, chart.margins)
        entries = []
        if chart.legend_below and (legend := ax.get_legend()):
            entries = list(map(_legend_entry, legend.legend_handles, legend.get_texts()))
            legend.remove()
        return inline_svg(ax.figure, chart.name, chart.alternative), entries


def inline_svg(figure: Any, name: str, alternative: str) -> Markup:
    """An ``<svg>`` element that scales with its box and shares no id or style with the page."""
    buffer = io.StringIO()
    with _own_settings():
        figure.savefig(buffer, format="svg", metadata=_UNDATED["svg"])
    text = _NOT_IN_XML.sub("\ufffd", buffer.getvalue())
    # A notebook may show several results, each with a figure of this name.
    prefix = f"{name}-{hashlib.sha256(text.encode()).hexdigest()[:6]}-"
    root = ElementTree.fromstring(text)
    for element in root.iter():
        _localise(element, prefix)
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": alternative}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def chart_files(charts: Iterable[Chart], extension: str) -> dict[str, bytes]:
    """Each chart as "svg" or "pdf", by its file's name, with its margins fitted to its labels."""
    files = {}
    for chart in charts:
        with _own_settings(), io.BytesIO() as file:
            figure: Any = _draw(chart, chart.margins or (0.7, 0.5, 0.1, 0.1)).figure
            undrawn = _lend_fonts(figure) if extension == "pdf" else ""
            figure.savefig(
                file, format=extension, metadata=_UNDATED[extension], bbox_inches="tight"
            )
            files[f"{chart.name}.{extension}"] = file.getvalue()
        if undrawn:
            message = (
                f"No installed font has the characters {undrawn[:12]}, so the PDF figures show "
                "boxes in their place. Install one, or use --figures svg."
            )
            warnings.warn(message, CoveyWarning, stacklevel=2)
    return files


@contextmanager
def _own_settings() -> Iterator[None]:
    """The same look, whatever style a user has set."""
    defaults: Any = {
        key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"
    }
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcParams.update(defaults | _SETTINGS)
        warnings.filterwarnings("ignore", _MISSING_GLYPH)
        yield


def _draw(chart: Chart, margins: tuple[float, float, float, float] | None) -> Axes:
    figure = Figure(figsize=chart.size, layout=None if margins else "constrained")
    ax = figure.add_subplot()
    if margins:
        (width, height), (left, bottom, right, top) = chart.size, margins
        figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height)
    chart.draw(ax)
    return ax


def _legend_entry(handle: Any, text: Any) -> LegendEntry:
    if not isinstance(handle, Line2D):
        return LegendEntry(text.get_text(), to_hex(handle.get_facecolor()), None)
    if dashes := _DASHES.get(str(handle.get_linestyle())):
        return LegendEntry(text.get_text(), to_hex(handle.get_color()), dashes)
    if handle.get_markerfacecolor() == "none":
        return LegendEntry(text.get_text(), to_hex(handle.get_markeredgecolor()), None, "○")
    symbol = _SYMBOLS.get(str(handle.get_marker()), "●")
    return LegendEntry(text.get_text(), to_hex(handle.get_markerfacecolor()), None, symbol)


def _localise(element: ElementTree.Element, prefix: str) -> None:
    """Drop namespaces and global parts, and put `prefix` before each id and reference to one."""
    element.tag = element.tag.rpartition("}")[2]
    element[:] = [child for child in element if not child.tag.endswith(("}style", "}metadata"))]
    element.attrib = {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
    if element.tag == "g":
        element.attrib.pop("id", None)
    elif "id" in element.attrib:
        element.attrib["id"] = prefix + element.attrib["id"]
    for key in element.attrib.keys() & {"href", "clip-path"}:
        element.attrib[key] = _REFERENCE.sub(rf"\g<1>{prefix}\2\3", element.attrib[key])
    if "style" in element.attrib:
        element.attrib["style"] = element.attrib["style"].replace("url(#", f"url(#{prefix}")
    element.tail = None
    if element.text and element.text.isspace():
        element.text = None


def _lend_fonts(figure: Figure) -> str:
    """Let installed fonts draw what DejaVu Sans cannot. Return the characters that none has."""
    from matplotlib.font_manager import fontManager, get_font
    from matplotlib.text import Text

    texts = figure.findobj(Text)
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
