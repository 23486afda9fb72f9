"""Every member's vote on the rows held out from it.

The bootstrap of each (fold, slot) is fixed, so each (fold, slot, learner) is fitted once, and
the fitness of any chromosome is a sum over these votes.
"""

from collections.abc import Iterator
from itertools import groupby, product
from typing import Any, NamedTuple

import numpy as np

from covey.folds import InnerFold, InnerLoop, Split, fingerprint
from covey.models.estimators._pool import (
    Failures,
    Pool,
    Rows,
    Training,
    is_classic,
    seeded,
    try_member,
)

NO_VOTE = -1


class Bag(NamedTuple):
    """All that a worker needs to fit any member."""

    training: Training
    pool: Pool
    n_slots: int
    seed: int

    def bootstrap(self, rows: np.ndarray, slot: int, fold: int | None = None) -> Rows:
        """The sample of one slot, within an inner fold or else for the final ensemble."""
        rng = np.random.default_rng([self.seed, slot, 0 if fold is None else fold + 1])
        return Rows(self.training, rows[rng.integers(len(rows), size=len(rows))])

    def member_seed(self, slot: int) -> int:
        return (self.seed + slot) % 2**31


def held_out_votes(
    bag: Bag, splits: list[Split], store: Any, n_jobs: int | None, failures: Failures
) -> np.ndarray:
    """Votes of shape (n_slots, n_learners, n_rows), with the folds' test rows end to end."""
    training, members = bag.training, list(product(range(bag.n_slots), bag.pool))
    data = "bagging", training.sample, training.declared, training.groups, bag.seed
    with InnerLoop(splits).stored_in(store, *data) as loop:
        table = loop.run(_vote, bag, members, identities=_identities(bag, members), n_jobs=n_jobs)
    for fold, split in enumerate(splits):
        for (_, name), votes in zip(members, table, strict=True):
            if isinstance(votes[fold], str):
                failures.setdefault(name, votes[fold])
                votes[fold] = np.full(len(split.test), NO_VOTE, np.int8)
    return np.array([np.concatenate(own) for own in table]).reshape(bag.n_slots, len(bag.pool), -1)


def _identities(bag: Bag, members: list[tuple[int, str]]) -> Iterator[str | None]:
    # Other classifiers see what encoding drops: names, labels and types.
    only_classic = all(map(is_classic, bag.pool.values()))
    original = None if only_classic else fingerprint(bag.training.X, bag.training.y)
    for slot, name in members:
        seen = "encoded" if is_classic(bag.pool[name]) else original
        yield seen and fingerprint(seen, slot, seeded(bag.pool[name], bag.member_seed(slot)))


def _vote(bag: Bag, fold: InnerFold, members: list[tuple[int, str]]) -> list[np.ndarray | str]:
    """Each (slot, learner)'s votes, or the cause of its failure."""
    test = Rows(bag.training, fold.split.test)
    small = np.min_scalar_type(-len(bag.training.classes))
    results: list[np.ndarray | str] = []
    failures: Failures = {}
    for slot, in_slot in groupby(members, key=lambda member: member[0]):
        train = bag.bootstrap(fold.split.train, slot, fold.number)
        for _, name in in_slot:
            tried = try_member(name, bag.pool[name], bag.member_seed(slot), train, test, failures)
            results.append(tried[1].astype(small) if tried else failures[name])
    return results
