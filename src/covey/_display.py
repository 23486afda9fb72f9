"""How a result shows itself in a notebook, although it knows nothing of pages."""

from functools import singledispatch
from importlib import import_module
from typing import Any


@singledispatch
def as_html(result: Any) -> str:
    """The package that draws pages registers one for each kind of result."""
    raise NotImplementedError


class Displayed:
    def _repr_html_(self) -> str:
        import_module("covey.report")  # slow, so only now
        return as_html(self)
