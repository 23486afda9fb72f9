"""The largest tables that covey takes. Each is checked before memory is spent on the table."""

from covey._errors import CoveyError

MAX_ROWS = 50_000  # to fit on
MAX_COLUMNS = 200_000
MAX_CELLS = 100_000_000
MAX_CLASSES = 100
MAX_TEXT_BYTES = 2 * 2**30  # after decompression

MAX_LINES = 2_000_000  # to read: predictions, and genes in rows, may go past MAX_ROWS
MAX_LINE_LENGTH = 2**25
# Text and worksheet cells are held as objects, which take many times the memory of a number.
MAX_TEXT_CELLS = 20_000_000
MAX_HELD_CHARACTERS = 2**28
MAX_WORKBOOK_BYTES = 2**29


def check_shape(n_rows: int, n_columns: int) -> None:
    """Refuse a table that is too large to read."""
    if n_columns > MAX_COLUMNS:
        raise CoveyError(
            f"The table has {n_columns:,} columns, and covey reads at most {MAX_COLUMNS:,}. "
            "Keep fewer, chosen without looking at the labels: the most variable, for example."
        )
    if n_rows > MAX_LINES:
        raise CoveyError(
            f"The file has more than {MAX_LINES:,} rows, which is the most that covey reads. "
            "Take a random sample of them to fit on, or split the file to predict."
        )
    check_cells(n_rows * n_columns)


def check_cells(n_cells: int) -> None:
    if n_cells > MAX_CELLS:
        raise CoveyError(
            f"The table has more than {MAX_CELLS:,} cells, which is the most that covey reads. "
            "Take a random sample of the rows, or keep fewer columns."
        )


def check_text_cells(n_cells: int) -> None:
    if n_cells > MAX_TEXT_CELLS:
        raise CoveyError(
            f"The table has more than {MAX_TEXT_CELLS:,} cells of text or of a worksheet, which "
            "is the most that covey reads. Keep fewer rows or columns, or save it as a CSV file "
            "of plain numbers."
        )


def check_held_text(n_characters: int) -> None:
    if n_characters > MAX_HELD_CHARACTERS:
        raise CoveyError(
            f"The table's columns of text have more than {MAX_HELD_CHARACTERS:,} characters, which "
            "is the most that covey reads. Delete the columns of long text from the file."
        )


def check_bytes(n_bytes: int, most: int = MAX_TEXT_BYTES) -> None:
    if n_bytes > most:
        raise CoveyError(
            f"Unpacked, the file is larger than {most / 2**30:g} GiB, which is the most that "
            "covey reads in this format. Check that it is the right file, or keep fewer rows or "
            "columns."
        )


def check_line(length: int) -> None:
    if length > MAX_LINE_LENGTH:
        raise CoveyError(
            f"The file has a line of more than {MAX_LINE_LENGTH:,} characters, which is the most "
            "that covey reads. Check that it is a table, with one row on each line."
        )


def check_training_size(n_rows: int, n_classes: int) -> None:
    """Refuse a table that is too large to fit on."""
    if n_rows > MAX_ROWS:
        raise CoveyError(
            f"The table has {n_rows:,} labelled rows, and covey fits on at most {MAX_ROWS:,}. "
            "Take a random sample, or use --transpose if the rows are genes."
        )
    if n_classes > MAX_CLASSES:
        raise CoveyError(
            f"The target has {n_classes:,} classes, and covey handles at most {MAX_CLASSES}. "
            "Merge related classes, or name the right column with --target."
        )
