"""``covey report``."""

from pathlib import Path
from typing import Annotated, Literal

from covey._errors import CoveyError
from covey._files import write_text
from covey.cli._options import FIRST, SHARING, Flag
from covey.cli._output_set import FIGURES, claimed, settle, write_set


def report(
    folder: Path,
    /,
    *,
    figures: Annotated[Literal["svg", "pdf"] | None, FIRST] = None,
    no_ids: Annotated[Flag, SHARING] = False,
) -> None:
    """Write report.html again from saved results, without fitting anything.

    ```
    covey report run --figures pdf
    ```

    Parameters
    ----------
    folder
        The folder that covey fit, validate or compare wrote.
    figures
        Also save each figure in this format, in the subfolder figures.
    no_ids
        Leave the misclassified rows and their ids out of the report, for sharing.
    """
    settle(folder)
    is_comparison = _holds_comparison(folder)

    from covey.report import PAGE, blaming, chart_files

    with claimed(folder), blaming(folder):
        if is_comparison:
            from covey.report import comparison_charts, comparison_page

            page, charts = comparison_page(folder), comparison_charts(folder) if figures else []
        else:
            from covey.report import fit_charts, fit_page, read_results

            results = read_results(folder)
            page = fit_page(results, show_ids=not no_ids)
            charts = fit_charts(results) if figures else []
        write_text(folder / PAGE, page)
        print(f"The report is {folder / PAGE}.")
        if figures:
            files = chart_files(charts, figures)
            write_set(folder, {f"{FIGURES}/{name}": files[name] for name in files}, kind=FIGURES)
            print(f"Figures in {folder / FIGURES}: {', '.join(files)}")


def _holds_comparison(folder: Path) -> bool:
    """Whether the folder's latest results are those of ``covey compare``."""
    remedy = "Give the folder that covey fit or covey compare wrote (their --out)."
    if not folder.is_dir():
        problem = "is a file, not a folder" if folder.exists() else "does not exist"
        raise CoveyError(f"{folder} {problem}. {remedy}")
    found = [
        path for name in ("comparison", "summary") if (path := folder / f"{name}.json").exists()
    ]
    if not found:
        raise CoveyError(
            f"{folder} holds no results: it has neither summary.json nor comparison.json. {remedy} "
            "If that command was interrupted, run it again to finish."
        )
    return max(found, key=lambda path: path.stat().st_mtime).stem == "comparison"
