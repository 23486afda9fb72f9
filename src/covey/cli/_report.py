"""``covey report``."""

from pathlib import Path
from typing import Any

from covey import study
from covey._options import ReportOptions
from covey.cli._options import taking


@taking(ReportOptions)
def report(folder: Path, /, **keywords: Any) -> None:
    """Write report.html again from saved results, without fitting anything.

    ```
    covey report run --manuscript --figures tiff
    ```

    Parameters
    ----------
    folder
        The folder that covey fit, validate or compare wrote.
    """
    written = study.write_report(folder, ReportOptions.of(keywords))
    print(f"The report is {folder / 'report.html'}.")
    if "manuscript.docx" in written:
        print(f"The manuscript is {folder / 'manuscript.docx'}.")
    if figures := [Path(name).name for name in written if name.startswith("figures/")]:
        print(f"Figures in {folder / 'figures'}: {', '.join(figures)}")
