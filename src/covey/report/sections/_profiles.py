"""A column's values in some sets of rows, as lines of a table."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from covey._privacy import FEWEST_ROWS
from covey.report._contents import Cell
from covey.report._words import value_words
from covey.results import Profile

_MOST_VALUES = 8
KEY = (
    "Median (lower to upper quartile), or count (percent of the rows with a value). Values that "
    f"fewer than {FEWEST_ROWS} rows have are pooled."
)


def profile_lines(name: str, given: Sequence[Profile | None]) -> Iterator[list[Cell | str]]:
    """A column's lines, with a cell for each profile."""
    profiles = [own or Profile() for own in given]
    lines: dict[str, list[str]] = {}
    if profiles[0].counts is not None or not any(own.quartiles or own.usual for own in profiles):
        lines = _counted([own.counts or {} for own in profiles])
    else:
        lines[""] = list(map(_spread, profiles))
    if any(own.n_missing for own in profiles) or not lines:
        lines["(blank)"] = [share_words(own.n_missing, own.n_rows) for own in profiles]
    for position, (value, cells) in enumerate(lines.items()):
        yield ["" if position else name, value, *cells]


def _counted(tallies: Sequence[Mapping[str, int]]) -> dict[str, list[str]]:
    totals = sum(map(Counter, tallies), Counter[str]())
    values = list(totals)
    if len(values) > _MOST_VALUES:
        values = [value for value, _ in totals.most_common(_MOST_VALUES - 1)]
    sets = {value: [value] for value in values}
    if others := [value for value in totals if value not in sets]:
        sets[f"({len(others):,} others)"] = others
    return {
        words: [
            share_words(sum(own.get(at, 0) for at in members), sum(own.values())) for own in tallies
        ]
        for words, members in sets.items()
    }


def share_words(count: int | None, total: int | None) -> str:
    return f"{count:,} ({count / total:.0%})" if total and count is not None else "–"


def _spread(profile: Profile) -> str:
    if profile.quartiles:
        return "{1} ({0} to {2})".format(*map(value_words, profile.quartiles))
    return " to ".join(map(value_words, profile.usual or ())) or "–"
