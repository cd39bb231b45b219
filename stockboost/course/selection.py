"""From price files to days: filtering the tickers, joining on date, and saying what was left out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from stockboost.arrays import Floats
from stockboost.course.days import Days
from stockboost.data.options import ReadOptions
from stockboost.data.prices import PricesLike, read_prices
from stockboost.data.tickers import resolve_tickers
from stockboost.errors import StockboostError, notices
from stockboost.files import bundled
from stockboost.messages import counted, quoted, some

TRAINING_YEAR = bundled("data/sp500.txt")
HISTORY = bundled("data/dow30-history.txt.gz")
NASDAQ = bundled("data/nasdaq.csv")
DOW = resolve_tickers("dow-2013")

#: A frame of bars, or files and folders.
Prices: TypeAlias = pd.DataFrame | tuple[Path, ...]


@dataclass(frozen=True, eq=False)
class DaySelection:
    """Which days to read, and from where. The defaults are the assignment's."""

    prices: Prices = (TRAINING_YEAR,)
    index: Prices = (NASDAQ,)
    tickers: tuple[str, ...] = DOW
    first: np.datetime64 | None = None
    last: np.datetime64 | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)

    @property
    def files(self) -> list[Path]:
        return [path for given in (self.prices, self.index) if isinstance(given, tuple) for path in given]

    def described(self, days: Days) -> list[str]:
        return [
            f"Prices: {name_of(self.prices)}. Index: {name_of(self.index)}. "
            f"{len(days):,} days, {days.period}.",
            f"Stocks: {', '.join(self.tickers)}.",
        ]


class OneDay(NamedTuple):
    date: str
    #: (1, stocks)
    returns: Floats


def as_prices(given: PricesLike) -> Prices:
    if isinstance(given, pd.DataFrame):
        return given
    return (Path(given),) if isinstance(given, str | PathLike) else tuple(map(Path, given))


def as_day(name: str, given: str | date | np.datetime64 | None) -> np.datetime64 | None:
    """A date, from one or from text such as 2012-01-31 or 20120131."""
    if given is None:
        return None
    try:
        return np.datetime64(datetime.fromisoformat(str(given)).date())
    except ValueError:
        raise StockboostError(f"{name} must be a date such as 2012-01-31, not {quoted(given)}.") from None


def name_of(prices: Prices) -> str:
    return "the frame" if isinstance(prices, pd.DataFrame) else some([path.name for path in prices])


def read_days(selection: DaySelection) -> Days:
    """The days on which every stock and the index have a price."""
    tickers, name = selection.tickers, name_of(selection.prices)
    bars = read_prices(selection.prices, selection.reading, tickers=tickers)
    dates, returns = _returns_by_date(bars, tickers, name)
    if absent := _absent(tickers, returns):
        raise StockboostError(
            f"{name} has no prices for {some(absent, 30)}. Add them, or learn from other stocks "
            "with --tickers A,B,C."
        )
    first = dates[0] if selection.first is None else selection.first
    last = dates[-1] if selection.last is None else selection.last
    wanted = (dates >= first) & (dates <= last)
    if not wanted.any():
        raise StockboostError(
            f"No day of {name} lies between --from and --to. It runs from {dates[0]} to {dates[-1]}."
        )
    days = _joined(dates[wanted], returns[wanted], selection)
    if flat := list(days.dates[days.index_returns == 0]):
        notices.info(f"The index closed at its open on {_days(flat)}. A flat day counts as down.")
    return days


def read_one_day(prices: Prices, tickers: tuple[str, ...], reading: ReadOptions) -> OneDay:
    """The one day of these prices, which must have a good line for every ticker."""
    name, bars = name_of(prices), read_prices(prices, reading, tickers=tickers, strict=True)
    dates, returns = _returns_by_date(bars, tickers, name)
    if len(dates) > 1:
        raise StockboostError(f"{name} holds {_days(list(dates))}. Keep the lines of one date only.")
    if absent := _absent(tickers, returns):
        raise StockboostError(
            f"{name} has no line for {some(absent, 30)}. The model needs all {len(tickers)} of its stocks."
        )
    return OneDay(str(dates[0]), returns)


def _joined(dates: np.ndarray, returns: Floats, selection: DaySelection) -> Days:
    index_name = name_of(selection.index)
    index_dates, index_returns = _read_index(selection.index, selection.reading)
    index = pd.Series(index_returns, index_dates).reindex(dates).to_numpy()
    gaps, unlabelled = np.isnan(returns), np.isnan(index)
    if unlabelled.all():
        raise StockboostError(
            f"The prices run from {dates[0]} to {dates[-1]}, but {index_name} from {index_dates[0]} to "
            f"{index_dates[-1]}, with no date in common. Give --index a file for the same days."
        )
    complete, counts = ~gaps.any(axis=1), gaps.sum(axis=0)
    incomplete = some([selection.tickers[at] for at in np.argsort(-counts, kind="stable") if counts[at]])
    kept = complete & ~unlabelled
    if not kept.any():
        raise StockboostError(
            f"No day has prices for the index and every stock. Add the missing days of {incomplete}."
        )

    unpriced = np.setdiff1d(index_dates[(index_dates >= dates[0]) & (index_dates <= dates[-1])], dates)
    for reason, left_out in [
        (f"on which a stock has no price ({incomplete})", dates[~complete]),
        (f"that {index_name} lacks", dates[complete & unlabelled]),
        (f"that only {index_name} has", unpriced),
    ]:
        if left_out.size:
            notices.info(f"Left out {_days(list(left_out))} {reason}.")
    return Days(dates[kept], selection.tickers, returns[kept], index[kept])


def _read_index(index: Prices, reading: ReadOptions) -> tuple[np.ndarray, Floats]:
    bars = read_prices(index, reading)
    names = list(bars["ticker"].unique())
    if len(names) > 1:
        raise StockboostError(
            f"{name_of(index)} holds {some(names)}. Give --index a file with the index alone."
        )
    dates, returns = _returns_by_date(bars, names, name_of(index))
    return dates, returns[:, 0]


def _returns_by_date(prices: pd.DataFrame, tickers: Sequence[str], name: str) -> tuple[np.ndarray, Floats]:
    """The dates, and (dates, tickers) open-to-close returns with NaN where a ticker has no line."""
    dates, rows = np.unique(prices["date"].to_numpy().astype("datetime64[D]"), return_inverse=True)
    columns = pd.Index(tickers).get_indexer(prices["ticker"])
    repeats = np.flatnonzero(pd.Series(rows * len(tickers) + columns).duplicated())
    if repeats.size:
        raise StockboostError(
            f"{name} has several bars for {tickers[columns[repeats[0]]]} on {dates[rows[repeats[0]]]}. "
            "Give daily prices: one line a ticker a day."
        )
    returns = np.full((len(dates), len(tickers)), np.nan)
    returns[rows, columns] = prices["close"] / prices["open"] - 1
    return dates, returns


def _absent(tickers: Sequence[str], returns: Floats) -> list[str]:
    return [ticker for ticker, column in zip(tickers, returns.T, strict=True) if np.isnan(column).all()]


def _days(dates: list) -> str:
    return f"{counted(len(dates), 'day')} ({some(dates, 3)})"
