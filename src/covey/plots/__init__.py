"""One figure per function, drawn from finished results."""

from covey.plots._comparison import critical_difference, error_densities, roc_curves
from covey.plots._confusion import confusion_counts, confusion_matrix, count_text
from covey.plots._convergence import convergence
from covey.plots._curves import calibration, precision_recall, roc
from covey.plots._decisions import decision_curve
from covey.plots._features import gene_frequency, importance, importances, largest, selections
from covey.plots._forests import sites, subgroups
from covey.plots._results import Results
from covey.plots._searches import (
    best_so_far,
    evolutions,
    landscape,
    landscape_search,
    search_progress,
    searches,
)
from covey.plots._shuffles import null_distribution, shuffled_estimates
from covey.plots._signature import heat_map_features, panel_points, panel_sizes, signature_heat_map

__all__ = [
    "calibration",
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
