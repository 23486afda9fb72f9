"""The register of the classes that a model file may hold.

A registered name, a dataclass's field names, an estimator's parameters and the attributes in its
``_stored`` tuple are all part of the file format: changing one needs a migration.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TypeVar

from covey._choices import OUTCOMES

Class = TypeVar("Class", bound=type)

NAMES: dict[type, str] = {}
_CLASSES: dict[str, type] = {}
# Where storable classes are defined, quickest to import first. A file never names a module.
_HOMES = (
    "covey.fitted",
    *(outcome.path.partition(":")[0] for outcome in OUTCOMES.values()),
    "covey.optimize",
)
# The rest come with these packages' estimators, which are imported on first use.
_HOMES_OF_ESTIMATORS = "covey.learners", "covey.models"


def storable(name: str) -> Callable[[Class], Class]:
    """Let ``save`` write a dataclass or an estimator, under a name that never changes.

    Its contents may be None, numbers, text, arrays, lists, tuples, dicts and other storables.
    """

    def register(cls: Class) -> Class:
        _CLASSES[name] = cls
        NAMES[cls] = name
        return cls

    return register


def class_named(name: str) -> type:
    for home in _HOMES:
        if name not in _CLASSES:
            import_module(home)
    if name not in _CLASSES:
        for package in map(import_module, _HOMES_OF_ESTIMATORS):
            for public in package.__all__:
                getattr(package, public)
    return _CLASSES[name]
