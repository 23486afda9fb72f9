"""The charts of a comparison."""

import textwrap

import numpy as np

from covey.charts import GREY, Axis, Chart, Line, Mark, Text
from covey.comparison import Comparison

_NAME_WIDTH = 16


def comparison_charts(result: Comparison) -> list[Chart]:
    by_dataset = (chart for name in result.datasets for chart in dataset_charts(result, name))
    return [*filter(None, [ranks_chart(result)]), *by_dataset]


def ranks_chart(result: Comparison) -> Chart | None:
    """The diagram of critical differences (Demšar 2006)."""
    if result.friedman is None or result.nemenyi is None:
        return None
    order = np.argsort(result.nemenyi.mean_ranks, kind="stable")
    ranks, critical = result.nemenyi.mean_ranks[order], result.nemenyi.critical_difference
    bars = _bars(ranks, critical if result.friedman.p_value < 0.05 else np.inf)
    n_models, n_left, span = len(ranks), (len(ranks) + 1) // 2, len(ranks) - 1
    marks, top = _rank_axis(n_models, critical), -0.35 * len(bars) - 0.6
    for place, (model, rank) in enumerate(zip(order, ranks, strict=True)):
        is_left = place < n_left
        y = top - (place if is_left else span - place)
        edge = 1 - 0.05 * span if is_left else n_models + 0.05 * span
        name = textwrap.fill(result.models[model], _NAME_WIDTH, max_lines=2, placeholder="…")
        beyond = edge + (-0.02 if is_left else 0.02) * span
        marks.append(Line([rank, rank, edge], [0, y, y], width=1.2))
        marks.append(Text(beyond, y, f"{name} ({rank:.2f})", "end" if is_left else "start"))
    for level, ends in enumerate(bars, 1):
        marks.append(Line(ends, [-0.35 * level] * 2, colour="#000000", width=3.5))
    said = ", ".join(
        f"{result.models[at]} {rank:.2f}" for at, rank in zip(order, ranks, strict=True)
    )
    return Chart(
        "critical-difference",
        marks,
        Axis(limits=(1 - 0.7 * span, max(n_models + 0.7 * span, 1.1 + critical))),
        Axis(limits=(top - n_left + 0.5, 2.2)),
        alternative=f"Mean ranks, the best first: {said}",
        caption="Rank 1 is the lowest error. A bar joins models that the tests do not tell apart.",
        size=(6.6, 1.7 + 0.22 * n_models),
        has_axes=False,
        warning=_warning(result),
    )


def roc_curves_chart(result: Comparison, dataset: str) -> Chart | None:
    """A user's name may not suit a file, so charts are named by position."""
    position = result.datasets.index(dataset)
    areas = result.table.set_index(["dataset", "model"])["auc"]
    curves: list[Mark] = []
    for model, records in result._document["datasets"][position]["results"].items():
        if not np.isnan(area := areas[dataset, model]):
            rates = np.nanmean(np.array([record["roc"] for record in records], float), axis=0)
            x, y = np.append(0, np.linspace(0, 1, len(rates))), np.append(0, rates)
            curves.append(Line.nth(len(curves), x, y, f"{model} ({area:.3f})"))
    if not curves:
        return None
    return Chart(
        f"roc-{position + 1}",
        [Line([0, 1], [0, 1], "Chance", GREY, "dotted", 1), *curves],
        Axis.of_shares("1 − specificity"),
        Axis.of_shares("Sensitivity"),
        alternative=f"Each model's ROC curve on {dataset}. The table of errors gives their areas.",
        title="ROC curves",
        caption="The mean curve of the test folds, with its area.",
        warning=_warning(result),
    )


def densities_chart(result: Comparison, dataset: str, model: str) -> Chart:
    errors = 100 * result._grid_errors[dataset, model].mean(axis=1)
    # Many settings tie at the majority's error, which defeats the usual rules of thumb.
    width = max(np.ptp(errors) / 35, 0.1)
    x = np.linspace(max(errors.min() - 3 * width, 0), errors.max() + 3 * width, 200)
    lines: list[Mark] = []
    for name, values in zip(["Validation", "Test"], errors, strict=True):
        # The mirror image keeps the mass that would fall below zero.
        kernels = np.exp(-0.5 * ((x[:, None] - np.append(values, -values)) / width) ** 2)
        density = kernels.sum(axis=1) / (len(values) * width * np.sqrt(2 * np.pi))
        lines.append(Line.nth(len(lines), x, density, name))
    return Chart(
        f"densities-{result.datasets.index(dataset) + 1}-{result.models.index(model) + 1}",
        lines,
        Axis("A setting's mean error (%)"),
        Axis("Density of settings"),
        alternative=f"Densities of the errors of {model} on {dataset}. A table gives their range.",
        title=f"All settings of {model}",
        caption="The more settings lie at the low end, the less the choice of optimizer matters.",
        warning=_warning(result),
    )


def dataset_charts(result: Comparison, dataset: str) -> list[Chart]:
    grids = result.grids.loc[result.grids["dataset"] == dataset, "model"]
    densities = (densities_chart(result, dataset, model) for model in grids)
    return [*filter(None, [roc_curves_chart(result, dataset)]), *densities]


def _warning(result: Comparison) -> str:
    return f"Protocol {result._protocol}" if result.optimistic else ""


def _bars(ranks: np.ndarray, critical: float) -> list[tuple[float, float]]:
    """The ends of each longest stretch of sorted ranks within `critical` of one another."""
    lasts = np.searchsorted(ranks, ranks + critical, side="right") - 1
    margin = 0.012 * (len(ranks) - 1)  # keeps the bar of tied ranks visible
    return [
        (ranks[first] - margin, ranks[last] + margin)
        for first, last in enumerate(lasts)
        if last > first and (first == 0 or last > lasts[first - 1])
    ]


def _rank_axis(n_models: int, critical: float) -> list[Mark]:
    ticks = range(1, n_models + 1)
    return [
        Line(np.repeat(ticks, 3), [0, 0.15, 0] * n_models, colour=GREY, width=1),
        *(Text(tick, 0.5, str(tick)) for tick in ticks[:: 1 + n_models // 16]),
        Line(np.repeat([1, 1 + critical], 3), [1.3, 1.1, 1.2, 1.2, 1.1, 1.3], "", GREY, width=1),
        Text(1, 1.7, f"Critical difference in mean rank: {critical:.2f}", "start"),
    ]
