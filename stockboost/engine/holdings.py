"""A portfolio's accounts: target weights in, trades and equity out."""

import numpy as np

from stockboost.arrays import Floats, Ints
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
    final_values: Floats,
) -> tuple[Floats, float]:
    """Reach each row of `weights` at the open of its bar. Returns the equity at each close, and the costs.

    `opens`, `closes` and `cost_rates` are (bars, tickers), with NaN prices where a ticker has no bar. A trade
    costs its value times the rate, plus `fee`. A holding is sold at the close of its ticker's `last_bars`,
    and an account that loses everything stops there. `trades` (rebalances, tickers) and `final_values`
    (tickers) are zeros, and receive the money spent at each rebalance and what each holding ended as.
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
            invested = _investable(worth, weights[rebalance], opens[bar], units, prices)
            for ticker in range(ticker_count):
                target = weights[rebalance, ticker] * invested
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
                units[ticker], final_values[ticker] = 0.0, value
                cash += value - cost
                costs += cost
            else:
                held += value
        equity[bar] = cash + held
        if equity[bar] <= 0:
            for later in range(bar + 1, bar_count):
                equity[later] = equity[bar]
            break
    for ticker in range(ticker_count):
        final_values[ticker] += units[ticker] * prices[ticker]
    return equity, costs


@kernel
def _investable(worth: float, weights: Floats, opens: Floats, units: Floats, prices: Floats) -> float:
    """What the weights are shares of: the account's `worth`, or less if halted holdings tie up money.

    All the holdings together then stay within the equity, or within the leverage that the weights ask for.
    """
    asked = tradable = tied_up = 0.0
    for ticker in range(len(weights)):
        asked += abs(weights[ticker])
        if np.isnan(opens[ticker]):
            tied_up += abs(units[ticker] * prices[ticker])
        else:
            tradable += abs(weights[ticker])
    free = max(max(asked, 1.0) * worth - tied_up, 0.0)
    return free / tradable if tied_up and free < tradable * worth else worth
