"""One figure per function, drawn from finished results."""

from covey.plots._convergence import convergence
from covey.plots._curves import calibration, precision_recall, roc

__all__ = [
    "calibration",
    "convergence",
    "precision_recall",
    "roc",
]
