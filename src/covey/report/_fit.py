"""The page of one evaluation."""

from pathlib import Path

from covey.evaluation._documents import FORMAT_VERSION
from covey.evaluation._wording import plain_words
from covey.plots._curves import roc
from covey.plots._results import Results
from covey.report._figures import Chart
from covey.report._page import render
from covey.report._saved import read_document


def read_results(folder: Path) -> Results:
    names = "summary.json", "details.json"
    return Results(*(read_document(folder / name, FORMAT_VERSION) for name in names))


def fit_page(results: Results, *, show_ids: bool = True) -> str:
    return render("fit.html", words=plain_words(results.summary), charts=fit_charts(results))


def fit_charts(results: Results) -> list[Chart]:
    return [Chart("roc", lambda ax: roc(results, ax=ax), "ROC curve", legend_below=True)]
