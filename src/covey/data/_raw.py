"""What every format's reader returns: columns that have no roles yet."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._files import PathLike
from covey._findings import Finding, note
from covey.data._wording import folded, listing, quoted

Source: TypeAlias = PathLike | pd.DataFrame
Column = str | int
Row = tuple[int, list[str]]  # the number that the user sees, and the cells

UNSAVED_FORMULAS = "unsaved-formulas"


@dataclass(frozen=True)
class Layout:
    """The user's word on how a file is written. None leaves it to the file."""

    labels: Source | None = None
    ids: Column | None = None
    transpose: bool = False
    sheet: Column | None = None
    encoding: str | None = None
    sep: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    missing: Sequence[str] = ()
    where: Sequence[str] = ()


@dataclass(eq=False)
class RawTable:
    """Columns by position. One that is in neither `texts` nor `typed` is numeric.

    Attributes
    ----------
    numbers : float64 array of shape (n_rows, n_columns)
        Meaningless in the columns that are not numeric, except in `counted_dates`.
    lines : sequence of int
        The number under which the user finds each row in the file.
    texts : dict of object arrays
        Cells as written, whose type is still to be settled.
    typed : dict of Series
        Columns whose type the file declares.
    respell : callable
        Gives the cells of numeric columns as they were written, for labels and ids.
    decimal : {".", ",", None}
        The decimal mark, if the user or the file has settled it.
    annotations : RawTable or None
        Facts about the rows, such as a sample sheet: labels and groups, but never features.
    ignored : set of int
        Columns that are only layout: blank ones, and the row names.
    not_features : set of int
        Columns that the file itself marks as something else.
    target : int or None
        The column that the file marks as the labels.
    coded : dict of (object array, dict)
        For a column of value labels, its cells as codes, and the label of each code.
    labelled_points : dict of dict
        For a column of numbers, the labels that a few of its values have.
    non_answers : list of str
        The codes that are labelled as no answer, each as 'column=code'.
    variables : dict of dict
        By name, a column's "label" and "unit".
    counted_dates : set of int
        Columns of dates that the file stores as counts of days or seconds.
    stored_as_fractions : set of int
        Columns in which a workbook stores 0.55 and shows 55%.
    empty_lines : list of int
        Where the file has an empty row, which is not among these rows.
    chosen_rows : array or None
        Where conditions chose these rows, their positions among all.
    as_declared : bool
        Whether columns that look like identifiers stay among the features.
    kind : str or None
        What the format says that the features are: "intensities" or "proportions".
    omits_zeros : bool
        Whether a column that is absent holds zeros.
    """

    names: list[str]
    numbers: np.ndarray
    lines: Sequence[int]
    texts: dict[int, np.ndarray] = field(default_factory=dict)
    typed: dict[int, pd.Series] = field(default_factory=dict)
    respell: Callable[[list[int]], dict[int, np.ndarray]] | None = None
    decimal: str | None = None
    ids: pd.Series | None = None
    annotations: "RawTable | None" = None
    ignored: set[int] = field(default_factory=set)
    not_features: set[int] = field(default_factory=set)
    target: int | None = None
    coded: dict[int, tuple[np.ndarray, dict[str, str]]] = field(default_factory=dict)
    labelled_points: dict[int, dict[str, str]] = field(default_factory=dict)
    non_answers: list[str] = field(default_factory=list)
    variables: dict[str, dict[str, str]] = field(default_factory=dict)
    counted_dates: set[int] = field(default_factory=set)
    stored_as_fractions: set[int] = field(default_factory=set)
    empty_lines: list[int] = field(default_factory=list)
    chosen_rows: np.ndarray | None = None
    as_declared: bool = False
    transposed: bool = False
    kind: str | None = None
    omits_zeros: bool = False
    findings: list[Finding] = field(default_factory=list)
    repeated: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.repeated = [name for name, count in Counter(self.names).items() if count > 1]
        if self.repeated:
            self.names = _numbered(self.names)
            text = (
                f"Column names are repeated ({listing(self.repeated)}), so the later ones got a "
                "suffix such as '.1'. Rename them, or keep their order in files to predict."
            )
            self.findings.append(note("repeated-names", text, columns=self.repeated))

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def positions(self) -> list[int]:
        return [at for at in range(len(self.names)) if at not in self.ignored]

    def spelled(self, positions: Iterable[int]) -> dict[int, np.ndarray]:
        """The cells of some columns as text; an empty cell is ''."""
        cells, numeric = {}, []
        for position in positions:
            if position in self.texts:
                cells[position] = self.texts[position]
            elif position in self.typed:
                column = self.typed[position]
                cells[position] = np.where(column.isna(), "", column.astype(str).to_numpy(object))
            else:
                numeric.append(position)
        if self.respell and numeric:
            return cells | self.respell(numeric)
        for position in numeric:
            cells[position] = np.array(list(map(spell, self.numbers[:, position].tolist())), object)
        return cells

    def blank(self, position: int, rows: np.ndarray) -> None:
        """Empty the cells of one column that the mask `rows` marks."""
        if position in self.texts:
            self.texts[position] = np.where(rows, "", self.texts[position])
        elif position in self.typed:
            column = self.typed[position]
            self.typed[position] = kept = column.mask(rows)
            if isinstance(column.dtype, pd.CategoricalDtype):
                gone = set(column[rows].dropna()) - set(kept.dropna())
                self.typed[position] = kept.cat.set_categories(
                    [value for value in column.cat.categories if value not in gone]
                )
            if position in self.coded:
                codes, labels = self.coded[position]
                self.coded[position] = np.where(rows, "", codes), labels
        else:
            self.numbers[rows, position] = np.nan
            self._edit_spelling(lambda at, cells: np.where(rows & (at == position), "", cells))

    def rearrange(self, sources: np.ndarray, lines: Sequence[int]) -> None:
        """Make new rows, whose cells come from the rows that `sources` names; -1 is an empty cell.

        `sources` has a column for each of the table's, or one for all.
        """
        sources = np.broadcast_to(sources, (len(lines), len(self.names)))

        def moved(position: int, cells: np.ndarray) -> np.ndarray:
            return np.append(cells, "")[sources[:, position]]

        self.numbers = np.where(sources < 0, np.nan, np.take_along_axis(self.numbers, sources, 0))
        self.texts = {at: moved(at, cells) for at, cells in self.texts.items()}
        self.typed = {
            at: column.reindex(sources[:, at]).reset_index(drop=True)
            for at, column in self.typed.items()
        }
        self.coded = {at: (moved(at, codes), labels) for at, (codes, labels) in self.coded.items()}
        self._edit_spelling(moved)
        if self.ids is not None:
            self.ids = pd.Series(moved(0, self.ids.to_numpy(object)), name=self.ids.name)
        if self.annotations is not None:
            self.annotations.rearrange(sources[:, :1], lines)
        self.lines = lines

    def _edit_spelling(self, edit: Callable[[int, np.ndarray], np.ndarray]) -> None:
        if respell := self.respell:
            self.respell = lambda at: {one: edit(one, cells) for one, cells in respell(at).items()}

    def search(self, name: str) -> int | None:
        """The position of the column of this name, in this or else in any case and spacing."""
        if name in self.names:
            found = [self.names.index(name)]
        else:
            wanted = folded(name)
            found = [at for at, other in enumerate(self.names) if folded(other) == wanted]
        if len(found) > 1 or (found and self.names[found[0]] in self.repeated):
            raise CoveyError(
                f"Several columns are named {quoted(name)}. Rename all but the one that you mean."
            )
        return found[0] if found else None


Place = tuple[RawTable, int]  # a column, in a table or in its annotations


def spell(value: object) -> str:
    """A typed cell as a spreadsheet would show it."""
    if isinstance(value, float):
        return "" if value != value else repr(value).removesuffix(".0")
    return "" if value is None else str(value)


def _numbered(names: list[str]) -> list[str]:
    taken = set(names)
    last_suffix: dict[str, int] = {}
    distinct = []
    for name in names:
        candidate = name
        while name in last_suffix and candidate in taken:
            last_suffix[name] += 1
            candidate = f"{name}.{last_suffix[name]}"
        last_suffix.setdefault(name, 0)
        taken.add(candidate)
        distinct.append(candidate)
    return distinct
