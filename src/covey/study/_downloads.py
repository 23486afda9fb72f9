"""A study's files as somebody takes them away: singly, or all that are safe to share at once."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from covey.study import _names as names

if TYPE_CHECKING:
    from covey.study._study import Study

EVERYTHING, _FIGURES, _TABLES = "to-share.zip", "figures.zip", "tables.zip"

_ABOUT = {
    EVERYTHING: ("Everything to share", "All of these, as one archive."),
    names.MANUSCRIPT: ("Manuscript", "Methods, results and the TRIPOD+AI checklist, for Word."),
    names.PAGE: ("Report", "One page that opens in any browser."),
    _FIGURES: ("Figures", "Each as SVG, and as PNG and TIFF at 300 dpi."),
    _TABLES: ("Tables", "Each as CSV, for Excel."),
    names.MODEL: ("Model", "For covey predict, or for validation at another hospital."),
    "calculator.html": ("Calculator", "The formula as a page that works offline and on a phone."),
    "formula.csv": ("Formula", "The model as an equation."),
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


def downloads_of(study: "Study") -> list[Download]:
    files = _without_ids(study)
    made = EVERYTHING, names.MANUSCRIPT, _FIGURES, _TABLES
    present = [name for name in _ABOUT if name in made or name in files]
    safe = study._shareable(present, with_ids=False)
    return [Download(name, *_ABOUT[name], name in safe) for name in present]


def files_to_download(study: "Study", name: str) -> dict[str, bytes]:
    """The file of this name, or those in this archive. They are made anew, and without ids."""
    from covey.report import figure_files

    report, files = replace(study._report, ids=False), _without_ids(study)
    if name in (EVERYTHING, names.MANUSCRIPT):
        files[names.MANUSCRIPT] = report.manuscript()
    if name in (EVERYTHING, _FIGURES):
        for extension in ("svg", "png", "tiff"):
            files |= figure_files(report.paper_charts, extension)
    if name == EVERYTHING:
        return {own: files[own] for own in study._shareable(files, with_ids=False)}
    folder = name.removesuffix(".zip") + "/"
    return {own: files[own] for own in files if own == name or own.startswith(folder)}


def _without_ids(study: "Study") -> dict[str, bytes]:
    return replace(study._report, ids=False).files() | study._kept
