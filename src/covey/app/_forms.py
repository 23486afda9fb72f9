"""A form of the declared options, as it is being filled in. It is saved at every change."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from covey._choices import DEFAULT_OUTCOME, OUTCOME_OPTIONS, OUTCOMES, own_options
from covey._errors import CoveyError
from covey._findings import Answer, Finding, OpenQuestions
from covey._options import BY_FLAG, FitOptions, Group, Option, Options
from covey.app._library import Library

# What a column can be, with the option that makes it so.
ROLES = {
    "keep": "Predictor",
    "drop": "Left out",
    "target": "Outcome",
    "time": "Time",
    "id": "Id",
    "groups": "Group",
    "site": "Site",
    "batch": "Batch",
    "covariates": "Always in",
}
_FLAG = re.compile(r"(?<![\w'\"-])--[a-z][a-z-]*")


def in_the_form(message: str) -> str:
    """A message for the command, with its flags called as the form calls them."""

    def title(found: re.Match[str]) -> str:
        return f"“{BY_FLAG[found[0]].title}”" if found[0] in BY_FLAG else found[0]

    return _FLAG.sub(title, message)


def help_of(option: Option, is_brief: bool) -> str:
    """Its help without what concerns a command line; if `is_brief`, only the first sentence."""
    text = re.sub(r" (Repeat the option|Put commas)[^.]*\.", "", option.help)
    return in_the_form(re.split(r"(?<=\.) (?=[A-Z])", text)[0] if is_brief else text)


def in_brief(facts: Mapping[str, Any]) -> str:
    """Evidence, or an answer's options, as in "rows 120; AUC 0.98"."""

    def brief(value: Any) -> str:
        if isinstance(value, Mapping):
            value = [f"{name}: {brief(own)}" for name, own in value.items()]
        if isinstance(value, list | tuple):
            return ", ".join(map(brief, value[:8]))
        return f"{value:.3g}" if isinstance(value, float) else str(value)

    named = ((name.removeprefix("n_").replace("_", " "), own) for name, own in facts.items())
    return "; ".join(f"{name.replace('auc', 'AUC')} {brief(own)}" for name, own in named)


@dataclass
class Form:
    """`values` are as they were typed, and a file is its key. An error of no field is at ""."""

    kind: type[Options]
    library: Library
    name: str
    values: dict[str, Any] = field(init=False)
    errors: dict[str, str] = field(default_factory=dict)
    questions: tuple[Finding, ...] = ()

    def __post_init__(self) -> None:
        self.values = self.library.recall(self.name) or {}

    @property
    def fields(self) -> dict[str, Option]:
        return {name: own for name, own in self.kind.declared().items() if own.is_of_the_study}

    @property
    def first_fields(self) -> list[str]:
        """Those that say what is predicted, for the kind of outcome that is chosen."""
        outcome = OUTCOMES.get(self.values.get("outcome", ""), OUTCOMES[DEFAULT_OUTCOME])
        return [name for name in ("target", *outcome.first_options) if name in self.fields]

    def groups(self, shown: list[str]) -> Iterator[tuple[str, list[Option]]]:
        """The fields besides those that are `shown` already, under their headings."""
        others = [own for name, own in self.fields.items() if name not in shown]
        for group in Group:
            if members := [own for own in others if own.group is group]:
                yield "Other choices" if group is Group.FIRST else group.value, members

    def fill(self, values: Mapping[str, Any]) -> None:
        """With the outcome that they imply."""
        self.values = {name: own for name, own in values.items() if own not in (None, "", [])}
        for outcome in OUTCOMES:
            if self.kind is FitOptions and self.values.keys() & own_options(outcome):
                self.values["outcome"] = outcome
        self.library.remember(self.name, self.values)

    def edit(self, change: Mapping[str, str]) -> None:
        """Make one change: ``do`` it to the field or column of that ``name``, with a ``value``."""
        action, name, value = (change.get(part, "") for part in ("do", "name", "value"))
        values, option = dict(self.values), self.fields.get(name)
        if action == "answer":
            values = Answer("", json.loads(value)).added_to(values)
        elif action == "role":
            values = self._with_role(name, value)
        elif action == "type":
            others = _without(values.get("nominal"), name)
            values["nominal"] = [*others, name] if value == "category" else others
        elif action in ("add", "remove") and option and option.kind is tuple:
            others = _without(values.get(name), value)
            values[name] = [*others, value] if action == "add" and value else others
        elif option and option.kind is bool:
            values[name] = None if (value == "true") == bool(option.default) else value == "true"
        elif option:
            values[name] = None if value == str(option.default) else value
        elif name == "data":
            # What was said of one file, such as that its units are right, may be false of another.
            values = values | {name: value} if values.get(name, value) == value else {name: value}
        self.fill(self._settled(values))

    def options(self) -> Any:
        """The options, without any that are mistyped. Those are among the `errors`."""
        keywords = {}
        for name, option in self.fields.items():
            try:
                keywords[name] = option.converted(self._parsed(option))
            except CoveyError as error:
                self.errors[name] = in_the_form(str(error).removesuffix(option.help))
        return self.kind.of(keywords)

    def refuse(self, error: CoveyError) -> None:
        """Show an error at the first field that it names and that is filled in, or ought to be."""
        if isinstance(error, OpenQuestions):
            self.questions = error.questions
            return
        message = str(error)
        named = [name for name, own in self.fields.items() if own.flag in _FLAG.findall(message)]
        spoken_of = [name for name in self.fields if re.search(rf"\b{name}\b", message, re.I)]
        filled = [name for name in [*named, *spoken_of] if name in self.values]
        columns = [name for name in self.first_fields if self.fields[name].names == "column"]
        lacking = [name for name in named if name in columns and name not in self.values]
        self.errors[next(iter([*lacking, *filled]), "")] = in_the_form(message)

    def _settled(self, values: dict[str, Any]) -> dict[str, Any]:
        """Without what a change has made meaningless."""
        changed = {name for name in values if values[name] != self.values.get(name)}
        if "target" in changed:
            values |= {name: None for name, own in self.fields.items() if own.names == "label"}
        if "outcome" in changed and (chosen := OUTCOMES.get(values["outcome"])):
            values |= dict.fromkeys(OUTCOME_OPTIONS.difference(chosen.options))
        return values

    def _parsed(self, option: Option) -> Any:
        value = self.values.get(option.name)
        if value is not None and option.name == "labels":
            return self.library.table(value)
        if isinstance(value, str) and option.kind in (int, float):
            with suppress(ValueError):
                return option.kind(value)
        return value

    def _with_role(self, column: str, role: str) -> dict[str, Any]:
        values, roles = dict(self.values), ROLES.keys() & self.fields
        for name in roles:
            if self.fields[name].kind is tuple:
                values[name] = _without(values.get(name), column)
            elif values.get(name) == column:
                del values[name]
        # A column that was only left out by hand goes back to being judged like any other.
        if role in roles and not (role == "keep" and column in self.values.get("drop", ())):
            is_list = self.fields[role].kind is tuple
            values[role] = [*values[role], column] if is_list else column
        return values


def _without(words: Any, word: str) -> list[str]:
    return [own for own in ([words] if isinstance(words, str) else words or ()) if own != word]
