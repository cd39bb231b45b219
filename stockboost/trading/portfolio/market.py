"""Many instruments' bars on one calendar."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Floats, Ints
from stockboost.errors import StockboostError
from stockboost.trading.account import Account, spreads_of
from stockboost.trading.bars import counts_dividends

#: With fewer bars than this, having one a day does not show that they are daily.
_LEAST_DAILY_BARS = 5


class Targets(NamedTuple):
    """Each row of `weights` is known at the close of its bar, and is reached at the next open."""

    bars: Ints
    #: (rebalances, tickers) shares of the equity, negative for shorts.
    weights: Floats


@dataclass(frozen=True)
class Market:
    dates: np.ndarray
    tickers: tuple[str, ...]
    #: (dates, tickers) with splits and dividends taken in; NaN where a ticker has no bar.
    opens: Floats
    closes: Floats
    #: (dates, tickers) what a trade at the open costs, as a share of its value.
    cost_rates: Floats
    deposit: float
    #: The money that each trade costs besides.
    fee: float = 0.0
    #: How many of the tickers' prices take in dividends.
    with_dividends: int = 0

    @classmethod
    def from_bars(cls, bars: Mapping[str, pd.DataFrame], accounts: Mapping[str, Account]) -> Market:
        """From each ticker's prepared bars. A spread is paid once in a round trip, so half of it each way."""
        dates, rows_by_ticker = _one_calendar(bars)
        opens, closes, cost_rates = np.full((3, len(dates), len(bars)), np.nan)
        for column, (ticker, own) in enumerate(bars.items()):
            rows, account, own_opens = rows_by_ticker[ticker], accounts[ticker], own["open"].to_numpy()
            opens[rows, column], closes[rows, column] = own_opens, own["close"].to_numpy()
            lost_in_price = spreads_of(own, account) / 2 + account.slippage.on(own, "open")
            cost_rates[rows, column] = lost_in_price / own_opens + account.commission.share
        with_dividends = sum(map(counts_dividends, bars.values()))
        deposit, fee = float(account.deposit), float(account.commission.fixed)
        return cls(dates, tuple(bars), opens, closes, cost_rates, deposit, fee, with_dividends)

    @cached_property
    def last_bars(self) -> Ints:
        """Where each ticker's prices end; the number of dates if they run to the end."""
        bars_after = np.isnan(self.closes[::-1]).argmin(axis=0)
        return np.where(np.isnan(self.closes[-1]), len(self.dates) - 1 - bars_after, len(self.dates))

    def values_at_opens(self) -> Floats:
        """What a share is worth at each open, and then at the last close. With no bar, it keeps its price."""
        values = np.vstack([self.opens, self.closes[-1]])
        gapped = np.isnan(self.opens).any(axis=0)
        last_closes = pd.DataFrame(self.closes[:, gapped]).ffill().to_numpy()
        values[1:, gapped] = np.where(np.isnan(values[1:, gapped]), last_closes, values[1:, gapped])
        return values

    def equal_targets(self, bars: Ints) -> Targets:
        """The same weight for every ticker that has a bar at the time."""
        listed = ~np.isnan(self.closes[bars])
        return Targets(bars, listed / listed.sum(axis=1, keepdims=True))


def _one_calendar(bars: Mapping[str, pd.DataFrame]) -> tuple[np.ndarray, dict[str, Ints]]:
    """All the dates, and where each ticker's bars are among them.

    Daily bars go by their day, since vendors stamp them with different hours.
    """
    stamps = [own["date"].to_numpy() for own in bars.values()]
    codes, moments = pd.factorize(np.concatenate(stamps), sort=True)
    places = dict(zip(bars, np.split(codes, np.cumsum([len(own) for own in stamps])[:-1]), strict=True))
    days, day_numbers = np.unique(moments.astype("datetime64[D]"), return_inverse=True)
    intraday = [ticker for ticker, own in places.items() if not np.diff(day_numbers[own]).all()]
    if not intraday:
        return days.astype("datetime64[s]"), {ticker: day_numbers[own] for ticker, own in places.items()}
    if daily := [ticker for ticker in places.keys() - intraday if len(places[ticker]) >= _LEAST_DAILY_BARS]:
        raise StockboostError(
            f"{intraday[0]} has several bars a day, and {min(daily)} has one. Give --timeframe 1d."
        )
    return moments.astype("datetime64[s]"), places
