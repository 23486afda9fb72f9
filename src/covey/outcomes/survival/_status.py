"""What each value of a status column means: the event, a competing event, or a censored time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Answer, Finding, OpenQuestions, done, question
from covey._storable import storable
from covey.data import listing, match_values, named_positive, quoted, words_of
from covey.outcomes.survival._censoring import CENSORED, COMPETING, EVENT

_MOST_VALUES = 12
# Under such a name, 1 or "yes" may well mean that nothing happened.
_REVERSING = {"cens", "censor", "censored", "censoring", "alive", "living", "survived", "survivor"}
_REVERSING |= {"survival", "free", "no", "not"}
_LEFT_THE_STUDY = {"cens", "censor", "lost", "ltfu", "withdrawn", "withdrew", "ongoing"}


@storable("status_coding")
@dataclass(frozen=True)
class Coding:
    """The values of the status `column`, as they are spelled, by their meaning."""

    column: str
    event: tuple[str, ...]
    competing: tuple[str, ...] = ()
    censored: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, status: pd.Series, positive: Any = None, competing: Any = (), censored: Any = ()
    ) -> Self:
        """Read it from the options and the words. Where they leave a doubt, ask."""
        column, values = str(status.name), sorted(map(str, status.dropna().unique()))
        if len(values) > _MOST_VALUES:
            raise CoveyError(
                f"{quoted(column)} has {len(values):,} values, so it is no status. With --time, "
                "--target names the column that says whether the event happened."
            )
        event = _named(positive, "--positive", column, values)
        rivals = _named(competing, "--competing", column, values)
        ended = _named(censored, "--censored", column, values)
        if len({*event, *rivals, *ended}) < len(event + rivals + ended):
            raise CoveyError(
                "A value of the status can have only one meaning. Give --positive, --competing "
                "and --censored different values."
            )
        rest = [value for value in values if value not in event + rivals + ended]
        event = event or _evident_event(column, rest, bool(rivals or ended), bool(ended))
        rest = [value for value in rest if value not in event]
        doubtful = [value for value in rest if not _means_censored(column, value)]
        if event and len(rest) == 1 and not ended and (rivals or _lean(rest[0]) <= 0):
            doubtful = []
        if not (event or doubtful):
            raise CoveyError(
                f"No row has an event: {quoted(column)} holds only {listing(values)}. If one of "
                "those is the event, name it with --positive."
            )
        if doubtful:
            settled = [value for value in rest if value not in doubtful]
            raise OpenQuestions([_question(column, event, doubtful, [*ended, *settled])])
        return cls(column, event, rivals, (*ended, *rest))

    def for_new_rows(self, status: pd.Series, **options: Any) -> Self:
        """This coding where it fits another file's column, and else that file's own."""
        values = list(map(str, status.dropna().unique()))
        is_known = len(match_values(values, self._values)) == len(values)
        if is_known and str(status.name) == self.column and not any(options.values()):
            return self
        found = self.of(status, **options)
        if found.competing and not self.competing:
            raise CoveyError(
                "The model knows no competing event, so its risks are those of a world without "
                f"one. Fit it again with --competing, or give --censored {found.competing[0]}."
            )
        return found

    def findings(self) -> list[Finding]:
        """Say so where the codes are read the other way round from most tables'."""
        if not _is_cdisc(self.column):
            return []
        text = (
            f"As in CDISC's tables, {listing(self.event)} in {quoted(self.column)} is the event, "
            f"and {listing(self.censored) or 'no row'} is censored."
        )
        return [done("status", text, columns=[self.column])]

    def codes(self, status: pd.Series) -> np.ndarray:
        """Each row's status as a label holds it. NaN for a blank."""
        meanings = [EVENT] * len(self.event) + [COMPETING] * len(self.competing)
        meanings += [CENSORED] * len(self.censored)
        rows, values = pd.factorize(status)
        places = match_values(map(str, values), self._values)
        return np.array([*(meanings[places[str(value)]] for value in values), np.nan])[rows]

    @property
    def _values(self) -> list[str]:
        return [*self.event, *self.competing, *self.censored]


def _named(given: Any, flag: str, column: str, values: list[str]) -> tuple[str, ...]:
    """The values that an option names. Commas divide several, unless a value holds them."""
    words = [] if given is None else given if isinstance(given, list | tuple) else [given]
    named = []
    for word in map(str, words):
        parts = [word] if match_values([word], values) else list(map(str.strip, word.split(",")))
        places = match_values(parts, values)
        if absent := [part for part in parts if part not in places]:
            raise CoveyError(
                f"{flag} names {listing(absent)}, but {quoted(column)} holds "
                f"{listing(values, _MOST_VALUES)}. Choose from those."
            )
        named += [values[places[part]] for part in parts]
    return tuple(dict.fromkeys(named))


def _evident_event(
    column: str, values: list[str], has_named: bool, has_censored: bool
) -> tuple[str, ...]:
    if _is_cdisc(column):
        return tuple(value for value in values if _is_zero(value))
    others = [value for value in values if not _means_censored(column, value)]
    if len(others) == 1 and (has_named or len(values) > 1 or _lean(others[0]) > 0):
        return tuple(others)
    if len(values) == 1 and (has_censored or values == ["1"]):
        return tuple(others)
    if len(values) == 2 and not any(_may_be_reversed(column, value) for value in values):
        at = named_positive(*values)
        return () if at is None or _lean(values[at]) <= 0 else (values[at],)
    return ()


def _means_censored(column: str, value: str) -> bool:
    if _is_cdisc(column):
        return not _is_zero(value)
    return _lean(value) < 0 and not _may_be_reversed(column, value)


def _is_cdisc(column: str) -> bool:
    """In CDISC's analysis tables 0 is the event, and any other value a reason for censoring."""
    return words_of(column) == ["cnsr"]


def _may_be_reversed(column: str, value: str) -> bool:
    words = set(words_of(column))
    if words & {"status", "event"}:
        words.discard("survival")
    is_bare = _is_zero(value) or value.lower() in {"1", "yes", "no", "y", "n", "true", "false"}
    return is_bare and not words.isdisjoint(_REVERSING)


def _is_zero(value: str) -> bool:
    return bool(match_values([value], ["0"]))


def _lean(value: str) -> int:
    """1 if the words speak of an event, -1 if of its absence, and otherwise 0."""
    if _is_zero(value) or value.lower() == "n" or not _LEFT_THE_STUDY.isdisjoint(words_of(value)):
        return -1
    return {None: 0, 0: -1, 1: 1}[named_positive("neither", value)]


def _question(column: str, event: Sequence[str], values: list[str], censored: list[str]) -> Finding:
    if event:
        text = f"In {quoted(column)}, {listing(event)} is the event. What is {listing(values)}?"
        answers = list(_meanings("", {}, event, values))
    else:
        besides = f"Besides {listing(censored)} for the censored, " * bool(censored)
        text = f"{besides}{quoted(column)} holds {listing(values)}. Which is the event?"
        answers = [
            answer for own in values[::-1] for answer in _as_event(own, values, bool(censored))
        ]
    return question("status", text, *answers, columns=[column])


def _as_event(event: str, values: list[str], has_censored: bool) -> Iterator[Answer]:
    others, lead = [value for value in values if value != event], f"{quoted(event)} is the event"
    if len(others) <= (not has_censored):
        yield Answer.of(lead, positive=event, **({"censored": others} if others else {}))
    elif not has_censored:  # what the others mean is asked next
        yield Answer.of(lead, positive=event)
    else:
        yield from _meanings(f"{lead}; ", {"positive": event}, [event], others)


def _meanings(
    lead: str, given: dict[str, Any], event: Sequence[str], others: list[str]
) -> Iterator[Answer]:
    """Of several `others`, each in turn may be the censoring."""
    said = f"{lead}{listing(others)}"
    rival = "another event, after which it cannot happen"
    yield Answer(f"{said} is {rival}", given | {"competing": others})
    for own in others * (len(others) > 1):
        rest = [value for value in others if value != own]
        text = f"{lead}{quoted(own)} is censored, and {listing(rest)} is {rival}"
        yield Answer(text, given | {"competing": rest, "censored": [own]})
    yield Answer(f"{said} only ends the follow-up (censored)", given | {"censored": others})
    if not lead or event[0] > others[-1]:
        yield Answer(f"{said} counts as the event too", {"positive": ",".join([*event, *others])})
