"""Daily prices from Yahoo Finance, through yfinance. Nothing is written until everything has arrived."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import pandas as pd

from stockboost.errors import StockboostError, notices
from stockboost.files import write_atomically
from stockboost.messages import some
from stockboost.progress import progress

_COLUMNS = ["Open", "High", "Low", "Close", "Volume"]
#: Yahoo's quotes run this late, so a bar may still change for this long after the close.
_DELAY = timedelta(minutes=30)


def download_history(folder: Path, tickers: Sequence[str], index: str, first: date, last: date) -> Path:
    """Write a file for each ticker and one for the index, whose path is returned. `last` is included."""
    histories = _fetch_all([*tickers, index], first, last)
    for symbol, bars in histories.items():
        write_atomically(history_path(folder, symbol), bars.to_csv(index=False, lineterminator="\n"))
    return history_path(folder, index)


def history_path(folder: Path, symbol: str) -> Path:
    return folder / f"{symbol.removeprefix('^')}.csv"  # shells give ^ a meaning


def download_day(path: Path, tickers: Sequence[str], day: date | None) -> date:
    """Write one day, or else the last finished one, in the assignment's format. Returns the day."""
    last = day or date.today() + timedelta(days=1)  # the exchange may be a day ahead
    bars = pd.concat(_fetch_all(tickers, last - timedelta(days=10), last).values())
    latest = bars["Date"].max()
    if day and latest != day:
        raise StockboostError(f"Yahoo has no finished trading day {day}. The last one before it is {latest}.")
    bars = bars[bars["Date"] == latest]
    if missing := sorted(set(tickers) - set(bars["Ticker"])):
        raise StockboostError(f"Yahoo has no prices of {some(missing)} for {latest}. Nothing was written.")
    bars = bars.assign(Date=f"{latest:%Y%m%d}", Volume=bars["Volume"] // 100)
    write_atomically(path, bars.to_csv(index=False, header=False, lineterminator="\n"))
    return latest


def _fetch_all(symbols: Sequence[str], first: date, last: date) -> dict[str, pd.DataFrame]:
    if first > last:
        raise StockboostError(f"--from {first} is after --to {last}.")
    if odd := [symbol for symbol in symbols if not re.fullmatch(r"\^?\w[\w.=&-]*", symbol)]:
        raise StockboostError(f"{some(odd)} cannot be a Yahoo symbol. They look like AAPL, BRK-B or ^IXIC.")
    yfinance = _import_yfinance()
    histories = {
        name: _fetch(yfinance, name, first, last) for name in progress(symbols, "Downloading", len(symbols))
    }
    if missing := [symbol for symbol, bars in histories.items() if bars.empty]:
        raise StockboostError(
            f"Yahoo has no prices of {some(missing)} from {first} to {last}. Nothing was written. "
            "Check the dates and the spelling; a company that was merged or renamed loses its symbol."
        )
    return histories


def _import_yfinance() -> Any:
    try:
        import yfinance
    except ImportError as error:
        raise StockboostError("Downloading needs yfinance: pip install yfinance") from error
    yfinance.config.debug.hide_exceptions = False  # or a lost connection would look like an unknown symbol
    return yfinance


def _fetch(yfinance: Any, symbol: str, first: date, last: date) -> pd.DataFrame:
    try:
        ticker = yfinance.Ticker(symbol)
        # yfinance leaves out the end date, and by default rescales past prices for dividends.
        bars = ticker.history(start=first, end=last + timedelta(days=1), auto_adjust=False, actions=False)
        if not bars.empty and _is_unfinished(ticker, bars.index[-1]):
            notices.info(f"{symbol}: left out {bars.index[-1]:%Y-%m-%d}, which is still being traded.")
            bars = bars.iloc[:-1]
    except yfinance.exceptions.YFTickerMissingError:
        return pd.DataFrame()
    except yfinance.exceptions.YFRateLimitError as error:
        raise StockboostError(
            "Yahoo refuses more requests for now. Nothing was written. Try later."
        ) from error
    except Exception as error:  # whatever the HTTP client raises, or the parsing of an unforeseen reply
        raise StockboostError(f"Could not get {symbol} from Yahoo: {error}. Nothing was written.") from error
    if bars.empty:
        return bars
    return bars.assign(Date=bars.index.date, Ticker=symbol)[["Date", "Ticker", *_COLUMNS]].reset_index(
        drop=True
    )


def _is_unfinished(ticker: Any, day: pd.Timestamp) -> bool:
    """Yahoo gives the current day's bar from the opening on, with the latest price as its close."""
    now = pd.Timestamp.now(day.tz)
    if day.date() < now.date():
        return False
    session = ticker.history_metadata["currentTradingPeriod"]["regular"]
    return bool(session["start"].date() <= day.date() and now < session["end"] + _DELAY)
