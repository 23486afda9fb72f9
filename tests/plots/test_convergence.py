import io
import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

from covey._errors import CoveyError
from covey.plots import convergence


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_runs_are_drawn_as_a_median_in_a_band(ax):
    runs = [[9, 5, 1], [8, 4, 3], [4, 3, 2]]
    assert convergence({"many": runs, "one": [np.inf, 7, 6, 6]}, ax=ax) is ax
    many, one = ax.lines
    assert many.get_xydata().tolist() == [[1, 8], [2, 4], [3, 2]]
    assert one.get_xydata().tolist() == [[2, 7], [3, 6], [4, 6]]
    assert len(ax.collections) == 1
    assert many.get_color() != one.get_color()
    assert many.get_linestyle() != one.get_linestyle()


def test_a_search_that_found_nothing_keeps_its_name(ax):
    convergence({"failed": [np.nan, np.inf]}, ax=ax, log=True)
    assert len(ax.lines[0].get_xdata()) == 0
    assert ax.get_legend().get_texts()[0].get_text() == "failed"


def test_zero_stays_on_a_logarithmic_axis(ax):
    convergence({"solved": [1, 1e-9, 0]}, ax=ax, log=True)
    assert ax.get_yscale() == "log"
    assert ax.lines[0].get_ydata().tolist() == [1, 1e-9, 1e-9]


def test_a_long_history_keeps_its_ends(ax):
    points = convergence({"long": np.arange(50_000)}, ax=ax).lines[0].get_xydata()
    assert len(points) <= 1000
    assert points[[0, -1]].tolist() == [[1, 0], [50_000, 49_999]]


def test_text_is_shown_as_typed(ax):
    names = ["_private", r"$\nonsense$", "$5 or $6"]
    convergence(dict.fromkeys(names, (2, 1)), ax=ax, ylabel="$ per $")
    page = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(page, format="svg")
    for text in [*names, "$ per $"]:
        assert f">{text}</text>" in page.getvalue()


@pytest.mark.parametrize("histories", [{}, [1, 2], {"a": []}, {"a": [[1, 2], [1]]}, {"a": [-1]}])
def test_bad_histories_are_refused(ax, histories):
    with pytest.raises(CoveyError):
        convergence(histories, ax=ax, log=True)


def test_pyplot_is_loaded_only_without_axes():
    script = """
import sys
import matplotlib.figure
from covey.plots import convergence
convergence({"a": [2, 1]}, ax=matplotlib.figure.Figure().add_subplot())
assert "matplotlib.pyplot" not in sys.modules
matplotlib.use("agg")
assert convergence({"a": [2, 1]}).figure is sys.modules["matplotlib.pyplot"].gcf()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
