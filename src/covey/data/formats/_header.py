"""Which of a file's first rows holds the column names."""

from collections import Counter
from dataclasses import dataclass

from covey._errors import CoveyError
from covey._findings import Answer, Finding, OpenQuestions, done, question
from covey.data._raw import Row
from covey.data.columns._cells import is_missing_number, is_number
from covey.data.formats._descriptions import count_commented


@dataclass(frozen=True)
class Header:
    line: int  # 0 if there is none
    names: list[str]
    min_width: int  # without the blanks at the end
    findings: list[Finding]


def find_header(sample: list[Row], header_row: int | None) -> Header:
    """Find the header among a file's first filled rows, or take the row that the user names."""
    if not sample or (header_row and sample[0][0] != header_row):
        raise CoveyError(
            f"Row {header_row} is empty. Give --header-row the number of the row of column names."
            if header_row
            else "The file is empty. Check that it is the right one, and was saved completely."
        )
    if header_row == 0:
        width = len(sample[0][1])
        return Header(0, [""] * width, width, [])
    start = 0 if header_row else _count_titles(sample)
    if not header_row:
        start += count_commented([cells for _, cells in sample[start:]])
    (line, names), below = sample[start], [cells for _, cells in sample[start + 1 :]]
    if header_row is None and _is_data(names, below):
        asked = question(
            "header",
            f"Row {line} looks like data, not like column names. Which is it?",
            Answer.of("Data: the file has no header", header_row=0),
            Answer.of("The column names", header_row=line),
        )
        raise OpenQuestions([asked])
    findings = []
    if below and all(len(cells) == len(names) + 1 for cells in below):
        first_cells = {cells[0] for cells in below}
        if len(first_cells) == len(below) and any(cells[-1] for cells in below):
            names = ["", *names]  # R's write.table gives the row names no header cell
            counting = {str(row + 1) for row in range(len(below))}
            if first_cells != counting and all(map(is_number, first_cells)):
                text = (
                    "The header is one cell shorter than the rows, so their first cells were taken "
                    "as row names, as R writes them. If they are not, complete the header."
                )
                findings.append(done("row-names", text))
    if any(_n_filled(cells) > 2 and cells[0][:1] != "#" for _, cells in sample[:start]):
        text = f"The column names were taken from row {line}, and the rows above it were skipped."
        first = Answer.of("If they are in the first row", header_row=sample[0][0])
        findings.append(done("title-rows", text, first))
    min_width = max(at for at, name in enumerate(names) if name) + 1
    return Header(line, names, min_width, findings)


def _n_filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _count_titles(sample: list[Row]) -> int:
    """The number of rows above the first that is about as full as those of the table."""
    rows = [(cells, _n_filled(cells)) for _, cells in sample]
    # Notes below a short table must not set the standard.
    most = sorted(n_filled for _, n_filled in rows)[-min(3, len(rows))]
    end = max(at for at, (_, n_filled) in enumerate(rows) if n_filled > most / 2) + 1
    lower = [(cells, n_filled) for cells, n_filled in rows[end // 2 : end] if n_filled > most / 2]
    width = Counter(len(cells) for cells, _ in reversed(lower)).most_common(1)[0][0]
    fullest = max(n_filled for cells, n_filled in lower if len(cells) == width)
    for start, (cells, n_filled) in enumerate(rows):
        is_comment = cells[0].startswith("#") and len(cells) != width
        has_row_names = not cells[0] and n_filled == fullest - 1
        is_full = n_filled > 0.7 * fullest and len(cells) >= 0.7 * width
        lacks_corner = len(cells) == n_filled == width - 1 > 1
        if len(cells) == width - 1 and _has_names_next(sample[start + 1 : start + 3]):
            continue
        if not is_comment and (is_full or has_row_names or lacks_corner):
            return start
    return 0


def _has_names_next(rows: list[Row]) -> bool:
    """Whether, of two rows, the first has only words and the second has numbers."""
    has_numbers = [any(map(is_number, cells[:100])) for _, cells in rows]
    return has_numbers == [False, True] and not any(map(is_missing_number, rows[0][1]))


def _is_data(cells: list[str], below: list[list[str]]) -> bool:
    """Whether each cell is a number, or a value that its column has again further down."""
    filled = [cell for cell in cells if cell]
    if filled == [str(number) for number in range(len(filled))]:
        return False  # the names that pandas gives
    n_numbers = n_odd = 0
    for at, cell in enumerate(cells):
        if is_missing_number(cell):
            continue
        if is_number(cell):
            n_numbers += 1
            continue
        column = [row[at] for row in below if at < len(row) and row != cells]
        if cell in column:
            continue
        # A new word may be an id, but not above numbers or above a few repeated categories.
        if any(map(is_number, column)) or len(set(column)) < len(column) or n_odd:
            return False
        n_odd += 1
    return n_odd == 0 or (n_numbers > 0 and len(below) > 10 and _has_id_pattern(cells, below))


def _has_id_pattern(cells: list[str], below: list[list[str]]) -> bool:
    first, second = (row[0].rstrip("0123456789") for row in (cells, below[0]))
    return first == second != cells[0]
