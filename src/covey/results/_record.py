"""The base of all that the two documents hold."""

from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from typing import Any, dataclass_transform


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
class Record:
    """Each subclass is a frozen dataclass whose fields are given by keyword.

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

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        given = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({given})"
