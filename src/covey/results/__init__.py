"""The typed contents of ``summary.json`` and ``details.json``, and reading them from a folder."""

from covey.results._details import (
    Abundances,
    Details,
    Ensemble,
    FamilySearch,
    FitRecord,
    FormulaLine,
    Panel,
    Profile,
    Samples,
    SignatureFeature,
)
from covey.results._folder import damaged, read_documents
from covey.results._migration import FORMAT_VERSION
from covey.results._parsing import Document, Misfit, parse
from covey.results._privacy import shareable_details, shareable_summary
from covey.results._regression import Coefficients, Effect, EffectCurve, EffectLine
from covey.results._reliance import ranks_first
from covey.results._summary import (
    Baseline,
    Development,
    Figures,
    Flow,
    Instability,
    InstabilityBand,
    MeanRisk,
    Part,
    Procedure,
    Summary,
)

__all__: list[str] = []
