"""The HTML page and the methods paragraph, rendered from saved results."""

from covey.report._comparison import comparison_charts, comparison_page, render_comparison
from covey.report._figures import chart_files
from covey.report._fit import fit_charts, fit_files, fit_page, read_results
from covey.report._page import PAGE
from covey.report._saved import blaming

__all__: list[str] = []
