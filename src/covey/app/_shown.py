"""What the reading process hands the pages: plain values, for which the server imports nothing."""

from dataclasses import dataclass, field

from covey._errors import CoveyError
from covey._findings import Finding


@dataclass(frozen=True)
class Column:
    """`bars` are heights from 0 to 1, and `spread` says the same in words."""

    name: str
    key: str
    is_in_sheet: bool
    label: str
    type: str
    role: str
    n_blank: int
    bars: list[float]
    spread: str
    cells: list[str]
    findings: list[Finding]


@dataclass
class Table:
    """One page of a table's columns. `findings` are those that stand beside none of them."""

    n_rows: int = 0
    n_columns: int = 0
    names: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    row_names: list[str] = field(default_factory=list)
    page: int = 1
    n_pages: int = 1
    labels: list[str] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    sample_size: str = ""
    findings: list[Finding] = field(default_factory=list)
    questions: tuple[Finding, ...] = ()
    errors: list[CoveyError] = field(default_factory=list)


@dataclass
class Field:
    """One of a patient's values, as it was `typed`: a category among `choices`, or a number."""

    key: str
    name: str
    title: str
    typed: str
    hint: str = ""
    choices: list[str] | None = None
    is_mistyped: bool = False

    @property
    def is_blank(self) -> bool:
        return not self.typed.strip()


@dataclass(frozen=True)
class Predicted:
    """The first `rows` of a file of predictions."""

    n_rows: int
    header: list[str]
    rows: list[list[str]]
    notes: list[str]
    figures: str


@dataclass(frozen=True)
class Explained:
    """One patient's prediction, with the largest `contributions` first. They add up in `scale`."""

    figures: dict[str, str]
    contributions: list[tuple[str, float]]
    scale: str
    notes: list[str]


@dataclass(frozen=True)
class Patient:
    fields: list[Field]
    result: Explained | None = None
    error: str = ""
