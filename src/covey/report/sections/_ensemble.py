"""The section on an ensemble: its parts, how each does alone, and how alike they are."""

import numpy as np

from covey.report._account import Account
from covey.report._contents import Cell, Row, Section, Table
from covey.report._words import capitalised, range_words, spaced


def ensemble_section(account: Account) -> Section | None:
    records = account.details.records
    if any(record.weights for record in records):
        words, parts = account.blend_parts()
        lead = spaced("The model is a weighted mean of its parts' predictions.", words)
        tables: Row = [_weights(account), *parts]
    else:
        lead, tables = account.vote_parts()
    if not lead:
        return None
    return Section("ensemble", "The ensemble", lead, [tables], place="supplement")


def _weights(account: Account) -> Table:
    weights = [record.weights for record in account.details.records]
    final = account.details.final and account.details.final.weights
    rows: list[list[Cell | str]] = []
    for name in dict.fromkeys(name for own in weights for name in own):
        shares = [own.get(name, 0.0) for own in weights]
        share = final.get(name, 0.0) if final else float(np.mean(shares))
        noun = account.family(name).noun
        words = name if noun == name else capitalised(noun)
        rows.append([words, Cell(f"{share:.1%}", bar=share), range_words(shares, ".1%")])
    header = ["Part", "Final weight" if final else "Mean weight", f"In the {len(weights)} folds"]
    note = "Each fit set its weights by its own inner predictions."
    return Table("Composition of the blend", header, rows, note)
