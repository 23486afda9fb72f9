"""The tables of MaxQuant and DIA-NN, which hold much besides each sample's intensities."""

import re

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Finding, done
from covey.data._raw import RawTable
from covey.data._wording import counted, quoted
from covey.data.columns._roles import written

_MOST_ACCESSIONS = 3
# Of each list, the first that a table has is used.
_MAXQUANT_IDS = ("Sequence", "Majority protein IDs", "Protein IDs")
_MAXQUANT_QUANTITIES = ("LFQ intensity", "Reporter intensity corrected", "Intensity", "iBAQ")
_MAXQUANT_FLAGS = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site")
_DIANN_IDS = ("Precursor.Id", "Protein.Group", "Genes")
_DIANN_QUANTITIES = ("PG.MaxLFQ", "PG.Normalised", "PG.Quantity")
_DIANN_Q_VALUES = {"Q.Value": 0.01, "PG.Q.Value": 0.05, "Global.PG.Q.Value": 0.01}
_DIANN_FACTS = re.compile(
    r"(?:Protein|Precursor|N|First\.Protein)\.[A-Z][\w.]+|(?:Stripped|Modified)\.Sequence|Genes|"
    r"Proteotypic"
)


def as_proteomics(table: RawTable) -> RawTable | None:
    """With a sample in each row; or None, if neither program wrote the table."""
    names = set(table.names)
    if table.transposed:
        return None
    if names.intersection(_MAXQUANT_IDS[1:]) or {"Sequence", "Proteins"} <= names:
        return _maxquant(table)
    if {"Run", "Protein.Group"} <= names:
        return _diann_report(table)
    is_genes = table.names[0] == "Genes" and "N.Sequences" in names
    return _diann_matrix(table) if is_genes or "Protein.Group" in names else None


def _maxquant(table: RawTable) -> RawTable | None:
    for quantity in _MAXQUANT_QUANTITIES:
        samples = {
            name.removeprefix(f"{quantity} "): at
            for at, name in enumerate(table.names)
            if name.startswith(f"{quantity} ") and name != "iBAQ peptides"
        }
        if samples:
            break
    else:
        return None
    features = _cells(table, _MAXQUANT_IDS)
    is_false = np.array([name.startswith(("REV__", "CON__")) for name in features])
    for flag in set(_MAXQUANT_FLAGS).intersection(table.names):
        is_false |= _cells(table, (flag,)) == "+"
    text = (
        f"Read as MaxQuant's output, by the columns {quoted(quantity)}. Left out as decoys, "
        f"contaminants or only identified by site: {counted(is_false.sum(), 'row')}."
    )
    numbers = _numbers(table, list(samples.values()))
    rows = ~is_false & ~np.isnan(numbers).all(axis=1)  # a spreadsheet breaks a long row in two
    genes = _cells(table, ("Gene names",))[rows]
    return _matrix(numbers[rows].T, list(samples), features[rows], genes, done("maxquant", text))


def _diann_matrix(table: RawTable) -> RawTable | None:
    samples = [at for at in table.positions if not _DIANN_FACTS.fullmatch(table.names[at])]
    if not samples:
        return None
    names, finding = [table.names[at] for at in samples], done("dia-nn", "Read as DIA-NN's matrix.")
    features, genes = _cells(table, _DIANN_IDS), _cells(table, ("Genes",))
    return _matrix(_numbers(table, samples).T, names, features, genes, finding)


def _diann_report(table: RawTable) -> RawTable:
    """The main report has a row for each precursor in each run, which repeats its protein's."""
    quantity = next((name for name in _DIANN_QUANTITIES if name in table.names), None)
    if quantity is None:
        raise CoveyError("DIA-NN's report has no column PG.MaxLFQ. Give report.pg_matrix.tsv.")
    values = _numbers(table, [table.names.index(quantity)])[:, 0]
    is_sure = values > 0
    for name in _DIANN_Q_VALUES.keys() & set(table.names):
        is_sure &= _numbers(table, [table.names.index(name)])[:, 0] <= _DIANN_Q_VALUES[name]
    runs, samples = pd.factorize(_cells(table, ("Run",)))
    groups, features = pd.factorize(_cells(table, ("Protein.Group",))[is_sure])
    numbers, genes = np.full((len(samples), len(features)), np.nan), np.empty(len(features), object)
    numbers[runs[is_sure], groups] = values[is_sure]
    genes[groups] = _cells(table, ("Genes",))[is_sure]
    text = (
        f"Read as DIA-NN's main report, by {quoted(quantity)}, at a false discovery rate of 1% for "
        "precursors and for protein groups overall, and 5% for those in each run."
    )
    return _matrix(numbers, list(samples), features, genes, done("dia-nn", text))


def _cells(table: RawTable, names: tuple[str, ...]) -> np.ndarray:
    """Those of the first of these columns that the table has, or else blanks."""
    at = next((table.names.index(name) for name in names if name in table.names), None)
    return np.full(len(table), "", object) if at is None else table.spelled([at])[at]


def _numbers(table: RawTable, positions: list[int]) -> np.ndarray:
    for at in {*table.texts, *table.typed}.intersection(positions):
        table.numbers[:, at] = written(table, at, ()).to_numbers()
    return table.numbers.take(positions, axis=1)


def _matrix(
    numbers: np.ndarray, samples: list[str], features: np.ndarray, genes: np.ndarray, how: Finding
) -> RawTable:
    # A group may list hundreds of accessions, and its first few tell it from the others.
    names = [";".join(name.split(";")[:_MOST_ACCESSIONS]) for name in features]
    table = RawTable(
        [name or f"row {at + 1}" for at, name in enumerate(names)],
        np.ascontiguousarray(numbers),
        range(1, len(samples) + 1),
        decimal=".",
        ids=pd.Series(samples, name="id"),
        transposed=True,
        kind="intensities",
        findings=[how],
    )
    table.variables = {
        name: {"label": f"{gene.partition(';')[0]} ({name.partition(';')[0]})"}
        for name, gene in zip(table.names, genes, strict=True)
        if gene and gene != name
    }
    return table
