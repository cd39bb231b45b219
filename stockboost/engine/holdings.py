"""A portfolio's accounts: target weights in, trades and equity out. One loop serves a run and its luck test."""

import numpy as np

from stockboost.arrays import Bools, Floats, Ints
from stockboost.engine.compiler import kernel

#: A change of less than this share of the equity is rounding error, and is not traded.
_SMALLEST_TRADE = 1e-9


@kernel
def keep_accounts(
    opens: Floats,
    closes: Floats,
    cost_rates: Floats,
    last_bars: Ints,
    fill_bars: Ints,
    weights: Floats,
    deposit: float,
    fee: float,
    trades: Floats,
    closings: Floats,
) -> tuple[Floats, float]:
    """Reach each row of `weights` at the open of its bar. Returns the equity at each close, and the costs.

    `opens`, `closes` and `cost_rates` are (bars, tickers), with NaN prices where a ticker has no bar. A trade
    costs its value times the rate, plus `fee`. `trades` (rebalances, tickers) and `closings` (tickers) are
    zeros, and receive the money spent at each rebalance and the value of each holding as its prices end.
    An account that loses everything stops there.
    """
    bar_count, ticker_count = closes.shape
    equity = np.empty(bar_count)
    units, prices = np.zeros(ticker_count), np.zeros(ticker_count)
    cash, costs, rebalance = deposit, 0.0, 0
    for bar in range(bar_count):
        if rebalance < len(fill_bars) and fill_bars[rebalance] == bar:
            worth = cash
            for ticker in range(ticker_count):
                if not np.isnan(opens[bar, ticker]):
                    prices[ticker] = opens[bar, ticker]
                worth += units[ticker] * prices[ticker]
            worth = max(worth, 0.0)
            for ticker in range(ticker_count):
                target = weights[rebalance, ticker] * worth
                spent = target - units[ticker] * prices[ticker]
                if abs(spent) > _SMALLEST_TRADE * worth and not np.isnan(opens[bar, ticker]):
                    cost = abs(spent) * cost_rates[bar, ticker] + fee
                    units[ticker] = target / prices[ticker]
                    trades[rebalance, ticker] = spent
                    cash -= spent + cost
                    costs += cost
            rebalance += 1

        held = 0.0
        for ticker in range(ticker_count):
            if units[ticker] == 0:
                continue
            if not np.isnan(closes[bar, ticker]):
                prices[ticker] = closes[bar, ticker]
            value = units[ticker] * prices[ticker]
            if bar == last_bars[ticker]:
                cost = abs(value) * cost_rates[bar, ticker] + fee
                units[ticker], closings[ticker] = 0.0, value
                cash += value - cost
                costs += cost
            else:
                held += value
        equity[bar] = cash + held
        if equity[bar] <= 0:
            for later in range(bar + 1, bar_count):
                equity[later] = equity[bar]
            break
    return equity, costs


@kernel
def weigh_ranks(orders: Ints, shift: int, ranked: Bools, longs: Ints, shorts: Ints) -> Floats:
    """Equal weights for the best `longs` and the worst `shorts` of the tickers `ranked` at each rebalance.

    `orders` lists all tickers, best first; a rebalance takes the list of `shift` rebalances earlier. With both
    longs and shorts, each side has half the equity.
    """
    rebalance_count, ticker_count = ranked.shape
    weights = np.zeros((rebalance_count, ticker_count))
    for rebalance in range(rebalance_count):
        source = (rebalance - shift) % rebalance_count
        share = 0.5 if longs[rebalance] and shorts[rebalance] else 1.0
        for side, wanted, place in ((1, longs[rebalance], 0), (-1, shorts[rebalance], ticker_count - 1)):
            taken = 0
            while taken < wanted:
                ticker = orders[source, place]
                if ranked[rebalance, ticker]:
                    weights[rebalance, ticker] = side * share / wanted
                    taken += 1
                place += side
    return weights
