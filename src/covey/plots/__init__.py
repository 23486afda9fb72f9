"""One figure per function, drawn from finished results."""

from covey.plots._comparison import critical_difference, error_densities, roc_curves
from covey.plots._confusion import confusion_matrix
from covey.plots._convergence import convergence
from covey.plots._curves import calibration, precision_recall, roc
from covey.plots._features import gene_frequency
from covey.plots._searches import landscape, search_progress
from covey.plots._shuffles import null_distribution

__all__ = [
    "calibration",
    "confusion_matrix",
    "convergence",
    "critical_difference",
    "error_densities",
    "gene_frequency",
    "landscape",
    "null_distribution",
    "precision_recall",
    "roc",
    "roc_curves",
    "search_progress",
]
