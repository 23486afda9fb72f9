"""How a result shows itself in a notebook or a terminal, although it knows nothing of pages."""

from functools import singledispatch
from importlib import import_module
from typing import Any


@singledispatch
def as_html(result: Any) -> str:
    """The package that draws pages registers one for each kind of result."""
    raise NotImplementedError


@singledispatch
def as_text(result: Any) -> str:
    raise NotImplementedError


def printed(result: Any) -> str:
    import_module("covey.report")
    return as_text(result)


class Displayed:
    def _repr_html_(self) -> str:
        import_module("covey.report")  # slow, so only now
        return as_html(self)
