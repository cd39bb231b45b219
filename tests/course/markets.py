"""Made-up markets whose right answers are known."""

import numpy as np

from stockboost.course.days import Days


def market(days=200, stocks=12, noise=0.003, seed=0):
    """Stocks share one factor; the index is a weighted sum of the first three, plus noise."""
    random = np.random.default_rng(seed)
    returns = 0.01 * (random.normal(size=(days, 1)) + random.normal(size=(days, stocks)))
    index = returns[:, :3] @ np.array([0.5, 0.3, 0.2][:stocks]) + noise * random.normal(size=days)
    dates = np.busday_offset("2020-01-01", np.arange(days))
    return Days(dates, tuple(f"S{number}" for number in range(stocks)), returns, index)


def bar(date, ticker, move, level=100):
    close = level * (1 + move)
    return f"{date},{ticker},{level},{max(level, close):.8f},{min(level, close):.8f},{close:.8f},1000\n"


def write_market(days, folder):
    """Write `prices.csv` and `index.csv`, and give the options that read them."""
    header = "date,ticker,open,high,low,close,volume\n"
    lines = [
        bar(date, ticker, move)
        for date, moves in zip(days.dates, days.returns, strict=True)
        for ticker, move in zip(days.tickers, moves, strict=True)
    ]
    index = [bar(date, "IDX", move) for date, move in zip(days.dates, days.index_returns, strict=True)]
    (folder / "prices.csv").write_text(header + "".join(lines))
    (folder / "index.csv").write_text(header + "".join(index))
    return [
        "--prices",
        folder / "prices.csv",
        "--index",
        folder / "index.csv",
        "--tickers",
        ",".join(days.tickers),
    ]
