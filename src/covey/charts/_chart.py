"""What a chart is made of. Positions are in the units of its axes, and sizes in points."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

# Okabe and Ito's colour-blind-safe palette, without its yellow, which is faint on white.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, ORANGE, GREY = _COLOURS[0], _COLOURS[1], "#666666"
# In line widths. A second cue, for print: five of them and seven colours repeat after 35 lines.
DASHES = {
    "solid": (),
    "dashed": (3.7, 1.6),
    "dash-dot": (6.4, 1.6, 1, 1.6),
    "dotted": (1, 1.65),
    "dash-dot-dot": (5, 1, 1, 1, 1, 1),
}
BAND_OPACITY = 0.17
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True, eq=False)
class Line:
    """NaN breaks it. Any mark that has a `label` is in the legend."""

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    colour: str = BLUE
    dashes: str = "solid"
    width: float = 1.8

    @classmethod
    def nth(cls, position: int, x: ArrayLike, y: ArrayLike, label: str = "") -> Self:
        """One of several lines, set apart from the others by its `position`."""
        dashes = list(DASHES)[position % len(DASHES)]
        return cls(x, y, label, _COLOURS[position % len(_COLOURS)], dashes)


@dataclass(frozen=True, eq=False)
class Guide:
    """A line across the whole chart, at `x` or at `y`."""

    x: float | None = None
    y: float | None = None
    label: str = ""
    colour: str = GREY
    dashes: str = "dotted"
    width: float = 1.0


@dataclass(frozen=True, eq=False)
class Points:
    x: ArrayLike
    y: ArrayLike
    label: str = ""
    colour: str = BLUE
    shape: Literal["circle", "ring", "square", "diamond"] = "circle"
    size: float = 5.0

    @classmethod
    def nth(cls, position: int, x: ArrayLike, y: ArrayLike, label: str = "") -> Self:
        """One of several sets of points, set apart from the others by its `position`."""
        shape = ("circle", "ring", "square", "diamond")[position % 4]
        return cls(x, y, label, _COLOURS[position % len(_COLOURS)], shape)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Band:
    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    label: str = ""
    colour: str = BLUE


@dataclass(frozen=True, eq=False)
class Boxes:
    """Bars, or the cells of a map, which each have a colour. A side may be one number for all."""

    left: ArrayLike
    right: ArrayLike
    bottom: ArrayLike
    top: ArrayLike
    label: str = ""
    colour: str | Sequence[str] = BLUE

    @property
    def sides(self) -> np.ndarray:
        """Four rows, with a column for each box."""
        sides = np.broadcast_arrays(self.left, self.right, self.bottom, self.top)
        return np.array(sides, float).reshape(4, -1)


@dataclass(frozen=True, eq=False)
class Text:
    """Its lines are centred on `y`."""

    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"] = "middle"
    colour: str = "#000000"
    size: float = 9.5


Mark = Line | Guide | Points | Band | Boxes | Text


@dataclass(frozen=True)
class Axis:
    """`limits` may fall, and by default hold the marks. `ticks` map positions to their words."""

    label: str = ""
    limits: tuple[float, float] | None = None
    ticks: Mapping[float, str] | None = None
    _: KW_ONLY
    is_log: bool = False
    is_whole: bool = False
    has_grid: bool = True

    @classmethod
    def of_shares(cls, label: str) -> Self:
        return cls(label, (-0.02, 1.02))

    @classmethod
    def of_names(cls, names: Sequence[str], label: str = "", *, downwards: bool = True) -> Self:
        """A place for each name, at 0, 1, 2 and so on."""
        limits = (len(names) - 0.5, -0.5) if downwards else (-0.5, len(names) - 0.5)
        return cls(label, limits, dict(enumerate(names)), has_grid=False)


@dataclass(frozen=True, eq=False)
class Chart:
    """Marks on two axes, with the words that go with them.

    Attributes
    ----------
    name : str
        Names its file, and is unique in a report.
    alternative : str
        What it shows, for a reader who cannot see it.
    size : (float, float)
        In inches. At a width of 4.4, text is still legible on a phone.
    footer : mapping
        Lines of text under the chart, such as numbers at risk, with a cell for each tick of `x`.
    has_axes : bool
        False for a diagram.
    warning : str
        Stands in the drawing itself, so that it goes wherever that does.
    """

    name: str
    marks: Sequence[Mark]
    x: Axis
    y: Axis
    _: KW_ONLY
    alternative: str = ""
    title: str = ""
    caption: str = ""
    size: tuple[float, float] = (4.4, 3.3)
    footer: Mapping[str, Sequence[str]] = field(default_factory=dict)
    has_axes: bool = True
    warning: str = ""

    @property
    def legend(self) -> list[Line | Guide | Points | Band | Boxes]:
        return [mark for mark in self.marks if not isinstance(mark, Text) and mark.label]

    def reworded(self, worded: Callable[[str], str]) -> Self:
        """With `worded` applied to each text that is drawn."""

        def axis(own: Axis) -> Axis:
            ticks = own.ticks and {at: worded(words) for at, words in own.ticks.items()}
            return replace(own, label=worded(own.label), ticks=ticks)

        marks = [
            replace(own, text=worded(own.text))
            if isinstance(own, Text)
            else replace(own, label=worded(own.label))
            for own in self.marks
        ]
        return replace(self, marks=marks, x=axis(self.x), y=axis(self.y))

    @property
    def slants_names(self) -> bool:
        """Whether the words along `x` would run into each other if they were level."""
        words = [*(self.x.ticks or {}).values(), ""]
        return not self.footer and len(words) * max(map(len, words)) > 13 * self.size[0]


def shade(share: float, colour: str = BLUE) -> str:
    """From white at 0 to `colour` at 1."""
    channels = 255 + share * (np.array(list(bytes.fromhex(colour[1:]))) - 255)
    return f"#{bytes(np.rint(channels).astype(int).tolist()).hex()}"


def shortened(text: str, most: int = 34) -> str:
    """Without its middle, as names that start alike often differ at their ends."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def writable(text: str) -> str:
    """`text` with a mark in place of each character that XML cannot hold."""
    return _NOT_IN_XML.sub("\ufffd", text)
