"""Users' names and values inside messages."""

import re
import unicodedata
from collections.abc import Iterable

_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")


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


def words_of(name: object) -> list[str]:
    """The words and numbers of a name, in lower case and without accents: 'OS_días2' has three."""
    letters = unicodedata.normalize("NFKD", str(name))
    if not letters.isascii():
        letters = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return [word.casefold() for word in _WORD.findall(letters.replace("ß", "ss"))]


def vocabulary(text: str) -> frozenset[str]:
    """A set of words to look for among :func:`words_of` a name."""
    return frozenset(words_of(text))
