"""The page of a comparison."""

from functools import partial
from pathlib import Path

from matplotlib.axes import Axes

from covey._display import as_html
from covey.comparison import Comparison, sections
from covey.plots import critical_difference, error_densities, roc_curves
from covey.report._figures import Chart
from covey.report._page import render


def comparison_page(folder: Path) -> str:
    """The page of the results that ``covey compare`` saved in `folder`."""
    return render_comparison(Comparison.load(folder))


@as_html.register
def _notebook_fragment(result: Comparison) -> str:
    return render_comparison(result, fragment=True)


def comparison_charts(folder: Path) -> list[Chart]:
    result = Comparison.load(folder)
    by_dataset = (_dataset_charts(result, name) for name in result.datasets)
    return _rank_charts(result) + [chart for charts in by_dataset for chart in charts]


def render_comparison(result: Comparison, *, fragment: bool = False) -> str:
    return render(
        "comparison.html",
        fragment=fragment,
        result=result,
        sections=sections,
        datasets=[
            (own, _dataset_charts(result, own["name"])) for own in result._document["datasets"]
        ],
        rank_charts=_rank_charts(result),
        versions=result._document["versions"],
    )


def _rank_charts(result: Comparison) -> list[Chart]:
    if result.friedman is None:
        return []
    ranked = result.standings.sort_values("mean_rank")
    ranks = ", ".join(f"{row.model} {row.mean_rank:.2f}" for row in ranked.itertuples())
    chart = Chart(
        "critical-difference",
        lambda ax: critical_difference(result, ax=ax),
        f"Mean ranks, the best first: {ranks}",
        caption="Rank 1 is the lowest error. A bar joins models that the tests do not tell apart.",
        size=(6.6, 1.5 + 0.22 * len(result.models)),
        margins=None,
    )
    return [chart]


def _dataset_charts(result: Comparison, dataset: str) -> list[Chart]:
    """A user's name may not suit a file, so charts are named by position."""
    number = result.datasets.index(dataset) + 1
    chart = partial(Chart, margins=(0.74, 0.52, 0.14, 0.3 if result.optimistic else 0.1))
    charts = []
    if result.table.loc[result.table["dataset"] == dataset, "auc"].count():
        charts.append(
            chart(
                f"roc-{number}",
                lambda ax: roc_curves(result, dataset, ax=ax),
                f"Each model's ROC curve on {dataset}. The table of errors gives their areas.",
                "ROC curves",
                "The mean curve of the test folds, with its area.",
                legend_below=True,
            )
        )
    for model in result.grids.loc[result.grids["dataset"] == dataset, "model"]:
        charts.append(
            chart(
                f"densities-{number}-{result.models.index(model) + 1}",
                partial(_densities, result, dataset, model),
                f"Densities of the errors of {model} on {dataset}. A table gives their range.",
                f"All settings of {model}",
                "The more settings lie at the low end, the less the choice of optimizer matters.",
            )
        )
    return charts


def _densities(result: Comparison, dataset: str, model: str, ax: Axes) -> None:
    error_densities(result, dataset, model, ax=ax)
