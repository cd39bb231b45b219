import pytest

from stockboost.errors import StockboostError
from stockboost.trading.timeframes import parse_timeframe, resampled
from tests.trading.markets import PRICES, ready, wandering


@pytest.mark.parametrize(
    ("text", "hours"), [("1h", 1), ("H4", 4), ("12H", 12), ("1d", 24), ("D1", 24), ("30min", 0.5)]
)
def test_spellings(text, hours):
    assert parse_timeframe(text) == hours * 3600


@pytest.mark.parametrize("text", ["0h", "2d", "1w", "4"])
def test_other_lengths_are_refused(text):
    with pytest.raises(StockboostError, match="--timeframe"):
        parse_timeframe(text)


@pytest.mark.parametrize("hours", [1, 4, 12, 24])
def test_joined_bars_are_pandas_without_the_empty_ones(hours):
    bars = ready(wandering(24 * 14)).query("date.dt.day_of_week < 5")
    how = {"open": "first", "high": "max", "low": "min", "close": "last"}
    expected = bars.resample(f"{hours}h", on="date").agg(how).dropna().reset_index()
    assert resampled(bars, hours * 3600)[["date", *PRICES]].equals(expected)


def test_bars_restart_at_midnight():
    assert resampled(ready(wandering(34)), 5 * 3600)["date"].dt.hour.tolist() == [0, 5, 10, 15, 20, 0, 5]


def test_an_unfinished_last_bar_is_left_out():
    assert len(resampled(ready(wandering(24 * 3 + 5)), 86_400)) == 3


def test_bars_cannot_be_made_shorter():
    with pytest.raises(StockboostError, match="Bars of 1d cannot be joined into bars of 4h"):
        resampled(ready(wandering(10, every="D")), 4 * 3600)
