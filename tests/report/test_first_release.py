"""Results that the first release saved keep the intervals that it gave them."""

import json

import pytest

from covey.report import open_report
from covey.stats import per_class


def test_the_page_shows_the_saved_intervals_and_describes_their_rule(saved):
    report, summary = open_report(saved), json.loads((saved / "summary.json").read_text())
    assert "95% interval 0.70 to 0.95" in report.html()
    shown = report.tables["metrics"].iloc[:, 2:].to_numpy().tolist()
    assert shown == [own["interval"] for own in summary["metrics"].values()]
    assert "effective number of rows divided by 2" in report.methods["Measures"]
    assert "instability" not in report.html()
    assert "extrapolation" not in report.html()


def test_each_class_gets_the_estimates_that_were_not_saved(saved):
    account = open_report(saved).account
    assert account.details.per_class[1] == account.summary.metrics
    expected = per_class(account.predictions)[0]
    for name, figure in account.details.per_class[0].items():
        assert figure.estimate == pytest.approx(expected[name].estimate)
