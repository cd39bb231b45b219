"""`download` through the real yfinance, whose HTTP client is a stand-in, so that nothing reaches Yahoo."""

import json
import shlex
import sys
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
import yfinance
from curl_cffi import requests
from yfinance.data import YfData

import stockboost as sb
from stockboost.data.prices import read_prices

# A zone in which it is now about noon, so that no test straddles midnight.
ZONE = f"Etc/GMT{pd.Timestamp.now('UTC').hour - 12:+d}"
JANUARY = ["--from", "2024-01-11", "--to", "2024-01-15"]
NOT_FOUND = 404, {"chart": {"result": None, "error": {"code": "Not Found", "description": "No data found"}}}


class Yahoo:
    """Answers as Yahoo's chart service does. `faults` and `edits` change what a symbol gets."""

    def __init__(self):
        self.faults, self.edits = {"UTX": NOT_FOUND}, {}
        self.closes_in, self.calendar = pd.Timedelta(hours=2), "B"

    def request(self, url, params):
        symbol = unquote(url.rpartition("/")[2])
        if "/chart/" not in url:
            return 200, "crumb" if symbol == "getcrumb" else {"quoteResponse": {"result": []}}
        if isinstance(fault := self.faults.get(symbol), Exception):
            raise fault
        return fault or (200, {"chart": {"result": [self.chart(symbol, params)], "error": None}})

    def chart(self, symbol, params):
        now = pd.Timestamp.now(ZONE)
        first, end = (
            pd.Timestamp(params[key], unit="s", tz=ZONE) if key in params else now
            for key in ("period1", "period2")
        )
        days = pd.date_range(first, min(end, now), freq=self.calendar, normalize=True)
        opens = (days[days < end] + pd.Timedelta(hours=9)).as_unit("s").astype("int64")
        prices = {"open": 10.0, "high": 12.0, "low": 9.0, "close": 11.0, "adjclose": 5.5, "volume": 1200}
        bars = self.edits.get(symbol, self.edits.get("any", lambda bars: bars))(pd.DataFrame(prices, opens))
        columns = json.loads(pd.Series({name: list(column) for name, column in bars.items()}).to_json())
        close = int((now + self.closes_in).timestamp())
        session = {"timezone": "X", "start": close - 6 * 3600, "end": close, "gmtoffset": 0}
        meta = {
            "currency": "USD",
            "instrumentType": "EQUITY",
            "exchangeTimezoneName": ZONE,
            "validRanges": [],
        }
        return {
            "meta": meta | {"currentTradingPeriod": dict.fromkeys(["pre", "regular", "post"], session)},
            "timestamp": bars.index.tolist(),
            "indicators": {"adjclose": [{"adjclose": columns.pop("adjclose")}], "quote": [columns]},
        }


@pytest.fixture(autouse=True)
def yahoo(monkeypatch, tmp_path_factory):
    service = Yahoo()

    def request(_session, method, url, params=None, **_):
        status, body = service.request(url, params or {})
        reply = requests.Response()
        reply.url, reply.status_code, reply.ok = url, status, status < 400
        reply.content = (body if isinstance(body, str) else json.dumps(body)).encode()
        return reply

    monkeypatch.setattr(requests.Session, "request", request)
    yfinance.set_tz_cache_location(str(tmp_path_factory.mktemp("yfinance")))
    YfData.cache_get.cache_clear()
    return service


def advised(result):
    return shlex.split(result.stdout.partition("stockboost ")[2])


def test_the_advised_testoneday_works_with_the_shipped_model(cli):
    result = cli("download", "day.txt", "--day", "last")
    assert "UTX is RTX" in " ".join(result.stderr.split())
    assert cli(*advised(result)).stdout.startswith("up")


def test_the_advised_learn_works(cli, yahoo):
    yahoo.edits["any"] = lambda bars: bars.assign(close=10 + np.sin(bars.index) / 2)
    result = cli("download", "--tickers", "KO,UTX", "--from", "2024-01-01", "--to", "2024-03-01")
    assert "100.0%" in cli(*advised(result)).stdout


def test_a_day_with_a_volume_but_no_prices_is_left_out_and_reported(cli, yahoo):
    yahoo.edits["KO"] = lambda bars: bars.mask(
        pd.Series(np.arange(len(bars)) == 1, bars.index), axis=0
    ).assign(volume=5)
    assert "left out 1 day (2024-01-12)" in cli("download", "--tickers", "KO", *JANUARY).stderr
    assert read_prices([Path("prices/KO.csv")])["date"].dt.day.tolist() == [11, 15]


def test_from_python_the_bars_come_back_with_their_adjusted_close(tmp_path):
    bars = sb.download(tmp_path, tickers=["KO"], first="2024-01-11", last=pd.Timestamp("2024-01-12"))
    assert bars["Adj Close"].tolist() == [5.5] * 4
    assert pd.read_csv(tmp_path / "KO.csv")["Adj Close"].tolist() == [5.5] * 2


def test_a_folder_of_unadjusted_prices_with_the_last_day_included(cli):
    result = cli("download", "--tickers", "KO,T", *JANUARY)
    assert "stockboost learn --prices prices --index prices/IXIC.csv --tickers KO,T" in result.stdout
    bars = read_prices([Path("prices")])
    assert bars["ticker"].tolist() == ["KO", "T", "^IXIC"] * 3
    assert bars["date"].dt.day.unique().tolist() == [11, 12, 15]
    assert bars.loc[bars.index[0], ["open", "high", "low", "close", "volume"]].tolist() == [
        10,
        12,
        9,
        11,
        1200,
    ]


def test_one_day_in_the_assignments_format(cli):
    cli("download", "--tickers", "KO,T", "--day", "2024-01-12")
    assert (
        Path("day.txt").read_text() == "20240112,KO,10.0,12.0,9.0,11.0,12\n20240112,T,10.0,12.0,9.0,11.0,12\n"
    )


def test_a_day_needs_trading_and_every_ticker(cli, yahoo):
    assert "last one before it is 2024-01-12" in cli("download", "--day", "2024-01-13", fails=True).stderr
    yahoo.edits["KO"] = lambda bars: bars[:-1]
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
        ((429, "Too Many Requests"), "try later"),
        (NOT_FOUND, "no prices of T"),
        ((500, "<html>Oops</html>"), "Yahoo answered with status 500"),
        ((500, {"chart": {"result": None, "error": {"description": "Overloaded"}}}), "500, 'Overloaded'"),
        ((401, {"finance": {"error": {"description": "Invalid Crumb"}}}), "401, 'Invalid Crumb'"),
        (ConnectionError("no route"), "Could not get T: no route"),
    ],
)
def test_a_failure_leaves_existing_files_as_they_were(cli, yahoo, reply, message):
    Path("KO.csv").write_text("older prices")
    yahoo.faults["T"] = reply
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
        (["--day", "Friday"], "'Friday' is not a date"),
    ],
)
def test_bad_arguments(cli, arguments, message):
    assert message in cli("download", *arguments, fails=True).stderr


def test_without_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "yfinance", None)
    assert "needs yfinance" in cli("download", fails=True).stderr
