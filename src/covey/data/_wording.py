"""Users' names and values inside messages."""

import unicodedata
from collections.abc import Iterable


def quoted(value: object) -> str:
    """A cell or a name, shortened, and with control characters escaped for the terminal."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(values: Iterable[object], most: int = 5) -> str:
    """The first few values, and the number of the others."""
    values = list(values)
    shown = ", ".join(map(quoted, values[:most]))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def folded(text: object) -> str:
    """Text without the differences of case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().split())


def tidy(cell: str) -> str:
    """A cell without padding, and with accents in one form: macOS stores them apart."""
    return unicodedata.normalize("NFC", cell.strip())
