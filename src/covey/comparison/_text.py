"""A comparison as plain text and as LaTeX."""

import re
import textwrap
from typing import TYPE_CHECKING

from covey.comparison import _sections as sections
from covey.comparison._sections import TextTable

if TYPE_CHECKING:
    from covey.comparison._result import Comparison

_WIDTH = 100
# With more t-tests than this, the text lists only the significant ones.
_MAX_PAIRS = 21
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # \\ would take them as its options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def as_text(result: "Comparison") -> str:
    caution = _paragraph(sections.caution(result))
    blocks = [caution, _paragraph(sections.design_words(result))]
    is_abridged = len(result.pairs) > _MAX_PAIRS
    for dataset in result._document["datasets"]:
        name = dataset["name"]
        blocks.append(_paragraph(f"{name}: {sections.dataset_words(dataset)}"))
        pairs = sections.pairs(result, name)
        if is_abridged:
            winners = result.pairs.loc[result.pairs["dataset"] == name, "winner"]
            pairs.rows[:] = [
                row for row, won in zip(pairs.rows, winners.notna(), strict=True) if won
            ]
        parts = (sections.errors, sections.chosen, sections.grids)
        blocks += [*(_aligned(part(result, name)) for part in parts), _aligned(pairs)]
    if len(result.models) > 1:
        blocks += ["All t-tests together", _aligned(sections.standings(result))]
    notes = [
        sections.ERRORS_NOTE,
        sections.GRIDS_NOTE * bool(len(result.grids)),
        sections.PAIRS_NOTE * bool(len(result.pairs)) + " Ties are not listed." * is_abridged,
        sections.verdict(result),
    ]
    return "\n\n".join(filter(None, [*blocks, *map(_paragraph, notes), caution]))


def as_latex(result: "Comparison") -> str:
    """Each table carries the protocol in its caption, as it may be copied alone."""
    design = f"{sections.design_words(result)} {sections.caution(result)}".strip()
    tables = []
    for dataset in result._document["datasets"]:
        name = dataset["name"]
        about = f"{name}: {sections.dataset_words(dataset)}."
        tables += [
            (sections.errors(result, name), f"{about} {sections.ERRORS_NOTE}"),
            (sections.chosen(result, name), f"{name}: the range of the chosen values."),
            (sections.grids(result, name), f"{name}. {sections.GRIDS_NOTE}"),
            (sections.pairs(result, name), f"{name}. {sections.PAIRS_NOTE}"),
        ]
    outcome = f"Wins, ties and losses in the t-tests. {sections.verdict(result)}"
    tables.append((sections.standings(result), outcome))
    blocks = [_floating(table, f"{caption} {design}") for table, caption in tables if table.rows]
    # LaTeX holds only so many floats before it must place them.
    blocks = [block + "\\clearpage\n" * (at % 12 == 0) for at, block in enumerate(blocks, 1)]
    return "\n".join(["% Needs \\usepackage{booktabs}", *blocks])


def _printable(text: str) -> str:
    return _CONTROL.sub(" ", text)


def _paragraph(text: str) -> str:
    return textwrap.fill(_printable(text), _WIDTH, break_on_hyphens=False)


def _aligned(section: TextTable) -> str:
    if not section.rows:
        return ""
    rows = [list(map(_printable, row)) for row in [section.header, *section.rows]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    forms = [f"{'<' if at in section.words else '>'}{width}" for at, width in enumerate(widths)]
    lines = ("  ".join(["", *map(format, row, forms)]).rstrip() for row in rows)
    if section.words[-1] != len(widths) - 1 or (start := sum(widths[:-1]) + 2 * len(widths)) > 50:
        return "\n".join(lines)
    # A last column of words, such as the chosen values, may run over several lines.
    return "\n".join(textwrap.fill(line, _WIDTH, subsequent_indent=" " * start) for line in lines)


def _escaped(text: str) -> str:
    return _printable(text).translate(_LATEX)


def _stacked(heading: str) -> str:
    """Broken before its last word, so that the table of errors fits a page."""
    first, _, last = heading.rpartition(" ")
    return rf"\shortstack[r]{{{first}\\{last}}}" if last in ("error", "runs") else heading


def _floating(section: TextTable, caption: str) -> str:
    def line(cells: list[str]) -> str:
        shown = (
            _escaped(cell) if at in section.words else _escaped(cell).replace("-", "$-$")
            for at, cell in enumerate(cells)
        )
        return " & ".join(shown) + r" \\"

    def alignment(at: int) -> str:
        is_long = max(len(row[at]) for row in section.rows) > 50
        return r"p{0.6\linewidth}" if is_long else "l" if at in section.words else "r"

    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small",
        rf"\caption{{{_escaped(caption)}}}",
        rf"\begin{{tabular}}{{{''.join(map(alignment, range(len(section.header))))}}}",
        r"\toprule",
        " & ".join(map(_stacked, section.header)) + r" \\",
        r"\midrule",
        *map(line, section.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
