"""What goes where in the manuscript."""

from collections import Counter
from collections.abc import Mapping, Sequence

from covey.charts import Chart
from covey.data import counted
from covey.report._account import Account
from covey.report._contents import Section, Table
from covey.report._journal_words import JournalWords
from covey.report._sentences import (
    design_words,
    main_figures,
    mean_risk_words,
    risks_verdict,
    slope_words,
)
from covey.report._words import joined, spaced
from covey.report.manuscript._word import AUTHOR, WordFile
from covey.report.methods import cited_in, model_words
from covey.report.sections import left_to_author

# A paper says who was studied and what the model is, before how well it does.
_FIRST = "rows", "sample-size", "coefficients", "formula"
# The numbers of the checklist's items whose gaps are marked under each heading.
_ITEMS = {
    "Title": "1",
    "Abstract": "2",
    "Introduction": "3 4",
    "Design and participants": "5 6",
    "Data": "7 8 9 10",
    "Missing values": "11",
    "Model": "12",
    "Validation": "14",
    "Discussion": "25 26 27",
    "Declarations": "17 18 19",
}
_GUIDELINE = "The study is reported according to the TRIPOD+AI guideline (Collins et al. 2024)."


def manuscript(account: Account, sections: Sequence[Section], methods: Mapping[str, str]) -> bytes:
    file = WordFile(JournalWords(account))

    def part(heading: str, level: int, text: str = "", items: str = "") -> None:
        file.heading(heading, level)
        if text:
            file.paragraph(text)
        for number, wish in left_to_author(account, _ITEMS.get(items or heading, "").split()):
            file.for_author(f"{AUTHOR}, item {number}. {wish}")

    results = [own for own in sections if own.place == "results"]
    results.sort(key=lambda own: [*_FIRST, own.name].index(own.name))
    supplement = [own for own in sections if own.place == "supplement"]

    part(_title(account), 0, items="Title")
    part("Abstract", 1, _abstract(account))
    part("Introduction", 1)
    part("Methods", 1, _GUIDELINE)
    part("Design and participants", 2)
    for heading, text in methods.items():
        part(heading, 2, text)
    part("Results", 1)
    _write(file, account, results, "")
    for warning in account.summary.warnings:
        file.for_author(f"{AUTHOR}: report or resolve what the checks found. {warning}")
    part("Discussion", 1)
    part("Declarations", 1)
    part("References", 1)
    said = [_GUIDELINE, *methods.values(), *(own.lead for own in [*results, *supplement])]
    for reference in cited_in(said, account):
        file.reference(reference)
    if supplement:
        file.heading("Supplement", 1, on_new_page=True)
        _write(file, account, supplement, "S")
    for section in sections:
        if section.name == "checklist" and isinstance(table := section.parts[0], Table):
            file.heading("Checklist", 1, on_new_page=True)
            file.table(table, "")
    return file.as_bytes()


def _title(account: Account) -> str:
    study = "External validation" if account.is_external else "Development and internal validation"
    outcome = account.label(account.summary.target or "the outcome")
    return f"{study} of a prediction model for {outcome}"


def _abstract(account: Account) -> str:
    summary = account.summary
    study = "validated an existing model"
    if not account.is_external:
        study = f"developed a model ({model_words(account)})"
    return spaced(
        f"We {study} with {counted(summary.n_features, 'feature')}, in {summary.n_rows:,} rows.",
        next(iter(account.outcome_methods())),
        f"By {design_words(account)}, it had {main_figures(account)}.",
        risks_verdict(account)
        and f"The calibration slope was {slope_words(account)}, and the risk was "
        f"{mean_risk_words(account)}.",
    )


def _write(file: WordFile, account: Account, sections: Sequence[Section], prefix: str) -> None:
    """Tables and figures are numbered in turn, and the text points to them."""
    counts: Counter[str] = Counter()
    for section in sections:
        parts = [_as_shown(own) for own in section.parts if own.name not in account.page_only]
        kinds = ["Table" if isinstance(part, Table) else "Figure" for part in parts]
        pointers = [
            _pointer(kind, prefix, counts[kind] + 1, counts[kind] + count)
            for kind, count in Counter(kinds).items()
        ]
        file.heading(section.title, 2)
        file.paragraph(spaced(section.lead, f"See {joined(pointers)}." * bool(parts)))
        for kind, part in zip(kinds, parts, strict=True):
            counts[kind] += 1
            number = f"{kind} {prefix}{counts[kind]}"
            if isinstance(part, Table):
                file.table(part, number)
            else:
                file.figure(part, number)


def _as_shown(part: Table | Chart) -> Table | Chart:
    return part.chart if isinstance(part, Table) and part.as_figure and part.chart else part


def _pointer(kind: str, prefix: str, first: int, last: int) -> str:
    if first == last:
        return f"{kind} {prefix}{first}"
    return f"{kind}s {prefix}{first} {'and' if last == first + 1 else 'to'} {prefix}{last}"
