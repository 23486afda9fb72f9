"""JSON as records: dataclasses whose annotations say what the JSON must hold."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

Document = dict[str, Any]
Parsed = TypeVar("Parsed")


class Misfit(ValueError):
    """A document lacks a key of its record, or holds a value of another kind."""


def parse(kind: type[Parsed], value: Any, where: str = "") -> Parsed:
    """`value` as a `kind`. Unknown keys are ignored, and a null float is NaN.

    A field that is a keyword, such as ``class_``, has its key without the underscore.

    Examples
    --------
    >>> from covey.stats import Figure
    >>> parse(Figure, {"estimate": 2, "interval": [1.5, None]})
    Figure(estimate=2.0, interval=(1.5, nan))
    """
    return _parse(kind, value, where)


def _parse(kind: Any, value: Any, where: str) -> Any:
    if kind is Any or kind is type(value):
        return value
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        [inner] = (own for own in arguments if own is not NoneType)
        return None if value is None else _parse(inner, value, where)
    if kind is float and (value is None or type(value) is int):
        return math.nan if value is None else float(value)
    if isinstance(value, list):
        if kind is np.ndarray:
            return _array(value, where)
        if origin in (list, Sequence):
            return [_parse(arguments[0], own, where) for own in value]
        if origin is tuple and len(value) == len(arguments):
            return tuple(_parse(*own, where) for own in zip(arguments, value, strict=True))
    if isinstance(value, dict):
        if origin in (dict, Mapping):
            return {key: _parse(arguments[1], own, f"{where}.{key}") for key, own in value.items()}
        if isinstance(kind, type) and is_dataclass(kind):
            return _record(kind, value, where)
    raise Misfit(f"{where} holds {str(value)[:30]!r}")


def _record(kind: Any, value: dict[str, Any], where: str) -> Any:
    given = {}
    for name, key, hint, is_needed in _fields(kind):
        if key in value and (is_needed or value[key] is not None):
            given[name] = _parse(hint, value[key], f"{where}.{key}")
        elif is_needed:
            raise Misfit(f"{where} lacks {key!r}")
    return kind(**given)


@cache
def _fields(kind: Any) -> list[tuple[str, str, Any, bool]]:
    hints = get_type_hints(kind)
    return [
        (
            own.name,
            own.name.rstrip("_"),
            hints[own.name],
            own.default is own.default_factory is MISSING,
        )
        for own in fields(kind)
    ]


def _array(value: list[Any], where: str) -> np.ndarray:
    try:
        array = np.array(value)
        return array if array.dtype.kind in "bif" else np.array(value, float)
    except (TypeError, ValueError) as error:
        raise Misfit(f"{where} is no table of numbers") from error
