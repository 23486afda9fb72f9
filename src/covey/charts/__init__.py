"""A chart as plain data, which a small SVG writer draws for pages and matplotlib for all else."""

from covey.charts._chart import (
    BLUE,
    GREY,
    ORANGE,
    Axis,
    Band,
    Boxes,
    Chart,
    Guide,
    Line,
    Mark,
    Points,
    Text,
    shade,
    shortened,
    writable,
)
from covey.charts._kinds import Estimate, bar_chart, forest_chart, progress_marks, thinned
from covey.charts._matplotlib import chart_file, draw
from covey.charts._scales import even_ticks, log_ticks
from covey.charts._svg import legend_symbol, svg

__all__: list[str] = []
