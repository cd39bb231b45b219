import numpy as np
import pandas as pd
import pytest

import stockboost as sb
from stockboost.data.dated import read_dated
from stockboost.errors import StockboostError
from stockboost.trading.signals import OwnSignals
from tests.trading.markets import dated, ready, spelt, wandering

DAYS, HOURS = spelt(*[100] * 20), spelt(*[100] * 72, every="h")


@pytest.fixture
def read(tmp_path):
    def read(text, bars=DAYS, kind="signal", **keywords):
        (tmp_path / "mine.csv").write_text(text)
        laid = OwnSignals.from_table(read_dated(tmp_path / "mine.csv"), kind).on(
            ready(bars), bars, **keywords
        )
        return laid.start, {bar: side for bar, side in enumerate(laid.sides.tolist()) if side}

    return read


@pytest.mark.parametrize(
    "text",
    [
        "date,signal\n2024-01-02,0\n2024-01-03,1\n2024-01-15,-1\n",
        "Signal;Date\n-1;15.01.2024\n+1;03.01.2024\n;02.01.2024\n",
        "2024-01-02,0\n2024-01-03,1.0\n2024-01-03,1\n2024-01-15,-1\n",
        "date,close,signal\n20240102,5,Hold\n20240103,5,BUY\n20240115,5,short\n20250101,5,buy\n",
        "time,signal\n2024-01-02,0\n2024-01-03,1\n2024-01-15,-1\n",
    ],
)
def test_spellings_of_the_same_signals(read, text):
    assert read(text) == (1, {2: 1, 14: -1})


@pytest.mark.parametrize(
    "text",
    [
        "date,signal\n2024-01-01 00:00,1\n2024-01-02 00:00,-1\n",
        "<DATE>\t<TIME>\t<SIGNAL>\n2024.01.01\t00:00:00\t1\n2024.01.02\t00:00:00\t-1\n",
    ],
)
def test_signals_with_times(read, text):
    assert read(text, HOURS) == (0, {0: 1, 24: -1})


@pytest.mark.parametrize(
    ("rows", "bars", "message"),
    [
        ("2024-01-02,1\n2024-01-03,2", DAYS, "line 3: the signal is '2'"),
        ("2024-01-02,buy\n2024-01-03,maybe", DAYS, "line 3: the signal is 'maybe'"),
        ("2024-01-02,1\n2024-01-02,-1", DAYS, "line 3: .* two different signals"),
        ("2024-01-02,1\n,-1", DAYS, "line 3"),
        ("2024-01-02 16:00,1", DAYS, "line 2: no bar is dated"),
        ("2023-01-02,1", DAYS, "no signal within the bars"),
        ("2024-01-01,1\n2024-01-02,1", HOURS, "gives days, but the bars are shorter"),
    ],
)
def test_what_cannot_be_laid_on_the_bars_is_refused(read, rows, bars, message):
    with pytest.raises(StockboostError, match=f"mine.csv.*{message}"):
        read(f"date,signal\n{rows}\n", bars)


def test_the_signal_column_must_be_clear(read):
    with pytest.raises(StockboostError, match="needs the columns date and signal"):
        read("date,a,b\n2024-01-02,1,1\n")


def test_a_position_stands_until_the_next_row_even_from_before_the_bars(read):
    rows = "date,position\n2024-01-19,-1\n2023-12-01,-1\n2023-12-20,long\n2024-01-02,\n2024-01-03,flat\n"
    assert read(rows, kind="position") == (0, {0: 1, 1: 1, 18: -1, 19: -1})


def test_signals_that_look_like_positions_are_refused_unless_something_can_close_them(read):
    rows = "date,signal\n2024-01-01,1\n2024-01-02,0\n2024-01-03,1\n2024-01-04,0\n"
    with pytest.raises(StockboostError, match="--positions"):
        read(rows)
    assert read(rows, has_exit=True) == (0, {0: 1, 2: 1})
    assert read(f"{rows}2024-01-05,-1\n") == (0, {0: 1, 2: 1, 4: -1})


def test_a_signal_on_a_filler_bar_is_filled_at_the_next_real_open(read):
    traded = spelt(100, 101, 101, 102, volume=[5, 5, 0, 5])
    assert read("date,signal\n2024-01-03,1\n", traded) == (1, {1: 1})


def test_a_table_of_many_tickers_gives_each_its_own(read):
    assert read("date,ticker,signal\n2024-01-02,KO,1\n2024-01-02,acme,-1\n") == (1, {1: -1})
    with pytest.raises(StockboostError, match="no signal for ACME"):
        read("date,ticker,signal\n2024-01-02,KO,1\n", alone=False)


def test_days_find_daily_bars_that_are_stamped_with_an_hour(read):
    stamped = DAYS.assign(date=DAYS["date"] + pd.Timedelta(hours=16))
    assert read("date,signal\n2024-01-01,1\n2024-01-20,-1\n", stamped) == (0, {0: 1, 19: -1})


def test_a_position_dated_on_a_weekend_is_filled_on_monday():
    bars = wandering(60, every="B")
    result = sb.backtest(bars, positions=pd.Series([1, 0], pd.to_datetime(["2020-01-05", "2020-02-29"])))
    assert result.trades[["entry_time", "exit_time"]].to_numpy().tolist() == [["2020-01-06", "2020-03-02"]]


def test_a_signal_may_be_dated_on_a_row_that_was_left_out():
    bars = wandering(60, every="B")
    signals = dated(bars, np.arange(60) == 30)
    bars.loc[30, "close"] = np.nan
    assert sb.backtest(bars, signals=signals).trades["entry_time"].tolist() == ["2020-02-13"]
