import pandas as pd
import pytest

from stockboost.data.options import ReadOptions
from stockboost.data.prices import read_prices
from stockboost.errors import StockboostError

FIELDS = ["Adj Close", "Close", "High", "Low", "Open", "Volume"]


@pytest.mark.parametrize("level_names", [["Price", "Ticker"], [None, None]])
@pytest.mark.parametrize("tickers_first", [False, True])
def test_tickers_side_by_side_as_pandas_saves_them(write, level_names, tickers_first):
    columns = pd.MultiIndex.from_product([FIELDS, ["KO", "NA"]], names=level_names)
    frame = pd.DataFrame(
        [[1, 1, 11, 21, 12, 22, 9, 19, 10, 20, 100, 200]], pd.Index(["2024-01-12"], name="Date"), columns
    )
    bars = read_prices([write((frame.swaplevel(axis=1) if tickers_first else frame).to_csv())])
    assert bars.iloc[:, 1:].to_numpy().tolist() == [
        ["KO", 10, 12, 9, 11, 100, 1],
        ["NA", 20, 22, 19, 21, 200, 1],
    ]


def test_a_lone_row_of_tickers_below_the_names(write):
    path = write("Date,Close,High,Low,Open,Volume\n,KO,KO,KO,KO,KO\n2024-01-12,2,3,1,1,5\n")
    assert read_prices([path])["ticker"].tolist() == ["KO"]


@pytest.mark.parametrize(
    "text",
    [
        "2024.01.12,09:30,1,3,1,2,5",
        "20240112 093000;1;3;1;2;5",
        "1/12/2024,9:30 AM,1,3,1,2,5",
        "<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>\n20240112,093000,1,3,1,2",
        "date,time,open,high,low,close\n20240112,930,1,3,1,2",
        "time,open,high,low,close\n2024-01-12T09:30:00Z,1,3,1,2",
        "date,time,open,high,low,close\n2024-01-12 09:30,1705051800,1,3,1,2",
        "1705051800000,1,3,1,2,5,1705051859999,9,9,9,9,0",
    ],
)
def test_times_of_day(write, text):
    bars = read_prices([write(text)], ReadOptions(day_first=False))
    assert bars.iloc[0, :6].tolist() == [pd.Timestamp("2024-01-12 09:30"), "ACME", 1, 3, 1, 2]


def test_unknown_names_are_shown_and_can_be_given(write):
    path = write("Dag,Eerste,High,Low,Einde\n2024-01-12,1,3,1,2\n")
    with pytest.raises(StockboostError, match=r"no column for open, close.*'Eerste'.*--columns"):
        read_prices([path])
    for columns in ["date", "open", "high", "low", "close"], ["open=eerste", "close=Einde"]:
        assert read_prices([path], ReadOptions(columns=columns))["close"].tolist() == [2]


def test_a_renaming_wins_in_its_own_file_and_spares_the_others(write):
    paths = [
        write("Date,Open,High,Low,Close,Settle\n2024-01-12,1,3,1,2,2.5\n", "A.csv"),
        write("Date,Open,High,Low,Close\n2024-01-12,1,3,1,2\n", "B.csv"),
    ]
    assert read_prices(paths, ReadOptions(columns=["close=Settle"]))["close"].tolist() == [2.5, 2]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Date,Open,High,Low,Close,Close\n2024-01-12,1,3,1,2,2\n", {}, "several close columns"),
        ("Date,Close\n2024-01-12,2\n", {}, "has closes only"),
        ("Date~Open~High~Low~Close\n2024-01-12~1~3~1~2\n", {}, "--separator"),
        ("2024-01-12,1,3,1,2\n", {"columns": list("abcdef")}, "--columns has 6 names"),
    ],
)
def test_columns_that_cannot_be_told(write, text, options, message):
    with pytest.raises(StockboostError, match=message):
        read_prices([write(text)], ReadOptions(**options))
