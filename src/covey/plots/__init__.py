"""One figure per function, drawn from finished results."""

from covey.plots._comparison import critical_difference, error_densities, roc_curves
from covey.plots._convergence import convergence
from covey.plots._curves import calibration, precision_recall, roc

__all__ = [
    "calibration",
    "convergence",
    "critical_difference",
    "error_densities",
    "precision_recall",
    "roc",
    "roc_curves",
]
