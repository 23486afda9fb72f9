"""The sections that every outcome shares. Each is a function of an account, or None if moot."""

import pandas as pd

from covey.report._account import Account
from covey.report._contents import Section
from covey.report.sections._breakdowns import baseline_section, sites_section, subgroups_section
from covey.report.sections._checklist import checklist_section, left_to_author
from covey.report.sections._coefficients import (
    coefficients_frame,
    coefficients_section,
    regression_of,
    separation_words,
)
from covey.report.sections._development import development_section
from covey.report.sections._ensemble import ensemble_section
from covey.report.sections._features import features_frame, features_section, selections
from covey.report.sections._formula import formula_section
from covey.report.sections._mistakes import MISTAKES, mistakes_frame, mistakes_section
from covey.report.sections._performance import performance_section, shuffles_section
from covey.report.sections._risks import calibration_chart, calibration_section, decisions_section
from covey.report.sections._rows import rows_section
from covey.report.sections._sample_size import sample_size_section, sample_size_words
from covey.report.sections._samples import batch_sentences, samples_section
from covey.report.sections._search import search_section
from covey.report.sections._signature import signature_frame, signature_section

# In the order of the page, after performance and the outcome's own.
_SECTIONS = (
    development_section,
    calibration_section,
    decisions_section,
    baseline_section,
    sites_section,
    subgroups_section,
    shuffles_section,
    sample_size_section,
    search_section,
    ensemble_section,
    signature_section,
    coefficients_section,
    formula_section,
    features_section,
    rows_section,
)


def sections_of(
    account: Account, mistakes: pd.DataFrame | None, row_ids: pd.Series | None, *, ids: bool
) -> list[Section]:
    """Only with `ids` does any section name a row."""
    found = [
        performance_section(account),
        *account.sections(),
        *(section(account) for section in _SECTIONS),
        samples_section(account, row_ids, ids=ids),
        mistakes_section(account, mistakes if ids else None),
    ]
    sections = [section for section in found if section]
    return [*sections, *filter(None, [checklist_section(account, sections)])]
