"""The study: read, check, evaluate, fit and write. The command, Python and the app all call this.

Names are imported on first use, since ``check`` and ``predict`` need none of the learners.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from covey.study._check import Check, check_table
    from covey.study._compare import compare_models
    from covey.study._fit import fit_study
    from covey.study._folder import write_file
    from covey.study._predict import predict_table
    from covey.study._progress import Cancelled, Progress, Watcher
    from covey.study._python import check, fit, validate
    from covey.study._report import write_report
    from covey.study._study import Study
    from covey.study._validate import validate_study

__all__ = ["Cancelled", "Check", "Progress", "Study", "check", "fit", "validate"]

_HOMES = {
    "_check": "Check check_table",
    "_compare": "compare_models",
    "_fit": "fit_study",
    "_folder": "write_file",
    "_predict": "predict_table",
    "_progress": "Cancelled Progress Watcher",
    "_python": "check fit validate",
    "_report": "write_report",
    "_study": "Study",
    "_validate": "validate_study",
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
