import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn import metrics
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from covey import CoveyClassifier, CoveyError, evaluate, plots


def axes():
    return Figure().add_subplot()


@pytest.fixture(scope="module")
def tuned():
    rng, y = np.random.default_rng(0), np.array(["a", "b", "b"] * 16)
    X = pd.DataFrame(rng.normal(size=(48, 250))).add_prefix("g")
    X.iloc[:, 3:6] += 1.5 * (y == "a")[:, None]
    model = CoveyClassifier("svm", n_trials=8, cv=2)
    return evaluate(model, X, y, cv=3, n_repeats=1, n_permutations=3)


@pytest.fixture(scope="module")
def three_classes():
    X, y = load_iris(return_X_y=True)
    return evaluate(GaussianNB(), X[:, :2], y, cv=3, n_repeats=2)


def test_the_area_under_the_roc_curve_is_the_reported_auc(tuned, three_classes):
    for result, n_curves in (tuned, 1), (three_classes, 3):
        curves = plots.roc(result, ax=axes()).lines[1:]
        areas = [np.trapezoid(line.get_ydata(), line.get_xdata()) for line in curves]
        assert len(areas) == n_curves
        assert np.mean(areas) == pytest.approx(result.metrics["roc_auc"].estimate, abs=0.003)


def test_the_area_under_precision_and_recall_is_the_average_precision(tuned):
    held_out = tuned.predictions
    recall, precision = plots.precision_recall(tuned, ax=axes()).lines[-1].get_data()
    expected = metrics.average_precision_score(held_out["label"] == "a", held_out["probability_a"])
    assert np.trapezoid(precision, recall) == pytest.approx(expected, abs=0.003)


def test_calibration_of_several_classes_is_that_of_the_most_probable(three_classes):
    given, observed = plots.calibration(three_classes, ax=axes()).lines[0].get_data()
    largest = three_classes.predictions.filter(like="probability").max(axis=1)
    assert given.mean() == pytest.approx(largest.mean(), abs=0.01)
    assert observed.mean() == pytest.approx(three_classes.estimate, abs=0.01)


def test_the_confusion_matrix_is_a_mean_over_repeats(three_classes):
    held_out = three_classes.predictions
    expected = metrics.confusion_matrix(held_out["label"], held_out["prediction"]) / 2
    texts = plots.confusion_matrix(three_classes, ax=axes()).texts
    assert len(texts) == 9
    for text in texts:
        predicted, true = map(round, text.get_position())
        assert float(text.get_text()) == expected[true, predicted]


def test_the_landscape_marks_the_visited_and_the_chosen(tuned):
    *squares, rings = plots.landscape(tuned, ax=axes()).lines
    records = tuned._run.records
    visited = {(own["C"], own["gamma"]) for own in records[0]["searches"]["svm"]["settings"]}
    drawn = sorted(point for line in squares for point in (2 ** line.get_xydata()).tolist())
    np.testing.assert_allclose(drawn, sorted(visited))
    chosen = [(record["chosen"]["C"], record["chosen"]["gamma"]) for record in records]
    np.testing.assert_allclose(2 ** rings.get_xydata(), chosen)


def test_search_progress_ends_at_the_median_winner(tuned):
    best = plots.search_progress(tuned, ax=axes()).lines[0].get_ydata()
    winners = [min(record["searches"]["svm"]["losses"]) for record in tuned._run.records]
    assert (np.diff(best) <= 0).all()
    assert best[-1] == pytest.approx(np.median(winners))


def test_gene_frequency_finds_the_informative_genes(tuned):
    ax = plots.gene_frequency(tuned, ax=axes())
    bars = zip(ax.get_yticklabels(), ax.patches, strict=True)
    shares = {label.get_text(): bar.get_width() for label, bar in bars}
    assert shares["g3"] == shares["g4"] == shares["g5"] == 1


def test_the_null_distribution_holds_every_shuffle(tuned):
    ax = plots.null_distribution(tuned, ax=axes())
    assert sum(bar.get_height() for bar in ax.patches) == 3
    assert ax.lines[0].get_xdata()[0] == tuned.estimate


@pytest.mark.parametrize(
    "plot",
    ["calibration", "gene_frequency", "landscape", "null_distribution", "search_progress"],
)
def test_a_plot_that_does_not_apply_says_why(plot):
    result = evaluate(SVC(), *load_iris(return_X_y=True), cv=2, n_repeats=1)
    with pytest.raises(CoveyError, match=r"There (is|are) no|needs an estimator"):
        getattr(plots, plot)(result, ax=axes())


def test_only_an_evaluation_can_be_plotted():
    with pytest.raises(CoveyError, match="not a SVC"):
        plots.roc(SVC())
