"""Markets for the tests of portfolios."""

import numpy as np
import pandas as pd

FREE = {"spread": 0}


def market(tickers=20, days=900, seed=0, *, persistence=0.0, drift=0.0003):
    """Stocks that follow one market. Each repeats `persistence` of its own mean move of five days."""
    random = np.random.default_rng(seed)
    own = random.normal(0, 0.015, (days, tickers))
    for day in range(5, days if persistence else 0):
        own[day] += persistence * own[day - 5 : day].mean(axis=0)
    closes = 50 * np.exp((own + random.normal(drift, 0.01, (days, 1))).cumsum(axis=0))
    opens = np.vstack([closes[:1], closes[:-1]]) * np.exp(random.normal(0, 0.002, closes.shape))
    return pd.DataFrame(
        {
            "date": pd.bdate_range("2018-01-01", periods=days).repeat(tickers),
            "ticker": np.tile([f"T{number:02}" for number in range(tickers)], days),
            "open": opens.ravel(),
            "high": np.maximum(opens, closes).ravel() * 1.004,
            "low": np.minimum(opens, closes).ravel() * 0.996,
            "close": closes.ravel(),
            "volume": 1000.0,
        }
    )


def ragged(prices):
    """T00 starts late, T01 halts for two weeks, T02 ends early, and T03 misses single days."""
    day, ticker = prices["date"].factorize()[0], prices["ticker"]
    days = day.max()
    absent = (
        (ticker == "T00") & (day < days // 2)
        | (ticker == "T01") & (day >= 2 * days // 3) & (day < 2 * days // 3 + 10)
        | (ticker == "T02") & (day > 3 * days // 4)
        | (ticker == "T03") & (day % 7 == 3)
    )
    return prices[~absent].reset_index(drop=True)


def wide(prices, role="close"):
    return prices.pivot(index="date", columns="ticker", values=role)


def listed(weights):
    """From a column for each ticker to `date,ticker,weight`."""
    return weights.rename_axis(index="date", columns="ticker").stack().rename("weight").reset_index()
