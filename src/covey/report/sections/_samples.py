"""The samples of a wide table on their first components, by batch and by outcome."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from covey._privacy import FEWEST_ROWS
from covey.charts import Axis, Chart, Points, shortened
from covey.data import counted
from covey.report._account import Account
from covey.report._contents import Row, Section, Table
from covey.report._words import spaced
from covey.results import Samples

_MOST_NAMED = 12


def samples_section(account: Account, row_ids: pd.Series | None, *, ids: bool) -> Section | None:
    """Only with `ids` does it say which samples failed."""
    if (samples := account.details.samples) is None:
        return None
    charts = [_chart(samples, "outcome", samples.strata, _strata_names(account, samples))]
    if samples.batches is not None:
        charts.insert(0, _chart(samples, "batch", samples.batches, samples.batch_names))
    failed = f"{counted(len(samples.failures), 'sample')} may have failed, and stayed in."
    lead = spaced(
        f"The first two principal components hold {sum(samples.shares):.0%} of the variance.",
        *batch_sentences(account),
        failed * bool(samples.failures),
    )
    advice = "Samples that lie together by batch, and not by outcome, show a batch effect."
    rows: list[Row] = [charts, [_failures(account, samples, row_ids, ids)]]
    return Section(
        "samples", "The samples as a whole", lead, rows, advice=advice, place="supplement"
    )


def batch_sentences(account: Account) -> Iterator[str]:
    batch, samples = account.summary.batch, account.details.samples
    if batch is None or samples is None:
        return
    yield f"The rows came from {len(samples.batch_names):,} batches ({batch})."
    if samples.are_batches_held_out:
        were = "the units of every interval" if account.is_external else "held out"
        yield f"As these held nearly one outcome each, whole batches were {were}."
        return
    shuffled = ", and labels were shuffled only within them" * bool(account.summary.permutations)
    yield (
        f"The {account.ranking_words} compares only rows of the same batch{shuffled}. The other "
        "figures pool the batches."
    )
    if account.summary.procedure.model and not account.is_external:
        yield (
            "In each training fold whose batches went with the outcome, the ranks of each feature "
            "were centred within batches, without using the labels. Held-out and new rows are "
            "predicted as measured, so their batch need not be known."
        )


def _strata_names(account: Account, samples: Samples) -> Sequence[str]:
    n_strata = int(samples.strata.max()) + 1
    ordered = [f"Outcome {at + 1} of {n_strata}, from the lowest" for at in range(n_strata)]
    return list(account.strata) if len(account.strata) == n_strata else ordered


def _chart(samples: Samples, by: str, codes: np.ndarray, names: Sequence[str]) -> Chart:
    order = np.argsort(samples.components[:, 0])  # so that a point's place tells no row's number
    (x, y), codes = samples.components[order].T, codes[order]
    is_named = (np.bincount(codes, minlength=len(names)) >= FEWEST_ROWS) & (
        len(names) <= _MOST_NAMED
    )
    labels = [shortened(name) if own else "" for name, own in zip(names, is_named, strict=True)]
    marks = [Points.nth(at, x[codes == at], y[codes == at], own) for at, own in enumerate(labels)]
    first, second = (f"Component {at + 1} ({own:.0%})" for at, own in enumerate(samples.shares))
    return Chart(
        f"samples-by-{by}",
        marks,
        Axis(first),
        Axis(second),
        alternative=f"The samples on their first two principal components, marked by {by}.",
        title=f"Samples by {by}",
    )


def _failures(
    account: Account, samples: Samples, row_ids: pd.Series | None, ids: bool
) -> Table | None:
    details, rows = account.details, []
    for at, (position, reason) in enumerate(samples.failures):
        row = position + 1 if details.rows is None else int(details.rows[position])
        name = f"Row {row}" if row_ids is None else str(row_ids.get(row, f"Row {row}"))
        rows.append([name if ids else f"Number {at + 1}", reason])
    advice = "covey check names them, and so does this page with --ids." * (not ids)
    table = Table(
        "Samples that may have failed", ["Sample", "Why"], rows, advice=advice, n_text_columns=2
    )
    return table if rows else None
