"""The base of the options, and of all that the saved results hold."""

from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from typing import Any, dataclass_transform


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
class Record:
    """Each subclass behaves as if it were a ``dataclass(frozen=True, kw_only=True)``.

    They share these methods, since generating them for each would slow every command's start.
    """

    def __init_subclass__(cls) -> None:
        cls.__doc__ = cls.__doc__ or cls.__name__  # or dataclass would write one, slowly
        dataclass(cls, init=False, repr=False, eq=False, kw_only=True)

    def __init__(self, **given: Any) -> None:
        for own in fields(self):  # type: ignore[arg-type]
            value = given.pop(own.name, own.default)
            if value is MISSING:
                if not callable(own.default_factory):
                    raise TypeError(f"{type(self).__name__} needs {own.name!r}.")
                value = own.default_factory()
            vars(self)[own.name] = value
        if given:
            raise TypeError(f"{type(self).__name__} has no field {next(iter(given))!r}.")

    def __setattr__(self, name: str, value: Any) -> None:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")

    def __delattr__(self, name: str) -> None:
        raise FrozenInstanceError(f"cannot delete field {name!r}")

    def __eq__(self, other: object) -> bool:
        return vars(other) == vars(self) if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        given = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({given})"
