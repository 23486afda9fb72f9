"""The study: read, check, evaluate, fit and write. The command, Python and the app all call this.

Names are imported on first use, since ``check`` and ``predict`` need none of the learners.
"""

from typing import TYPE_CHECKING

from covey._lazy import lazy_names

if TYPE_CHECKING:
    from covey.study._check import Check, check_table
    from covey.study._compare import compare_models
    from covey.study._downloads import Download, download_from, downloads_in
    from covey.study._examples import EXAMPLES
    from covey.study._fit import fit_study
    from covey.study._folder import remove_study, write_file
    from covey.study._origin import Origin, picking_words
    from covey.study._predict import predict_table
    from covey.study._progress import Cancelled, Progress, Watcher
    from covey.study._python import check, fit, validate
    from covey.study._reading import column_titles, preview_table
    from covey.study._report import write_report
    from covey.study._study import Study
    from covey.study._validate import validate_model

__all__ = ["Cancelled", "Check", "Progress", "Study", "check", "fit", "validate"]

__getattr__ = lazy_names(
    __name__,
    {
        "._check": "Check check_table",
        "._compare": "compare_models",
        "._downloads": "Download download_from downloads_in",
        "._examples": "EXAMPLES",
        "._fit": "fit_study",
        "._folder": "remove_study write_file",
        "._origin": "Origin picking_words",
        "._predict": "predict_table",
        "._progress": "Cancelled Progress Watcher",
        "._python": "check fit validate",
        "._reading": "column_titles preview_table",
        "._report": "write_report",
        "._study": "Study",
        "._validate": "validate_model",
    },
)
