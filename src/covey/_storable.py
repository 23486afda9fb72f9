"""The register of the classes that a model file may hold.

A registered name, a dataclass's field names, an estimator's parameters and the attributes in its
``_stored`` tuple are all part of the file format: changing one needs a migration.
"""

from collections.abc import Callable
from typing import TypeVar

Class = TypeVar("Class", bound=type)

CLASSES: dict[str, type] = {}
NAMES: dict[type, str] = {}


def storable(name: str) -> Callable[[Class], Class]:
    """Let ``save`` write a dataclass or an estimator, under a name that never changes.

    Its contents may be None, numbers, text, arrays, lists, tuples, dicts and other storables.
    """

    def register(cls: Class) -> Class:
        CLASSES[name] = cls
        NAMES[cls] = name
        return cls

    return register
