"""Dated tables, and the one clock that they share with bars."""

import pandas as pd
import pytest

from stockboost.data.dated import read_dated
from stockboost.data.options import ReadOptions
from stockboost.data.prices import read_bars, read_prices
from stockboost.errors import StockboostError


def bars_at(*stamps):
    rows = (f"{stamp},2,9,1,{number}\n" for number, stamp in enumerate(stamps, 1))
    return "date,open,high,low,close\n" + "".join(rows)


def clocks(dates):
    return dates.dt.strftime("%H:%M").tolist()


@pytest.fixture
def new_york(write):
    return read_bars(
        write(bars_at("2024-01-12 09:30-05:00", "2024-01-12 10:30-05:00", "2024-07-12 09:30-04:00"))
    )


@pytest.mark.parametrize(
    "stamps",
    [
        ["2024-01-12T14:30:00Z", "2024-07-12T13:30:00Z"],
        ["2024-01-12 09:30", "2024-07-12 09:30"],
        ["2024-01-12 14:30 Europe/London", "2024-07-12 14:30 Europe/London"],
        ["2024-01-12 6:30 AM PST", "2024-07-12 6:30 AM PDT"],
        ["2024-01-12 20:00:00 +0530", "2024-07-12 19:00:00 +0530"],
        ["1705069800", "1720791000000000000"],
    ],
)
def test_a_time_is_an_instant_on_the_bars_clock(write, new_york, stamps):
    table = read_dated(write("date,signal\n" + "".join(f"{stamp},1\n" for stamp in stamps)), bars=new_york)
    assert clocks(table.dates) == clocks(new_york["date"])[::2] == ["09:30", "09:30"]


def test_other_bars_are_put_on_that_clock_too(write, new_york):
    london = write(bars_at("2024-01-12 14:30Z", "2024-01-12 15:30Z"), "L.csv")
    assert clocks(read_bars(london, clock_of=read_bars(new_york))["date"]) == ["09:30", "10:30"]


def test_files_on_different_clocks_are_merged_in_utc(write):
    tokyo = write(bars_at("2024-01-12 10:00+09:00", "2024-01-12 11:00+09:00"), "T.csv")
    london = write(bars_at("2024-01-12 09:00Z", "2024-01-12 10:00Z"), "L.csv")
    assert clocks(read_prices([tokyo, london])["date"]) == ["01:00", "02:00", "09:00", "10:00"]


def test_daily_bars_stay_on_their_own_day(write):
    sydney = write(bars_at("2024-01-11 00:00+11:00", "2024-01-12 00:00+11:00"), "S.csv")
    chicago = write(bars_at("2024-01-11 00:00-06:00", "2024-01-12 00:00-06:00"), "C.csv")
    assert read_prices([sydney, chicago])["date"].dt.day.tolist() == [11, 11, 12, 12]


@pytest.mark.parametrize("step", [1, -1])
def test_the_repeated_hour_of_a_named_zone(write, step):
    stamps = [f"20231105 0{hour}:00:00 US/Eastern" for hour in (0, 1, 1, 2)][::step]
    assert read_bars(write(bars_at(*stamps)))["close"].tolist() == [1, 2, 3, 4][::step]


def test_a_time_a_ticker_and_other_columns(write):
    path = write("Date,Time,Symbol,weight,note\n12.01.2024,930,brk-b,5%,a\n13.01.2024,1000,NA,,b\n")
    table = read_dated(path, ReadOptions(columns="date,open,high"), bars=pd.DataFrame({"ticker": ["BRK.B"]}))
    assert table.dates.tolist() == [pd.Timestamp("2024-01-12 09:30"), pd.Timestamp("2024-01-13 10:00")]
    assert table.tickers.tolist() == ["BRK.B", "NA"]
    assert table.values.iloc[0].to_dict() == {"weight": 0.05, "note": "a"}
    assert table.place(table.dates.index[1]) == f"{path}, line 3"


@pytest.mark.parametrize(("stamp", "has_times"), [("2024-01-12", False), ("2024-01-12 00:00", True)])
def test_midnight_is_a_time_only_if_it_is_written(write, stamp, has_times):
    assert read_dated(write(f"{stamp},1\n")).has_times is has_times


def test_a_series_under_dates():
    table = read_dated(pd.Series([1, -1], pd.date_range("2024-01-12", periods=2)))
    assert table.values.to_numpy().tolist() == [[1], [-1]] and table.dates.dt.day.tolist() == [12, 13]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "no column of dates"),
        ("date,b\n2024-01-12,2\n2024-02-30,2\n", "line 3: '2024-02-30' is not a date"),
        ("date,ticker,b\n2024-01-12,,2\n", "line 2: the ticker is missing"),
    ],
)
def test_refusals(write, text, message):
    with pytest.raises(StockboostError, match=message):
        read_dated(write(text))


def test_days_in_another_zone_stay_on_their_own_day(new_york):
    days = pd.Series([1, 2], pd.date_range("2024-01-12", periods=2, tz="Asia/Tokyo"))
    assert read_dated(days, bars=new_york).dates.tolist() == pd.date_range("2024-01-12", periods=2).tolist()
