"""What the commands' options share: the headings of the help, and how a table is read."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

if TYPE_CHECKING:
    from covey.data import Dataset


def _heading(title: str) -> Parameter:
    """Help shows the headings in the order in which they are made."""
    return Parameter(group=Group.create_ordered(title))


FIRST = _heading("Start with these")
CUT_OFF = _heading("Who is called positive?")
QUESTIONS = _heading("Does it add anything, and does it hold for everyone?")
SIGNATURE = _heading("Which columns may the model use?")
DESIGN = _heading("How is it tested?")
TUNING = _heading("How is it tuned?")
PUBLISHED = _heading("Are you reproducing Rossi (2009)?")
_COLUMNS = _heading("What do the columns hold?")
_GENES = _heading("Is it gene expression?")
_LAYOUT = _heading("Is the file misread?")
SHARING = _heading("Will you share the report?")
MACHINE = _heading("Where does it run?")

Words = Annotated[tuple[str, ...], Parameter(negative="", show_default=False)]
Flag = Annotated[bool, Parameter(negative="", show_default=False)]
Label = Annotated[str | None, Parameter(allow_leading_hyphen=True)]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a table.

    Parameters
    ----------
    ids
        The column that names the rows.
    drop
        A column that is not a feature. Repeat the option, or put commas between names.
    keep
        A column that is a feature although it looks like an identifier, free text or something
        known only after the outcome.
    nominal
        A column to read as categories although it holds numbers.
    missing
        A cell that stands for no value, such as n.d. or -999; or age=999 for one column. Repeat
        the option for each code.
    labels
        A sample sheet to join by id, or a CLS file.
    transpose
        The file has genes in rows and samples in columns.
    log_cpm
        Turn each sample's counts into log2(counts per million + 1). The model remembers this.
    sheet
        The name of the worksheet.
    encoding
        The encoding of text that is not UTF-8, such as cp1252.
    sep
        The separator of cells: a character, tab or space.
    decimal
        The decimal mark: a point or a comma.
    header_row
        The row of column names, counted from 1; 0 if there is none.
    """

    ids: Annotated[str | None, Parameter(name="--id"), _COLUMNS] = None
    drop: Annotated[Words, _COLUMNS] = ()
    keep: Annotated[Words, _COLUMNS] = ()
    nominal: Annotated[Words, _COLUMNS] = ()
    missing: Annotated[Words, _COLUMNS] = ()
    labels: Annotated[Path | None, _GENES] = None
    transpose: Annotated[Flag, _GENES] = False
    log_cpm: Annotated[Flag, _GENES] = False
    sheet: Annotated[str | None, _LAYOUT] = None
    encoding: Annotated[str | None, _LAYOUT] = None
    sep: Annotated[str | None, _LAYOUT] = None
    decimal: Annotated[str | None, _LAYOUT] = None
    header_row: Annotated[int | None, _LAYOUT] = None

    def read(
        self, path: Path, *, target: str | None = None, groups: str | None = None, **more: Any
    ) -> "Dataset":
        """Read a labelled table. Without a `target`, the labels are in the last column."""
        from covey.data import read

        options: dict[str, Any] = asdict(self) | more
        return read(path, target=-1 if target is None else target, groups=groups, **options)

    def read_for(self, model: Any, path: Path, **roles: Any) -> "Dataset":
        """Read a table with the columns and types of a fitted model."""
        from covey.data import Expected, Layout, read_new

        layout = Layout(**{field.name: getattr(self, field.name) for field in fields(Layout)})
        return read_new(
            path, Expected.of(model), layout, drop=self.drop, log_cpm=self.log_cpm, **roles
        )
