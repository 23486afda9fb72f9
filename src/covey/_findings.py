"""What covey finds in a table, as data that each door puts in its own words."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeVar

from covey._errors import CoveyError

Door = Literal["command", "python"]
Kind = Literal["done", "question", "note"]
Keywords = Mapping[str, Any]

_Result = TypeVar("_Result")


def as_arguments(keywords: Keywords) -> list[str]:
    """Keywords of ``covey.fit`` as the words of a command."""
    arguments = []
    for name, setting in with_id_renamed(keywords).items():
        flag = "--" + name.replace("_", "-")
        for value in _listed(setting):
            if isinstance(value, bool) and name != "positive":
                arguments.append(flag if value else f"--no-{flag[2:]}")
            elif str(value).startswith("-"):
                arguments.append(f"{flag}={value}")
            else:
                arguments += [flag, str(value)]
    return arguments


def with_id_renamed(keywords: Keywords) -> dict[str, Any]:
    """``covey.read`` names the column of ids with `ids`. In a study that option is `id`."""
    return {
        "id" if name == "ids" and isinstance(value, str) else name: value
        for name, value in keywords.items()
    }


@dataclass(frozen=True)
class Answer:
    """A way to settle a question, or to overrule what was done.

    `options` are keywords of ``covey.fit``. A list adds to what the option holds already.
    """

    text: str
    options: Keywords

    @classmethod
    def of(cls, text: str, **options: Any) -> Self:
        return cls(text, options)

    @property
    def arguments(self) -> list[str]:
        """The options as arguments to add to the command."""
        return as_arguments(self.options)

    def spelled(self, door: Door) -> str:
        """``--keep age``, or ``keep=['age']``."""
        if door == "python":
            return ", ".join(f"{name}={value!r}" for name, value in self.options.items())
        return " ".join(shlex.quote(a) if a.isprintable() else repr(a) for a in self.arguments)

    def added_to(self, options: Keywords) -> dict[str, Any]:
        """A study's `options`, with this answer given."""
        merged = dict(options)
        for name, value in with_id_renamed(self.options).items():
            earlier = merged.get(name) or ()
            if isinstance(value, list) and isinstance(earlier, Mapping):
                earlier = [f"{key}={own}" for key in earlier for own in _listed(earlier[key])]
            merged[name] = [*_listed(earlier), *value] if isinstance(value, list) else value
        return merged


@dataclass(frozen=True)
class Finding:
    """Something that covey did, must ask, or notes.

    Attributes
    ----------
    kind : {"done", "question", "note"}
        Done, where the data decide the matter. A question, where they allow two readings with
        different results. A note, where the figure is true either way.
    code : str
        Names the check, for programs.
    text : str
        Whole sentences that spell no option, and quote no id and no single row's cell.
    columns : tuple
        The columns concerned.
    answers : tuple of Answer
        A question's answers, the safest first; otherwise ways to overrule what was done.
    evidence : dict
        The counts and statistics behind it, as plain values.
    private : str
        Sentences that name rows or quote cells. They are for the screen, never for a report.
    """

    kind: Kind
    code: str
    text: str
    columns: tuple[Any, ...] = ()
    answers: tuple[Answer, ...] = ()
    evidence: Mapping[str, Any] = field(default_factory=dict)
    private: str = ""

    @property
    def screen_text(self) -> str:
        """The text with its private part."""
        return f"{self.text} {self.private}".strip()

    def worded(self, door: Door = "command", *, private: bool = False) -> str:
        """The text with its answers, on one line. Only a screen may ask for the `private` part."""
        answers = [f"{answer.text}: {answer.spelled(door)}" for answer in self.answers]
        return " ".join(
            filter(None, [self.screen_text if private else self.text, " | ".join(answers)])
        )

    def as_json(self) -> dict[str, Any]:
        """For the user's own screen or program, so with the private part."""
        return {
            "kind": self.kind,
            "code": self.code,
            "columns": list(self.columns),
            "text": self.screen_text,
            "evidence": dict(self.evidence),
            "answers": [{"text": own.text, "options": own.arguments} for own in self.answers],
        }


def _maker(kind: Kind) -> Callable[..., Finding]:
    def make(
        code: str,
        text: str,
        *answers: Answer,
        columns: Iterable[Any] = (),
        private: str = "",
        **evidence: Any,
    ) -> Finding:
        return Finding(kind, code, text, tuple(columns), answers, evidence, private)

    return make


done, question, note = _maker("done"), _maker("question"), _maker("note")


class OpenQuestions(CoveyError):
    """The data allow two readings that give different results, so nothing was fitted.

    Attributes
    ----------
    questions : tuple
        Each has `columns`, `text` and `answers`. An answer has `text`, and `options`: the keywords
        to add to the call.

    Examples
    --------
    >>> import covey
    >>> try:  # doctest: +SKIP
    ...     covey.fit("cohort.csv", target="status")
    ... except covey.OpenQuestions as error:
    ...     print(error.questions[0].answers[0].options)
    {'positive': '2'}
    """

    def __init__(self, questions: Iterable[Finding]) -> None:
        self.questions = tuple(questions)
        super().__init__(self.questions)

    def __str__(self) -> str:
        return self.worded("python")

    def worded(self, door: Door) -> str:
        count = len(self.questions)
        lines = [
            "Please answer this first, by adding one of its options."
            if count == 1
            else f"Please answer these {count} questions first, by adding an option for each."
        ]
        for own in self.questions:
            lines += ["", own.screen_text]
            lines += [f"  - {answer.text}: {answer.spelled(door)}" for answer in own.answers]
        return "\n".join(lines)


def questions_in(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.kind == "question"]


def ask(findings: Iterable[Finding]) -> None:
    """Raise the questions among `findings`, if there are any."""
    if questions := questions_in(findings):
        raise OpenQuestions(questions)


def asking_at_once(attempt: Callable[[Keywords], _Result], options: Keywords) -> _Result:
    """``attempt(options)``; or all its questions, also those that an earlier one hides.

    A file with an unknown decimal mark cannot be checked. So the first answers are assumed, to
    see what would be asked next.
    """
    questions: list[Finding] = []
    while True:
        try:
            result = attempt(options)
        except OpenQuestions as error:
            asked = [(own.code, own.columns) for own in questions]
            new = [own for own in error.questions if (own.code, own.columns) not in asked]
            questions += new
            for own in new:
                options = own.answers[0].added_to(options)
            if new:
                continue
        except CoveyError:
            if not questions:  # otherwise an assumed answer may be the cause
                raise
        if questions:
            raise OpenQuestions(questions)
        return result


def _listed(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value]
