import numpy as np
import pandas as pd
import pytest

from stockboost.errors import StockboostError
from stockboost.evaluation.splitting import SplitPlan, blocks_of, split_rows
from stockboost.tables.dataset import Roles, make_dataset


def panel(days=12, target="y"):
    """Three rows a day of January, in no order."""
    dates = pd.date_range("2024-01-01", periods=days).repeat(3)
    frame = pd.DataFrame({"date": dates, "x": 0.5, target: np.resize(["a", "b"], len(dates))})
    return make_dataset(frame.sample(frac=1, random_state=0), target, Roles())


def days_of(dataset, **plan):
    """Each fold as the first and last day of its training rows, then of its test rows."""
    spans = []
    for fold in split_rows(dataset, SplitPlan(**plan), seed=0).folds:
        train, test = (dataset.dates.iloc[side].dt.day for side in fold)
        assert set(train.value_counts()) == set(test.value_counts()) == {3}
        spans.append((train.min(), train.max(), test.min(), test.max()))
    return spans


def undated(*counts):
    labels = np.repeat(list("abc")[: len(counts)], counts)
    return make_dataset(pd.DataFrame({"x": 0.5, "y": labels}), "y", Roles())


def test_a_dated_table_walks_forward_by_whole_dates():
    assert days_of(panel(), folds=3) == [(1, 3, 4, 6), (1, 6, 7, 9), (1, 9, 10, 12)]
    assert days_of(panel(), split="holdout") == [(1, 9, 10, 12)]


@pytest.mark.parametrize("gap", [None, 0, 1])
def test_a_labels_horizon_is_the_least_gap(gap):
    assert days_of(panel(target="up_next_3"), folds=2, gap=gap) == [(1, 3, 7, 9), (1, 6, 10, 12)]


def test_overlapping_labels_count_as_few_trials():
    assert blocks_of(panel(target="up_next_3"), np.arange(36)).independent_rows == 4
    assert blocks_of(panel(), np.arange(36)).independent_rows == 36


def test_rows_with_no_date_are_on_neither_side():
    frame = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=20), "x": 0.5, "y": ["a", "b"] * 10})
    dataset = make_dataset(frame.assign(date=frame.date.mask(frame.index == 4)), "y", Roles())
    for fold in split_rows(dataset, SplitPlan(), seed=0).folds:
        assert dataset.dates.iloc[np.concatenate(fold)].notna().all()


def test_shuffling_dated_rows_is_owned_up_to():
    assert "saw the future" in split_rows(panel(), SplitPlan("folds"), seed=0).caveat
    assert split_rows(panel(), SplitPlan(), seed=0).caveat is None


def test_folds_test_each_row_once_and_keep_the_class_shares():
    dataset = undated(50, 25, 5)
    folds = split_rows(dataset, SplitPlan(), seed=0).folds
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(80))
    for fold in folds:
        assert sorted(np.concatenate(fold)) == list(range(80))
        assert np.bincount(dataset.target[fold.test]).tolist() == [10, 5, 1]


def test_a_holdout_keeps_the_class_shares():
    dataset = undated(50, 30)
    [fold] = split_rows(dataset, SplitPlan(test_size=0.3).for_one_split(), seed=0).folds
    assert np.bincount(dataset.target[fold.test]).tolist() == [15, 9]


def test_too_few_rows_or_dates_are_refused():
    with pytest.raises(StockboostError, match="4 rows are too few for 5 folds"):
        split_rows(undated(2, 2), SplitPlan(folds=5), seed=0)
    with pytest.raises(
        StockboostError, match="12 dates are too few for 5 walk-forward folds with a gap of 9"
    ):
        split_rows(panel(), SplitPlan(folds=5, gap=9), seed=0)


def test_few_dates_give_fewer_folds():
    assert days_of(panel(days=3)) == [(1, 1, 2, 2), (1, 2, 3, 3)]
    assert days_of(panel(days=2), split="holdout") == [(1, 1, 2, 2)]


def visits(dated):
    """Forty people, seen twelve times each."""
    frame = pd.DataFrame({"who": np.tile(np.arange(40), 12), "x": 0.5, "y": np.resize(list("aab"), 480)})
    if dated:
        frame["date"] = pd.date_range("2024-01-01", periods=12).repeat(40)
    return make_dataset(frame, "y", Roles(group="who"))


@pytest.mark.parametrize("dated", [False, True])
@pytest.mark.parametrize("method", [None, "holdout", "folds"])
def test_no_group_is_on_both_sides(dated, method):
    dataset = visits(dated)
    for train, test in split_rows(dataset, SplitPlan(method), seed=0).folds:
        assert len(train) > len(test) > 0
        assert not set(dataset.groups[train]) & set(dataset.groups[test])
        if dated and method != "folds":
            assert dataset.dates.iloc[train].max() < dataset.dates.iloc[test].min()


def test_grouped_folds_test_each_row_once():
    assert sorted(split_rows(visits(False), SplitPlan(), seed=0).tested) == list(range(480))


def test_a_gap_reaches_the_splits_within_a_fit():
    dataset = SplitPlan(gap=7).applied_to(undated(20, 20))
    assert (dataset.horizon, dataset.times().tolist()) == (7, list(range(40)))
