"""Daily prices from Yahoo Finance, through yfinance."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from http import HTTPStatus
from typing import Any

import pandas as pd

from stockboost.errors import StockboostError, notices
from stockboost.messages import counted, some
from stockboost.progress import progress

PRICES = ["Open", "High", "Low", "Close"]
#: Yahoo's quotes run this late, so a bar may still change for this long after the close.
_DELAY = timedelta(minutes=30)
#: The symbol under which Yahoo now keeps a stock of the assignment's Dow, history included.
_RENAMED = {"UTX": "RTX"}
#: Symbols of the assignment's Dow that stand for another company than in 2013: since when, and for which.
_CHANGED_COMPANY = {
    "HPQ": (2015, "HP without its enterprise business"),
    "AA": (2016, "the Alcoa that was spun off"),
    "DD": (2017, "a successor of DowDuPont"),
    "UTX": (2020, "RTX, merged with Raytheon"),
    "GE": (2024, "GE Aerospace alone"),
}


def fetch_histories(symbols: Sequence[str], first: date, last: date) -> dict[str, pd.DataFrame]:
    """Each symbol's finished daily bars, `last` included. If any symbol has none, that is an error."""
    if first > last:
        raise StockboostError(f"--from {first} is after --to {last}.")
    if odd := [symbol for symbol in symbols if not re.fullmatch(r"\^?\w[\w.=&-]*", symbol)]:
        raise StockboostError(f"{some(odd)} cannot be a Yahoo symbol. They look like AAPL, BRK-B or ^IXIC.")
    yahoo = _Yahoo()
    histories = {
        symbol: yahoo.bars(symbol, first, last) for symbol in progress(symbols, "Downloading", len(symbols))
    }
    if missing := [symbol for symbol, bars in histories.items() if bars.empty]:
        raise StockboostError(
            f"Yahoo has no prices of {some(missing)} from {first} to {last}. Nothing was written. "
            "Check the dates and the spelling; a company that was merged or renamed loses its symbol."
        )
    changes = [
        f"{symbol} is {company} since {year}"
        for symbol, (year, company) in _CHANGED_COMPANY.items()
        if symbol in symbols and year <= last.year
    ]
    if changes:
        notices.info(f"Since the Dow of 2013, some symbols have changed company: {'; '.join(changes)}.")
    return histories


class _Yahoo:
    """yfinance reports a failing server as an unknown symbol, so its HTTP session notes each refusal."""

    def __init__(self) -> None:
        try:
            import yfinance
            from curl_cffi import requests
        except ImportError as error:
            raise StockboostError("Downloading needs yfinance: pip install 'yfinance>=1.6'") from error
        yfinance.config.debug.hide_exceptions = False  # or a lost connection looks like an unknown symbol
        chart_replies: list[Any] = []

        class Session(requests.Session):
            def get(self, url: str, **options: Any) -> Any:
                reply = super().get(url, **options)
                if "/chart/" in url:
                    chart_replies[:] = [reply]
                return reply

        self._yfinance, self._session, self._replies = yfinance, Session(impersonate="chrome"), chart_replies

    def bars(self, symbol: str, first: date, last: date) -> pd.DataFrame:
        self._replies.clear()
        try:
            ticker = self._yfinance.Ticker(_RENAMED.get(symbol, symbol), session=self._session)
            # yfinance leaves out the end date, and by default rescales past prices for dividends.
            bars = ticker.history(start=first, end=last + timedelta(days=1), auto_adjust=False, actions=False)
            if not bars.empty and _is_unfinished(ticker, bars.index[-1]):
                notices.info(f"{symbol}: left out {bars.index[-1]:%Y-%m-%d}, which is still being traded.")
                bars = bars.iloc[:-1]
        except Exception as error:  # whatever the HTTP client raises, or the parsing of an unforeseen reply
            if reason := self._reason_for(error):
                raise StockboostError(f"Could not get {symbol}: {reason}. Nothing was written.") from error
            return pd.DataFrame()
        return bars if bars.empty else _complete_bars(symbol, bars)

    def _reason_for(self, error: Exception) -> str | None:
        """None if Yahoo simply has no such prices, which it says with status 200, 400 or 404."""
        status = self._replies[0].status_code if self._replies else None
        if isinstance(error, self._yfinance.exceptions.YFRateLimitError):
            return "Yahoo refuses more requests for now, so try later"
        if status not in (None, HTTPStatus.OK, HTTPStatus.BAD_REQUEST, HTTPStatus.NOT_FOUND):
            description = re.search(r'"description"\s*:\s*"([^"]{1,200})"', self._replies[0].text)
            return f"Yahoo answered with status {status}" + (f", {description[1]!r}" if description else "")
        is_unknown = status is not None and isinstance(error, self._yfinance.exceptions.YFTickerMissingError)
        return None if is_unknown or status == HTTPStatus.NOT_FOUND else str(error).rstrip(".")


def _complete_bars(symbol: str, bars: pd.DataFrame) -> pd.DataFrame:
    bars = bars.assign(Date=bars.index.date, Ticker=symbol)[
        ["Date", "Ticker", *PRICES, "Adj Close", "Volume"]
    ]
    empty = bars[PRICES].isna().any(axis="columns")
    if empty.any():
        days = f"{counted(empty.sum(), 'day')} ({some(bars['Date'][empty], 3)})"
        notices.info(f"{symbol}: left out {days} for which Yahoo has no prices.")
    return bars[~empty].reset_index(drop=True)


def _is_unfinished(ticker: Any, day: pd.Timestamp) -> bool:
    """Yahoo gives the current day's bar from the opening on, with the latest price as its close."""
    now = pd.Timestamp.now(day.tz)
    if day.date() < now.date():
        return False
    session = ticker.history_metadata["currentTradingPeriod"]["regular"]
    return bool(session["start"].date() <= day.date() and now < session["end"] + _DELAY)
