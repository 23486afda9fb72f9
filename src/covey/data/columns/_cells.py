"""What a column of written cells means: missing values, numbers or categories."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import repeat
from string import ascii_lowercase

import numpy as np
import pandas as pd

from covey._findings import Answer, OpenQuestions, question
from covey.data._wording import counted, folded, listing, quoted
from covey.data.columns._dates import as_duration

_MISSING = frozenset(
    {"", "?", ".", "--", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "(null)", "\\n"}
    | {"#n/a", "#na", "#null!", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#nv"}
    # TCGA's and the GDC's clinical tables
    | {"'--", "[not available]", "[not applicable]", "[not evaluated]", "[unknown]"}
    | {"[discrepancy]", "[pending]", "[completed]"}
)
# Stata's and SAS's kinds of missing
_DOTTED = frozenset(f".{letter}" for letter in ascii_lowercase + "_")
# Spellings that no program writes for missing: sodium, normal adjacent tissue, names.
_WORDS = frozenset({"Na", "NAT", "Nat", "nat", "Nan"})
_YES_NO = frozenset({"yes", "no", "y", "n", "true", "false"})
# Spellings that programs do write, but which are values in the company of one of these.
_GENOTYPES = frozenset({"present", "non-null", "wt", "wild type", "wild-type", "wildtype"})
_VALUES_BESIDE = {
    "NA": frozenset({"emea", "apac", "latam", "eu"}),  # North America
    "null": _GENOTYPES,
    "Null": _GENOTYPES,
}
_DASHES = frozenset("-–—")
# Among words these can be real answers, as in "treatment: None".
_MISSING_NUMBER = _MISSING | _DOTTED | _DASHES

_NO_ANSWER = re.compile(
    r"(?:system |user )?missing(?: data| values?)?|unk(?:nown)?|unsure|refus(?:ed|al)(?: to \w+)?|"
    r"(?:don.?t|do not|does not|doesn.?t) know|can.?t say|n/?a|dk|inap|inapplicable|skipped|"
    r"no (?:answer|response|data|information)|declined?(?: to \w+)?|"
    r"(?:prefer(?:s|red)?|(?:would )?rather) not(?: to)? (?:say|answer|disclose)|"
    r"not (?:applicable|available|answered|asked|known|done|recorded|measured|stated|reported|"
    r"assessed|ascertained|sure)|keine angabe|weiss nicht|unbekannt|ne sait pas|no sabe"
)

_SYMBOLS = "%$€£¥"
_FEW_VALUES = 10


def _number_pattern(mark: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands} '\u2019\u00a0\u202f][0-9]{{3}})+"
    return re.compile(
        rf"[-+]?(?:(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity)"
    )


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_NOT_DIGITS = " '\u2019\u00a0\u202f"
_SHAPE = str.maketrans("23456789", "11111111")
_PLAIN = {
    ".": str.maketrans("", "", "," + _NOT_DIGITS),
    ",": str.maketrans(",", ".", "." + _NOT_DIGITS),
}


def to_number(cell: str, decimal: str = ".") -> float | None:
    """The number in a cell, which may have thousands separators; None if it holds none."""
    cell = cell.lower().replace("−", "-")
    return float(cell.translate(_PLAIN[decimal])) if _NUMBER[decimal].fullmatch(cell) else None


def as_number(cell: str) -> float | None:
    """The number in a cell, with whichever decimal mark fits."""
    number = to_number(cell, ".")
    return to_number(cell, ",") if number is None else number


def is_number(cell: str) -> bool:
    return as_number(cell) is not None


def may_be_missing(cell: str) -> bool:
    """Whether a cell among words is spelled like a missing one, in any letter case."""
    return (word := cell.lower()) in _MISSING or word in _DOTTED


def is_non_answer(label: str) -> bool:
    """Whether a label such as "Refused" or "99. Don't know/no answer" says that a value lacks."""
    label = re.sub(r"^[-\d.:=)\s]+", "", folded(label)).strip("()[]. ")
    return any(_NO_ANSWER.fullmatch(part.strip()) for part in [label, *re.split("[/,;]", label)])


def is_missing_number(cell: str) -> bool:
    word = cell.lower()
    return word in _MISSING_NUMBER or cell == "None" or bool(_NO_ANSWER.fullmatch(word))


def marks_shown(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell proves: '0,5' proves the comma, '1,234' nothing."""
    marks = set()
    for cell in cells:
        if "." in cell or "," in cell:
            fitting = [mark for mark in ".," if to_number(cell, mark) is not None]
            if len(fitting) == 1:
                marks.add(fitting[0])
    return marks


def likeliest_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that the most cells prove. Those of the rarer kind are strays."""
    # Cells of one shape prove the same, and a few shapes are far quicker to parse than every cell.
    shapes = Counter(cell.translate(_SHAPE) for cell in cells)
    counts: Counter[str] = Counter()
    for shape, count in shapes.items():
        counts.update(dict.fromkeys(marks_shown([shape]), count))
    return max(sorted(counts), key=counts.__getitem__, default=None)


def ambiguous_number(cell: str, place: str) -> OpenQuestions:
    asked = question(
        "decimal-mark",
        "Is the file's decimal mark a point or a comma?",
        Answer.of("A point, and a comma separates thousands", decimal="."),
        Answer.of("A comma, and a point separates thousands", decimal=","),
        private=f"The number {quoted(cell)} in {place} can be read in both ways.",
    )
    return OpenQuestions([asked])


def to_categories(cells: np.ndarray, missing: Sequence[str] = ()) -> pd.Series:
    """Cells as a categorical, in which the spellings of missing are missing."""
    return categorical(cells, values_among(cells, missing))


def values_among(cells: np.ndarray, missing: Sequence[str] = ()) -> list[str]:
    """The distinct cells that do not stand for a missing value, sorted."""
    written = set(cells.tolist()).difference(missing)
    values = {cell for cell in written if not may_be_missing(cell)}
    company = {value.lower() for value in values}
    if not company or not company <= _YES_NO:
        values |= written & _WORDS
    values |= {cell for cell, others in _VALUES_BESIDE.items() if company & others} & written
    if any(value.startswith(".") and value[1:].isalpha() for value in values):  # as in '.csv'
        values |= {cell for cell in written if cell.lower() in _DOTTED}
    # A dash is an answer beside "+", or where it is one of only two.
    if len(values) > 2 and not any("+" in value for value in values):
        values -= _DASHES
    return sorted(values)


def codes_of(cells: Iterable[str | None], values: list[str]) -> np.ndarray:
    """Each cell's position among the `values`, or -1."""
    positions: dict[str | None, int] = {value: at for at, value in enumerate(values)}
    return np.fromiter(map(positions.get, cells, repeat(-1)), np.intp)


def categorical(cells: Iterable[str | None], values: list[str]) -> pd.Series:
    """Cells as a categorical of the given values. Any other cell is missing."""
    return pd.Series(pd.Categorical.from_codes(codes_of(cells, values), values), copy=False)


class WrittenColumn:
    """A column of text, split into its numbers, its missing cells and its words.

    A model knows that the column `holds_numbers`, however few its cells are.
    """

    def __init__(
        self,
        name: str,
        cells: np.ndarray,
        lines: Sequence[int],
        decimal: str | None,
        missing: Sequence[str],
        holds_numbers: bool = False,
    ) -> None:
        self.name, self.cells, self.lines = name, cells, lines
        codes, distinct = pd.factorize(cells)
        absent = np.array([is_missing_number(cell) or cell in missing for cell in distinct], bool)
        self.unit, bare = _without_unit(distinct[~absent].tolist())
        self.mark = _mark_of_column(bare, decimal)
        parsed = [to_number(cell, self.mark or ".") for cell in bare]
        timed = [cell for cell in bare if ":" in cell and as_duration(cell) is not None]
        # A few cells such as 1:20 and 1:40 may be dilutions.
        is_plain = holds_numbers or len(timed) > _FEW_VALUES or any(len(own) > 6 for own in timed)
        if is_plain and len(timed) > len(bare) / 2:
            parsed = [0.0 if cell == "0" else as_duration(cell) for cell in bare]
        values = np.full(len(distinct), np.nan)
        values[~absent] = [np.nan if number is None else number for number in parsed]
        self.numbers = values[codes]
        self.is_word = (np.isnan(values) & ~absent)[codes]
        self.n_distinct_words = parsed.count(None)
        self.n_distinct_numbers = len(parsed) - self.n_distinct_words

    @property
    def has_many_numbers(self) -> bool:
        """Whether numbers outweigh words, by cells or by distinct values."""
        by_cells = np.count_nonzero(~np.isnan(self.numbers)) > self.is_word.sum()
        return bool(by_cells) or self.n_distinct_numbers > self.n_distinct_words

    @property
    def is_numeric(self) -> bool:
        """Whether it holds measurements, perhaps with stray words, and not codes such as '3+'."""
        if self.n_distinct_numbers > max(_FEW_VALUES, 2 * self.n_distinct_words):
            return True
        numbers = self.numbers[~np.isnan(self.numbers)]
        if self.n_distinct_numbers > self.n_distinct_words and (numbers != numbers.round()).any():
            return True
        return bool(self.is_word.sum() <= 0.1 * len(numbers))

    def to_numbers(self, *other_answers: Answer) -> np.ndarray:
        """The numbers, unless a cell is stray or can be read in two ways."""
        if self.is_word.any():
            first = int(self.is_word.argmax())
            words = list(dict.fromkeys(self.cells[self.is_word]))
            others = f" ({counted(self.is_word.sum(), 'such cell')}: {listing(words)})"
            above = " If it is a row of units or a title, delete it." * (first == 0)
            codes = [f"{self.name}={word}" for word in words]
            asked = question(
                "words-among-numbers",
                f"Column {quoted(self.name)} holds numbers, but also words. What do they mean? If "
                "they are typos, correct them in the file.",
                Answer.of("They stand for no value", missing=codes),
                *other_answers,
                columns=[self.name],
                private=f"Row {self.lines[first]} has {quoted(words[0])}"
                f"{others if self.is_word.sum() > 1 else ''}.{above}",
            )
            raise OpenQuestions([asked])
        self.check_mark()
        return self.numbers

    def check_mark(self) -> None:
        if self.mark is None:
            for row, cell in enumerate(self.cells):
                if "," in cell and not np.isnan(self.numbers[row]):
                    place = f"column {quoted(self.name)}, row {self.lines[row]},"
                    raise ambiguous_number(cell, place)


def _mark_of_column(cells: list[str], in_file: str | None) -> str | None:
    """The file's mark, unless the column, pasted from elsewhere, plainly has the other one."""
    marks = marks_shown(cells)
    if len(marks) != 1:
        return in_file
    own = marks.pop()
    # A few cells such as '1,3' may be lists of answers.
    is_plain = len(cells) > _FEW_VALUES and all(to_number(c, own) is not None for c in cells)
    return own if is_plain else in_file or own


def _without_unit(cells: list[str]) -> tuple[str | None, list[str]]:
    """The percent or currency sign that every number has, and the cells without it."""
    with_digits = [cell for cell in cells if any(map(str.isdigit, cell))]
    for symbol in _SYMBOLS:
        if with_digits and all(symbol in cell for cell in with_digits):
            return symbol, [cell.replace(symbol, "", 1).strip() for cell in cells]
    return None, cells
