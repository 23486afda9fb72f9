"""A comparison as plain text and as LaTeX."""

import re
import textwrap
import unicodedata
from typing import TYPE_CHECKING

from covey.comparison import _sections as sections
from covey.comparison._sections import TextTable

if TYPE_CHECKING:
    from covey.comparison._result import Comparison

_WIDTH = 100
# With more t-tests than this, the text lists only the significant ones.
_MAX_PAIRS = 21
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_GREEK = (
    *("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "mu"),
    *("nu", "xi", "pi", "rho", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega"),
)
# About so many characters, with two for each gap, fill a line of the article class.
_LATEX_WIDTH = 80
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
        '"': r"\texttt{\char34}",
        "−": "$-$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
    }
    # pdfLaTeX has Greek letters, as in IFN-γ, only among its mathematical symbols.
    | {unicodedata.lookup(f"greek small letter {name}"): f"$\\{name}$" for name in _GREEK}
    | {"λ": r"$\lambda$", "Δ": r"$\Delta$", "Ω": r"$\Omega$"}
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
    needs = r"% Needs \usepackage{booktabs}. Names in scripts such as Chinese need LuaLaTeX too."
    return "\n".join([needs, *blocks])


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
    return re.sub("-(?=-)", "-{}", _printable(text).translate(_LATEX))


def _head_lines(heading: str) -> list[str]:
    """Broken before its last word, so that the table of errors fits a page."""
    return heading.rsplit(" ", 1) if heading.endswith((" error", " runs")) else [heading]


def _stacked(heading: str) -> str:
    return r"\shortstack[r]{{{}}}".format(r"\\".join(_head_lines(heading)))


def _wrapped_columns(section: TextTable) -> dict[int, float]:
    """The columns of words that must wrap for the table to fit, each with its share of the line."""
    heads = [max(_head_lines(head), key=len) for head in section.header]
    widths = [max(map(len, column)) for column in zip(heads, *section.rows, strict=True)]
    spare = _LATEX_WIDTH - 2 * len(widths) - sum(widths) + sum(widths[at] for at in section.words)
    wrapped = {}
    for n_left, at in zip(
        range(len(section.words), 0, -1), sorted(section.words, key=widths.__getitem__), strict=True
    ):
        if widths[at] > spare / n_left:
            widths[at] = max(spare // n_left, 10)
            wrapped[at] = widths[at] / _LATEX_WIDTH
        spare -= widths[at]
    return wrapped


def _in_words(cell: str, wraps: bool) -> str:
    if not wraps:
        return _escaped(cell)
    pieces = re.findall(r"[^\W_]+|.", _printable(cell))  # a name may have no space to break at
    return r"\raggedright " + r"\allowbreak{}".join(map(_escaped, pieces))


def _floating(section: TextTable, caption: str) -> str:
    wrapped = _wrapped_columns(section)

    def line(cells: list[str]) -> str:
        shown = (
            _in_words(cell, at in wrapped)
            if at in section.words
            else _escaped(cell).replace("-", "$-$")
            for at, cell in enumerate(cells)
        )
        return " & ".join(shown) + r" \tabularnewline"

    def alignment(at: int) -> str:
        if at in wrapped:
            return rf"p{{{wrapped[at]:.2f}\linewidth}}"
        return "l" if at in section.words else "r"

    lines = [
        r"\begin{table}[htbp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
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
