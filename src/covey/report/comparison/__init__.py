"""The page and the charts of a comparison. Under protocol A or B, each says it is optimistic."""

from covey.report.comparison._charts import (
    comparison_charts,
    densities_chart,
    ranks_chart,
    roc_curves_chart,
)
from covey.report.comparison._page import render_comparison
