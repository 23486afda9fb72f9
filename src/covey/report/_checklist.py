"""Which topics of the TRIPOD+AI reporting guideline this page covers, and which it cannot."""

from collections.abc import Iterable, Sequence

from covey.evaluation import is_external
from covey.plots import Results
from covey.report._contents import Cell, PageTable, Section

_FOR_THE_AUTHOR = {
    "Purpose": "The decision that the model should support, for whom, and what exists already.",
    "Source of the data": "The design, the centres, the dates and the length of follow-up.",
    "Participants": "Who was eligible, what treatment they had, and who never reached the file.",
    "Outcome": "How and when it was established, and whether blind to the predictors.",
    "Predictors": "Why these, how each was measured, and that each is known when predicting.",
    "Earlier handling": "All cleaning, normalising and choosing of columns before covey read them.",
    "Size of the study": "How the number of rows was decided.",
    "Blanks": "Why values are missing.",
    "Cut-off": "The clinical reason for it.",
    "Fairness": "Which groups of people matter, and whether the data represent them.",
    "Meaning": "Limits, bias, how the model would be used, and what must be studied next.",
    "Openness": "Ethics, funding, conflicts, protocol, registration, and access to data and code.",
    "Patients and the public": "Their part in the study, if any.",
}


def checklist_section(results: Results, titles: dict[str, str]) -> Section | None:
    """`titles` are those of the page's other sections, by name."""
    summary, external = results.summary, is_external(results.summary)
    if "flow" not in summary:
        return None
    two_classes = "Needs two classes, and probabilities."
    topics = [
        ("Flow of participants, and numbers of outcomes", "rows", ""),
        ("Characteristics, and missing values", "rows", ""),
        ("Discrimination, with intervals", "performance", ""),
        ("Calibration", "calibration", two_classes),
        ("Cut-off, and clinical usefulness", "decisions", two_classes),
        ("Comparison with existing predictors", "baseline", "Give covey fit --baseline."),
        ("Differences between centres", "sites", "Give --site."),
        ("Performance in subgroups, for fairness", "subgroups", "Give --by."),
        ("External validation, and how its rows differ", "development", "Run covey validate."),
    ]
    covered = [
        [topic, f"See “{titles[name]}”." if name in titles else f"Not here. {remedy}"]
        for topic, name, remedy in topics
    ]
    if external:
        covered.append(["How predictions were made and assessed", "See “Methods”."])
        remedy = "See “Beside development”." if summary["recalibrated"] else "None was made."
        covered.append(["Updating of the model", remedy])
    else:
        covered.append(["Modelling, tuning and internal validation", "See “Methods”."])
        where = f"See “{titles['formula']}”." if "formula" in titles else "Share model.covey."
        covered.append(["The model itself, for others to use", where])
    lead = (
        "Many journals ask for the TRIPOD+AI checklist (Collins et al., BMJ 2024;385:e078378). "
        "These lists sort its topics, but do not replace it."
    )
    if "data" in summary:
        lead += (
            " The tables are also in the folder “tables”, as CSV. For the figures as vector files, "
            "run covey report on this run's folder with --figures svg or pdf."
        )
    rows = [
        [_table("What this report answers", "Where", covered)],
        [_table("What only you can answer", "Say", _FOR_THE_AUTHOR.items())],
    ]
    return Section("checklist", "For the paper", lead, rows)


def _table(title: str, head: str, lines: Iterable[Sequence[str]]) -> PageTable:
    rows = [[Cell(text, is_long=True) for text in line] for line in lines]
    return PageTable(title, ["Topic", head], rows, n_text_columns=2, is_wide=True)
