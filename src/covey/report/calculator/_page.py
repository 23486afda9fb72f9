"""The page. It holds the formula, the columns' ranges and the study's figures, and no row."""

import base64
import hashlib
import math
from dataclasses import fields, is_dataclass
from importlib import resources
from typing import Any

import numpy as np

from covey.fitted import Model, typical_row
from covey.report._account import Account
from covey.report._html import render
from covey.report._words import capitalised, estimate_words, joined
from covey.report.calculator._points import points_chart
from covey.report.calculator._predictors import predictors_of
from covey.stats import Figure


def calculator_page(model: Model, account: Account) -> str:
    """For a `model` that is a formula, from the study that `account` tells."""
    predictors, captions, typical = predictors_of(model), account.captions(), typical_row(model)
    script = "\n".join(
        resources.files(package).joinpath(name).read_text("utf-8")
        for package, name in [
            (f"covey.outcomes.{model.outcome.name}.report", "calculator.js"),
            ("covey.report", "templates/calculator.js"),
        ]
    )
    is_risk = model.printed.ratio is not None
    data = {
        "intercepts": model.printed.formula.intercepts,
        "predictors": [{"typical": typical[own.position], **_plain(own)} for own in predictors],
        "link": model.link,
        "isRisk": is_risk,
    }
    return render(
        "calculator.html",
        target=account.label(account.summary.target or "the outcome"),
        predictors=predictors,
        captions={name: capitalised(words) for name, words in captions.items()},
        is_risk=is_risk,
        evidence=_evidence(model, account),
        chart=points_chart(model, predictors, next(iter(captions))),
        data=_plain(data),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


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
