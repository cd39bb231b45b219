import pytest

from stockboost.data.tickers import resolve_tickers, ticker_in_file_name
from stockboost.errors import StockboostError


def test_lists():
    old, new = resolve_tickers("dow-2013"), resolve_tickers("DOW-2024")
    assert len(old) == len(new) == 30
    assert "UTX" in old and "NVDA" in new
    assert resolve_tickers("ko, T,dow,KO,") == ("KO", "T", "DOW")


@pytest.mark.parametrize("text", ["", " , ", "dow-2020", "dow30"])
def test_an_unknown_list_is_not_taken_for_a_ticker(text):
    with pytest.raises(StockboostError, match="dow-2013, dow-2024"):
        resolve_tickers(text)


@pytest.mark.parametrize(
    ("name", "ticker"),
    [
        ("some/where/aapl.csv.gz", "AAPL"),
        ("AAPL (2).CSV", "AAPL"),
        ("HistoricalData_AAPL.csv", "AAPL"),
        ("AAPL Historical Data.csv", "AAPL"),
        ("Download Data - STOCK_US_XNAS_AAPL.csv", "AAPL"),
        ("daily_adjusted_V.csv", "V"),
        ("AAPL_2006-01-01_to_2018-01-01.csv", "AAPL"),
        ("d_us_d.csv", "D"),
        ("wig20_d.csv", "WIG20"),
        ("brk-b.us.txt", "BRK-B.US"),
        ("BTC-USD.csv", "BTC-USD"),
        ("^IXIC.csv", "^IXIC"),
        ("7203.T.csv", "7203.T"),
        ("GBPUSD_H1_202001020600_202006010000.csv", "GBPUSD"),
        ("DAT_ASCII_EURUSD_M1_201801.csv", "EURUSD"),
        ("Dow Jones.csv", "DOW JONES"),
        ("data.csv", "DATA"),
    ],
)
def test_the_ticker_in_a_file_name(name, ticker):
    assert ticker_in_file_name(name) == ticker
