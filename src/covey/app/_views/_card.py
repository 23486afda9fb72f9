"""A finished study in a few words and figures, as lists and headings show it."""

from pathlib import Path
from typing import Any

from covey._errors import CoveyError


def card(folder: Path) -> dict[str, Any]:
    from covey.report import capitalised, figure_words, open_report

    try:
        report = open_report(folder)
    except CoveyError as error:  # it must still be listed, so that it can be deleted
        blank = {"n_rows": 0, "n_features": 0, "figures": {}, "is_external": False}
        return {"title": folder.name, "headline": str(error), **blank}
    account = report.account
    figures = {
        capitalised(account.metric_names[name]): figure_words(account.figure(name))
        for name in dict.fromkeys([account.headline, account.ranking, *account.summary.metrics])
        if name in account.metric_names
    }
    return {
        "title": report.title,
        "headline": capitalised(account.metric_words(account.headline)),
        "n_rows": account.summary.n_rows,
        "n_features": account.summary.n_features,
        "figures": figures,
        "is_external": account.is_external,
    }
