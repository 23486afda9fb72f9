"""What the pages ask of the study. This runs in the reading process, and only arranges answers."""

import io
import warnings
import zipfile
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import covey
from covey import study
from covey._choices import DEFAULT_OUTCOME
from covey._errors import CoveyError, CoveyWarning
from covey._findings import Finding, OpenQuestions
from covey._options import FitOptions, PredictOptions, ReadOptions, StudyOptions
from covey._outcome import outcome_named
from covey.app._forms import ROLES
from covey.app._shown import Column, Explained, Field, Predicted, Table
from covey.data import MAX_TEXT_BYTES, Expected, Preview, csv_bytes, profile

_PAGE = 40
_ROWS = 12
_BARS = 16
_MOST_NAMES = 300
_MOST_LABELS = 20
_MOST_FIELDS = 100
_CONTRIBUTION = "contribution_"
_SCALES = {"log_odds": "log odds", "score": "log hazard ratio"}
_ROUNDING = 1e-12
_EXPLAINING = PredictOptions(explain=True)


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
    return kind(**{name: getattr(options, name) for name in kind.declared().keys() - besides})


_preview = lru_cache(1)(study.preview_table)
_check = lru_cache(1)(study.check_table)


def _has(name: str, search: str) -> bool:
    return search.strip().casefold() in name.casefold()


def _stands_beside(finding: Finding) -> str | None:
    is_about_one = len(finding.columns) == 1 or (finding.columns and finding.kind == "question")
    return finding.columns[0] if is_about_one else None


def _roles(options: FitOptions, check: study.Check) -> dict[Any, str]:
    """Those that the options give, and the ids, groups and batches that covey recognised."""
    batches = (own.columns for own in check.findings if (own.kind, own.code) == ("done", "batch"))
    roles = dict.fromkeys(next(batches, ()), "batch")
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
        cells=list(map(_cell, cells[:_ROWS])),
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
    return counts, f"{_cell(present.min())} to {_cell(present.max())}"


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
    variable = expected.recipe.get("variables", {}).get(name, {})
    title = variable.get("label") or name
    title += f" ({variable['unit']})" if variable.get("unit") else ""
    if name in expected.categories:
        return Field(name, title, "", list(map(str, expected.categories[name])))
    low = high = np.nan
    if columns := expected.recipe.get("columns"):
        low, high = profile(columns, columns["names"].index(name))["usual"]
    return Field(name, title, f"Usually {_cell(low)} to {_cell(high)}" * (not np.isnan(low)), None)


def predict_patient(path: Path, typed: list[str]) -> Explained:
    model, fields = covey.load(path), patient_fields(path) or []
    names = [field.name for field in fields]
    titles = {
        _CONTRIBUTION + field.name: field.title + ", not known" * (not cell.strip())
        for field, cell in zip(fields, typed, strict=True)
    }
    try:
        (table, _), notes = _predict(model, pd.DataFrame([typed], columns=names), _EXPLAINING)
    except OpenQuestions as error:  # whose answers are for files
        raise CoveyError(" ".join(f"{q.text} {q.private}" for q in error.questions)) from None
    said = table.iloc[0].dropna()
    is_part = said.index.str.startswith(_CONTRIBUTION)
    parts = said[is_part].iloc[1:]  # the first is the typical row's own prediction
    moves = [(titles[name], float(own)) for name, own in parts.items() if abs(own) > _ROUNDING]
    scale = next((name for name in _SCALES if name in said), "prediction")
    figures = {}
    for name, value in said[~is_part].drop(["row", "note"], errors="ignore").items():
        title = _SCALES.get(name, name.replace("_", " ", 1))
        if name == "risk":
            title += f" by time {model.fitted_.outcome.horizon:,g}"
        figures[title] = (
            f"{value:.1%}" if name.startswith(("risk", "probability")) else _cell(value)
        )
    notes = [said["note"]] if said.get("note") else notes
    moves.sort(key=lambda own: -abs(own[1]))
    return Explained(figures, moves, _SCALES.get(scale, scale), notes)


def predict_file(model: Path, data: Path, options: PredictOptions, out: Path) -> Predicted:
    (table, figures), notes = _predict(model, data, options)
    out.write_bytes(csv_bytes(table))
    head = table.iloc[:_ROWS, :_PAGE]
    rows = [list(map(_cell, row)) for row in head.itertuples(index=False)]
    return Predicted(len(table), list(head), rows, notes, figures)


def _predict(model: Any, data: Any, options: PredictOptions) -> tuple[Any, list[str]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CoveyWarning)
        predicted = study.predict_table(model, data, options)
    return predicted, [str(own.message) for own in caught if own.category is CoveyWarning]
