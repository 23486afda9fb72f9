"""WEKA's ARFF format, dense and sparse."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Answer, note
from covey.data import _limits
from covey.data._raw import RawTable
from covey.data._wording import counted, listing, quoted
from covey.data.columns._cells import categorical
from covey.data.formats._text import TextFile

Lines = Iterator[tuple[int, str]]

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}}'"]|[^\s,{{}}%]+""", re.ASCII)
_NEEDS_TOKENS = re.compile(r"""['"%{}\s]""", re.ASCII)  # a no-break space parts no values
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_DATE_PART = re.compile(r"'[^']*'|([A-Za-z])\1*")
_DATE_CODES = {"yy": "%y", "MMM": "%b", "MMMM": "%B"} | {
    letter: f"%{code}" for letter, code in zip("yMdHhmsSaZXD", "YmdHIMSfpzzj", strict=True)
}


@dataclass
class _Attribute:
    name: str
    kind: str  # numeric, nominal, string or date
    values: list[str] = field(default_factory=list)  # the declared ones, or a date's format


def is_arff(head: list[str]) -> bool:
    first = next((line for line in map(str.strip, head) if line and line[0] != "%"), "")
    return first.lower().startswith(("@relation", "@attribute"))


def read_arff(text: TextFile) -> RawTable:
    stripped = enumerate(map(str.strip, text), 1)
    source = ((number, line) for number, line in stripped if line and line[0] != "%")
    attributes, data_line = _read_header(source)
    max_rows = text.n_lines - data_line
    _limits.check_shape(max_rows - 1, len(attributes))
    worded: dict[int, list[str]] = {
        at: [] for at, attribute in enumerate(attributes) if attribute.kind != "numeric"
    }
    _limits.check_text_cells(max_rows * len(worded))
    # A sparse row leaves out zeros, and the zero of a nominal attribute is its first value.
    zeros = [_zero(attribute) for attribute in attributes]
    numbers = np.empty((max_rows, len(attributes)))
    lines: list[int] = []
    n_weighted = n_held = 0
    for number, line in source:
        tokens, is_weighted = _row(number, line, zeros)
        n_weighted += is_weighted
        for position, column in worded.items():
            column.append(tokens[position])
            n_held += len(tokens[position])
            tokens[position] = "0"
        _limits.check_held_text(n_held)
        numbers[len(lines)] = _numbers(number, tokens, attributes)
        lines.append(number)
    if not lines:
        raise CoveyError("The ARFF file has no rows after @data. Check that it is complete.")
    table = RawTable(
        [attribute.name for attribute in attributes],
        numbers[: len(lines)],
        lines,
        typed={at: _column(attributes[at], tokens, lines) for at, tokens in worded.items()},
        decimal=".",
        as_declared=True,
    )
    if n_weighted:
        words = f"The weights of {counted(n_weighted, 'row')} were set aside: each counts once."
        balanced = Answer.of("If they balance the classes", metric="balanced_accuracy")
        table.findings.append(note("row-weights", words, balanced))
    return table


def _fault(number: int, problem: str) -> CoveyError:
    return CoveyError(f"Line {number} of the ARFF file {problem}. Correct that line.")


def _tokens(number: int, line: str) -> list[str]:
    """The words and braces of a line, with their quotes still on."""
    tokens = []
    for match in _TOKEN.finditer(line):
        token = match[0]
        if token in ("'", '"'):
            raise _fault(number, "opens a quotation mark that is not closed")
        if token[0] != "%" and not token.isspace():
            tokens.append(token)
        if len(tokens) > 3 * _limits.MAX_COLUMNS:
            raise _fault(number, f"has more than {_limits.MAX_COLUMNS:,} values")
    return tokens


def _unquote(token: str) -> str:
    def unescape(match: re.Match[str]) -> str:
        code = match[1]
        return _ESCAPED.get(code, code) if len(code) == 1 else chr(int(code[1:], 16))

    if not token.startswith(("'", '"')):
        return token.strip()
    # Java writes a character beyond U+FFFF as two escapes.
    return (
        _ESCAPE.sub(unescape, token[1:-1])
        .encode("utf-16", "surrogatepass")
        .decode("utf-16", "replace")
    )


def _read_header(source: Lines) -> tuple[list[_Attribute], int]:
    attributes: list[_Attribute] = []
    for number, line in source:
        if line.lower().startswith("@relation"):
            continue
        keyword, *tokens = _tokens(number, line) or [""]
        if keyword.lower() == "@data" and attributes and not tokens:
            return attributes, number
        if keyword.lower() != "@attribute" or len(tokens) < 2:
            raise _fault(number, f"should be '@attribute NAME TYPE', but is {quoted(line)}")
        if tokens[1] == "{":
            while tokens[-1] != "}":  # the values may run over several lines
                following = next(source, None)
                if following is None or following[1].startswith("@"):
                    raise _fault(number, "opens a list of values that is not closed by '}'")
                tokens += _tokens(*following)
        attributes.append(_attribute(number, tokens))
        _limits.check_shape(0, len(attributes))
    raise CoveyError("The ARFF file has no @data line. Check that it is complete.")


def _attribute(number: int, tokens: list[str]) -> _Attribute:
    name, kind = _unquote(tokens[0]), tokens[1].lower().partition("[")[0]
    if kind == "{":
        values = tokens[2 : tokens.index("}", 1)]  # an attribute's weight may follow
        return _Attribute(name, "nominal", list(dict.fromkeys(map(_unquote, values))))
    if kind in ("numeric", "real", "integer"):
        return _Attribute(name, "numeric")
    if kind in ("string", "date"):
        return _Attribute(name, kind, list(map(_unquote, tokens[2:])))
    raise _fault(
        number,
        f"gives {quoted(name)} the type {quoted(tokens[1])}, and covey reads numeric, nominal, "
        "string and date attributes",
    )


def _zero(attribute: _Attribute) -> str:
    if attribute.kind == "nominal" and attribute.values:
        return "'" + re.sub(r"['\\]", r"\\\g<0>", attribute.values[0]) + "'"
    return "0" if attribute.kind == "numeric" else "?"


def _row(number: int, line: str, zeros: list[str]) -> tuple[list[str], bool]:
    """A row's token for each attribute, and whether it has a weight other than 1."""
    if _NEEDS_TOKENS.search(line):
        tokens = _tokens(number, line)
    else:
        tokens = line.rstrip(",").split(",", len(zeros))
    is_weighted = False
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        is_weighted = tokens[-2] not in ("1", "1.0")
        del tokens[-3:]
    if tokens[:1] == ["{"]:
        return _sparse_row(number, tokens, zeros), is_weighted
    if len(tokens) != len(zeros):
        amount = "more" if len(tokens) > len(zeros) else "fewer"
        raise _fault(number, f"has {amount} values than the {len(zeros)} attributes")
    return tokens, is_weighted


def _sparse_row(number: int, tokens: list[str], zeros: list[str]) -> list[str]:
    if tokens[-1] != "}" or len(tokens) % 2:
        raise _fault(number, "should be a sparse row such as {0 1.5, 3 yes}")
    row, indices = zeros.copy(), tokens[1:-1:2]
    if len(set(indices)) < len(indices):
        raise _fault(number, "has an index twice")
    for index, token in zip(indices, tokens[2:-1:2], strict=True):
        if not (index.isdecimal() and len(index) < 10 and int(index) < len(row)):
            raise _fault(number, f"has the index {quoted(index)}, not one of 0 to {len(row) - 1}")
        row[int(index)] = token
    return row


def _numbers(number: int, tokens: list[str], attributes: list[_Attribute]) -> np.ndarray:
    if "?" in tokens:
        tokens = ["nan" if token == "?" else token for token in tokens]
    try:
        return np.fromiter(map(float, tokens), np.float64, len(tokens))
    except ValueError:
        pass
    numbers = np.empty(len(tokens))
    for at, token in enumerate(tokens):
        try:
            numbers[at] = float(_unquote(token))
        except ValueError:
            name = quoted(attributes[at].name)
            raise _fault(number, f"has {quoted(token)} in the numeric column {name}") from None
    return numbers


def _column(attribute: _Attribute, tokens: list[str], lines: list[int]) -> pd.Series:
    # Only a bare question mark is missing: in quotes it is a value like any other.
    meaning = {token: None if token == "?" else _unquote(token) for token in set(tokens)}
    cells = [meaning[token] for token in tokens]
    if attribute.kind == "string":
        return pd.Series(cells, dtype=object)
    if attribute.kind == "date":
        return _dates(cells, " ".join(attribute.values))
    column = categorical(cells, attribute.values)
    for row in np.flatnonzero(column.isna()):
        if cells[row] is not None:
            raise _fault(
                lines[row],
                f"has {quoted(cells[row])} in column {quoted(attribute.name)}, whose declared "
                f"values are {listing(attribute.values)}",
            )
    return column


def _dates(cells: list[str | None], java_format: str) -> pd.Series:
    def translate(match: re.Match[str]) -> str:
        part = match[0]
        return _DATE_CODES.get(part) or _DATE_CODES.get(part[0]) or part.strip("'")

    text = pd.Series(cells, dtype=object)
    try:
        return pd.to_datetime(text, format=_DATE_PART.sub(translate, java_format) or "ISO8601")
    except (ValueError, re.error):
        return text  # no model uses a date, so a format that only Java knows does no harm
