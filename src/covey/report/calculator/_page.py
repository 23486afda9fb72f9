"""The page. It holds the formula, the columns' ranges and the study's figures, and no row."""

import base64
import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from importlib import resources
from typing import Any

import numpy as np
from markupsafe import Markup

from covey.fitted import Model, typical_row
from covey.report._account import Account
from covey.report._html import Content, left_to_right, page, static_text, tag
from covey.report._words import capitalised, estimate_words, joined, number
from covey.report.calculator._points import PointsChart, points_chart
from covey.report.calculator._predictors import Predictor, predictors_of
from covey.stats import Figure

_ON_CONTRIBUTIONS = (
    "Each figure is what a value adds to the formula's sum, against a typical patient's: the mean "
    "of a number, or the commonest category. A bar to the right raises the prediction. These are "
    "associations, and not what changing the value would do."
)
_ON_USE = (
    "“Seen” is about the range among the patients on whom it was developed. Far beyond it, a value "
    "is more likely a mistake, and gets no prediction. This file works offline, holds no patient's "
    "data, and neither keeps nor sends what you type. It is a research tool, not a medical device."
)
_ON_POINTS = (
    "Add up one number of points for each predictor, and look up the total. Between two values, "
    "take points in between. Points are rounded, so the result is approximate."
)


def calculator_page(model: Model, account: Account) -> str:
    """For a `model` that is a formula, from the study that `account` tells."""
    predictors, typical = predictors_of(model), typical_row(model)
    captions = {name: capitalised(words) for name, words in account.captions().items()}
    main, is_risk = next(iter(captions)), model.printed.ratio is not None
    chart = points_chart(model, predictors, main)
    of_outcome = resources.files(f"covey.outcomes.{model.outcome.name}.report") / "calculator.js"
    script = of_outcome.read_text("utf-8") + "\n" + static_text("calculator.js")
    data = {
        "intercepts": model.printed.formula.intercepts,
        "predictors": [{"typical": typical[own.position], **_plain(own)} for own in predictors],
        "link": model.link,
        "isRisk": is_risk,
    }
    as_json = json.dumps(_plain(data)).replace("<", "\\u003c")  # or a name could end the element
    target = account.label(account.summary.target or "the outcome")
    return page(
        f"Calculator: {target}",
        tag("h1", "Calculator: ", tag("bdi", target)),
        _calculator(predictors, captions),
        tag("h2", "What it rests on"),
        (tag("p", left_to_right(sentence)) for sentence in _evidence(model, account)),
        tag("p note screen", _ON_USE),
        _points(chart, captions[main], is_risk) if chart else None,
        tag("script", Markup(as_json), type="application/json", id="model"),
        tag("script", Markup(script)),
        style="calculator.css",
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _calculator(predictors: list[Predictor], captions: Mapping[str, str]) -> Markup:
    """The script fills in the results, the remark and the contributions."""
    results = (
        tag("p", tag("bdi", words), " ", tag("output", "needs JavaScript", name=name))
        for name, words in captions.items()
    )
    contributions = (
        tag("h3", "What moves this prediction"),
        tag("table", tag("tbody")),
        tag("p note", _ON_CONTRIBUTIONS),
    )
    return tag(
        "div calculator",
        tag("form", map(_box, predictors), autocomplete="off"),
        tag("section result", results, tag("p note", id="remark"), aria_live="polite"),
        tag("section", contributions, id="contributions", hidden=True),
    )


def _box(predictor: Predictor) -> Markup:
    if predictor.levels:
        levels = (tag("option", level, value=level) for level in predictor.levels)
        box = tag("select", tag("option", "not known", value=""), levels, name=predictor.name)
    else:
        box = tag("input", name=predictor.name, inputmode="decimal" if predictor.low >= 0 else None)
    unit = predictor.unit and (" ", tag("span note", "(", tag("bdi", predictor.unit), ")"))
    return tag(
        "label",
        tag("span", tag("bdi", predictor.label), unit),
        box,
        tag("span note", predictor.range_words if predictor.has_range else None),
        tag("span fault", role="alert"),
    )


def _points(chart: PointsChart, caption: str, is_risk: bool) -> Markup:
    shown: list[Content] = [tag("h2", "Points chart"), tag("p", _ON_POINTS)]
    for predictor, points in chart.scales:
        unit = predictor.unit and (" (", tag("bdi", predictor.unit), ")")
        pairs = ((tag("bdi", value), str(own)) for value, own in points)
        shown += tag("h3", tag("bdi", predictor.label), unit), _pairs("Value", "Points", pairs)
    results = (
        (str(total), number(own, ".1%" if is_risk else ",.4g" if abs(own) < 1000 else ",.0f"))
        for total, own in chart.results
    )
    shown += tag("h3", tag("bdi", caption)), _pairs("Total", "Result", results)
    return tag("section points", shown)


def _pairs(above: str, below: str, pairs: Iterable[tuple[str, str]]) -> Markup:
    key = tag("div key", tag("dt", above), tag("dd", below))
    return tag("dl", key, (tag("div", tag("dt", own), tag("dd", other)) for own, other in pairs))


def _evidence(model: Model, account: Account) -> list[str]:
    """What the formula was developed and validated on."""
    summary, development = account.summary, model.development
    rows = f"{summary.n_rows:,} rows{f' of {summary.data}' if summary.data else ''}"
    if not account.is_external:
        figures = [account.metric_words(own) for own in _shown_metrics(account)]
        return [
            f"It was developed on {rows}. Outcome: {account.outcome_words()}.",
            f"In cross-validation on those rows: {joined(figures)}.",
            "That is no test on patients from elsewhere, on whom it may do worse.",
        ]
    sentences = ["It was published elsewhere."]
    if "n_rows" in development:
        sentences = [f"It was developed on {development['n_rows']:,} rows."]
    sentences.append(f"It was recalibrated on {rows}. Outcome: {account.outcome_words()}.")
    metrics: dict[str, Figure] = summary.recalibrated.metrics if summary.recalibrated else {}
    figures = [
        f"{account.metric_names[own]} {estimate_words(metrics[own])}"
        for own in _shown_metrics(account)
        if own in metrics
    ]
    return [*sentences, f"In cross-validation of that recalibration: {joined(figures)}."]


def _shown_metrics(account: Account) -> list[str]:
    return list(dict.fromkeys([account.ranking, account.headline, *account.beside]))[:3]


def _plain(value: Any) -> Any:
    """As strict JSON holds it, in which NaN is null."""
    if is_dataclass(value):
        return {own.name: _plain(getattr(value, own.name)) for own in fields(value)}
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else str(value)
