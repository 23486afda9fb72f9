"""The section on whether the study was large enough, and on how firm one row's prediction is."""

import numpy as np

from covey._sample_size import AIMS, ANTICIPATED, SampleSize
from covey.charts import GREY, Axis, Band, Chart, Line
from covey.report._account import Account
from covey.report._contents import Section, Table
from covey.report._words import spaced, value_words
from covey.results import Instability


def sample_size_section(account: Account) -> Section | None:
    size, moves = account.summary.sample_size, account.summary.instability
    if size is None:
        return None
    lead = spaced(sample_size_words(account), _instability_words(account))
    advice = (
        "The estimate of performance is honest at any size. But with too few rows, another sample "
        "would give a noticeably different model: use fewer features, or collect more rows."
    )
    parts = [_criteria(account, size), _chart(account, moves) if moves else None]
    return Section(
        "sample-size", "Size of the study", lead, [parts], advice=advice * (not size.is_enough)
    )


def sample_size_words(account: Account) -> str:
    if (size := account.summary.sample_size) is None:
        return ""
    text = size.words().replace("Riley's criteria", "the criteria of Riley et al. (2020)")
    if not size.is_enough:
        text += " That is for a model of modest strength, and a stronger one needs fewer."
    if n_groups := account.summary.procedure.n_groups:
        text += f" They assume unrelated rows, whereas these form {n_groups:,} groups."
    return text


def _instability_words(account: Account) -> str:
    if (moves := account.summary.instability) is None:
        return ""
    usual, large = moves.usual_range, moves.large_range
    spans = [value_words(usual), value_words(large)]
    if account.predicts_risks:
        spans = [f"{100 * usual:.2g} percentage points", f"{100 * large:.2g}"]
    return (
        f"Among the models of {moves.n_models} folds, the {account.prediction_name} of one row "
        f"typically spanned {spans[0]}, and for one row in ten more than {spans[1]}. Those models "
        "share most of their rows, so models of separate studies would differ more."
    )


def _criteria(account: Account, size: SampleSize) -> Table:
    rows = [
        [AIMS.get(aim, aim), f"{n_rows:,}", "Yes" if n_rows <= size.n_rows else "No"]
        for aim, n_rows in size.criteria.items()
    ]
    note = (
        f"For a regression on all {size.n_parameters:,} candidate parameters that explains "
        f"{ANTICIPATED:.0%} of the most that any model could, as Riley et al. advise where no "
        "earlier model is known. A more flexible model needs more rows."
    )
    note = spaced(note, account.events_note)
    return Table("Rows needed", ["Aim", "Rows needed", "Met"], rows, note, name="sample-size")


def _chart(account: Account, moves: Instability) -> Chart:
    means, lows, highs = np.array([[own.mean, own.low, own.high] for own in moves.bands]).T
    name = account.prediction_name
    return Chart(
        "instability",
        [Band(means, lows, highs, "Lowest to highest"), Line(means, means, "", GREY, "dotted", 1)],
        Axis(f"Mean {name} of a row"),
        Axis(f"Its {name} by single models"),
        alternative=_instability_words(account),
        title=f"How much one row's {name} moves between the folds' models",
        caption=f"Each of {moves.n_models} models predicted the same {moves.n_rows} rows. The band "
        "is averaged over rows with like predictions.",
        size=(3.8, 3.4),
    )
