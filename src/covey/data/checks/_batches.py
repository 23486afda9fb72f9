"""Runs, plates and sites, whose differences can pass for a signal.

Only samples of one batch say anything about the outcome when compared. Where batches hold one
outcome each there are no such pairs, and whole batches are held out instead.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Self

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Answer, Finding, done, note, question
from covey.data._wording import counted, folded, listing, quoted, vocabulary, words_of
from covey.data.checks._checked_table import Prepared
from covey.data.checks._links import linked, links_of
from covey.data.checks._samples import Matrix, Samples
from covey.data.columns._non_features import SITE, TIME
from covey.data.columns._numeric import is_numeric, outermost

_TECHNICAL = vocabulary(
    "batch run plate lane flowcell chip slide sentrix plex tmt site center centre hospital lab "
    "laboratory institution cohort study dataset operator technician instrument machine scanner "
    "sequencer platform kit lot prep extraction injection scan processing charge lote"
)
_CLINICAL = vocabulary(
    "stage grade tnm severity subtype histology diagnosis disease condition phenotype status class "
    "group tumor tumour age sex gender bmi smoking smoker race ethnicity score response "
    "birth death genotype mutation treatment therapy chemotherapy surgery debulk debulking residual"
)
_CODE = re.compile(r"([^\W\d_]*)[\W_]*\d+|[A-H]")
# F3, R1 and B may as well be a fibrosis score, a resection margin and a Child-Pugh class.
_STEMS = _TECHNICAL | {"b", "p", "pl", "set", "exp"}
_STAGE = re.compile(r"(?i:p?[tnmg][0-4x][a-c]?|(stage|grade).*)")
_MOST_VALUES, _RUNS = 30, 5
_LEAST_WITHIN, _NOTHING_WITHIN = 0.15, 0.02  # shares of the outcome's variance


@dataclass(frozen=True, eq=False)
class _Division:
    """`codes` has each row's place among the `levels`."""

    names: tuple[Any, ...]
    levels: tuple[str, ...]
    codes: np.ndarray
    is_dates: bool = False

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        """Dates or numbers that hardly repeat, such as an order of injection, are cut into runs."""
        is_dates, n_rows = column.dtype.kind == "M", len(column)
        column = column.dt.normalize() if is_dates else column
        if column.dtype.kind in "fM" and column.nunique() > max(n_rows / 4, 2):
            runs = np.ceil(column.rank(pct=True) * min(_RUNS, max(n_rows // 10, 2)))
            column = runs.map("part {:.0f}".format, na_action="ignore")
        codes, values = pd.factorize(column, sort=True, use_na_sentinel=False)
        levels = [re.sub(r"(\.0| 00:00:00)$", "", str(own)) for own in values]
        levels = [
            "(blank)" if pd.isna(own) else text for own, text in zip(values, levels, strict=True)
        ]
        return cls((column.name,), tuple(levels), codes, is_dates)

    def crossed(self, other: Self) -> Self:
        pairs, codes = np.unique([self.codes, other.codes], axis=1, return_inverse=True)
        levels = tuple(f"{self.levels[a]}, {other.levels[b]}" for a, b in pairs.T)
        return type(self)(self.names + other.names, levels, codes.ravel())

    def within(self, targets: np.ndarray) -> np.ndarray:
        return targets - pd.DataFrame(targets).groupby(self.codes).transform("mean").to_numpy()

    def share_within(self, targets: np.ndarray) -> float:
        return float(
            self.within(targets).var(axis=0).sum() / max(targets.var(axis=0).sum(), 1e-300)
        )

    def goes_with(self, targets: np.ndarray) -> bool:
        """By the analysis of variance, at about 5%."""
        n_free, n_rows = len(self.levels) - 1, len(targets)
        return (1 - self.share_within(targets)) * (n_rows - 1) > n_free + 2 * (2 * n_free) ** 0.5


def with_batches(table: Prepared, dates: pd.DataFrame, named: Sequence[Any]) -> Prepared:
    """Handle the batches that the user `named` or, in a wide table, that its other columns show."""
    named = [part for own in named for part in (own.split(",") if isinstance(own, str) else [own])]
    is_declined = [str(own).lower() for own in named] == ["none"]
    is_wide = table.is_wide
    if not is_wide and (is_declined or not named):
        return table
    matrix, findings, batches = Matrix.of(table.X), list[Finding](), None
    groups = None if table.groups is None else table.groups.to_frame()
    frames = [own for own in (table._sheet, table._dropped, dates, groups) if own is not None]
    if not named:
        batches = _found(table, _candidates(table, frames), matrix, findings)
    elif not is_declined:
        columns = [_column(name, [*frames, table.X]) for name in dict.fromkeys(named)]
        batches = reduce(_Division.crossed, map(_Division.of, columns))
    samples = Samples(*matrix.components(), matrix.failures() if is_wide else [])
    table = replace(table, samples=samples).noting(*findings, *_about_failures(table, samples))
    return table if batches is None else _handled(table, samples, batches)


def _column(name: Any, frames: list[pd.DataFrame]) -> pd.Series:
    for frame in frames:
        if found := [own for own in frame.columns.tolist() if folded(own) == folded(name)]:
            return frame[found[0]]
    raise CoveyError(
        f"There is no column {quoted(name)} for --batch, or none that divides the rows. Name one "
        "of the table or of its sample sheet, other than the target."
    )


def _candidates(table: Prepared, frames: list[pd.DataFrame]) -> Iterator[_Division]:
    X, taken = table.X, {*table._kept, *table.aside.get(TIME, ())}
    if table.groups is not None and not _is_technical(table.groups.name):
        taken.update({table.groups.name}.difference(table.aside.get(SITE, ())))
    is_beside = ~is_numeric(X)
    for at in outermost(np.arange(X.shape[1])):
        if not is_beside[at] and _is_technical(name := X.columns[at]):
            is_beside[at] = not (any(map(str.isdigit, str(name))) or (X[name] % 1).any())
    for name, column in (
        item for frame in [*frames, X.loc[:, is_beside]] for item in frame.items()
    ):
        is_measure = column.dtype.kind in "fiu" and not _is_technical(name)
        if name in taken or (
            is_measure and (column.nunique() > _MOST_VALUES or (column % 1).any())
        ):
            continue
        taken.add(name)
        if 2 <= len((division := _Division.of(column)).levels) <= len(X) / 3:
            yield division


def _found(
    table: Prepared, candidates: Iterator[_Division], matrix: Matrix, findings: list[Finding]
) -> _Division | None:
    """The plain batches as one division. Questions about doubtful ones are added to `findings`."""
    targets, plain, doubtful = table.targets, list[_Division](), list[_Division]()
    labels = set(words_of(table.y.unique().tolist()[:20])) if table.y is not None else set()
    for division in candidates:
        (name,), levels = division.names, [own for own in division.levels if own != "(blank)"]
        is_technical = _is_technical(name) or name in table.aside.get(SITE, ())
        is_clinical = not _CLINICAL.isdisjoint(words_of(name)) or any(map(_STAGE.fullmatch, levels))
        # As with "tumor tissue" beside "tumor", which is the outcome again.
        is_clinical |= any(word in labels for word in words_of(levels) if len(word) > 2)
        if is_clinical and not is_technical:
            continue
        codes = [not own.isdigit() and _CODE.fullmatch(own) for own in levels]
        is_issued = division.is_dates or all(own and folded(own[1]) in _STEMS for own in codes)
        goes_with = division.goes_with(targets)
        if (is_technical and goes_with) or (
            (is_technical or is_issued or goes_with) and matrix.differs_by(division.codes, targets)
        ):
            # Among the features, codes such as c0 and c1 may well be a predictor's.
            is_plain = (is_technical or (is_issued and name not in table.X)) and not is_clinical
            (plain if is_plain else doubtful).append(division)
        elif division.share_within(targets) < _LEAST_WITHIN and (
            is_issued or all(codes) or len(levels) <= 2
        ):
            doubtful.append(division)  # so like the outcome that the matrix cannot tell them apart

    batches = None
    for division in sorted(plain, key=lambda own: own.share_within(targets)):
        if batches is None or division.goes_with(batches.within(targets)):
            batches = division if batches is None else batches.crossed(division)
    for division in doubtful:
        if batches is None or division.goes_with(batches.within(targets)):
            (name,) = division.names
            text = (
                f"{quoted(name)} goes with the outcome, and the features may differ by it. Is it a "
                "batch, such as a run, a plate or a site?"
            )
            yes = Answer.of(
                "Yes, so compare only within it", batch=[*(batches.names if batches else ()), name]
            )
            no = Answer.of("No, it describes the patient or the disease", keep=[name])
            findings.append(question("batch", text, yes, no, columns=[name]))
    return batches


def _handled(table: Prepared, samples: Samples, batches: _Division) -> Prepared:
    names, codes, n_batches = batches.names, batches.codes, len(batches.levels)
    if n_batches < 2:
        raise CoveyError(f"All rows are in one batch of {listing(names)}. Leave out --batch.")
    within, label = batches.share_within(table.targets), ", ".join(map(str, names))
    is_held_out = within < _LEAST_WITHIN and table.outcome.can_learn_from(table.labels, codes)
    if within < _NOTHING_WITHIN and not is_held_out:
        raise CoveyError(
            f"The batch {listing(names)} is the outcome under another name: no batch has more "
            "than one outcome, and too few share one. Any difference between the batches would "
            "pass for a signal, and no correction can tell the two apart. Measure samples of "
            f"each outcome in one batch. If {quoted(names[0])} is no batch, --keep it."
        )
    text = f"{listing(names)} is a batch, with {n_batches} values. "
    if is_held_out:
        text += "Its batches hold nearly one outcome each, so whole batches are held out."
        if list(table.aside.get(SITE, ())) == list(names):  # so none has figures of its own
            table = replace(table, aside={k: own for k, own in table.aside.items() if k != SITE})
        known = codes if table.groups is None else pd.factorize(table.groups)[0]
        joined = linked(len(codes), np.hstack([links_of(known), links_of(codes)]))
        table = replace(table, groups=pd.Series(joined.astype(str), table.X.index, object, label))
    else:
        text += "The headline, the verdict and any shuffles compare only rows of one batch."
        table = replace(table, batches=codes)
    about: dict[str, Any] = {"batch": label, "batch_names": batches.levels, "batches": codes}
    overrule = Answer.of("If it is no batch", batch=["none"])
    return replace(
        table,
        X=table.X.drop(columns=own) if (own := [n for n in names if n in table.X]) else table.X,
        samples=replace(samples, **about, are_batches_held_out=is_held_out),
        findings=tuple(
            own for own in table.findings if own.columns != names or own.code != "subjects"
        ),
    ).noting(done("batch", text, overrule, columns=names, n_batches=n_batches, share_within=within))


def _about_failures(table: Prepared, samples: Samples) -> Iterator[Finding]:
    if failures := samples.failures:
        names = [
            f"row {table._row_name(row)}" if table.ids is None else quoted(table.ids.iloc[row])
            for row, _ in failures
        ]
        named = [f"{name} ({own.reason})" for name, own in zip(names, failures, strict=True)]
        reasons = "; ".join(own.reason for own in failures[:10])
        yield note(
            "failed-sample",
            f"{counted(len(failures), 'sample')} may have failed: {reasons}. They are used, so "
            "look at their measurements.",
            private=f"They are {', '.join(named[:10])}.",
            n_rows=len(failures),
        )


def _is_technical(name: Any) -> bool:
    return len(words := words_of(name)) <= 4 and not _TECHNICAL.isdisjoint(words)
