import numpy as np

from stockboost.learners.base import Examples
from stockboost.learners.holdout import holdouts

FEATURES = np.zeros((100, 1))


def test_folds_take_turns_and_share_out_each_class():
    target = np.repeat([0, 1, 2], [89, 10, 1])
    splits = holdouts(Examples(FEATURES, target, 3), count=5, fraction=0.2, seed=0)
    assert sorted(np.concatenate([split.held_out for split in splits])) == list(range(99))
    for train, held_out in splits:
        assert (target[held_out] == 1).sum() == 2
        assert sorted([*train, *held_out]) == list(range(100))


def test_groups_stay_whole():
    groups = np.arange(100) % 17
    for train, held_out in holdouts(Examples(FEATURES, np.zeros(100), 0, groups=groups), 7, 0.25, seed=0):
        assert not set(groups[train]) & set(groups[held_out])


def test_the_latest_dates_are_held_out_after_a_gap():
    times = np.arange(100) // 2
    ((train, held_out),) = holdouts(
        Examples(FEATURES, np.zeros(100), 0, times=times, horizon=3), 1, 0.2, seed=0
    )
    assert (times[train].max(), times[held_out].min(), len(held_out)) == (36, 40, 20)


def test_one_group_cannot_be_split():
    assert holdouts(Examples(FEATURES, np.zeros(100), 0, groups=np.zeros(100, int)), 3, 0.2, seed=0) == []
