"""``report.html``: the first screen's answers, the sections, and the methods."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from markupsafe import Markup

from covey.charts import Chart
from covey.report._account import Account
from covey.report._answers import data_answer, headline_answer, verdicts
from covey.report._contents import Answer, Section, Table
from covey.report._html import Content, left_to_right, page, tag, whole_options
from covey.report._html_parts import chart_html, table_html
from covey.report._sentences import reliance_words, target_words
from covey.report._words import spaced
from covey.report.methods import model_words

if TYPE_CHECKING:
    from covey.report._report import Report

_ON_METHODS = (
    "Written from what this run did, to paste into a manuscript. Add where the data came from, and "
    "all that was done to them beforehand."
)


def study_page(report: "Report", *, fragment: bool) -> str:
    """A `fragment` folds away all but the first screen. It has no ids, as a notebook has many."""
    account = report.account
    subtitle = f"{target_words(account)} Model: {model_words(account)}."
    headings = {own.name: own.title for own in report.sections} | {"methods": "Methods"}
    bodies = [*map(_section, report.sections), _methods(report)]
    shown = [
        tag("section", tag("h2", heading), body, id=None if fragment else name)
        for (name, heading), body in zip(headings.items(), bodies, strict=True)
    ]
    if fragment:
        shown = [tag("details rest", tag("summary", "The whole report"), shown)]
    else:
        links = (tag("a", heading, href=f"#{name}") for name, heading in headings.items())
        shown.insert(0, tag("nav", links, aria_label="Sections"))
    return page(
        report.title,
        tag("h1", report.title),
        tag("p note subtitle", left_to_right(subtitle)),
        tag("div answers", _answers(account)),
        shown,
        style="report.css",
        fragment=fragment,
    )


def bare_page(report: "Report") -> str:
    """Only the main figures, for when the rest cannot be drawn."""
    advice = "The full report could not be drawn. Run covey report on this folder."
    return page("covey", tag("p", advice), tag("pre", report.words()))


def _answers(account: Account) -> Iterator[Markup]:
    headline, reliance = headline_answer(account), reliance_words(account)
    scale = _scale(*headline.scale) if headline.scale else None
    yield _answer(headline, "whole headline", scale, reliance and tag("p", tag("strong", reliance)))
    doubts = data_answer(account)
    cards = verdicts(account) + ([] if doubts.is_caution else [doubts])
    # Rows of three, and then of two, so that none is left with a gap.
    n_thirds = len(cards) - 2 * (-len(cards) % 3)
    for at, card in enumerate(cards):
        yield _answer(card, "whole" if len(cards) == 1 else "third" if at < n_thirds else "half")
    if doubts.is_caution:
        yield _answer(doubts, "whole", as_list=len(doubts.sentences) > 1)


def _answer(answer: Answer, width: str, *more: Content, as_list: bool = False) -> Markup:
    first, *others = sentences = list(map(whole_options, answer.sentences))
    text: Content = tag("p", first), (tag("p note", own) for own in others)
    if as_list:
        text = tag("ul", (tag("li", own) for own in sentences))
    return tag(
        f"div answer {width}" + " caution" * answer.is_caution,
        tag("h2", answer.question),
        tag("p verdict", answer.verdict, answer.qualifier and (" ", tag("span", answer.qualifier))),
        more,
        text,
    )


def _scale(estimate: float, interval: tuple[float, float], chance: float) -> Markup:
    """Screen readers skip it, as the sentences around it give the same numbers."""
    centred = f"left: clamp(3em, {chance:.1%}, 100% - 3em); transform: translateX(-50%)"
    return tag(
        "div scale",
        tag("i span", style=f"left: {interval[0]:.1%}; right: {1 - interval[1]:.1%}"),
        tag("i chance", style=f"left: {chance:.1%}"),
        tag("i point", style=f"left: {estimate:.1%}"),
        tag("span", "0", style="left: 0"),
        tag("span", "1", style="right: 0"),
        tag("span", "chance", style=centred),
        aria_hidden="true",
    )


def _section(section: Section) -> Iterator[Markup]:
    yield tag("p lead", whole_options(spaced(section.lead, section.advice)))
    for row in section.rows:
        if parts := [_part(own) for own in row if own]:
            yield tag("div side-by-side", parts)


def _part(part: Table | Chart) -> Markup:
    if isinstance(part, Chart):
        return chart_html(part)
    text_columns, note = range(part.n_text_columns), spaced(part.note, part.advice)
    table = (
        table_html(part.title, part.header, part.cells, text_columns, part.strong_row),
        note and tag("p note", whole_options(note)),
    )
    if part.folded:
        return tag("details", tag("summary", part.title), table)
    return tag("div together" + " wide" * part.is_wide, tag("h3", part.title), table)


def _methods(report: "Report") -> Iterator[Markup]:
    paragraphs = (
        tag("p", tag("b", f"{heading}."), " ", left_to_right(text))
        for heading, text in report.methods.items()
    )
    yield tag("p lead", _ON_METHODS)
    yield tag("div methods", paragraphs)
    yield tag("h3", "References")
    yield tag("ul references", (tag("li", own) for own in report.references))
