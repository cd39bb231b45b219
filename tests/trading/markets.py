"""Bars for the tests: spelt out, or drawn at random."""

import numpy as np
import pandas as pd

from stockboost.trading.bars import prepare_bars

PRICES = ["open", "high", "low", "close"]


def spelt(*bars, ticker="ACME", every="D", **columns):
    """As `read_bars` gives them, from texts such as "100/106/94/101", or one price for all four."""
    rows = [np.resize([float(price) for price in str(bar).split("/")], 4) for bar in bars]
    dates = pd.date_range("2024-01-01", periods=len(rows), freq=every)
    return pd.DataFrame(rows, columns=PRICES).assign(
        date=dates, ticker=ticker, **{"volume": np.nan} | columns
    )


def wandering(count, seed=0, *, gaps=0.3, ticker="ACME", every="h", price=100.0, momentum=0.0):
    """A random walk of about half a percent a bar. With `momentum`, a bar repeats that share of the last."""
    random = np.random.default_rng(seed)
    steps = random.normal(0, 0.002, (count, 7)) * [3 * gaps, 1, 1, 1, 1, 1, 1]
    for bar in range(1, count if momentum else 0):
        steps[bar, 1:] += momentum * steps[bar - 1].sum() / 6
    paths = price * np.exp(steps.cumsum()).reshape(count, 7)
    prices = dict(zip(PRICES, [paths[:, 0], paths.max(1), paths.min(1), paths[:, -1]], strict=True))
    dates = pd.date_range("2020-01-01", periods=count, freq=every)
    return pd.DataFrame({"date": dates, "ticker": ticker, **prices, "volume": 1000.0})


def ready(traded):
    return prepare_bars(traded)[0]


def saved(traded, path):
    traded.to_csv(path, index=False)
    return path


def dated(traded, sides):
    """Signals or positions for the first bars, as a series by date."""
    return pd.Series(np.asarray(sides), pd.DatetimeIndex(traded["date"][: len(sides)]))
