"""Rows of one subject stay in one fold, and copies of one record count once."""

from dataclasses import replace

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Answer, Finding, done, note
from covey.data._wording import counted, folded, listing, quoted
from covey.data.checks._checked_table import Prepared
from covey.data.checks._copies import Copies, find_copies
from covey.data.checks._identifiers import columns_to_check
from covey.data.checks._links import linked, links_of
from covey.data.checks._replicates import find_replicates
from covey.data.columns._numeric import MANY_COLUMNS, is_numeric, numeric_blocks

UNRELATED = Answer.of("If the rows are unrelated", groups="none")
_FEW_GROUPS = 10
_MOSTLY_RELATED = 0.6


def with_related_rows(dataset: Prepared, *, keeps_rows: bool = False) -> Prepared:
    """Unless it `keeps_rows`, only one of a record's copies is left."""
    if dataset.groups is not None:
        findings: list[Finding] = []
        dataset = replace(dataset, groups=tidy_groups(dataset.groups, findings)).noting(*findings)
    if dataset._is_unrelated:
        return dataset
    X, rows = dataset.X, np.arange(len(dataset.X))
    targets, strata = dataset.targets, dataset.strata
    is_used = np.isin(np.arange(len(X) + dataset.n_unlabelled), X.index)
    is_used = is_used if is_used.sum() == len(X) else np.ones(len(X), bool)
    copies = find_copies(columns_to_check(X), targets, is_used)
    if copies and not keeps_rows and len(rows := _one_of_each(_verified(copies, X), X)) < len(X):
        counters = [name for name in copies.counters if name not in dataset._kept]
        text = (
            f"Left out as copies: {counted(len(X) - len(rows), 'row')}, like another in more "
            "detail than chance explains, so that each record counts once."
        )
        text += f" So is {listing(counters)}, which only numbers them." * bool(counters)
        found = done("copies", text, UNRELATED, columns=counters, n_rows=len(X) - len(rows))
        dataset = replace(dataset, X=X.drop(columns=counters))._take(rows).noting(found)
    families = [copies.families[rows]] if copies else []
    if dataset.groups is None and (own := find_replicates(dataset.X, targets[rows])) is not None:
        families.append(own)
    dataset = _with_families(dataset, families, strata[rows]) if families else dataset
    n_units = len(rows) if dataset.groups is None else dataset.groups.nunique()
    return dataset if n_units > _MOSTLY_RELATED * len(X) else _explained(dataset, n_units)


def _explained(dataset: Prepared, n_units: int) -> Prepared:
    """Without the question about a measurement that repeats only because the rows are related."""
    left = (
        own
        for own in dataset.findings
        if own.evidence.get("is_id", True) or own.evidence["n_groups"] < 2 / 3 * n_units
    )
    return replace(dataset, findings=tuple(left))


def tidy_groups(groups: pd.Series, findings: list[Finding]) -> pd.Series:
    """Join what may be one subject: splitting it over folds would flatter the estimate."""
    name = quoted(groups.name)
    keys = groups.map(folded, na_action="ignore")
    if keys.nunique() < groups.nunique():
        text = (
            f"Some values of {name} differ only in case or spacing, and were taken as one group. "
            "If they are different subjects, rename them."
        )
        findings.append(done("group-spelling", text, columns=[groups.name]))
        groups = groups.groupby(keys).transform("first")
    if n_blank := int(groups.isna().sum()):
        text = (
            f"The group is missing in {counted(n_blank, 'row')}; to be safe they are kept together "
            f"as one group. Fill in {name}."
        )
        findings.append(done("group-missing", text, columns=[groups.name], n_rows=n_blank))
    return groups.astype(object).where(groups.notna(), "")


def noting_few_groups(dataset: Prepared) -> Prepared:
    if (groups := dataset.groups) is None or (count := groups.nunique()) >= _FEW_GROUPS:
        return dataset
    if count < 2:
        raise CoveyError(
            f"All rows are in one group of {quoted(groups.name)}, so none can be held out. Give "
            "--groups the column that tells subjects apart."
        )
    text = f"{quoted(groups.name)} makes only {count} groups, so the intervals will be very wide."
    as_sites = Answer.of("If they are hospitals or centres", site=groups.name, groups="none")
    return dataset.noting(note("few-groups", text, as_sites, columns=[groups.name]))


def _verified(copies: Copies, X: pd.DataFrame) -> np.ndarray:
    """Among very many columns only some were compared, so a copy must agree in the others too."""
    records, rows = copies.records, np.flatnonzero(copies.records != np.arange(len(X)))
    if is_numeric(X).sum() <= MANY_COLUMNS:
        return records
    n_differing = sum(
        (np.abs(values[rows] - values[records[rows]]) > 0).sum(axis=1)
        for _, values in numeric_blocks(X)
    )
    others = rows[n_differing > X.shape[1] / 3]
    return np.where(np.isin(np.arange(len(X)), others), np.arange(len(X)), records)


def _one_of_each(records: np.ndarray, X: pd.DataFrame) -> np.ndarray:
    """The version with the most blanks is the original. An imputed cell may know the outcome."""
    order = np.argsort(-X.isna().to_numpy().sum(axis=1), kind="stable")
    return np.sort(order[np.unique(records[order], return_index=True)[1]])


def _with_families(dataset: Prepared, families: list[np.ndarray], strata: np.ndarray) -> Prepared:
    n_rows, groups = len(strata), dataset.groups
    known = np.arange(n_rows) if groups is None else pd.factorize(groups)[0]
    joined = linked(n_rows, np.hstack([links_of(own) for own in (known, *families)]))
    n_groups = len(np.unique(joined))
    # Where a whole class is alike, that is the result, and no fold could be made without it.
    is_spread = np.bincount(np.unique([strata, joined], axis=1)[0])[strata].min() >= 3
    if known.max() + 1 - n_groups < max(0.02 * n_rows, 3) or not is_spread:
        return dataset
    text = (
        "Some rows are too alike for chance, as those of one subject are, and stay in one fold: "
        f"{n_groups:,} groups in {n_rows:,} rows."
    )
    name = "near-copies" if groups is None else groups.name
    groups = pd.Series(joined.astype(str), dataset.X.index, object, name)
    return replace(dataset, groups=groups).noting(
        done("near-copies", text, UNRELATED, n_groups=n_groups)
    )
