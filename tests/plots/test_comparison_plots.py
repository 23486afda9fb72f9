import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier

import covey
from covey import CoveyError, plots
from covey.report.comparison._charts import _bars


@pytest.fixture(scope="module")
def result():
    models = {"grid": "svm:grid", r"_$\bad$": DummyClassifier()}
    tables = {
        f"set {seed}": make_classification(60, 5, flip_y=0.2, random_state=seed)
        for seed in range(2)
    }
    return covey.compare(models, tables, protocol="B", cv=3, variant="2/1", published=True)


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_bars_are_the_longest_stretches():
    bars = _bars(np.array([1.0, 1.5, 2.4, 3.0, 5.0]), 1.5)
    assert np.round(bars, 1).tolist() == [[1.0, 2.4], [1.5, 3.0]]


def test_critical_difference_names_each_rank(result, ax):
    assert plots.critical_difference(result, ax=ax) is ax
    ax.figure.draw_without_rendering()
    assert {"grid (1.00)", r"_$\bad$ (2.00)"} <= {text.get_text() for text in ax.texts}
    assert "optimistic" in ax.get_title()


def test_the_area_under_each_curve_is_the_auc(result, ax):
    plots.roc_curves(result, "set 1", ax=ax).figure.draw_without_rendering()
    areas = [np.trapezoid(line.get_ydata(), line.get_xdata()) for line in ax.lines[1:]]
    assert areas == pytest.approx(result.table.auc[2:].tolist(), abs=0.01)
    assert "optimistic" in ax.get_title()


def test_densities_have_unit_area_and_the_errors_mean(result, ax):
    plots.error_densities(result, "set 0", ax=ax)
    for line, errors in zip(ax.lines, result._grid_errors["set 0", "grid"], strict=True):
        x, density = line.get_data()
        assert np.trapezoid(density, x) == pytest.approx(1, abs=0.01)
        assert np.trapezoid(x * density, x) == pytest.approx(100 * errors.mean(), rel=0.01)
    assert "optimistic" in ax.get_title()


def test_what_cannot_be_drawn_is_explained(result, ax):
    single = covey.compare("one_r", make_classification(random_state=0), cv=2)
    for plot, given, message in [
        (plots.roc_curves, result, "set 0"),
        (plots.error_densities, single, "svm:grid"),
        (plots.critical_difference, single, "two or more"),
        (plots.roc_curves, {}, "covey.compare"),
    ]:
        with pytest.raises(CoveyError, match=message):
            plot(given, ax=ax)
