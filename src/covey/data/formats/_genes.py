"""Expression matrices, which have genes in rows: plain ones, GEO series matrices, GCT and CLS."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, takewhile

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Finding, done, note
from covey.data import _limits
from covey.data._raw import Layout, RawTable, Row
from covey.data._wording import counted, folded, listing
from covey.data.columns._cells import WrittenColumn
from covey.data.columns._roles import written
from covey.data.formats._grid import read_grid
from covey.data.formats._text import TextFile, split

# What counting programs write about each gene, beside the samples.
_GENE_FACTS = {"chr", "start", "end", "strand", "length", "gene_length", "entrez_gene_id"}
_GENE_FACTS |= {"entrezid", "entrez_id", "effective_length", "width"}
# What spreadsheets make of FEB1, MARCH1, APR3, SEPT2, OCT4, NOV1 and DEC1, in several languages.
_MONTH = r"(?:feb|f[ée]v|m[aä]r|mrz|mrt|a[pbv]r|sep|set|o[ck]t|ott|out|nov|d[ée][cz]|dic)[a-z]{0,6}"
_DATE_AS_NAME = re.compile(
    rf"^(?:\d\d?[-./ ]+{_MONTH}\.?(?:[- ]\d{{2,4}})?|(?:Mar|Sept?|Oct|Dec)-\d\d|"
    r"\d{4}-\d\d-\d\d(?:[ T]00:00:00)?|\d\d?[/.]\d\d?[/.]\d{4}|(?:3[6-9]|4[0-7])\d{3})"
    r"(?=(?:\.\d+)?$)",
    re.IGNORECASE | re.MULTILINE,
)
_SYMBOL = re.compile(r"[A-Z][A-Za-z0-9.-]{1,14}")


def row_names(table: RawTable) -> tuple[np.ndarray, list[int]]:
    """The names at the start of the rows, and the positions of the columns after them."""
    positions = table.positions
    if table.ids is not None:
        return table.ids.to_numpy(object), positions
    return table.spelled(positions[:1])[positions[0]], positions[1:]


def transposed(table: RawTable, layout: Layout, n_facts: int = 0) -> RawTable:
    """Swap rows and columns, leaving out the `n_facts` and any other columns about the genes."""
    genes, positions = row_names(table)
    samples, facts = [], []
    is_worded = np.zeros(len(table), bool)  # rows such as the labels, or with a stray cell
    for position in positions[n_facts:]:
        has_words = position in table.texts or position in table.typed
        column = written(table, position, layout.missing) if has_words else None
        if (column and _describes_genes(column)) or folded(table.names[position]) in _GENE_FACTS:
            facts.append(table.names[position])
            continue
        samples.append(position)
        if column:
            is_worded |= column.is_word
            column.check_mark()
            table.numbers[:, position] = column.numbers
    if not samples:
        raise CoveyError(
            "With genes in rows, each column after the first must hold one sample's numbers, and "
            "none does. If the rows are samples, leave out --transpose."
        )
    if repeated := [table.names[at] for at in samples if table.names[at] in table.repeated]:
        raise CoveyError(f"Several samples are named {listing(repeated)}. Give each its own name.")
    _limits.check_shape(len(samples), len(genes))
    cells = table.spelled(samples) if is_worded.any() else {}
    findings = table.findings.copy()
    if facts:
        text = (
            f"Left out as describing genes, not samples: {listing(facts)}. If one is a sample, "
            "rename it or correct its cells."
        )
        findings.append(done("gene-facts", text, columns=facts))
    return RawTable(
        [name or f"row {line}" for name, line in zip(genes, table.lines, strict=True)],
        table.numbers.take(samples, axis=1).T,
        range(1, len(samples) + 1),
        texts={
            int(row): np.array([cells[at][row] for at in samples], object)
            for row in np.flatnonzero(is_worded)
        },
        decimal=table.decimal,
        ids=pd.Series([table.names[at] for at in samples], name="id"),
        transposed=True,
        findings=findings,
    )


def _describes_genes(column: WrittenColumn) -> bool:
    return column.is_word.sum() > np.count_nonzero(~np.isnan(column.numbers))


def names_as_dates(table: RawTable) -> list[str]:
    """The names that are dates, or a spreadsheet's numbers for them, among those of genes."""
    # The usual name, which starts with a letter and has no hyphen, is not worth a search.
    odd = [name for name in table.names if name < "A" or "-" in name]
    dates = [date for date in _DATE_AS_NAME.findall("\n".join(odd)) if _may_have_been_gene(date)]
    if not dates or len(dates) > len(table.names) / 2:
        return []
    others = [name for name in table.names[:1000] if not name[:1].isdigit()]
    symbols = [name for name in others if _SYMBOL.fullmatch(name)]
    if not table.transposed:  # "Age" and "BMI" have the shape of a symbol too
        symbols = [name for name in symbols if name.isupper() or len(table.names) > 200]
        if not any(name[-1].isdigit() for name in symbols):
            return []
    return dates if len(symbols) > max(len(others), min(len(table.names), 1000) / 2) / 2 else []


def _may_have_been_gene(date: str) -> bool:
    if not date.isdecimal():
        return True
    day = pd.Timestamp("1899-12-30") + pd.Timedelta(days=int(date))  # Excel counts from there
    return day.month in (3, 9, 10, 12) and day.day <= 15


def date_findings(table: RawTable) -> list[Finding]:
    if not (dates := names_as_dates(table)):
        return []
    text = (
        f"A spreadsheet seems to have turned {counted(len(dates), 'gene name')} into dates: "
        f"{listing(dict.fromkeys(dates))}, as it does to MARCH1 and SEPT2. The values are used, "
        "but will not match those genes in another file. Go back to the file as it was before."
    )
    return [note("genes-as-dates", text, columns=dates)]


def annotations(columns: dict[str, list[str]], n_rows: int) -> RawTable:
    texts = {at: np.array(cells, object) for at, cells in enumerate(columns.values())}
    return RawTable(list(columns), np.empty((n_rows, len(texts))), range(1, n_rows + 1), texts)


def is_geo(head: list[str]) -> bool:
    return head[0].lstrip('"').startswith(("!Series_", "!Sample_", "!series_matrix_table_begin"))


def read_geo(text: TextFile, layout: Layout) -> RawTable:
    described, begin = [], 0
    for number, line in enumerate(text, 1):
        if line.lstrip('"').startswith("!Sample_"):
            described.append([cell.strip() for cell in next(split([line], "\t", number))[1]])
        elif line.startswith("!series_matrix_table_begin"):
            begin = number
        elif line.startswith("!series_matrix_table_end"):
            break
    else:
        begin = 0
    if not begin:
        raise CoveyError(
            "The GEO file lacks the beginning or the end of its table, so it was cut short. "
            "Download it again."
        )
    if number - begin < 3:
        raise CoveyError(
            "The GEO file has no expression values, as is usual for sequencing. Download the "
            "series' supplementary count matrix, and give it a sample sheet with --labels."
        )

    def rows() -> Iterator[Row]:
        lines = takewhile(lambda line: not line.startswith("!series_"), islice(text, begin, None))
        return split(lines, "\t", begin + 1)

    grid = read_grid(
        rows, number - begin, replace(layout, header_row=begin + 1, decimal=".", transpose=True)
    )
    table = transposed(grid, layout)
    assert table.ids is not None
    table.annotations = _characteristics(described, table.ids.tolist())
    return table


def _characteristics(described: list[list[str]], samples: list[str]) -> RawTable:
    """Each 'key: value' by its key, since samples need not list them on the same line."""
    accessions = next((cells[1:] for cells in described if "geo_accession" in cells[0]), samples)
    fields: dict[str, dict[str, str]] = {}
    facts: dict[str, dict[str, dict[str, str]]] = {}  # by key, channel and sample
    n_seen: Counter[tuple[str, ...]] = Counter()
    for name, *cells in described:
        name = name.removeprefix("!Sample_")
        # A value without a key is known only by its line.
        n_seen[name,] += any(cell and ":" not in cell for cell in cells)
        for accession, cell in zip(accessions, cells, strict=False):
            if name.startswith("characteristics") and cell:
                key, colon, value = map(str.strip, cell.partition(":"))
                n_seen[name, key, accession] += 1
                count = n_seen[name, key, accession] if colon else n_seen[name,]
                key, value = (key, value) if colon else (name, cell)
                key = key if count == 1 else f"{key}.{count - 1}"
                facts.setdefault(key, {}).setdefault(name[-3:], {})[accession] = value
            elif name.startswith(("title", "source_name", "description")):
                fields.setdefault(name, {}).setdefault(accession, cell)

    def in_order(values: dict[str, str]) -> list[str]:
        return [values.get(sample, "") for sample in samples]

    columns = {name: in_order(values) for name, values in fields.items()}
    for key, channels in facts.items():
        both = {channel: in_order(values) for channel, values in channels.items()}
        if own := _of_the_samples(list(both.values())):
            columns[key] = own
        else:
            columns |= {f"{key}:{channel}": cells for channel, cells in both.items()}
    return annotations(columns, len(samples))


def _of_the_samples(channels: list[list[str]]) -> list[str] | None:
    """Of an array's channels, what is not said of a common reference. None if that is in doubt."""
    first, second = channels[0], channels[-1]
    pairs = list(zip(first, second, strict=True))
    if all(a == b or not (a and b) for a, b in pairs):
        return [a or b for a, b in pairs]
    if len(set(second) - {""}) < 2:
        return first
    if len(set(first) - {""}) < 2:
        return second
    # Where the dyes were swapped, the reference is now in one channel and now in the other.
    on_every_array = set.intersection(*map(set, pairs))
    if len(on_every_array) == 1:
        return [b if a in on_every_array else a for a, b in pairs]
    return None


def is_gct(head: list[str]) -> bool:
    return head[0].split()[:1] in (["#1.2"], ["#1.3"])


def read_gct(text: TextFile, layout: Layout) -> RawTable:
    sizes = "".join(islice(text, 1, 2)).split()
    if len(sizes) not in (2, 4) or not all(size.isdecimal() and len(size) < 10 for size in sizes):
        raise CoveyError("Line 2 of a GCT file must give the numbers of genes and of samples.")
    n_genes, n_samples, n_facts, n_described = [*map(int, sizes), 1, 0][:4]

    def rows() -> Iterator[Row]:
        return split(islice(text, 2, None), "\t", 3)

    def gene_rows() -> Iterator[Row]:
        return (row for row in rows() if not 3 < row[0] <= 3 + n_described)

    grid = read_grid(gene_rows, text.n_lines - 2, replace(layout, header_row=3, transpose=True))
    table = transposed(grid, layout, n_facts)
    described = {
        cells[0]: [cell.strip() for cell in cells[1 + n_facts :]][:n_samples]
        for _, cells in islice(rows(), 1, 1 + n_described)
    }
    widths = {len(table), *map(len, described.values())}
    if widths != {n_samples} or len(table.names) != n_genes:
        raise CoveyError(
            f"The GCT file announces {counted(n_genes, 'gene')} and {counted(n_samples, 'sample')}"
            f", but has {len(table.names):,} and {min(widths):,}. If it is whole, correct line 2."
        )
    if described:
        table.annotations = annotations(described, n_samples)
    return table


def read_cls(text: TextFile, table: RawTable) -> RawTable:
    """The labels of a CLS file. The format has no ids: it follows the order of the samples."""
    lines = list(islice(filter(str.strip, text), 4))
    if len(lines) != 3 or not lines[1].startswith("#") or lines[0].startswith("#"):
        raise CoveyError(
            f"{text.path} is not a CLS file of classes, which has three lines: the numbers of "
            "samples and of classes, '#' with the class names, and the labels."
        )
    names, labels = lines[1][1:].split(), lines[2].split()
    if len(labels) != len(table):
        raise CoveyError(
            f"{text.path} has {counted(len(labels), 'label')}, but the data has "
            f"{counted(len(table), 'sample')}. Give the CLS file that belongs to it."
        )
    name_of = {str(code): name for code, name in enumerate(names)}
    if not set(labels) <= set(names) and set(labels) <= set(name_of):
        if labels[0] != "0":
            words = (
                f"The CLS codes 0, 1, ... were read as {listing(names)}. GSEA would give the first "
                "name to the first sample instead; if that is meant, write names on line 3."
            )
            table.findings.append(note("cls-codes", words))
        labels = [name_of[label] for label in labels]
    return annotations({"class": labels}, len(labels))
