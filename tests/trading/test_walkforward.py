import numpy as np
import pandas as pd
import pytest

from stockboost.errors import StockboostError
from stockboost.learners.recipe import Recipe
from stockboost.tables.dataset import Dataset
from stockboost.trading.walkforward import Schedule, fit_latest, walk_forward

LDA = Recipe("lda")


def rows(days, tickers=1, horizon=1, classes=("down", "up")):
    """A dataset whose one feature gives the label away, and the date at which each label ends."""
    dates = pd.date_range("2000-01-01", periods=days, name="date").repeat(tickers).to_series()
    target = np.arange(len(dates)) % 2
    frame = pd.DataFrame({"x": target + np.random.default_rng(0).normal(0, 0.01, len(dates))})
    ends = (dates + pd.Timedelta(days=horizon)).where(lambda end: end <= dates.max())
    return Dataset(frame, "y", target, classes, dates), ends.to_numpy(copy=True)


def blocks(schedule, days, **keywords):
    refits = walk_forward(*rows(days, **keywords), LDA, schedule).refits
    return [(refit.training_rows, refit.rows.start, refit.rows.stop) for refit in refits]


def test_a_model_is_replaced_when_the_history_has_grown_by_half_or_after_a_year():
    assert [start for _, start, _ in blocks(Schedule(), 1700)] == [251, 376, 564, 846, 1210, 1574]


def test_a_model_is_replaced_after_half_its_window():
    assert blocks(Schedule(window=100), 360) == [(100, 251, 301), (100, 301, 351), (100, 351, 360)]


def test_refitting_every_so_many_dates_or_so_many_times():
    assert blocks(Schedule(20, refit_every=30), 80, horizon=5) == [(20, 25, 55), (50, 55, 80)]
    assert blocks(Schedule(20, folds=2), 90) == [(29, 30, 60), (59, 60, 90)]


def test_many_tickers_are_counted_by_date():
    assert blocks(Schedule(20, window=10, refit_every=30), 60, tickers=3) == [(30, 63, 153), (30, 153, 180)]


def test_a_row_is_learnt_from_only_once_its_own_label_has_ended():
    dataset, ends = rows(60)
    ends[5] = dataset.dates.iloc[41]
    refits = walk_forward(dataset, ends, LDA, Schedule(20, refit_every=1)).refits
    by_start = {refit.rows.start: refit.training_rows for refit in refits}
    assert (min(by_start), by_start[41], by_start[42]) == (22, 39, 41)
    assert fit_latest(dataset, ends, LDA).training.rows == 59


def test_a_class_that_training_lacked_keeps_its_place():
    dataset, ends = rows(60, classes=("buy", "hold", "sell"))
    dataset.target[:] *= 2
    forecast = walk_forward(dataset, ends, LDA, Schedule(20))
    assert forecast.predicted[21:].tolist() == dataset.target[21:].tolist()
    assert (forecast.probabilities[21:, 1] == 0).all()
    assert np.isnan(forecast.predicted[:21]).all()


def test_a_fold_with_nothing_to_learn_predicts_nothing():
    dataset, ends = rows(60)
    dataset.target[:25] = 0
    forecast = walk_forward(dataset, ends, LDA, Schedule(20, refit_every=20))
    assert [bool(refit.idle) for refit in forecast.refits] == [True, False]
    assert np.isnan(forecast.predicted).sum() == 41


def test_too_few_dates_are_refused():
    assert blocks(Schedule(), 253) == [(250, 251, 253)]
    with pytest.raises(StockboostError, match="too few bars"):
        blocks(Schedule(), 252)
