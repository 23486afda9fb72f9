"""One page of a table's columns, with what the checks find in them."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from covey import study
from covey._choices import DEFAULT_OUTCOME
from covey._errors import CoveyError
from covey._findings import Finding, OpenQuestions
from covey._options import FitOptions, ReadOptions, StudyOptions
from covey._outcome import outcome_named
from covey.app._forms import ROLES
from covey.app._shown import Column, Table
from covey.app._views._cells import cell_text
from covey.data import Preview

_PAGE = 40
_ROWS = 12
_BARS = 16
_MOST_NAMES = 300
_MOST_LABELS = 20


def table(path: Path, options: FitOptions, search: str, page: int) -> Table:
    """The last reading and check are kept, so that paging and searching read nothing."""
    try:
        preview = _preview(path, _only(ReadOptions, options, "drop", "keep", "nominal"))
    except OpenQuestions as error:
        return Table(findings=list(error.questions), questions=error.questions)
    except CoveyError as error:
        return Table(errors=[error])
    check, target = _checked(path, options), options.target or ""

    # Columns that are asked about come first, so that no question hides on a later page.
    asked = [own.columns[0] for own in check.questions if own.columns]
    first = [name for name in [*asked, target, *options.time] if name in preview.places]
    names = [name for name in dict.fromkeys([*first, *preview.places]) if _has(name, search)]
    n_pages = max(-(-len(names) // _PAGE), 1)
    page = min(max(page, 1), n_pages)
    names = names[(page - 1) * _PAGE :][:_PAGE]

    labels = _labels(preview, target)
    has_categories = labels and outcome_named(options.outcome or DEFAULT_OUTCOME).values_title
    nominal = [*options.nominal, target] if has_categories else options.nominal
    roles, ids = _roles(options, check), preview.table.ids
    return Table(
        n_rows=len(preview.table),
        n_columns=len(preview.places),
        names=list(preview.places)[:_MOST_NAMES],
        columns=[_column(preview, name, name in nominal, roles, check) for name in names],
        row_names=list(map(str, (preview.table.lines if ids is None else ids)[:_ROWS])),
        page=page,
        n_pages=n_pages,
        labels=labels,
        facts=check.facts(),
        sample_size=check.sample_size.words() if check.sample_size else "",
        findings=[own for own in check.findings if _stands_beside(own) not in names],
        questions=check.questions,
        errors=[check.refusal] if check.refusal else [],
    )


def _checked(path: Path, options: FitOptions) -> study.Check:
    if not options.target:
        return study.Check(None, ())
    try:
        return _check(path, _only(StudyOptions, options, "seed", "repeats", "trials"))
    except CoveyError as error:
        return study.Check(None, (), refusal=error)


def _labels(preview: Preview, target: str) -> list[str]:
    if target in preview.places and preview.column(target).nunique() <= _MOST_LABELS:
        return preview.column(target, as_categories=True).cat.categories.tolist()
    return []


def _only(kind: type[Any], options: FitOptions, *besides: str) -> Any:
    """The options of a `kind`, `besides` some, so that a change of any other repeats no work."""
    return kind(**{name: getattr(options, name) for name in kind.declared().keys() - besides})


_preview = lru_cache(1)(study.preview_table)
_check = lru_cache(1)(study.check_table)


def _has(name: str, search: str) -> bool:
    return search.strip().casefold() in name.casefold()


def _stands_beside(finding: Finding) -> str | None:
    """The column in whose row it is shown, if any."""
    is_about_one = len(finding.columns) == 1 or (finding.columns and finding.kind == "question")
    return finding.columns[0] if is_about_one else None


def _roles(options: FitOptions, check: study.Check) -> dict[Any, str]:
    """Those that the options give, and the ids, groups and batches that covey recognised."""
    roles = dict.fromkeys(check.batch_columns, "batch")
    for role, part in {"id": "ids", "groups": "groups"}.items():
        if (column := getattr(check.dataset, part, None)) is not None:
            roles[column.name] = role
    for role in list(ROLES)[1:]:  # a kept column is a predictor only if it is used
        named = getattr(options, role)
        roles |= dict.fromkeys(named if isinstance(named, tuple) else [named], role)
    return roles | {options.target: "target"}


def _column(
    preview: Preview, name: str, is_nominal: bool, roles: dict[Any, str], check: study.Check
) -> Column:
    cells, is_in_sheet = preview.column(name, as_categories=is_nominal), preview.is_in_sheet(name)
    is_used = name in check.used.X if check.used else not is_in_sheet
    counts, spread = _distribution(cells)
    return Column(
        name=name,
        key=f"{'sheet' if is_in_sheet else 'column'}-{preview.places[name][1]}",
        is_in_sheet=is_in_sheet,
        label=preview.label(name),
        type={"f": "number", "M": "date"}.get(cells.dtype.kind, "category"),
        role=roles.get(name, "keep" if is_used else "drop"),
        n_blank=int(cells.isna().sum()),
        bars=(counts / counts.max(initial=1)).round(3).tolist(),
        spread=spread,
        cells=list(map(cell_text, cells[:_ROWS])),
        findings=[own for own in check.findings if _stands_beside(own) == name],
    )


def _distribution(cells: pd.Series) -> tuple[np.ndarray, str]:
    """The heights of its bars, and a few words."""
    if cells.dtype.kind not in "fM":
        sizes = cells.value_counts()
        each = ", ".join(f"{value} ({size:,})" for value, size in sizes[:4].items())
        return sizes.to_numpy()[:_BARS], each if len(sizes) <= 4 else f"{len(sizes):,} values"
    if (present := cells[np.isfinite(cells)]).empty:
        return np.zeros(0), ""
    numbers = pd.to_numeric(present).to_numpy(float)
    steps = (numbers - numbers.min()) / (np.ptp(numbers) or 1) * _BARS
    counts = np.bincount(steps.astype(int).clip(0, _BARS - 1))
    return counts, f"{cell_text(present.min())} to {cell_text(present.max())}"
