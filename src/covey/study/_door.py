"""What makes a function one of Python's doors: options as keywords, in its help and messages."""

import inspect
import textwrap
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from covey._options import Options
from covey._python_messages import in_python, speaking_python

_Function = TypeVar("_Function", bound=Callable[..., Any])


def door(options: type[Options] = Options) -> Callable[[_Function], _Function]:
    """Make a function speak Python, and show `options` in its signature and its help."""

    def declare(function: _Function) -> _Function:
        @wraps(function)
        def speaking(*arguments: Any, **keywords: Any) -> Any:
            with speaking_python():
                return function(*arguments, **keywords)

        if declared := options.declared().values():
            signature, by_name = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
            *own, _ = signature.parameters.values()
            own += [inspect.Parameter(o.name, by_name, default=o.default) for o in declared]
            vars(speaking)["__signature__"] = signature.replace(parameters=own)
            helps = (f"{o.name}\n{_indented(in_python(o.help))}" for o in declared)
            heading = f"{inspect.getdoc(function)}\n\nOther Parameters\n----------------"
            speaking.__doc__ = "\n".join([heading, *helps])
        return cast(_Function, speaking)

    return declare


def _indented(text: str) -> str:
    return textwrap.indent(textwrap.fill(text, 92), "    ")
