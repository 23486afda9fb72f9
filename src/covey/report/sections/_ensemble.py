"""The section on an ensemble: its parts, how each does alone, and how alike they are."""

import math

import numpy as np

from covey.report._account import Account
from covey.report._contents import Cell, Section, Table
from covey.report._words import capitalised, number, range_words, spaced
from covey.results import Ensemble


def ensemble_section(account: Account) -> Section | None:
    records = account.details.records
    if any(record.weights for record in records):
        words, parts = account.blend_parts()
        lead = spaced("The model is a weighted mean of its parts' predictions.", words)
        tables = [_weights(account), *parts]
    elif ensembles := [record.ensemble for record in records if record.ensemble]:
        lead, tables = _vote_words(ensembles), [_members(account, ensembles)]
    else:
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


def _vote_words(ensembles: list[Ensemble]) -> str:
    sizes = range_words([sum(own.composition.values()) for own in ensembles], "d")
    text = f"The model is a vote. In the outer folds its number of members was {sizes}."
    if qs := [own.q_statistic for own in ensembles if not math.isnan(own.q_statistic)]:
        rows_used = "inner folds" if "best_fitness" in ensembles[0].history else "training rows"
        text += (
            f" Their mean pairwise Q statistic, on the {rows_used}, averaged "
            f"{number(float(np.mean(qs)), '.2f')}. Q is 1 if they err on the same rows and 0 if "
            "independently."
        )
    return text


def _members(account: Account, ensembles: list[Ensemble]) -> Table:
    final = account.details.final and account.details.final.ensemble
    names = dict.fromkeys(name for own in [*ensembles, final] if own for name in own.composition)
    means = {n: float(np.mean([own.composition.get(n, 0) for own in ensembles])) for n in names}
    rows: list[list[Cell | str]] = [
        [
            name,
            *([str(final.composition.get(name, 0))] if final else []),
            Cell(f"{means[name]:.1f}", bar=means[name] / max(means.values())),
        ]
        for name in sorted(means, key=lambda name: -means[name])
    ]
    header = ["Learner", *(["Final model"] if final else []), f"Mean of {len(ensembles)} folds"]
    return Table("Members of each kind", header, rows)
