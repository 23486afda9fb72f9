"""What a report says, as plain values that know nothing of HTML or Word."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

from covey.charts import Chart
from covey.report._words import interval_words, point_words
from covey.stats import Figure


class Cell(NamedTuple):
    """`below` is a second, smaller line. `bar` and `shade` are shares from 0 to 1.

    `values` are the numbers behind it, for a CSV file: an estimate, an interval's ends, or both.
    """

    text: str
    below: str = ""
    bar: float | None = None
    shade: float | None = None
    is_long: bool = False
    values: tuple[float, ...] = ()


@dataclass(frozen=True)
class Table:
    """The first `n_text_columns` hold words, and the others numbers.

    Attributes
    ----------
    note, advice : str
        What any reader needs, and what only the author does. A manuscript has just the first.
    name : str
        If given, the table is also saved as ``tables/<name>.csv``.
    chart : Chart or None
        The same as a figure, for saving. With `as_figure`, a manuscript shows that instead.
    folded, is_wide : bool
        Whether the page opens it only on request, and lets it fill its width.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    note: str = ""
    _: KW_ONLY
    advice: str = ""
    name: str = ""
    chart: Chart | None = None
    as_figure: bool = False
    n_text_columns: int = 1
    strong_row: int | None = None
    folded: bool = False
    is_wide: bool = False

    @property
    def cells(self) -> list[list[Cell]]:
        return [[Cell(at) if isinstance(at, str) else at for at in row] for row in self.rows]


Row = Sequence[Table | Chart | None]


@dataclass(frozen=True)
class Section:
    """The parts of one of `rows` stand side by side where there is room.

    `lead` states results, in sentences that suit a paper, and `advice` speaks to the author.
    `place` is the part of a manuscript that takes the section, if any does. Write "rows" and
    "features": the manuscript turns those into a journal's words.
    """

    name: str
    title: str
    lead: str
    rows: Sequence[Row]
    _: KW_ONLY
    advice: str = ""
    place: Literal["results", "supplement"] | None = "results"

    @property
    def parts(self) -> list[Table | Chart]:
        return [part for row in self.rows for part in row if part]

    @property
    def charts(self) -> Iterator[Chart]:
        return filter(None, (own if isinstance(own, Chart) else own.chart for own in self.parts))


@dataclass(frozen=True)
class Answer:
    """A reviewer's question on the first screen, with a verdict of a few words."""

    question: str
    verdict: str
    sentences: list[str]
    is_caution: bool = False
    qualifier: str = ""
    scale: tuple[float, tuple[float, float], float] | None = None  # estimate, interval and chance


def figure_cell(figure: Figure, *against: float, sign: str = "", precise: bool = False) -> Cell:
    """An estimate above its interval, with digits enough to tell it from levels `against`."""
    return Cell(
        point_words(figure, *against, sign=sign, precise=precise),
        interval_words(figure.interval, *against, sign=sign),
        values=(figure.estimate, *figure.interval),
    )
