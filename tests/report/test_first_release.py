"""Results that the first release saved keep the intervals that it gave them."""

from covey.report._contents import interval_text
from covey.report._fit import contents, read_results

# What eb05ead computes from the fixture's details for the positive class.
OF_THE_CLASS = {
    "accuracy": (0.7, 0.95),
    "balanced_accuracy": (0.69, 0.94),
    "precision": (0.52, 1.0),
    "recall": (0.37, 1.0),
    "specificity": (0.57, 1.0),
    "f1": (0.51, 0.95),
    "roc_auc": (0.76, 0.99),
}


def test_figures_that_it_did_not_save_follow_its_rule(saved):
    results = read_results(saved)
    figures = results.per_class[results.positive]
    assert {name: own["interval"] for name, own in figures.items()} == OF_THE_CLASS


def test_the_page_shows_the_saved_intervals_and_describes_their_rule(saved):
    results = read_results(saved)
    page = contents(results)
    assert page["headline"].qualifier == "95% interval 0.70 to 0.95"
    shown = [row[2].text for row in page["sections"][0].rows[0][0].rows]
    assert shown == [interval_text(own["interval"]) for own in results.summary["metrics"].values()]
    assert "effective number of rows divided by 2" in page["methods"]
    assert "instability" not in page["methods"]
    assert "extrapolation" not in " ".join(page["headline"].sentences)
