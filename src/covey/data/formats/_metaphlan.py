"""MetaPhlAn's profiles, merged or single, which list each organism again at every rank."""

import re
from collections.abc import Iterator
from dataclasses import replace

from covey._errors import CoveyError
from covey._findings import done
from covey.data._raw import Layout, RawTable, Row
from covey.data.formats._genes import transposed
from covey.data.formats._grid import read_grid
from covey.data.formats._text import TextFile, split

_RANKS = {"s": "species", "g": "genus", "f": "family", "o": "order", "c": "class", "p": "phylum"}
_LINEAGE = re.compile(r'"?[kd]__[^\t|]*\|p__.*\t')
_TAXON = re.compile(r"[a-z]__|UNKNOWN$|UNCLASSIFIED$|unclassified$")
_SINGLE = "relative_abundance"
_FACTS = ("ncbi_tax_id", "clade_taxid", "additional_species")


def is_metaphlan(head: list[str]) -> bool:
    return any(map(_LINEAGE.match, head))


def read_metaphlan(text: TextFile, layout: Layout) -> RawTable:
    """The species, or else the lowest rank that there is, since each rank repeats the others."""
    rows = [(line, cells) for line, cells in split(text, "\t") if len(cells) > 1]
    first = next(at for at, (_, cells) in enumerate(rows) if _TAXON.match(cells[0]))
    headers = [cells for _, cells in rows[:first] if not cells[1].lower().startswith("metaphlan")]
    if not headers and len(rows[first][1]) > 2:
        raise CoveyError("The MetaPhlAn table has no row of sample names. Merge it again.")
    header = headers[-1] if headers else ["", _SINGLE]
    if _SINGLE in header:
        samples = {header.index(_SINGLE): text.path.name.partition(".")[0]}
    else:
        samples = {at: own for at, own in enumerate(header) if at and own.lower() not in _FACTS}
    taxa = [(line, cells[0].rpartition("|")[2], cells) for line, cells in rows[first:]]
    starts = {name[:3] for _, name, _ in taxa}
    rank = next(rank for rank in _RANKS if f"{rank}__" in starts)

    def chosen() -> Iterator[Row]:
        yield 1, ["taxon", *samples.values()]
        for line, name, cells in taxa:
            if name.startswith(f"{rank}__"):
                yield line + (line == 1), [name, *(cells[at] for at in samples if at < len(cells))]

    grid = read_grid(chosen, len(taxa) + 1, replace(layout, header_row=1, transpose=True))
    table = transposed(grid, layout)
    table.kind = "proportions"
    words = f"Read as MetaPhlAn's output, at the rank of {_RANKS[rank]}. Other ranks were left out."
    table.findings.append(done("metaphlan", words))
    return table
