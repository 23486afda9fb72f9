"""Filling the templates. Every value is escaped, so a user's text stays text."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from covey import __version__
from covey.charts import legend_symbol, svg
from covey.report._words import number


def render(template: str, /, **context: Any) -> str:
    """Fill a template that extends ``base.html``. With ``fragment=True``, for a notebook."""
    page = _environment().get_template(template).render({"fragment": False, **context})
    return page.encode(errors="replace").decode()  # A file's name need not be valid Unicode.


def _whole_options(text: str) -> Markup:
    """Set options such as --groups as code, so that no line ends between their hyphens."""
    return Markup(re.sub(r"(?<= )--[a-z][a-z-]{0,20}", r"<code>\g<0></code>", str(escape(text))))


def _left_to_right(text: str) -> str:
    """Keep a label in Arabic or Hebrew from reversing the counts and commas that follow it."""
    return re.sub(r"(?<=[\u0590-\u08ff])(?= \(\d|[:,.] )", "\u200e", text)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("covey.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # which would take longer than a page's only rendering
    )
    environment.globals.update(version=__version__)
    environment.filters.update(
        svg=lambda chart: Markup(svg(chart)),
        legend_symbol=lambda mark: Markup(legend_symbol(mark)),
        number=number,
        whole_options=_whole_options,
        left_to_right=_left_to_right,
    )
    return environment
