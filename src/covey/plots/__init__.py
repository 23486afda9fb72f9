"""One figure per function, drawn by matplotlib from finished results."""

from covey.plots._comparison import critical_difference, error_densities, roc_curves
from covey.plots._convergence import convergence
from covey.plots._evaluation import (
    calibration,
    chart,
    confusion_matrix,
    decision_curve,
    gene_frequency,
    landscape,
    null_distribution,
    panel_sizes,
    precision_recall,
    roc,
    search_progress,
    sites,
    subgroups,
)

__all__ = [
    "calibration",
    "chart",
    "confusion_matrix",
    "convergence",
    "critical_difference",
    "decision_curve",
    "error_densities",
    "gene_frequency",
    "landscape",
    "null_distribution",
    "panel_sizes",
    "precision_recall",
    "roc",
    "roc_curves",
    "search_progress",
    "sites",
    "subgroups",
]
