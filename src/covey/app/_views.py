"""What the pages ask of the study. This runs in the reading process, and only arranges answers."""

import io
import warnings
import zipfile
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import covey
from covey import study
from covey._errors import CoveyError, CoveyWarning
from covey._findings import Finding, OpenQuestions
from covey._options import FitOptions, PredictOptions, ReadOptions, StudyOptions
from covey.app._forms import ROLES
from covey.app._shown import Column, Field, Predicted, Table
from covey.data import MAX_TEXT_BYTES, Expected, csv_bytes, profile

_PAGE = 40
_ROWS = 12
_BARS = 16
_MOST_NAMES = 300
_MOST_LABELS = 20
_MOST_FIELDS = 100
_CONTRIBUTION = "contribution_"


def warm_up() -> None:
    import_module("covey.report")


def most_bytes() -> int:
    return MAX_TEXT_BYTES


def example(name: str) -> bytes:
    return study.EXAMPLES[name].as_bytes()


def table(path: Path, options: FitOptions, search: str, page: int) -> Table:
    """The last reading and check are kept, so that paging and searching read nothing."""
    try:
        preview = _preview(path, _only(ReadOptions, options, "drop", "keep", "nominal"))
    except OpenQuestions as error:
        return Table(findings=list(error.questions), questions=error.questions)
    except CoveyError as error:
        return Table(errors=[error])
    shown = Table(len(preview.table), len(preview.places), list(preview.places)[:_MOST_NAMES])
    findings, check = list[Finding](), None
    target = options.target or ""
    if target in preview.places and preview.column(target).nunique() <= _MOST_LABELS:
        shown.labels = preview.column(target, as_categories=True).cat.categories.tolist()
    if target:
        try:
            check = _check(path, _only(StudyOptions, options, "model", "seed", "repeats", "trials"))
            findings, shown.questions = list(check.findings), check.questions
            shown.errors, shown.facts = [check.refusal] if check.refusal else [], check.facts()
        except CoveyError as error:
            shown.errors = [error]

    # Columns that are asked about come first, so that no question hides on a later page.
    asked = [own.columns[0] for own in shown.questions if own.columns]
    first = [name for name in [*asked, target] if name in preview.places]
    names = [name for name in dict.fromkeys([*first, *preview.places]) if _has(name, search)]
    shown.n_pages = max(-(-len(names) // _PAGE), 1)
    shown.page = min(max(page, 1), shown.n_pages)
    names = names[(shown.page - 1) * _PAGE :][:_PAGE]
    positions = {name: at for at, name in enumerate(preview.places)}
    roles = _roles(options, check)
    for name in names:
        own = [finding for finding in findings if _stands_beside(finding) == name]
        is_used = name in check.used.X if check and check.used else not preview.is_in_sheet(name)
        role = roles.get(name, "keep" if is_used else "drop")
        is_classes = role == "target" and bool(shown.labels) and options.outcome != "numeric"
        cells = preview.column(name, as_categories=is_classes or name in options.nominal)
        shown.columns.append(_column(cells, positions[name], preview.label(name), role, own))
    shown.findings = [own for own in findings if _stands_beside(own) not in names]
    ids = preview.table.ids
    shown.row_names = list(map(str, (preview.table.lines if ids is None else ids)[:_ROWS]))
    return shown


def _only(kind: type[Any], options: FitOptions, *besides: str) -> Any:
    return kind(**{name: getattr(options, name) for name in kind.declared().keys() - besides})


_preview = lru_cache(1)(study.preview_table)
_check = lru_cache(1)(study.check_table)


def _has(name: str, search: str) -> bool:
    return search.strip().casefold() in name.casefold()


def _stands_beside(finding: Finding) -> str | None:
    is_about_one = len(finding.columns) == 1 or (finding.columns and finding.kind == "question")
    return finding.columns[0] if is_about_one else None


def _roles(options: FitOptions, check: study.Check | None) -> dict[Any, str]:
    """Those that the options give, and the ids and groups that covey recognised."""
    roles = {}
    for role, part in {"id": "ids", "groups": "groups"}.items():
        if (column := getattr(check and check.dataset, part, None)) is not None:
            roles[column.name] = role
    for role in ROLES:
        named = getattr(options, role, None)
        roles |= dict.fromkeys(named if isinstance(named, tuple) else [named], role)
    return roles


def _column(cells: pd.Series, at: int, label: str, role: str, findings: list[Finding]) -> Column:
    kind = {"f": "number", "M": "date"}.get(cells.dtype.kind, "category")
    present = (
        cells.replace([np.inf, -np.inf], np.nan).dropna() if kind == "number" else cells.dropna()
    )
    counts: np.ndarray = np.zeros(0)
    spread = ""
    if kind == "category":
        sizes = present.value_counts()
        counts, spread = sizes.to_numpy()[:_BARS], f"{len(sizes):,} values"
        if len(sizes) <= 4:
            spread = ", ".join(f"{value} ({size:,})" for value, size in sizes.items())
    elif len(present):
        ranks = pd.to_numeric(present).to_numpy(float)
        steps = (ranks - ranks.min()) / (np.ptp(ranks) or 1) * _BARS
        counts = np.bincount(steps.astype(int).clip(0, _BARS - 1))
        spread = f"{_cell(present.min())} to {_cell(present.max())}"
    bars = (counts / counts.max(initial=1)).round(3).tolist()
    first, n_blank = list(map(_cell, cells[:_ROWS])), int(cells.isna().sum())
    return Column(str(cells.name), at, label, kind, role, n_blank, bars, spread, first, findings)


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    return str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else str(value)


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


def downloads(folder: Path) -> list[study.Download]:
    return study.downloads_of(study.Study.open(folder))


def download(folder: Path, name: str) -> bytes | None:
    opened = study.Study.open(folder)
    if name not in (own.name for own in study.downloads_of(opened)):
        return None
    files = study.files_to_download(opened, name)
    if not name.endswith(".zip"):
        return files[name]
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def patient_fields(model: Path) -> list[Field] | None:
    """None if the model reads too many columns to type."""
    expected = Expected.of(covey.load(model))
    names = [name for name in expected.names if name in expected.used]
    if len(names) > _MOST_FIELDS or expected.recipe.get("log_cpm"):
        return None
    return [_field(expected, name) for name in names]


def _field(expected: Expected, name: str) -> Field:
    hints = list(expected.recipe.get("variables", {}).get(name, {}).values())
    if name in expected.categories:
        return Field(name, ", ".join(hints), list(map(str, expected.categories[name])))
    if columns := expected.recipe.get("columns"):
        low, high = profile(columns, columns["names"].index(name))["usual"]
        hints += [f"usually {_cell(low)} to {_cell(high)}"] * (not np.isnan(low))
    return Field(name, ", ".join(hints), None)


def predict_patient(model: Path, typed: list[str]) -> Predicted:
    names = [field.name for field in patient_fields(model) or ()]
    try:
        return _predict(model, pd.DataFrame([typed], columns=names), PredictOptions(explain=True))[
            0
        ]
    except OpenQuestions as error:  # whose answers are for files
        said = (f"{own.text} {own.private}" for own in error.questions)
        raise CoveyError(" ".join(said)) from None


def predict_file(model: Path, data: Path, options: PredictOptions, out: Path) -> Predicted:
    shown, table = _predict(model, data, options)
    out.write_bytes(csv_bytes(table))
    return replace(shown, contributions=[])


def _predict(model: Path, data: Any, options: PredictOptions) -> tuple[Predicted, pd.DataFrame]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CoveyWarning)
        table, figures = study.predict_table(model, data, options)
    notes = [str(own.message) for own in caught if own.category is CoveyWarning]
    is_part = table.columns.str.startswith(_CONTRIBUTION)
    parts = table.loc[:, is_part].iloc[0].dropna().rename(lambda n: n.removeprefix(_CONTRIBUTION))
    moves = parts.astype(float).iloc[1:]  # the first is the typical row's own prediction
    largest = sorted(zip(moves.index, moves.tolist(), strict=True), key=lambda own: -abs(own[1]))
    head = table.loc[:, ~is_part].head(_ROWS)
    rows = [list(map(_cell, row)) for row in head.itertuples(index=False)]
    return Predicted(len(table), list(head), rows, largest, notes, figures), table
