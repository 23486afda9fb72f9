"""The report of a study: sections that are written once, and rendered as a page or in Word.

An outcome supplies an :class:`Account`, made of the other names here.
"""

from covey._lazy import lazy_names
from covey.report._account import Account
from covey.report._contents import Answer, Cell, Row, Section, Table, figure_cell
from covey.report._interval_words import jackknife_sentences
from covey.report._page import bare_page
from covey.report._report import Report, figure_files, open_report, report_of
from covey.report._sentences import CLINICAL_NAMES, cut_off_words, decision_words
from covey.report._words import (
    capitalised,
    figure_words,
    joined,
    number,
    point_words,
    range_words,
    spaced,
)
from covey.report.calculator import calculator_page
from covey.report.sections import calibration_chart

__all__: list[str] = []

# Comparing needs scikit-learn, which the report of a study does not.
_OF_A_COMPARISON = (
    "comparison_charts densities_chart ranks_chart render_comparison roc_curves_chart"
)
__getattr__ = lazy_names(__name__, {".comparison": _OF_A_COMPARISON})
