"""The report of one study, and the files that it makes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import get_type_hints

import pandas as pd

from covey._choices import OUTCOMES
from covey._errors import CoveyError
from covey._files import PAGE
from covey._outcome import outcome_named
from covey.charts import Chart, chart_file
from covey.data import csv_bytes
from covey.report._account import Account
from covey.report._contents import Section, Table
from covey.report._csv import frame_of
from covey.report._journal_words import JournalWords
from covey.report._page import study_page
from covey.report._terminal import plain_words
from covey.report.methods import cited_in, methods_of
from covey.report.sections import (
    MISTAKES,
    coefficients_frame,
    features_frame,
    mistakes_frame,
    sections_of,
    signature_frame,
)
from covey.results import Document, Misfit, damaged, parse, read_documents


@dataclass(frozen=True, eq=False)
class Report:
    """Only with `ids` does the page name any row. `row_ids` are indexed by the rows' numbers."""

    account: Account
    ids: bool = False
    row_ids: pd.Series | None = None

    @cached_property
    def sections(self) -> list[Section]:
        return sections_of(self.account, self._mistakes, self.row_ids, ids=self.ids)

    @cached_property
    def methods(self) -> dict[str, str]:
        """Paragraphs, by their headings."""
        return methods_of(self.account)

    @property
    def references(self) -> list[str]:
        leads = (section.lead for section in self.sections)
        return cited_in([*self.methods.values(), *leads], self.account)

    @property
    def title(self) -> str:
        summary = self.account.summary
        title = f"Predicting {summary.target}" if summary.target else "Evaluation"
        if self.account.is_external:
            title = "External validation" + f": predicting {summary.target}" * bool(summary.target)
        return f"{title} from {summary.data}" if summary.data else title

    @property
    def charts(self) -> dict[str, Chart]:
        return {chart.name: chart for section in self.sections for chart in section.charts}

    @property
    def paper_charts(self) -> list[Chart]:
        """In the manuscript's words, as a journal takes them for its figures."""
        worded = JournalWords(self.account)
        return [chart.reworded(worded) for chart in self.charts.values()]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that are meant for sharing, by name."""
        parts = (part for section in self.sections for part in section.parts)
        tables = {own.name: frame_of(own) for own in parts if isinstance(own, Table) and own.name}
        coefficients = coefficients_frame(self.account)
        return tables if coefficients is None else tables | {"coefficients": coefficients}

    def words(self, n_lines: float = math.inf) -> str:
        """The main results for a terminal, in at most `n_lines` if that can be."""
        return plain_words(self.account, n_lines)

    def html(self, *, fragment: bool = False) -> str:
        """The page, or a `fragment` for a notebook."""
        return study_page(self, fragment=fragment)

    def files(self) -> dict[str, bytes]:
        """The page and the tables, by their names in a run's folder."""
        tables = {f"tables/{name}.csv": frame for name, frame in self.tables.items()}
        others = {"signature.csv": signature_frame(self.account), MISTAKES: self._mistakes}
        others["features.csv"] = features_frame(self.account)
        tables |= {name: frame for name, frame in others.items() if frame is not None}
        return {PAGE: self.html().encode()} | {n: csv_bytes(t) for n, t in tables.items()}

    def manuscript(self) -> bytes:
        """The contents of ``manuscript.docx``, which never names a row."""
        from covey.report.manuscript import manuscript  # slow to import, and seldom wanted

        nameless = replace(self, ids=False) if self.ids else self
        return manuscript(self.account, nameless.sections, self.methods)

    @cached_property
    def _mistakes(self) -> pd.DataFrame | None:
        return mistakes_frame(self.account, self.row_ids)


def figure_files(charts: Iterable[Chart], extension: str) -> dict[str, bytes]:
    """Each chart as "svg", "pdf", "png" or "tiff", by its name in a run's folder."""
    return {f"figures/{own.name}.{extension}": chart_file(own, extension) for own in charts}


def report_of(summary: Document, details: Document) -> Report:
    """The report of two documents in today's format."""
    if (outcome := str(summary.get("outcome"))) not in OUTCOMES:
        raise CoveyError(
            f"These results are of the outcome {outcome!r}, which this covey does not know. "
            "Upgrade with 'pip install --upgrade covey'."
        )
    kind = resolve_name(outcome_named(outcome).account_path)
    hints = get_type_hints(kind)
    documents = {"summary": summary, "details": details}
    return Report(kind(*(parse(hints[name], own, name) for name, own in documents.items())))


def open_report(folder: Path) -> Report:
    """The report of the results that any release saved in `folder`."""
    try:
        return report_of(*read_documents(folder))
    except Misfit as error:
        raise damaged(folder, str(error)) from error
