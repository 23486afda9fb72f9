"""Writing HTML. Every string is escaped, so a user's text stays text.

A template engine would take as long to load and compile as all the rest of a report takes.
"""

import re
from collections.abc import Iterable
from importlib import resources
from typing import Literal

from markupsafe import Markup, escape

from covey import __version__

Content = str | Iterable["Content"] | None

_EMPTY = {"input", "link", "meta"}
# A line break after these would show as a space.
_INLINE = {"a", "b", "bdi", "i", "output", "small", "span", "strong"}
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def tag(name: str, /, *contents: Content, **attributes: str | Literal[True] | None) -> Markup:
    """An element. `name` may be followed by classes, and an attribute that is None is left out.

    Examples
    --------
    >>> print(tag("span note", "1 < 2", None, [tag("b", "!")], aria_label='"', id=None))
    <span class="note" aria-label="&#34;">1 &lt; 2<b>!</b></span>
    """
    name, *classes = name.split()
    start = f'{name} class="{escape(" ".join(classes))}"' if classes else name
    for key, value in attributes.items():
        if value is not None:
            start += f" {key.replace('_', '-')}" + ("" if value is True else f'="{escape(value)}"')
    rest = "" if name in _EMPTY else f"{_joined(contents)}</{name}>"
    return Markup(f"<{start}>{rest}" + ("" if name in _INLINE else "\n"))


def page(
    title: str, *contents: Content, style: str = "", script_hash: str = "", fragment: bool = False
) -> str:
    """A whole page; or a `fragment` for a notebook, without all that would affect its host.

    `style` names a sheet in ``static``. Only a script whose SHA-256 is `script_hash` can run.
    """
    sheet = tag("style", (Markup(static_text(name)) for name in ("style.css", style) if name))
    made = tag("p made", f"Made by covey {__version__}.")
    # The other two classes stop a notebook from reading $ as the start of a formula.
    main = tag(
        "div covey tex2jax_ignore mathjax_ignore", contents, made, role=None if fragment else "main"
    )
    policy = _POLICY + (f"; script-src 'sha256-{script_hash}'" if script_hash else "")
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        Markup(f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'),
        tag("link", rel="icon", href="data:,"),
        tag("title", title),
        tag("style", "body { margin: 0; background: #fff } @page { margin: 16mm }"),
    ]
    whole = tag("html", tag("head", head, sheet), tag("body", main), lang="en")
    text = f"{sheet}{main}" if fragment else f"<!DOCTYPE html>\n{whole}"
    return text.encode(errors="replace").decode()  # A file's name need not be valid Unicode.


def static_text(name: str) -> str:
    return resources.files("covey.report").joinpath("static", name).read_text("utf-8")


def whole_options(text: str) -> Markup:
    """Set options such as --groups as code, so that no line ends between their hyphens."""
    return Markup(re.sub(r"(?<= )--[a-z][a-z-]{0,20}", r"<code>\g<0></code>", str(escape(text))))


def left_to_right(text: str) -> str:
    """Keep a label in Arabic or Hebrew from reversing the counts and commas that follow it."""
    return re.sub(r"(?<=[\u0590-\u08ff])(?= \(\d|[:,.] )", "\u200e", text)


def _joined(contents: Iterable[Content]) -> str:
    return "".join(
        [escape(own) if isinstance(own, str) else _joined(own) for own in contents if own]
    )
