"""The items of the TRIPOD+AI guideline (Collins et al. 2024): where each is met, or what it lacks.

The numbers and the topics are the guideline's. The words are covey's own, and shorter.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from covey.report._account import Account
from covey.report._contents import Cell, Section, Table


class _Item(NamedTuple):
    """`places` are sections' names or the methods' headings. `more` is for the author.

    `otherwise` stands in where the report has none of the places.
    """

    number: str
    topic: str
    places: tuple[str, ...] = ()
    more: str = ""
    otherwise: str = ""
    only: str = ""


_DATA, _MODEL, _TESTING = "Data", "Model", "Validation"
_NOT_DONE = "Not done."
_ITEMS = (
    _Item("1", "Title", more="name the population and the outcome in it."),
    _Item("2", "Abstract", more="add the background, the setting and your conclusion."),
    _Item("3a", "Background", more="say why a model is needed, and which exist."),
    _Item("3b", "Intended use", more="say for whom it is, who would use it, and when."),
    _Item("3c", "Health inequalities", more="say what is known of differences between groups."),
    _Item("4", "Objectives", more="state them, and whether you develop or validate."),
    _Item("5a", "Source of the data", more="give the design, and why it suits the question."),
    _Item("5b", "Dates", more="give those of recruitment and of the end of follow-up."),
    _Item("6a", "Setting", more="give the kind, number and places of the centres."),
    _Item("6b", "Eligibility", more="say who could take part."),
    _Item("6c", "Treatments", more="say which were given, and how you dealt with them."),
    _Item("7", "Preparation of the data", (_DATA,), "add all that was done beforehand."),
    _Item("8a", "Outcome", (_DATA,), "say how and when it was established, and why this one."),
    _Item("8b", "Who judged the outcome", more="describe them, if it took judgement."),
    _Item("8c", "Blinding of the outcome", more="say whether its judges knew the features."),
    _Item("9a", "Choice of features", (_MODEL,), "say why these were offered.", only="fit"),
    _Item("9b", "Definition of features", more="say how and when each was measured."),
    _Item("9c", "Who judged the features", more="describe them, if it took judgement."),
    _Item("10", "Size of the study", ("sample-size",), "say how it was decided."),
    _Item("11", "Missing values", ("Missing values", "rows"), "say why they are missing."),
    _Item("12a", "Use and division of the data", (_TESTING,), only="fit"),
    _Item("12b", "Handling of features", (_MODEL,), only="fit"),
    _Item("12c", "Model, tuning and internal validation", (_MODEL, _TESTING), only="fit"),
    _Item("12d", "Differences between centres", ("sites",), otherwise="Not examined."),
    _Item("12e", "Measures of performance", ("Measures",)),
    _Item("12f", "Updating", ("development",), otherwise=_NOT_DONE, only="validate"),
    _Item(
        "12g",
        "How predictions were calculated",
        (_MODEL,),
        "cite the model, or give its formula.",
        only="validate",
    ),
    _Item("13", "Imbalance of the outcome", (_MODEL,), only="fit"),
    _Item("14", "Fairness", ("subgroups",), "say which groups matter, and what was done."),
    _Item("15", "What the model gives", ("decisions", "formula", _MODEL), "justify any cut-off."),
    _Item(
        "16",
        "Differences from development",
        ("development",),
        "compare the settings.",
        only="validate",
    ),
    _Item("17", "Ethics", more="name the committee, and describe consent."),
    _Item("18a", "Funding", more="name the funders and their part."),
    _Item("18b", "Conflicts of interest", more="declare them."),
    _Item("18c", "Protocol", more="say where it is, or that there is none."),
    _Item("18d", "Registration", more="give it, or say that there is none."),
    _Item("18e", "Access to the data", more="say how others can get them."),
    _Item("18f", "Access to the code", ("Software",), "give the command that you ran."),
    _Item("19", "Patients and the public", more="describe their part, or say that they had none."),
    _Item("20a", "Flow of rows", ("rows",), "add those who never reached the file."),
    _Item("20b", "Characteristics", ("rows",)),
    _Item(
        "20c",
        "Rows beside those of development",
        ("development",),
        "compare them with the model's paper.",
        only="validate",
    ),
    _Item("21", "Numbers of rows and outcomes", ("rows",)),
    _Item(
        "22",
        "The full model",
        ("coefficients", "formula"),
        "say where model.covey can be had.",
        only="fit",
    ),
    _Item("23a", "Performance, with intervals", ("performance", "calibration", "subgroups")),
    _Item("23b", "Performance by centre", ("sites",), otherwise="Not examined."),
    _Item("24", "Results of updating", ("development",), otherwise=_NOT_DONE, only="validate"),
    _Item("25", "Interpretation", more="set the results beside earlier work, fairness included."),
    _Item("26", "Limitations", more="discuss bias, uncertainty and where the results hold."),
    _Item("27a", "Poor or missing inputs in use", more="say what a user should do.", only="fit"),
    _Item("27b", "What users must do and know", more="say what skill it takes.", only="fit"),
    _Item("27c", "Next steps", more="say what must be studied before it is used."),
)


def checklist_section(account: Account, sections: Sequence[Section]) -> Section | None:
    if not account.summary.flow:
        return None
    rows = [[Cell(text, is_long=True) for text in line] for line in _lines(account, sections)]
    table = Table(
        "The TRIPOD+AI checklist",
        ["Item", "Topic", "Where it is reported", "Left to the author"],
        rows,
        "The topics are shortened; see Collins et al., BMJ 2024;385:e078378, for the full items.",
        n_text_columns=4,
        is_wide=True,
        folded=True,
    )
    n_left = sum(bool(row[-1].text) for row in rows)
    advice = (
        f"Many journals ask for this checklist. Of its {len(rows)} items, {n_left} need something "
        "that only you know."
    )
    if account.summary.data:
        advice += (
            " For the methods, results and checklist in Word, run covey report on this run's "
            "folder with --manuscript; for the figures, with --figures png, tiff, svg or pdf."
        )
    return Section("checklist", "For the paper", "", [[table]], advice=advice, place=None)


def left_to_author(account: Account, numbers: Sequence[str]) -> Iterator[tuple[str, str]]:
    """What the items of these `numbers` lack. "5" stands for 5a and 5b."""
    for item in _items(account):
        if item.more and item.number.rstrip("abcdefg") in numbers and _applies(item, account):
            yield item.number, f"{item.topic}: {item.more}"


def _items(account: Account) -> Iterator[_Item]:
    """Nobody need explain missing values or a cut-off where there are none."""
    summary, flow = account.summary, account.summary.flow
    is_moot = {
        "11": flow and flow.n_incomplete == flow.n_unlabelled == 0,
        "15": summary.threshold is None,
        "20c": account.details.populations,
    }
    is_absent = dict.fromkeys(["12f", "24"], not summary.recalibrated)
    is_absent["20c"] = not account.details.populations
    for item in _ITEMS:
        more = "" if is_moot.get(item.number) else item.more
        yield item._replace(more=more, places=() if is_absent.get(item.number) else item.places)


def _applies(item: _Item, account: Account) -> bool:
    if item.number == "13" and not account.strata:  # a number has no classes to balance
        return False
    return item.only in ("", "validate" if account.is_external else "fit")


def _lines(account: Account, sections: Sequence[Section]) -> Iterator[list[str]]:
    titles = {section.name: section.title for section in sections}
    for item in _items(account):
        if not _applies(item, account):
            yield [item.number, item.topic, "Does not apply.", ""]
            continue
        # A heading of the methods has a capital, and is always there.
        found = [
            f"Methods: {at.lower()}" if at[0].isupper() else titles.get(at) for at in item.places
        ]
        where = "; ".join(filter(None, found)) or item.otherwise
        yield [item.number, item.topic, where, item.more and f"Author: {item.more}"]
