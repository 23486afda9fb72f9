"""Columns that a new table lacks. A model of many can spare a few, but not what it rests on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import done
from covey.data._raw import RawTable
from covey.data._wording import counted, listing
from covey.data.formats._genes import names_as_dates
from covey.data.new_rows._expected import Expected

_MOST_OF_A_MODEL = 0.15
_MOST_OF_THE_REST = 0.2  # of the columns by which a sample is normalised


def stand_ins(
    table: RawTable, X: pd.DataFrame, absent: list[str], expected: Expected, genes: Sequence[str]
) -> dict[str, float]:
    """A value for each `absent` column in use. `genes` are those that log-CPM has yet to sum."""
    needed = expected.used.union(genes)
    if not (lacking := [name for name in absent if name in needed]):
        return {}
    if _are_zeros(table, X, expected):
        text = f"The file omits {counted(len(lacking), 'feature')} of the model, which count as 0."
        table.findings.append(done("omitted-zeros", text, columns=lacking))
        return dict.fromkeys(lacking, 0.0)
    importance, columns = expected.importance or dict.fromkeys(expected.used, 1), expected.columns
    share = sum(importance.get(name, 0) for name in lacking)
    is_too_many = len(lacking) > _MOST_OF_THE_REST * len(needed)
    if (
        share > _MOST_OF_A_MODEL
        or is_too_many
        or (genes and _share_of_reads(lacking, expected) > 0.05)
    ):
        raise _refusal(table, lacking, importance, bool(genes))
    text = (
        f"The file lacks {len(lacking):,} of the {len(needed):,} features that the model reads. "
        f"They carry {share:.1%} of the model, and were given their usual values."
    )
    table.findings.append(done("absent-features", text, columns=lacking, share=share))
    if columns is None or expected.abundances is None:
        return {}  # a blank stands for the mean already
    # Here a blank would say that the feature was looked for, and not detected.
    is_usually_blank = columns["n_missing"] > columns["n_rows"] / 2
    usual = pd.Series(np.where(is_usually_blank, np.nan, columns["quartiles"][1]), expected.names)
    return usual[lacking].dropna().to_dict()


def _are_zeros(table: RawTable, X: pd.DataFrame, expected: Expected) -> bool:
    """A profile lists only the taxa that it found, and its shares then still add up."""
    abundances = expected.abundances
    if abundances is None or not (abundances.is_sparse or table.kind == "proportions"):
        return False
    known = np.nansum(X.iloc[:, abundances.measured].to_numpy(np.float64), axis=1)
    numeric = [at for at in table.positions if at not in table.texts and at not in table.typed]
    listed = np.nansum(table.numbers[:, numeric], axis=1)
    if np.median(known) <= np.median(listed) / 2:  # the taxa go by other names
        return False
    if abundances.kind == "proportions":
        return table.kind == "proportions" or bool(np.median(listed) > 0.98 * abundances.total)
    # Counts have no total to go by, so each must be likely enough to be 0 in all these samples.
    is_absent = X.iloc[:, abundances.columns].isna().all().to_numpy()
    return bool(((1 - abundances.detected[is_absent]) ** len(X) > 1e-4).all())


def _share_of_reads(genes: list[str], expected: Expected) -> float:
    """How much of a typical sample's total they were in training."""
    if "means" not in (columns := expected.columns or {}):
        return 1
    means = pd.Series(columns["means"], expected.names).reindex(genes)
    return float((2**means - 1).sum() / 1e6)


def _refusal(
    table: RawTable, lacking: list[str], importance: dict[str, float], is_log_cpm: bool
) -> CoveyError:
    lacking = sorted(lacking, key=lambda name: -importance.get(name, 0))
    share = sum(importance.get(name, 0) for name in lacking)
    why = " (log-CPM sums over every gene of the training file)" * is_log_cpm
    why = f", which carry {share:.0%} of it" if _MOST_OF_A_MODEL < share < 1 else why
    if not (share or is_log_cpm):
        why = " to normalise each sample"
    dates = names_as_dates(table)
    cause = f" A spreadsheet seems to have made dates of genes: {listing(dates)}." * bool(dates)
    return CoveyError(
        f"The table lacks {counted(len(lacking), 'column')} that the model uses{why}: "
        f"{listing(lacking, 30)}. Add or rename them. It has {listing(table.names)}.{cause}"
    )
