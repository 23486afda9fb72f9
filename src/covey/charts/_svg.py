"""A chart as an ``<svg>`` element for a page. It has no id and no style, so pages can share it."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

import numpy as np
from numpy.typing import ArrayLike

from covey.charts._chart import (
    BAND_OPACITY,
    DASHES,
    ORANGE,
    Band,
    Boxes,
    Chart,
    Guide,
    Line,
    Mark,
    Points,
    Text,
    shortened,
    writable,
)
from covey.charts._scales import Scale, scales_of

_FONT, _LINE = 10, 13
_INK = "#444444"


@dataclass(frozen=True)
class _Area:
    """Where marks are drawn, with the origin at its top left."""

    width: float
    height: float
    x_scale: Scale
    y_scale: Scale

    def x(self, values: ArrayLike) -> np.ndarray:
        return self.x_scale.share(values) * self.width

    def y(self, values: ArrayLike) -> np.ndarray:
        return (1 - self.y_scale.share(values)) * self.height


def svg(chart: Chart) -> str:
    """Without its legend, which a page sets as text that can wrap."""
    x, y = scales_of(chart)
    left, bottom, right, top = _margins(chart, x, y)
    width, height = 72 * chart.size[0], 72 * chart.size[1] + _LINE * len(chart.footer)
    area = _Area(width - left - right, max(height - top - bottom, 20), x, y)
    marks = (_mark(mark, area) for mark in chart.marks if not isinstance(mark, Text))
    parts = [
        *(_axes(chart, area, left, bottom) if chart.has_axes else ()),
        # An inner svg clips what it holds.
        f'<svg width="{area.width:.1f}" height="{area.height:.1f}">{"".join(marks)}</svg>',
        *(_mark(mark, area) for mark in chart.marks if isinstance(mark, Text)),
        _text(area.width / 2, -12, chart.warning, colour=ORANGE),
    ]
    return (
        f'<svg viewBox="{-left:.0f} {-top:.0f} {width:.0f} {area.height + top + bottom:.0f}" '
        f'role="img" aria-label="{escape(writable(chart.alternative))}" font-size="{_FONT}">'
        f"{''.join(parts)}</svg>"
    )


def legend_symbol(mark: Line | Guide | Points | Band | Boxes) -> str:
    if isinstance(mark, Line | Guide):
        drawn = _stroke("M0 5H28", mark)
    elif isinstance(mark, Points):
        drawn = _symbol(14, 5, mark, 8)
    else:
        opacity = BAND_OPACITY if isinstance(mark, Band) else 1
        drawn = f'<path d="M4 0H24V10H4Z" fill="{mark.colour}" opacity="{opacity}"/>'
    return f'<svg viewBox="0 0 28 10" aria-hidden="true">{drawn}</svg>'


def _margins(chart: Chart, x: Scale, y: Scale) -> tuple[float, float, float, float]:
    """Left, bottom, right and top."""
    top = 24 if chart.warning else 6
    if not chart.has_axes:
        return 2, 2, 2, top
    left = max(map(_width, [*y.ticks.values(), ""])) + 8 + 18 * bool(chart.y.label)
    left = max([left, *(_width(name) + 20 for name in chart.footer)])
    widest = max(map(_width, [*x.ticks.values(), ""]))
    bottom = (0.65 * widest + 16 if chart.slants_names else 20) + 16 * bool(chart.x.label)
    return left, bottom + _LINE * len(chart.footer), 14, top


def _width(text: str) -> float:
    """A guess, as the reader's own font draws it. East Asian letters are square."""
    return _FONT * sum(1 if letter >= "\u2e80" else 0.58 for letter in shortened(text))


def _axes(chart: Chart, area: _Area, left: float, bottom: float) -> Iterator[str]:
    xs, ys = area.x(list(area.x_scale.ticks)), area.y(list(area.y_scale.ticks))
    width, height = area.width, area.height
    grid = [f"M{x:.1f} 0V{height:.1f}" for x in xs if chart.x.has_grid]
    grid += [f"M0 {y:.1f}H{width:.1f}" for y in ys if chart.y.has_grid]
    yield f'<path d="{"".join(grid)}" stroke="#E5E5E5" stroke-width="0.6"/>'
    yield _stroke(f"M0 0V{height:.1f}H{width:.1f}", Guide(dashes="solid", width=0.8))
    for x, words in zip(xs, area.x_scale.ticks.values(), strict=True):
        anchor, turn = ("end", -40) if chart.slants_names else ("middle", 0)
        yield _text(x, height + 10, shortened(words), anchor, turn=turn)
    for y, words in zip(ys, area.y_scale.ticks.values(), strict=True):
        yield _text(-5, y, shortened(words), "end")
    foot = height + bottom - _LINE * len(chart.footer) - 9
    yield _text(width / 2, foot, chart.x.label, colour="#000000")
    yield _text(8 - left, height / 2, chart.y.label, colour="#000000", turn=-90)
    for line, (name, cells) in enumerate(chart.footer.items(), 1):
        yield _text(-18, foot + _LINE * line, shortened(name), "end", size=9)
        for x, cell in zip(area.x(list(chart.x.ticks or ())), cells, strict=True):
            yield _text(x, foot + _LINE * line, cell, size=9)


def _mark(mark: Mark, area: _Area) -> str:
    if isinstance(mark, Text):
        x, y = float(area.x(mark.x)), float(area.y(mark.y))
        lines = mark.text.split("\n")
        places = y + 1.25 * mark.size * (np.arange(len(lines)) - (len(lines) - 1) / 2)
        return "".join(
            _text(x, place, line, mark.anchor, mark.colour, mark.size)
            for place, line in zip(places, lines, strict=True)
        )
    if isinstance(mark, Line):
        return _stroke(_path(area.x(mark.x), area.y(mark.y)), mark)
    if isinstance(mark, Guide):
        xs = [0, area.width] if mark.x is None else area.x([mark.x] * 2)
        ys = [0, area.height] if mark.y is None else area.y([mark.y] * 2)
        return _stroke(_path(xs, ys), mark)
    if isinstance(mark, Band):
        xs, lows, highs = area.x(mark.x), area.y(mark.low), area.y(mark.high)
        known = np.isfinite(xs + lows + highs)
        path = _path(np.r_[xs[known], xs[known][::-1]], np.r_[lows[known], highs[known][::-1]])
        return f'<path d="{path}" fill="{mark.colour}" opacity="{BAND_OPACITY}"/>'
    if isinstance(mark, Points):
        centres = zip(area.x(mark.x), area.y(mark.y), strict=True)
        return "".join(_symbol(x, y, mark, mark.size) for x, y in centres if np.isfinite(x + y))
    sides = np.vstack([area.x(mark.sides[:2]), area.y(mark.sides[2:])]).T
    colours = np.broadcast_to(mark.colour, len(sides))
    return "".join(
        f'<path d="M{left:.1f} {bottom:.1f}H{right:.1f}V{top:.1f}H{left:.1f}Z" fill="{colour}"/>'
        for (left, right, bottom, top), colour in zip(sides, colours, strict=True)
        if np.isfinite(left + right + bottom + top)
    )


def _path(xs: ArrayLike, ys: ArrayLike) -> str:
    steps, command = [], "M"
    for x, y in np.column_stack([xs, ys]).tolist():
        is_known = x == x and y == y
        steps += [f"{command}{x:.1f} {y:.1f}"] * is_known
        command = "L" if is_known else "M"
    return "".join(steps)


def _stroke(path: str, mark: Line | Guide) -> str:
    dashes = " ".join(f"{length * mark.width:.1f}" for length in DASHES[mark.dashes]) or "none"
    return (
        f'<path d="{path}" fill="none" stroke="{mark.colour}" stroke-width="{mark.width}" '
        f'stroke-dasharray="{dashes}"/>'
    )


def _symbol(x: float, y: float, mark: Points, size: float) -> str:
    paint, reach = f'fill="{mark.colour}"', size / 2
    if mark.shape == "square":
        return f'<path d="M{x - reach:.1f} {y - reach:.1f}h{size}v{size}h-{size}Z" {paint}/>'
    if mark.shape == "diamond":
        side = round(0.7 * size, 1)
        outline = f"l{side} {side}l-{side} {side}l-{side} -{side}Z"
        return f'<path d="M{x:.1f} {y - side:.1f}{outline}" {paint}/>'
    if mark.shape == "ring":
        paint = f'fill="none" stroke="{mark.colour}" stroke-width="1.3"'
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{reach}" {paint}/>'


def _text(
    x: float,
    y: float,
    text: str,
    anchor: str = "middle",
    colour: str = _INK,
    size: float = _FONT,
    turn: int = 0,
) -> str:
    if not text:
        return ""
    turned = f' transform="rotate({turn} {x:.1f} {y:.1f})"' if turn else ""
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" dy="0.35em" text-anchor="{anchor}" fill="{colour}" '
        f'font-size="{size}"{turned}>{escape(writable(text))}</text>'
    )
