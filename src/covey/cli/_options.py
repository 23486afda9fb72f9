"""Turning the declared options into a command's flags."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import cyclopts

from covey._options import Group, Option, Options

Command = Callable[..., None]

HEADINGS = {
    group: cyclopts.Group(group.value, sort_key=position) for position, group in enumerate(Group)
}


def taking(options: type[Options], **defaults: Any) -> Callable[[Command], Command]:
    """Spell out a command's ``**keywords`` as these `options`, some with other `defaults`.

    The command gets only the keywords that were typed, and those `defaults`.
    """

    def declare(command: Command) -> Command:
        signature = inspect.signature(command)
        *own, _ = signature.parameters.values()
        flags = [
            _flag(option, defaults.get(name, option.default))
            for name, option in options.declared().items()
        ]
        by_kind = sorted([*flags, *own], key=lambda parameter: parameter.kind)

        def with_defaults(*arguments: Any, **keywords: Any) -> None:
            command(*arguments, **defaults | keywords)

        with_defaults.__name__, with_defaults.__doc__ = command.__name__, command.__doc__
        with_defaults.__annotations__ = {one.name: one.annotation for one in by_kind}
        vars(with_defaults)["__signature__"] = signature.replace(parameters=by_kind)
        return with_defaults

    return declare


def _flag(option: Option, default: Any) -> inspect.Parameter:
    is_pair = option.kind is bool and (option.group is Group.SHARING or default is not False)
    manner = cyclopts.Parameter(
        help=option.help,
        group=HEADINGS[option.group],
        negative=f"--no-{option.flag[2:]}" if is_pair else "",
        show_default=default not in (None, ()) and default is not False,
        allow_leading_hyphen=option.names == "label",
    )
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=default,
        annotation=Annotated[option.type, manner],
    )
