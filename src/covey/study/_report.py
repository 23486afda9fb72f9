"""Drawing a folder's report again from its saved results."""

from pathlib import Path

from covey._errors import CoveyError
from covey._options import ReportOptions
from covey.study._folder import claimed, settle, write_set
from covey.study._names import COMPARISON, PAGE, RUN, Kind


def write_report(folder: Path, options: ReportOptions) -> list[str]:
    """Write the page, and what else is asked for. Return the files' names."""
    settle(folder)
    kind = _latest_kind(folder)

    from covey.report import blaming, chart_files

    with claimed(folder), blaming(folder):
        if kind is COMPARISON:
            from covey.report import comparison_charts, comparison_page

            page = comparison_page(folder)
            charts = comparison_charts(folder) if options.figures else []
        else:
            from covey.report import fit_charts, fit_page, read_results

            results = read_results(folder)
            page = fit_page(results, show_ids=options.ids)
            charts = fit_charts(results) if options.figures else []
        files = {PAGE: page.encode()}
        if options.figures:
            figures = chart_files(charts, options.figures)
            files |= {f"figures/{name}": content for name, content in figures.items()}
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
