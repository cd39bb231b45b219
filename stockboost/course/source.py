"""From price files to days: filtering the tickers, joining on date, and saying what was left out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Floats
from stockboost.course.days import Days
from stockboost.data.options import ReadOptions
from stockboost.data.prices import read_prices
from stockboost.data.tickers import resolve_tickers
from stockboost.errors import StockboostError, notices
from stockboost.files import bundled
from stockboost.messages import some

TRAINING_YEAR = bundled("data/sp500.txt")
HISTORY = bundled("data/dow30-history.txt.gz")
NASDAQ = bundled("data/nasdaq.csv")
DOW = resolve_tickers("dow-2013")


@dataclass(frozen=True)
class Source:
    """Where some days come from. The defaults are the assignment's."""

    prices: tuple[Path, ...] = (TRAINING_YEAR,)
    index: Path = NASDAQ
    tickers: tuple[str, ...] = DOW
    first: datetime | None = None
    last: datetime | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)

    @property
    def files(self) -> tuple[Path, ...]:
        return (*self.prices, self.index)

    def given(
        self,
        prices: Sequence[Path],
        index: Path | None,
        first: datetime | None,
        last: datetime | None,
        reading: ReadOptions,
    ) -> Source:
        """These dates and ways of reading, and these files where there are any."""
        return Source(tuple(prices) or self.prices, index or self.index, self.tickers, first, last, reading)

    def described(self, days: Days) -> list[str]:
        return [
            f"Prices: {some([path.name for path in self.prices])}. Index: {self.index.name}. "
            f"{len(days):,} days, {days.period}.",
            f"Stocks: {', '.join(self.tickers)}.",
        ]


class OneDay(NamedTuple):
    date: str
    #: (1, stocks)
    returns: Floats


def read_days(source: Source) -> Days:
    """The days on which every stock and the index have a price."""
    prices = read_prices(source.prices, source.reading, tickers=source.tickers)
    names = str(source.prices[0]) if len(source.prices) == 1 else some([path.name for path in source.prices])
    dates, returns = _returns_by_date(prices, source.tickers, names)
    if absent := _absent(source.tickers, returns):
        raise StockboostError(
            f"{names} has no prices for {some(absent, 30)}. Add them, or learn from other stocks "
            "with --tickers A,B,C."
        )
    first, last = np.datetime64(source.first or date.min, "D"), np.datetime64(source.last or date.max, "D")
    wanted = (dates >= first) & (dates <= last)
    if not wanted.any():
        raise StockboostError(
            f"No day of {names} lies between --from and --to. It runs from {dates[0]} to {dates[-1]}."
        )
    days = _joined(dates[wanted], returns[wanted], source)
    if flat := list(days.dates[days.index_returns == 0]):
        notices.info(f"The index closed at its open on {_days(flat)}. A flat day counts as down.")
    return days


def read_one_day(path: Path, tickers: tuple[str, ...], reading: ReadOptions) -> OneDay:
    """The file's one day, which must have a good line for every ticker."""
    dates, returns = _returns_by_date(
        read_prices([path], reading, tickers=tickers, strict=True), tickers, path
    )
    if len(dates) > 1:
        raise StockboostError(f"{path} holds {_days(list(dates))}. Keep the lines of one date only.")
    if absent := _absent(tickers, returns):
        raise StockboostError(
            f"{path} has no line for {some(absent, 30)}. The model needs all {len(tickers)} of its stocks."
        )
    return OneDay(str(dates[0]), returns)


def _joined(dates: np.ndarray, returns: Floats, source: Source) -> Days:
    index_dates, index_returns = _read_index(source.index, source.reading)
    index = pd.Series(index_returns, index_dates).reindex(dates).to_numpy()
    gaps, unlabelled = np.isnan(returns), np.isnan(index)
    if unlabelled.all():
        raise StockboostError(
            f"The prices run from {dates[0]} to {dates[-1]}, but {source.index} from {index_dates[0]} to "
            f"{index_dates[-1]}, with no date in common. Give --index a file for the same days."
        )
    complete, counts = ~gaps.any(axis=1), gaps.sum(axis=0)
    patchy = some([source.tickers[at] for at in np.argsort(-counts, kind="stable") if counts[at]])
    kept = complete & ~unlabelled
    if not kept.any():
        raise StockboostError(
            f"No day has prices for the index and every stock. Add the missing days of {patchy}."
        )

    unpriced = np.setdiff1d(index_dates[(index_dates >= dates[0]) & (index_dates <= dates[-1])], dates)
    for reason, left_out in [
        (f"on which a stock has no price ({patchy})", dates[~complete]),
        (f"that {source.index.name} lacks", dates[complete & unlabelled]),
        (f"that only {source.index.name} has", unpriced),
    ]:
        if left_out.size:
            notices.info(f"Left out {_days(list(left_out))} {reason}.")
    return Days(dates[kept], source.tickers, returns[kept], index[kept])


def _read_index(path: Path, reading: ReadOptions) -> tuple[np.ndarray, Floats]:
    bars = read_prices([path], reading)
    names = list(bars["ticker"].unique())
    if len(names) > 1:
        raise StockboostError(f"{path} holds {some(names)}. Give --index a file with the index alone.")
    dates, returns = _returns_by_date(bars, names, path)
    return dates, returns[:, 0]


def _returns_by_date(prices: pd.DataFrame, tickers: Sequence[str], name: object) -> tuple[np.ndarray, Floats]:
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
    return f"{len(dates):,} day{'s' * (len(dates) > 1)} ({some(dates, 3)})"
