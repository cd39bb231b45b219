"""How often the backtest's verdict finds an edge that was planted, and how often one that is not there.

    python -m benchmarks.verdict_power [MARKETS]

Every market is 3,000 generated daily bars that move 1% a day, tested with `sb.backtest`'s defaults.
"""

import logging
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import stockboost as sb
from stockboost.arrays import Floats

BARS, VOLATILITY = 3000, 0.01
DATES = pd.bdate_range("2000-01-03", periods=BARS, name="date")

Random = np.random.Generator


def bars_of(returns: Floats, random: Random, ticker: str = "GENERATED") -> pd.DataFrame:
    closes = 100 * np.cumprod(1 + returns)
    opens, wicks = np.append(100, closes[:-1]), 1 + np.abs(random.normal(0, 0.003, (2, BARS)))
    highs, lows = np.maximum(opens, closes) * wicks[0], np.minimum(opens, closes) / wicks[1]
    return pd.DataFrame(
        {"date": DATES, "ticker": ticker, "open": opens, "high": highs, "low": lows, "close": closes}
    )


def noise(random: Random) -> Floats:
    return random.normal(0, VOLATILITY, BARS)


def is_edge(bars: pd.DataFrame, **options: Any) -> bool:
    return sb.backtest(bars, jobs=1, **options).edge


def average_cross(bars: pd.DataFrame) -> pd.Series:
    closes = bars.set_index("date")["close"]
    return np.sign(closes.rolling(10).mean() - closes.rolling(50).mean()).dropna().rename("signal")


def learner_on_a_random_walk(random: Random) -> bool:
    return is_edge(bars_of(noise(random), random), learner="logistic")


def cross_on_a_random_walk(random: Random) -> bool:
    bars = bars_of(noise(random), random)
    return is_edge(bars, signals=average_cross(bars))


def dips_in_a_stormy_walk(random: Random) -> bool:
    """The volatility wanders, so that most falls of 3% in a week come in its wild stretches."""
    log_volatility = pd.Series(random.normal(0, 7, BARS) * (np.arange(BARS) > 0)).ewm(
        alpha=0.01, adjust=False
    )
    bars = bars_of(noise(random) * np.exp(log_volatility.mean().to_numpy()), random)
    return is_edge(bars, positions=bars.set_index("date")["close"].pct_change(5) < -0.03)


def any_of_30_correlated_walks(random: Random) -> bool:
    """Half of each walk's variance is the market's. The signal follows the last day."""
    market = noise(random)
    walks = [bars_of((market + noise(random)) / np.sqrt(2), random, f"T{number}") for number in range(30)]
    bars = pd.concat(walks, ignore_index=True)
    signals = bars[["date", "ticker"]].assign(signal=np.sign(bars["close"] - bars["open"]))
    return is_edge(bars, signals=signals, tickers="all")


def autocorrelation(random: Random) -> bool:
    returns = noise(random)
    for day in range(1, BARS):
        returns[day] += 0.1 * returns[day - 1]
    return is_edge(bars_of(returns, random), learner="logistic")


def right_on_large_days(random: Random) -> bool:
    """The signals are coin tosses, except before the 2% of days that move 5%."""
    returns, signals = noise(random), random.choice([-1, 1], BARS)
    large = np.flatnonzero(random.random(BARS - 1) < 0.02) + 1
    returns[large] = 0.05 * signals[large - 1]
    return is_edge(bars_of(returns, random), signals=pd.Series(signals, DATES, name="signal"))


def trending(random: Random) -> pd.DataFrame:
    """A drift of 0.15% a day turns round every 150 days, on average."""
    turns = np.cumsum(random.random(BARS) < 1 / 150)
    return bars_of(noise(random) + 0.0015 * (-1.0) ** turns, random)


def cross_on_every_bar(random: Random) -> bool:
    bars = trending(random)
    return is_edge(bars, signals=average_cross(bars))


def cross_only_at_crosses(random: Random) -> bool:
    bars = trending(random)
    signals = average_cross(bars)
    return is_edge(bars, signals=signals[signals.diff() != 0])


EXPERIMENTS: dict[str, Callable[[Random], bool]] = {
    "A random walk; logistic regression": learner_on_a_random_walk,
    "A random walk; a 10/50 average cross": cross_on_a_random_walk,
    "A random walk with calm and wild stretches; buying its dips": dips_in_a_stormy_walk,
    "30 correlated random walks, any one of them": any_of_30_correlated_walks,
    "Autocorrelation of 0.1; logistic regression": autocorrelation,
    "Signals right only on the 2% of days that move 5%": right_on_large_days,
    "Trends of about 150 bars; the cross written on every bar": cross_on_every_bar,
    "The same, written only at the crosses": cross_only_at_crosses,
}


def edges_found(experiment: Callable[[Random], bool], markets: int) -> int:
    return sum(experiment(np.random.default_rng(seed)) for seed in range(markets))


def main(markets: int) -> None:
    logging.getLogger("stockboost").setLevel(logging.ERROR)
    print(f"| Market and signals | Called an edge, of {markets} |\n| --- | --- |")
    for title, experiment in EXPERIMENTS.items():
        print(f"| {title} | {edges_found(experiment, markets)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
