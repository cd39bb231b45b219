"""`download` against a stand-in for yfinance's Ticker, so that nothing reaches Yahoo."""

import inspect
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import yfinance
from yfinance.exceptions import YFPricesMissingError, YFRateLimitError
from yfinance.scrapers.history import PriceHistory

from stockboost.data.prices import read_prices

# A zone in which it is now about noon, so that no test straddles midnight.
ZONE = f"Etc/GMT{pd.Timestamp.now('UTC').hour - 12:+d}"
JANUARY = ["--from", "2024-01-11", "--to", "2024-01-15"]


@pytest.fixture(autouse=True)
def yahoo(monkeypatch):
    """The service's state: `replies` overrides a symbol's, and `closes_in` places today's close."""
    service = SimpleNamespace(replies={}, closes_in=pd.Timedelta(hours=2), calendar="B")

    class Ticker:
        def __init__(self, symbol):
            self.symbol = symbol

        def history(self, **arguments):
            call = inspect.signature(PriceHistory.history).bind(self, **arguments)  # the real defaults
            call.apply_defaults()
            reply = service.replies.get(self.symbol)
            if isinstance(reply, Exception):
                raise reply
            days = pd.date_range(
                arguments["start"], arguments["end"], freq=service.calendar, inclusive="left", tz=ZONE
            )
            days = days[days <= pd.Timestamp.now(ZONE)]
            bars = pd.DataFrame(
                {"Open": 10.0, "High": 12.0, "Low": 9.0, "Close": 11.0, "Adj Close": 5.5}, days
            )
            bars = (bars / 2 if call.arguments["auto_adjust"] else bars).assign(Volume=1200)
            return reply(bars) if reply else bars

        @property
        def history_metadata(self):
            end = pd.Timestamp.now(ZONE) + service.closes_in
            return {"currentTradingPeriod": {"regular": {"start": end - pd.Timedelta(hours=6), "end": end}}}

    monkeypatch.setattr(yfinance, "Ticker", Ticker)
    return service


def test_a_folder_of_unadjusted_prices_with_the_last_day_included(cli):
    result = cli("download", "--tickers", "KO,T", *JANUARY)
    assert "stockboost learn --prices prices --index prices/IXIC.csv --tickers KO,T" in result.stdout
    bars = read_prices([Path("prices")])
    assert bars["ticker"].tolist() == ["KO", "T", "^IXIC"] * 3
    assert bars["date"].dt.day.unique().tolist() == [11, 12, 15]
    assert bars.iloc[0, 2:].tolist() == [10, 12, 9, 11, 1200]


def test_one_day_in_the_assignments_format(cli):
    cli("download", "--tickers", "KO,T", "--day", "2024-01-12")
    assert (
        Path("day.txt").read_text() == "20240112,KO,10.0,12.0,9.0,11.0,12\n20240112,T,10.0,12.0,9.0,11.0,12\n"
    )


def test_a_day_needs_trading_and_every_ticker(cli, yahoo):
    assert "last one before it is 2024-01-12" in cli("download", "--day", "2024-01-13", fails=True).stderr
    yahoo.replies["KO"] = lambda bars: bars[:-1]
    assert "no prices of KO for 2024-01-12" in cli("download", "--day", "2024-01-12", fails=True).stderr
    assert not Path("day.txt").exists()


@pytest.mark.parametrize(("minutes_to_close", "days_back"), [(120, 1), (-10, 1), (-60, 0), (27 * 60, 0)])
def test_today_counts_only_once_it_is_finished(cli, yahoo, minutes_to_close, days_back):
    yahoo.calendar, yahoo.closes_in = "D", pd.Timedelta(minutes=minutes_to_close)
    cli("download", "--tickers", "KO", "--day", "last")
    expected = pd.Timestamp.now(ZONE) - pd.Timedelta(days=days_back)
    assert Path("day.txt").read_text().startswith(f"{expected:%Y%m%d},KO")


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (YFRateLimitError(), "Try later"),
        (YFPricesMissingError("T", ""), "no prices of T"),
        (lambda bars: bars[:0], "no prices of T"),
        (ConnectionError("no route"), "Could not get T from Yahoo: no route"),
    ],
)
def test_a_failure_leaves_existing_files_as_they_were(cli, yahoo, reply, message):
    Path("KO.csv").write_text("older prices")
    yahoo.replies["T"] = reply
    assert message in cli("download", ".", "--tickers", "KO,T", "--replace", *JANUARY, fails=True).stderr
    assert {file.name: file.read_text() for file in Path().iterdir()} == {"KO.csv": "older prices"}


def test_files_are_replaced_only_on_request(cli):
    Path("KO.csv").write_text("older prices")
    assert "--replace" in cli("download", ".", "--tickers", "KO", *JANUARY, fails=True).stderr
    cli("download", ".", "--tickers", "KO", "--replace", *JANUARY)
    assert len(read_prices([Path("KO.csv")])) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--tickers", "../KO"], "cannot be a Yahoo symbol"),
        (["--from", "2024-02-01", "--to", "2024-01-01"], "is after --to"),
        (["--day", "last", "--to", "2024-01-01"], "cannot go with"),
        (["--day", "Friday"], "'Friday' does not match"),
    ],
)
def test_bad_arguments(cli, arguments, message):
    assert message in cli("download", *arguments, fails=True).stderr


def test_without_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "yfinance", None)
    assert "pip install yfinance" in cli("download", fails=True).stderr
