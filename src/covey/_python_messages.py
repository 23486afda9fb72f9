"""Messages name options as the command's flags. At Python's doors they become keywords."""

import re
import shlex
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from covey._errors import CoveyError, CoveyWarning
from covey._findings import OpenQuestions
from covey._options import BY_FLAG

# What the functions and estimators in scikit-learn's style call these options.
AS_SCIKIT_LEARN = {"folds": "cv", "repeats": "n_repeats", "trials": "n_trials"}

_CHOICES = sorted(
    {own for option in BY_FLAG.values() for own in option.choices if own[0].isalpha()}
)
# A flag, and a value if one plainly follows: quoted, a number, a pair, a choice or an answer's end.
_MENTION = re.compile(
    r"(?P<answer>: )?(?<![\w'\"-])(?P<flag>--[a-z][a-z-]*)"
    r"(?:[ =](?P<value>'[^']*'|none\b|-?\d+(?:\.\d+)?\b|[^\s=]+=[^\s,;]*[^\s,;.]"
    rf"|(?:{'|'.join(_CHOICES)})\b"
    r"|(?!(?:and|or|with) )[^\s-]\S*(?<![.,;])(?= \|| --|$)))?"
)


def in_python(message: str, **keywords: str) -> str:
    """A message for the command, with ``--keep 'age'`` spelled as ``keep=['age']``.

    `keywords` has the name of each option that the function in hand calls otherwise.
    """

    def respell(found: re.Match[str]) -> str:
        flag, value = found["flag"], found["value"]
        if (option := BY_FLAG.get(flag) or BY_FLAG.get(flag.replace("--no-", "--"))) is None:
            return found[0]
        start = f"{found['answer'] or ''}{keywords.get(option.name, option.name)}="
        if option.kind is bool:
            return f"{start}{flag == option.flag}{found[0][found.end('flag') - found.start() :]}"
        if value is None:
            return start
        value = "".join(shlex.split(value)) if value[0] == "'" else value
        if option.kind in (int, float):
            return start + value
        return start + repr([value] if option.kind is tuple else value)

    return _MENTION.sub(respell, message)


@contextmanager
def errors_in_python(**keywords: str) -> Iterator[None]:
    try:
        yield
    except CoveyError as error:
        if not isinstance(error, OpenQuestions):
            error.args = (in_python(str(error), **keywords),)
        raise


@contextmanager
def speaking_python(**keywords: str) -> Iterator[None]:
    """Respell errors; and warnings, as they come, since a long fit should not hold them back."""
    show = warnings.showwarning

    def respelled(message: Warning | str, category: type[Warning], *where: Any) -> None:
        is_ours = issubclass(category, CoveyWarning)
        show(
            category(in_python(str(message), **keywords)) if is_ours else message, category, *where
        )

    warnings.showwarning = cast(Any, respelled)
    try:
        with errors_in_python(**keywords):
            yield
    finally:
        warnings.showwarning = show
