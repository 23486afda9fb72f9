import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold

from covey import CoveyError, CoveyWarning
from covey.folds._splits import fixed_seed, make_splits, stratified_sample


@pytest.mark.parametrize("seed", range(10))
def test_folds_partition_the_rows_and_balance_each_class(seed):
    labels = np.random.default_rng(seed).choice(3, 97, p=[0.7, 0.26, 0.04])
    splits = make_splits(10, labels, None, seed)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(97))
    assert all(len(np.union1d(*split)) == 97 == sum(map(len, split)) for split in splits)
    counts = np.array([np.bincount(labels[test], minlength=3) for _, test in splits])
    assert np.ptp(counts, axis=0).max() <= 1


@pytest.mark.parametrize("seed", range(10))
def test_groups_stay_whole_and_spread_their_classes(seed):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(30), rng.integers(1, 9, 30))
    labels = (groups < 6).astype(int)
    splits = make_splits(5, labels, groups, seed, n_repeats=2)
    assert np.bincount(np.hstack([test for _, test in splits])).tolist() == [2] * len(groups)
    for train, test in splits:
        assert not set(groups[train]) & set(groups[test])
        assert set(labels[test]) == {0, 1}


def test_repeats_and_seeds_differ():
    labels = np.arange(40) % 2
    first = make_splits(4, labels, None, 0, n_repeats=2)
    assert set(first[0].test) != set(first[4].test)
    assert set(first[0].test) != set(make_splits(4, labels, None, 1)[0].test)


def test_too_few_groups_lower_the_folds_and_say_so():
    with pytest.warns(CoveyWarning, match="Using 4 folds, not 10: there are only 4 groups"):
        splits = make_splits(10, np.arange(40) % 2, np.arange(40) // 10, 0, announce=True)
    assert len(splits) == 4


def test_one_group_cannot_be_split_and_the_error_says_how_many_it_takes():
    with pytest.raises(CoveyError, match=r"at least 3\. .*--site"):
        make_splits(10, np.arange(40) % 2, np.zeros(40, int), 0)


def test_own_splits_that_leak_are_refused():
    labels, groups = np.arange(12) % 2, np.arange(12) % 4
    assert len(make_splits(GroupKFold(4), labels, groups, 0, given=(labels, labels, groups))) == 4
    with pytest.raises(CoveyError, match="has a group in both"):
        make_splits(KFold(3), labels, groups, 0, given=(labels, labels, None))
    with pytest.raises(CoveyError, match="has a row in both"):
        make_splits([([0, 1, 2], [2, 3])], labels, None, 0)


@pytest.mark.parametrize(
    ("cv", "message"),
    [("five", "cv must be"), (iter([]), "read only once"), ([([0], [99])], "not among these 12")],
)
def test_splits_that_are_none_are_refused(cv, message):
    with pytest.raises(CoveyError, match=message):
        make_splits(cv, np.arange(12) % 2, None, 0)


@pytest.mark.parametrize("generator", [np.random.default_rng, np.random.RandomState])
def test_a_generator_gives_one_seed(generator):
    assert fixed_seed(generator(1)) == fixed_seed(generator(1)) != fixed_seed(generator(2))


def test_a_sample_keeps_proportions_and_rare_classes():
    labels = np.repeat([0, 1, 2], [799, 200, 1])
    assert np.bincount(labels[stratified_sample(np.arange(1000), labels, 51, 0)]).tolist() == [
        40,
        10,
        1,
    ]


def test_folds_are_capped_at_the_groups_of_the_rarest_class():
    groups = np.repeat(np.arange(30), 3)
    labels = (groups < 4).astype(int)
    with pytest.warns(CoveyWarning, match="Using 4 folds, not 10: there are only 4 groups with"):
        splits = make_splits(10, labels, groups, 0, announce=True)
    assert [set(labels[test]) for _, test in splits] == [{0, 1}] * 4


def test_repeats_differ_though_all_groups_differ_in_size():
    groups = np.repeat(np.arange(16), np.arange(1, 17))
    splits = make_splits(4, groups % 2, groups, 0, n_repeats=3)
    partitions = {frozenset(tuple(test) for _, test in splits[at : at + 4]) for at in (0, 4, 8)}
    assert len(partitions) == 3
    assert max(len(test) for _, test in splits) < 1.5 * len(groups) / 4
