"""Questions as prompts, where somebody is there to answer them."""

import sys
from collections.abc import Callable
from typing import TypeVar

from covey._findings import Answer, Finding, OpenQuestions
from covey._options import Options, shell_line
from covey.cli._terminal import say

_Options = TypeVar("_Options", bound=Options)
_Result = TypeVar("_Result")


def prompting(attempt: Callable[[_Options], _Result], options: _Options, *words: object) -> _Result:
    """``attempt(options)``, with its questions asked in a terminal. `words` begin the command."""
    while True:
        try:
            return attempt(options)
        except OpenQuestions as error:
            if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
                raise
            keywords, count = options.keywords(), len(error.questions)
            for number, question in enumerate(error.questions, 1):
                if (answer := _ask(question, f"Question {number} of {count}")) is None:
                    raise
                keywords = answer.added_to(keywords)
            options = options.of(keywords)
            command = shell_line("covey", *words, *options.arguments())
            say(f"\nWith your answers, the full command is:\n  {command}\n")


def _ask(question: Finding, title: str) -> Answer | None:
    """None if the input ends. There is no default, as Enter is pressed without reading."""
    answers = question.answers
    say(f"\n{title}. {question.screen_text}")
    by_number = {str(number): answer for number, answer in enumerate(answers, 1)}
    for number, answer in by_number.items():
        say(f"  {number}. {answer.text} ({answer.spelled('command')})")
    while True:
        print(f"Your answer (1 to {len(answers)}): ", end="", file=sys.stderr, flush=True)
        if not (typed := sys.stdin.readline()):
            return None
        if typed.strip() in by_number:
            return by_number[typed.strip()]
