import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import stockboost as sb
from stockboost.data.dated import read_dated
from stockboost.inputs.features import FeatureSettings
from stockboost.trading.extras import Extras, OwnFeatures
from stockboost.trading.features import compute_features
from tests.trading.markets import PRICES, ready, saved, wandering

DAILY, HOURLY = wandering(300, every="D"), wandering(72)


def seen(bars, dates, **columns):
    """What each bar sees of rows that are numbered from 0; -1 for none."""
    own = pd.DataFrame({"date": dates, "row": range(len(dates)), **columns})
    return sb.features(bars, indicators="none", features=own)["row"].fillna(-1).tolist()


def test_a_row_counts_from_its_own_dates_close_until_the_next_row():
    assert seen(DAILY[:6], ["2020-01-02", "2020-01-05"]) == [-1, 0, 0, 0, 1, 1]
    assert seen(DAILY[:6], ["2020-01-05", "2020-01-02"]) == [-1, 1, 1, 1, 0, 0]


@pytest.mark.parametrize("hour", ["", " 00:00", " 09:30"])
def test_a_daily_row_reaches_hourly_bars_only_on_the_next_day(hour):
    assert seen(HOURLY, [f"2020-01-0{day}{hour}" for day in (1, 2, 3)]) == [-1] * 24 + [0] * 24 + [1] * 24


@pytest.mark.parametrize(
    ("every", "rows"), [("h", [0, 1, 2, 3, 4]), ("30min", [1, 3, 5, 7, 9]), ("2h", [-1, -1, 0, 0, 1])]
)
def test_a_timed_row_counts_once_it_is_complete(every, rows):
    assert seen(HOURLY, pd.date_range("2020-01-01", periods=20, freq=every))[:5] == rows


def test_weekly_bars_never_see_a_row_after_their_own_date():
    assert seen(wandering(4, every="W-FRI"), DAILY["date"]) == [2, 9, 16, 23]


def test_learning_waits_for_the_first_row():
    own = OwnFeatures.from_table(read_dated(DAILY[["date"]][100:].assign(x=1)))
    assert compute_features(ready(DAILY), FeatureSettings(own_columns=("x",)), Extras(own)).warm_up == 100


def test_only_the_instruments_own_rows_count():
    assert seen(DAILY[:3], ["2020-01-01", "2020-01-01", "2020-01-03"], ticker=["KO", "acme", "KO"]) == [
        1,
        1,
        1,
    ]


def test_the_file_of_bars_can_hold_the_features_and_text_is_a_category(tmp_path):
    path = saved(DAILY.assign(mood=["calm", "wild", None] * 100, up_next_1=1), tmp_path / "bars.csv")
    table = sb.features(path, indicators="none", features=path)
    assert list(table) == ["date", "mood", "direction_next_1"]
    assert table["mood"].cat.codes[:3].tolist() == [0, 1, -1]


def test_another_instruments_returns_are_free_of_splits():
    other = wandering(300, seed=1, every="D", ticker="SPY")
    split = other.copy()
    split.loc[100:, PRICES] /= 2
    table = sb.features(DAILY[10:], with_=split, lags=2)
    assert_allclose(table["SPY_return_2"], other["close"].pct_change().shift()[10:])


def test_another_instrument_that_ends_early_has_no_later_returns(caplog):
    other = wandering(100, seed=1, every="D", ticker="SPY")
    assert sb.features(DAILY, with_=other)["SPY_return_1"].last_valid_index() == 101
    assert "The bars of SPY end on 2020-04-09" in caplog.text


def test_the_returns_of_shorter_bars_span_ours():
    other = wandering(72, seed=1, ticker="SPY")
    table = sb.features(HOURLY, indicators="none", with_=other, timeframe="4h", lags=1)
    assert_allclose(table["SPY_return_1"][1:], other["close"][3::4].pct_change()[1:])


@pytest.mark.parametrize(("bars", "every", "length"), [(HOURLY, "D", 24), (DAILY, "7D", 7)])
def test_a_longer_bars_return_counts_only_after_it_has_ended(bars, every, length):
    other = wandering(50, seed=1, every=every, ticker="SPY")
    returns = sb.features(bars, with_=other, lags=1)["SPY_return_1"]
    assert returns.first_valid_index() == 2 * length
    assert returns[2 * length] == pytest.approx(other["close"].pct_change()[1])


FUTURE = DAILY["close"].pct_change().shift(-1)


@pytest.mark.parametrize(
    ("column", "options", "is_named"),
    [
        (FUTURE, {}, True),
        (-np.sign(FUTURE), {"horizon": 5}, True),
        (DAILY["close"].pct_change(3).shift(-3), {"horizon": 3, "label": "return"}, True),
        (DAILY["close"].shift(-1), {}, True),
        (np.where(FUTURE > 0, "good", "bad"), {}, True),
        (FUTURE + np.random.default_rng(0).normal(0, 2 * FUTURE.std(), 300), {}, False),
        (DAILY["close"].pct_change(), {}, False),
    ],
)
def test_a_column_that_gives_the_future_away_is_named(column, options, is_named, caplog):
    sb.features(DAILY, features=DAILY[["date"]].assign(hunch=column), **options)
    assert ("hunch of --features gives the label away" in caplog.text) == is_named


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"date": ["2020-01-02"] * 2, "x": [1, 2]}, "has the date of an earlier row, but other values"),
        ({"date": ["2020-01-02"], "adx": [1]}, "has a column 'adx'"),
        ({"date": ["2020-01-02"]}, "has no features"),
        ({"date": ["2030-01-02"], "x": [1]}, "Give dates that overlap"),
        ({"date": ["2020-01-02"], "ticker": ["KO"], "x": [1]}, r"\(ticker ACME\) has no rows"),
    ],
)
def test_unusable_features_are_refused(own, message):
    with pytest.raises(sb.StockboostError, match=message):
        sb.features(DAILY, features=pd.DataFrame(own))


@pytest.mark.parametrize(
    ("needs", "option"), [({"own_columns": ("x",)}, "--features"), ({"others": ("SPY",)}, "--with")]
)
def test_a_saved_strategy_asks_for_what_it_learnt_from(needs, option):
    with pytest.raises(sb.StockboostError, match=option):
        compute_features(ready(DAILY), FeatureSettings(**needs))
