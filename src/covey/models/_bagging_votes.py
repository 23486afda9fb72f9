"""Every member's vote on the rows held out from it.

The bootstrap of each (fold, slot) is fixed, so each (fold, slot, learner) is fitted once, and
the fitness of any chromosome is a sum over these votes.
"""

from typing import Any, NamedTuple

import numpy as np

from covey.folds import Memo, Results, Split, fingerprint, map_units, open_store
from covey.models._pool import Failures, Pool, Rows, Training, is_classic, seeded, try_member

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


class _BagFold(NamedTuple):
    number: int
    split: Split
    memo: Memo
    keys: dict[tuple[int, str], str]


def held_out_votes(
    bag: Bag, splits: list[Split], store: Any, n_jobs: int | None, failures: Failures
) -> np.ndarray:
    """Votes of shape (n_slots, n_learners, n_rows), with the folds' test rows end to end."""
    data, members = (None, {}) if store is None else _identities(bag)
    scopes = [data and fingerprint(data, number, split) for number, split in enumerate(splits)]
    by_fold = {}
    with open_store(store) as opened:
        folds = []
        for number, (split, scope) in enumerate(zip(splits, scopes, strict=True)):
            keys = {member: f"{scope}{identity}" for member, identity in members.items()}
            folds.append(_BagFold(number, split, opened.memo(scope), keys if scope else {}))
        for number, result in map_units(_vote_on_fold, bag, folds, n_jobs=n_jobs):
            opened.commit(scopes[number], result[1])
            by_fold[number] = result
    for number in sorted(by_fold, reverse=True):
        failures.update(by_fold[number][2])
    return np.concatenate([by_fold[number][0] for number in sorted(by_fold)], axis=2)


def _identities(bag: Bag) -> tuple[str | None, dict[tuple[int, str], str]]:
    """Fingerprints of the data, and of each (slot, learner) that can be identified."""
    training, sample = bag.training, bag.training.sample
    data = fingerprint("bagging", sample, training.declared, training.groups, bag.seed)
    members = {}
    # Other classifiers see what encoding drops: names, labels and types.
    only_classic = all(map(is_classic, bag.pool.values()))
    original = None if only_classic else fingerprint(training.X, training.y)
    for name, estimator in bag.pool.items():
        seen = "encoded" if is_classic(estimator) else original
        for slot in range(bag.n_slots):
            identity = seen and fingerprint(seen, slot, seeded(estimator, bag.member_seed(slot)))
            if identity:
                members[slot, name] = identity
    return data, members


def _vote_on_fold(bag: Bag, fold: _BagFold) -> tuple[np.ndarray, Results, Failures]:
    test = Rows(bag.training, fold.split.test)
    small = np.min_scalar_type(-len(bag.training.classes))
    votes = np.full((bag.n_slots, len(bag.pool), len(fold.split.test)), NO_VOTE, small)
    failures: Failures = {}
    for slot in range(bag.n_slots):
        train = bag.bootstrap(fold.split.train, slot, fold.number)
        for position, (name, estimator) in enumerate(bag.pool.items()):
            key = fold.keys.get((slot, name))
            stored = fold.memo.get(key)
            if stored is not None:
                votes[slot, position] = stored
            elif tried := try_member(name, estimator, bag.member_seed(slot), train, test, failures):
                votes[slot, position] = tried[1]
                fold.memo.put(key, votes[slot, position])
    return votes, fold.memo.added, failures
