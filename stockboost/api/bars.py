"""The keywords that say which bars to use, and the reading of them, for every function that takes prices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from os import PathLike
from pathlib import Path

import pandas as pd

from stockboost.checks import names_in
from stockboost.data.options import ReadOptions
from stockboost.data.prices import PricesLike, ignored_columns, read_bars, read_prices
from stockboost.data.tickers import LISTS, resolve_tickers
from stockboost.errors import StockboostError, notices
from stockboost.messages import quoted, some
from stockboost.trading.bars import BarSettings, Loaded, bars_between, prepare_market
from stockboost.trading.splits import StatedSplit, parse_splits
from stockboost.trading.timeframes import parse_timeframe


@dataclass(frozen=True)
class BarOptions:
    ticker: str | None = None
    #: `--from` and `--to`
    first: date | str | None = None
    last: date | str | None = None
    timeframe: str | None = None
    stock_split: str | Sequence[str] = ()
    pip: float | None = None

    def settings(self, ticker: str) -> BarSettings:
        stated = [
            split for split in self.stated_splits() if (split.ticker or ticker).upper() == ticker.upper()
        ]
        return BarSettings(
            parse_timeframe(self.timeframe) if self.timeframe else None,
            {split.day: split.ratio for split in stated},
            self.pip,
            infer_splits="none" not in map(str.lower, names_in(self.stock_split)),
        )

    def stated_splits(self) -> list[StatedSplit]:
        return parse_splits([text for text in names_in(self.stock_split) if text.lower() != "none"])

    def days(self) -> tuple[date | None, date | None]:
        return _day("--from", self.first), _day("--to", self.last)

    def period(self, bars: pd.DataFrame) -> slice:
        return bars_between(bars, *self.days())


def load_bars(prices: PricesLike, options: BarOptions, reading: ReadOptions) -> Loaded:
    """The bars of one instrument."""
    traded = read_bars(prices, reading, ticker=options.ticker, traded_days=options.days())
    [loaded] = _prepared(traded, options).values()
    return loaded


def load_market(
    prices: PricesLike, tickers: str | Sequence[str] | None, options: BarOptions, reading: ReadOptions
) -> dict[str, Loaded]:
    """The bars of each of `tickers`, in alphabetical order. None and "all" take every one."""
    names = names_in(() if tickers is None else tickers)
    if len(names) == 1 and names[0].lower() in LISTS:
        names = resolve_tickers(names)
    is_all = names == ("all",)  # ALL, in capitals, is an insurer
    traded = read_prices(
        prices, reading, tickers=None if is_all or not names else names, traded_days=options.days()
    )
    if names and not is_all and (missing := sorted(set(names) - set(traded["ticker"].unique()))):
        raise StockboostError(f"There are no prices of {some(missing)}. Check --tickers.")
    return _prepared(traded, options)


def price_paths(prices: PricesLike) -> list[Path]:
    """The files and folders that `prices` names: none if it is a frame."""
    if isinstance(prices, str | PathLike):
        return [Path(prices)]
    return [Path(path) for path in prices] if isinstance(prices, list | tuple) else []


def _prepared(traded: pd.DataFrame, options: BarOptions) -> dict[str, Loaded]:
    if ignored := ignored_columns(traded):
        notices.info(
            f"These columns beside the bars are not used: {some(ignored)}. --features takes them in."
        )
    for split in options.stated_splits():
        tickers = sorted(traded["ticker"].unique())
        if split.ticker is None and len(tickers) > 1:
            raise StockboostError(f"Say which stock split, as in --stock-split {tickers[0]}:{split.day}=2.")
        if split.ticker and split.ticker.upper() not in map(str.upper, tickers):
            raise StockboostError(f"--stock-split names {split.ticker}, but the bars are of {some(tickers)}.")
    return prepare_market(traded, options.settings)


def clock_of(market: Mapping[str, Loaded]) -> pd.DataFrame:
    """The bars on whose time zone the user's other tables are put."""
    return max(market.values(), key=lambda loaded: len(loaded.rows)).traded


def _day(option: str, given: date | str | None) -> date | None:
    if given is None:
        return None
    day = pd.to_datetime(str(given), format="ISO8601", errors="coerce")
    if pd.isna(day):
        raise StockboostError(f"{option} {quoted(given)} is not a date such as 2012-01-31.")
    return day.date()
