"""``calculator.html``: one patient's prediction by a formula, offline, and a chart of points."""

from covey.report.calculator._page import calculator_page
