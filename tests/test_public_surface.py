"""A program written against the release keeps working. Additions pass."""

import inspect
from inspect import Parameter

import pytest

from tests.pins.surface import PINNED, packages, surface

POSITIONAL = Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD


@pytest.mark.parametrize("package", packages(), ids=lambda package: package.__name__)
def test_every_public_name_is_documented(package):
    assert package.__doc__
    for name in getattr(package, "__all__", []):
        assert inspect.getdoc(getattr(package, name)), name


@pytest.mark.filterwarnings("ignore::covey.CoveyWarning")
def test_all_that_was_released_is_still_there():
    assert broken(PINNED.read_text().splitlines(), surface()) == []


@pytest.mark.parametrize(
    ("now", "is_kept"),
    [
        ("f(a, b=..., *, c=...)", True),
        ("f(a=..., b=..., d=..., *, e=..., c=...)", True),
        ("f(a, b=..., c=...)", True),
        ("g(a, b=..., *, c=...)", False),
        ("f", False),
        ("f(a, b=...)", False),
        ("f(b=..., a=..., *, c=...)", False),
        ("f(a, d=..., b=..., *, c=...)", False),
        ("f(a, *, b=..., c=...)", False),
        ("f(a, /, b=..., *, c=...)", False),
        ("f(a, b, *, c=...)", False),
        ("f(a, b=..., *, c=..., d)", False),
    ],
)
def test_which_changes_of_a_signature_are_breaks(now, is_kept):
    assert (broken(["f(a, b=..., *, c=...)"], [now]) == []) is is_kept


def broken(released, current):
    """The released lines that the current ones do not keep, each with what took its place."""
    now = {line.partition("(")[0]: line for line in current}
    pairs = [(line, now.get(line.partition("(")[0])) for line in released]
    return [(old, new) for old, new in pairs if new is None or not takes_every_call(old, new)]


def takes_every_call(old_line, new_line):
    if "(" not in old_line or "(" not in new_line:
        return "(" not in old_line
    old, new = parameters(old_line), parameters(new_line)
    old_order, new_order = ([p.name for p in ps if p.kind in POSITIONAL] for ps in (old, new))
    return (
        new_order[: len(old_order)] == old_order
        and ways_to_pass(old) <= ways_to_pass(new)
        and required(new) <= required(old)
    )


def parameters(line):
    function = eval(f"lambda {line.partition('(')[2][:-1]}: None")
    return list(inspect.signature(function).parameters.values())


def ways_to_pass(parameters):
    """The keywords, and whether there are ``*args`` and ``**kwargs``."""
    by_name = Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY
    return {p.name if p.kind in by_name else p.kind for p in parameters} - {POSITIONAL[0]}


def required(parameters):
    return {p.name for p in parameters if p.default is p.empty and str(p)[0] != "*"}
