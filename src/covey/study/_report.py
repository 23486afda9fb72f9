"""Drawing a folder's report again from its saved results."""

from pathlib import Path

from covey._errors import CoveyError
from covey._options import ReportOptions
from covey.report import figure_files
from covey.study._folder import claimed, settle, write_set, written_in
from covey.study._names import COMPARISON, GUIDE, MANUSCRIPT, PAGE, RUN, SUMMARY, Kind, guide
from covey.study._run import Run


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
            run = Run.read(folder).showing_ids(options.ids)
            files, charts = run.report.files(), run.report.paper_charts
            if options.manuscript:
                files[MANUSCRIPT] = run.report.manuscript()
        # Figures that are there already are drawn again, so that none is older than the page.
        earlier = written_in(folder, kind)
        drawn = {Path(name).suffix[1:] for name in earlier if name.startswith("figures/")}
        for extension in sorted(drawn | set(filter(None, [options.figures]))):
            files |= figure_files(charts, extension)
        if kind is RUN:
            names = {*earlier, *files}
            # The folder's own summary stays in its old format, which hid no rare category.
            safe = run.shareable(names - {SUMMARY} if run.is_old else names)
            files[GUIDE] = guide(names, safe).encode()
        write_set(folder, files, kind=kind)
    return list(files)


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
