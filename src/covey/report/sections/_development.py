"""The section that sets a validation beside development: the figures, and the populations."""

from collections.abc import Mapping

from covey.report._account import Account
from covey.report._contents import Cell, Row, Section, Table, figure_cell
from covey.report._sentences import CLINICAL_NAMES, development_words, recalibration_words
from covey.report._words import capitalised, number, risk_words, spaced
from covey.report.sections._profiles import KEY, profile_lines, share_words
from covey.report.sections._risks import CALIBRATION_NAMES
from covey.results import Figures
from covey.stats import UNDEFINED


def development_section(account: Account) -> Section | None:
    summary = account.summary
    if not account.is_external:
        return None
    given = {
        "Development": summary.development,
        "This validation": summary,
        "Recalibrated": summary.recalibrated,
    }
    studies = {name: own for name, own in given.items() if own and own.metrics}
    rows: list[Row] = [[_side_by_side(account, studies)], [_populations(account)]]
    lead = spaced(development_words(account), recalibration_words(account))
    if not (lead or any(row[0] for row in rows)):
        return None
    advice = "The model holds no figures of its development." * ("Development" not in studies)
    return Section("development", "Beside development", lead, rows, advice=advice)


def _side_by_side(account: Account, studies: Mapping[str, Figures]) -> Table | None:
    if len(studies) < 2:
        return None
    summary = account.summary
    names = {name: account.metric_names[name] for name in summary.metrics}
    if summary.threshold is not None:
        names |= {name: words for name, words in CLINICAL_NAMES.items() if name in names}
    rows: list[list[Cell | str]] = []
    for name, words in names.items():
        figures = (own.metrics.get(name, UNDEFINED) for own in studies.values())
        rows.append([capitalised(words), *(figure_cell(at, precise=True) for at in figures)])
    for name in summary.calibration:
        figures = (own.calibration.get(name, UNDEFINED) for own in studies.values())
        rows.append([CALIBRATION_NAMES[name], *map(figure_cell, figures)])
    if summary.threshold is not None:
        rows.append(["Cut-off", *(risk_words(own.threshold) for own in studies.values())])
    note = "With 95% intervals."
    if "Development" in studies:
        note += " Those of development are cross-validated on the rows of development."
    if summary.development and summary.development.recalibrated_on:
        note += " The model has been recalibrated since."
    if summary.recalibrated:
        note += " The recalibrated figures are cross-validated on the new rows."
    title = "Performance in development and in validation"
    return Table(title, ["Figure", *studies], rows, note, name="development")


def _populations(account: Account) -> Table | None:
    summary, columns = account.summary, account.details.populations
    if not columns:
        return None
    lines: list[list[Cell | str]] = []
    for name, count in account.counts(summary).items():
        then = summary.development
        before = share_words(account.counts(then).get(name), then.n_rows) if then else "–"
        target = "" if lines else summary.target or "Outcome"
        lines.append([target, name, before, share_words(count, summary.n_rows), ""])
    for own in columns:
        first, *others = profile_lines(own.column, [own.development, own.validation])
        lines.append([*first, number(own.standardised_difference, ".2f")])
        lines += [[*line, ""] for line in others]
    note = (
        f"{KEY} The standardised difference is the change of the mean in standard deviations, or "
        "for a category the largest of any value; 0.5 or more is large."
        if columns[0].development.n_rows
        else "The model keeps only the 5th and 95th percentiles of its numbers in development."
    )
    return Table(
        "The two populations",
        ["Column", "Value", "Development", "This validation", "Standardised difference"],
        lines,
        f"{note} The columns that differ most come first.",
        n_text_columns=2,
        is_wide=True,
        name="populations",
    )
