import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from covey.charts import Axis, Band, Boxes, Chart, Guide, Line, Points, Text, chart_file, draw, svg

AWKWARD = ["a\x01b\x1f", "<b>&amp;]]>", "$\\bad$", '"--', "\ud800", "_x"]


def awkward_chart():
    marks = [Line([0, 1], [at, at], name) for at, name in enumerate(AWKWARD)]
    marks += [Text(0.5, at, name) for at, name in enumerate(AWKWARD)]
    x, name = Axis(AWKWARD[0], ticks={0: "0", 1: "1"}), "".join(AWKWARD)
    footer = {name: ["3", "2"]}
    return Chart("odd", marks, x, Axis.of_names(AWKWARD, name), alternative=name, footer=footer)


@pytest.mark.parametrize(
    "drawn", [lambda own: svg(own).encode(), lambda own: chart_file(own, "svg")]
)
def test_any_name_gives_well_formed_svg_and_stays_text(drawn):
    texts = set(ElementTree.fromstring(drawn(awkward_chart())).itertext())
    assert {"a\ufffdb\ufffd", "<b>&amp;]]>", "$\\bad$", "_x"} <= texts


@pytest.mark.parametrize("y", [Axis(), Axis(limits=(9, 0)), Axis(is_log=True)])
def test_the_page_puts_a_point_where_matplotlib_does(y):
    xs, ys = np.array([-3, 0.5, 40]), np.array([0.2, 8, 3])
    chart = Chart("points", [Points(xs, ys)], Axis(), y)
    area = ElementTree.fromstring(svg(chart)).find("svg")
    size = [float(area.get(side)) for side in ("width", "height")]
    ours = np.array([[float(own.get("cx")), float(own.get("cy"))] for own in area]) / size
    ax = draw(chart, Figure().add_subplot())
    theirs = (ax.transData - ax.transAxes).transform(np.column_stack([xs, ys]))
    np.testing.assert_allclose(np.column_stack([ours[:, 0], 1 - ours[:, 1]]), theirs, atol=0.001)


@pytest.mark.parametrize(
    "values", [[], [np.nan] * 2, [5, 5], [0, 0], [1e-9, 2e-9], [-1e12, np.inf]]
)
def test_degenerate_values_draw_no_nonsense(values):
    marks = [Line(values, values), Points(values, values), Band(values, values, values), Guide(y=5)]
    drawing = svg(Chart("flat", [*marks, Boxes(0, values, 0, values)], Axis(), Axis()))
    assert not re.search("nan|inf", drawing)
    assert 3 <= len(ElementTree.fromstring(drawing).findall("text")) <= 16


@pytest.mark.parametrize("extension", ["png", "tiff"])
def test_pictures_have_300_dots_per_inch(extension):
    chart = Chart("line", [Line([0, 1], [0, 1], "one")], Axis("x"), Axis("y"))
    picture = Image.open(io.BytesIO(chart_file(chart, extension)))
    assert picture.format == extension.upper()
    assert np.array(picture.info["dpi"], float) == pytest.approx([300, 300], abs=0.01)
    assert picture.width > 1200


def test_the_legend_of_a_file_covers_nothing():
    chart = Chart("line", [Line([0, 1], [0, 1], "one")], Axis("x"), Axis("y"))
    ax = draw(chart, Figure().add_subplot(), legend_below=True)
    ax.figure.draw_without_rendering()
    assert ax.get_legend().get_window_extent().y1 < ax.xaxis.label.get_window_extent().y0
