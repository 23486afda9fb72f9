"""The page of one evaluation, from its files or in a notebook."""

from pathlib import Path
from typing import Any

import numpy as np

from covey._display import as_html
from covey._errors import CoveyError
from covey._model_names import LEARNERS
from covey.evaluation import FORMAT_VERSION, Evaluation, is_external, reliance_words, target_words
from covey.models import family_named
from covey.plots import Results
from covey.report._answers import chance_answer, data_answer, performance_answer, tuning_answer
from covey.report._checklist import checklist_section
from covey.report._clinical_answers import (
    baseline_answer,
    calibration_answer,
    development_answer,
    sites_answer,
)
from covey.report._contents import Section
from covey.report._ensemble import ensemble_section
from covey.report._features import features_section
from covey.report._figures import Chart
from covey.report._formula import formula_section, script_source
from covey.report._methods import methods_paragraph
from covey.report._page import PAGE, render
from covey.report._parts import baseline_section, sites_section, subgroups_section
from covey.report._performance import mistakes_section, performance_section, shuffles_section
from covey.report._references import cited_in
from covey.report._risks import calibration_section, decisions_section
from covey.report._rows import development_section, rows_section
from covey.report._saved import read_document
from covey.report._search import search_section
from covey.report._signature import signature_section
from covey.report._table_files import table_files
from covey.stats import ACCURACY, Predictions

_MODEL_NAMES = {
    "auto": "a blend of families",
    "bagging": "evolved bagging",
    "boosting": "heterogeneous boosting",
    **LEARNERS,
}


def read_results(folder: Path) -> Results:
    names = "summary.json", "details.json"
    results = Results(*(read_document(folder / name, FORMAT_VERSION) for name in names))
    summary, predictions = results.summary, results.predictions
    is_one_run = summary.get("run") == results.details.get("run")
    if is_one_run and "run" not in summary:  # the first release left no mark
        is_one_run = _agree(summary, results.details, predictions)
    if not is_one_run:
        raise CoveyError(
            f"summary.json and details.json in {folder} come from different runs. Put back the "
            "one that belongs there, or run the command that wrote them again."
        )
    return results


def _agree(summary: dict[str, Any], details: dict[str, Any], predictions: Predictions) -> bool:
    """Whether the summary's counts, accuracy and weights are those of the details."""
    procedure, folds = summary["procedure"], predictions.folds
    searches = (details["final"] or {}).get("searches", {})
    return (
        np.bincount(predictions.labels).tolist() == list(summary["classes"].values())
        and (len(folds), folds.max() + 1) == (procedure["n_repeats"], procedure["n_folds"])
        and np.isclose(ACCURACY.value(predictions), summary["metrics"][ACCURACY.name]["estimate"])
        and summary["weights"] == {family: own["weight"] for family, own in searches.items()}
    )


def fit_page(results: Results, *, show_ids: bool = True) -> str:
    """A run that was made without ids stays without them."""
    return render("fit.html", **contents(results, show_ids=show_ids))


def fit_files(results: Results) -> dict[str, bytes]:
    """The page and its tables, by their names in a run's folder."""
    said = contents(results)
    tables = {f"tables/{name}": own for name, own in table_files(said["sections"]).items()}
    return {PAGE: render("fit.html", **said).encode(), **tables}


@as_html.register
def notebook_fragment(evaluation: Evaluation) -> str:
    results = Results.of(evaluation)
    results.details["ids"] = [str(name) for name in evaluation._index]
    return render("fit.html", fragment=True, **contents(results))


def fit_charts(results: Results) -> list[Chart]:
    sections = _sections(results, show_ids=results.details.get("show_ids", True))
    return [chart for section in sections for chart in section.charts]


def contents(results: Results, *, show_ids: bool = True) -> dict[str, Any]:
    """All that the page says."""
    summary, procedure = results.summary, results.summary["procedure"]
    show_ids = show_ids and results.details.get("show_ids", True)
    name = procedure["model"]
    model = _MODEL_NAMES.get(name, family_named(name).noun) if name else procedure["estimator"]
    title = f"Predicting {summary['target']}" if "target" in summary else "Evaluation"
    if is_external(summary):
        title = f"External validation: {title[0].lower()}{title[1:]}".removesuffix(": evaluation")
    methods, sections = methods_paragraph(results), _sections(results, show_ids=show_ids)
    searched = "chosen" in results.records[0] and not procedure["model"]
    verdicts = [
        chance_answer(summary),
        calibration_answer(summary),
        development_answer(summary),
        baseline_answer(summary),
        sites_answer(summary),
        None if is_external(summary) else tuning_answer(summary, searched=searched),
    ]
    return {
        "title": f"{title} from {summary['data']}" if "data" in summary else title,
        "subtitle": f"{target_words({**summary, 'target': 'Classes'})} Model: {model}.",
        "headline": performance_answer(summary),
        "reliance": reliance_words(summary),
        "verdicts": [verdict for verdict in verdicts if verdict],
        "doubts": data_answer(summary, show_ids=show_ids),
        "sections": sections,
        "script_source": script_source(results),
        "methods": methods,
        "references": cited_in(methods),
    }


def _sections(results: Results, *, show_ids: bool) -> list[Section]:
    found = [
        performance_section(results),
        development_section(results),
        calibration_section(results),
        decisions_section(results),
        baseline_section(results),
        sites_section(results),
        subgroups_section(results),
        *([] if is_external(results.summary) else _model_sections(results, show_ids)),
        rows_section(results),
        mistakes_section(results) if show_ids else None,
    ]
    sections = [section for section in found if section]
    checklist = checklist_section(results, {section.name: section.title for section in sections})
    return [*sections, checklist] if checklist else sections


def _model_sections(results: Results, show_ids: bool) -> list[Section | None]:
    return [
        shuffles_section(results),
        search_section(results),
        ensemble_section(results),
        signature_section(results, by_row=show_ids),
        formula_section(results),
        features_section(results),
    ]
