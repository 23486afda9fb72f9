"""A study's files as somebody takes them away: singly, or all that are safe to share at once."""

import io
import zipfile
from pathlib import Path
from typing import NamedTuple

from covey.report import figure_files
from covey.study import _names as names
from covey.study._folder import settle
from covey.study._run import Run

_EVERYTHING, _FIGURES, _TABLES = "to-share.zip", "figures.zip", "tables.zip"
_MADE_ON_REQUEST = _EVERYTHING, _FIGURES, _TABLES, names.MANUSCRIPT

_ABOUT = {
    _EVERYTHING: ("Everything to share", "All of these, as one archive."),
    names.MANUSCRIPT: ("Manuscript", "Methods, results and the TRIPOD+AI checklist, for Word."),
    names.PAGE: ("Report", "One page that opens in any browser."),
    _FIGURES: ("Figures", "Each as SVG, and as PNG and TIFF at 300 dpi."),
    _TABLES: ("Tables", "Each as CSV, for Excel."),
    names.MODEL: ("Model", "For covey predict, or for validation at another hospital."),
    names.CALCULATOR: ("Calculator", "The formula as a page that works offline and on a phone."),
    names.FORMULA: ("Formula", "The model as an equation."),
    "features.csv": ("Features", "Those on which the model rests most, with their directions."),
    "signature.csv": ("Signature", "The features that the model chose, and how firmly."),
    names.PREDICTIONS: ("Predictions", "Each row's outcome and held-out prediction."),
    "misclassified.csv": ("Mistakes", "The rows that the model got wrong most often."),
}


class Download(NamedTuple):
    name: str
    title: str
    about: str
    is_safe: bool


def downloads_in(folder: Path) -> list[Download]:
    run, files = _without_ids(folder)
    present = [name for name in _ABOUT if name in _MADE_ON_REQUEST or name in files]
    safe = run.shareable(present)
    return [Download(name, *_ABOUT[name], name in safe) for name in present]


def download_from(folder: Path, name: str) -> bytes | None:
    """One of `downloads_in`. What can be drawn is drawn anew, and without ids."""
    if name not in _ABOUT:
        return None
    run, files = _without_ids(folder)
    if name in (_EVERYTHING, names.MANUSCRIPT):
        files[names.MANUSCRIPT] = run.report.manuscript()
    if name in (_EVERYTHING, _FIGURES):
        for extension in ("svg", "png", "tiff"):
            files |= figure_files(run.report.paper_charts, extension)
    if not name.endswith(".zip"):
        return files.get(name)
    subfolder = "" if name == _EVERYTHING else name.removesuffix(".zip") + "/"
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path in run.shareable(files):
            if path.startswith(subfolder):
                archive.writestr(path, files[path])
    return buffer.getvalue()


def _without_ids(folder: Path) -> tuple[Run, dict[str, bytes]]:
    settle(folder)
    run = Run.read(folder).showing_ids(False)
    return run, run.report.files() | run.kept
