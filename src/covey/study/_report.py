"""Drawing a folder's report again from its saved results."""

import json
from dataclasses import replace
from pathlib import Path

from covey._errors import CoveyError
from covey._options import ReportOptions
from covey.report import figure_files, open_report
from covey.results import FORMAT_VERSION
from covey.study._folder import claimed, settle, write_set, written_in
from covey.study._names import (
    COMPARISON,
    GUIDE,
    MANUSCRIPT,
    MODEL,
    PAGE,
    PREDICTIONS,
    RUN,
    Kind,
    guide,
    shareable,
)
from covey.study._study import ids_in


def write_report(folder: Path, options: ReportOptions) -> list[str]:
    """Write the page, and what else is asked for. Return the files' names."""
    settle(folder)
    kind = _latest_kind(folder)
    if options.manuscript and kind is COMPARISON:
        raise CoveyError(
            f"{folder} holds a comparison, which has no manuscript. Its table is comparison.tex."
        )
    with claimed(folder):
        if kind is COMPARISON:
            from covey.comparison import Comparison
            from covey.report import comparison_charts, render_comparison

            result = Comparison.load(folder)
            files, charts = {PAGE: render_comparison(result).encode()}, comparison_charts(result)
        else:
            listed = folder / PREDICTIONS
            row_ids = ids_in(listed.read_bytes() if listed.is_file() else None)
            report = replace(open_report(folder), ids=options.ids, row_ids=row_ids)
            files, charts = report.files(), report.paper_charts
            if options.manuscript:
                files[MANUSCRIPT] = report.manuscript()
        names = {*written_in(folder, kind), *files}
        if kind is RUN:
            files[GUIDE] = _guide(folder, names, options).encode()
        # Figures that are there already are drawn again, so that none is older than the page.
        drawn = {Path(name).suffix[1:] for name in names if name.startswith("figures/")}
        for extension in sorted(drawn | set(filter(None, [options.figures]))):
            files |= figure_files(charts, extension)
        write_set(folder, files, kind=kind)
    return list(files)


def _guide(folder: Path, names: set[str], options: ReportOptions) -> str:
    model = (folder / MODEL).read_bytes() if (folder / MODEL).is_file() else None
    is_old = json.loads((folder / RUN.head).read_bytes())["format_version"] < FORMAT_VERSION
    return guide(names, shareable(names, with_ids=options.ids, model=model, is_old=is_old))


def _latest_kind(folder: Path) -> Kind:
    remedy = "Give the folder that covey fit or covey compare wrote (their --out)."
    if not folder.is_dir():
        problem = "is a file, not a folder" if folder.exists() else "does not exist"
        raise CoveyError(f"{folder} {problem}. {remedy}")
    found = [kind for kind in (COMPARISON, RUN) if (folder / kind.head).exists()]
    if not found:
        raise CoveyError(
            f"{folder} holds no results: it has neither summary.json nor comparison.json. {remedy} "
            "If that command was interrupted, run it again to finish."
        )
    return max(found, key=lambda kind: (folder / kind.head).stat().st_mtime)
