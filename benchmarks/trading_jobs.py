"""A grid of stops, a walk-forward backtest, and one for each of 30 tickers, beside their peers.

The bars are generated. Every contestant trades 10,000 units at the next open, with no costs, so that they
make the same trades as far as their fill rules allow.
"""

import multiprocessing
import os
from functools import partial
from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import THREADS, Job, Race, Trial

UNITS, DEPOSIT, PIP = 10_000, 100_000, 0.0001
PIPS = range(10, 210, 10)
STOP, TARGET = 30, 60
#: Bars before every indicator has a value.
WARM_UP = 27


def generated_bars(count: int, seed: int = 0, every: str = "h", ticker: str = "EURUSD") -> pd.DataFrame:
    """A random walk as lively as EURUSD by the hour, in bars of twelve steps."""
    steps = np.random.default_rng(seed).standard_t(4, (count, 12)) * 2.4e-4
    paths = (1.1 * np.exp(steps.cumsum())).round(5).reshape(count, 12)
    paths = np.column_stack([np.append(1.1, paths[:-1, -1]), paths])  # each opens at the last close
    prices = {"open": paths[:, 0], "high": paths.max(1), "low": paths.min(1), "close": paths[:, -1]}
    return pd.DataFrame(
        {"date": pd.date_range("2015-01-01", periods=count, freq=every), "ticker": ticker, **prices}
    )


def crossings(bars: pd.DataFrame, period: int) -> np.ndarray:
    """Buy as the close crosses above its mean of `period` bars, and sell as it crosses below."""
    above = (bars["close"] > bars["close"].rolling(period).mean()).to_numpy(int)
    return np.diff(above, prepend=0)


def our_grid(count: int, period: int) -> Trial:
    from stockboost.trading.account import Account, Exits
    from stockboost.trading.bars import prepare_bars
    from stockboost.trading.distances import Distance
    from stockboost.trading.tester import Tester

    traded = generated_bars(count)
    signals, account = crossings(traded, period), Account(DEPOSIT, lots=0.1, spread=Distance(0))

    def run() -> Any:
        cells = [Exits(*pair) for pair in product([Distance(pips * PIP) for pips in PIPS], repeat=2)]
        return Tester(*prepare_bars(traded), account).grid(signals, cells, THREADS)

    return Trial(run)


def vectorbt_grid(count: int, period: int) -> Trial:
    import vectorbt

    bars = generated_bars(count).set_index("date")
    filled = np.append(0, crossings(bars, period)[:-1])[:, np.newaxis]
    prices = {role: bars[[role]].to_numpy() for role in ("open", "high", "low", "close")}
    stops, targets = np.array(list(product(PIPS, repeat=2))).T[:, np.newaxis] * PIP / 1.1  # it takes shares

    def run() -> Any:
        portfolio = vectorbt.Portfolio.from_signals(
            **prices,
            entries=filled > 0,
            short_entries=filled < 0,
            price=prices["open"],
            sl_stop=stops,
            tp_stop=targets,
            stop_entry_price="fillprice",
            size=UNITS,
            init_cash=DEPOSIT,
            freq="1h",
        )
        trades = portfolio.trades
        of_trades = [trades.count(), trades.win_rate(), trades.profit_factor(), trades.expectancy()]
        return portfolio.total_profit(), portfolio.max_drawdown(), portfolio.sharpe_ratio(), of_trades

    return Trial(run)


def backtesting_grid(count: int, period: int) -> Trial:
    os.environ["TQDM_DISABLE"] = "1"
    import backtesting

    from benchmarks.peers.following import backtester

    backtesting.Pool = partial(multiprocessing.get_context("fork").Pool, THREADS)
    bars = generated_bars(count)
    tester, distances = backtester(bars, crossings(bars, period), DEPOSIT), [pips * PIP for pips in PIPS]
    return Trial(lambda: tester.optimize(stop=distances, target=distances, maximize="Equity Final [$]"))


def our_walk(kind: str, count: int, tickers: int) -> Trial:
    import stockboost as sb

    prices = pd.concat(market(count, tickers))
    terms: dict[str, Any] = {"deposit": DEPOSIT, "lots": 1, "contract_size": UNITS, "spread": 0}
    exits: dict[str, Any] = {"stop_loss": STOP * PIP, "take_profit": TARGET * PIP}

    def run() -> Any:
        """Ours also checks the bars, runs its luck test and writes its report."""
        result = sb.backtest(
            prices, learner=kind, tickers="all" if tickers > 1 else None, jobs=THREADS, **terms, **exits
        )
        return result.report.data.get("results") or [result.report.data]

    return Trial(run, lambda results: float(np.mean([result["accuracy"]["value"] for result in results])))


def peer_walk(kind: str, count: int, tickers: int) -> Trial:
    os.environ["TQDM_DISABLE"] = "1"
    import talib
    from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from benchmarks.peers.following import backtester

    all_bars = market(count, tickers)
    learner = {
        "forest": RandomForestClassifier(n_jobs=THREADS, random_state=0),
        "adaboost": AdaBoostClassifier(random_state=0),
        "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
    }[kind]

    def accuracy_of_backtest(bars: pd.DataFrame) -> float:
        high, low, close = (bars[role].to_numpy() for role in ("high", "low", "close"))
        averages = [talib.KAMA(close, 9), *talib.BBANDS(close, 20), talib.DEMA(close, 14)]
        returns = [bars["close"].pct_change().shift(lag) for lag in range(5)]
        # TA-Lib lacks MetaTrader's ADX; its own, twice as quick, is the closest thing to it.
        trends = [talib.ADX(high, low, close, period) for period in (7, 14)]
        features = np.column_stack([*(average / close - 1 for average in averages), *trends, *returns])[
            WARM_UP:
        ]
        labels = np.where(np.diff(close, append=0) > 0, 1, -1)[WARM_UP:]

        refits, signals = refit_bars(bars["date"].to_numpy()[WARM_UP:]), np.zeros(len(labels), int)
        for begin, end in pairwise(refits):
            learner.fit(features[: begin - 1], labels[: begin - 1])
            signals[begin:end] = learner.predict(features[begin:end])
        first = refits[0]
        backtester(bars[WARM_UP + first :], signals[first:], DEPOSIT).run(
            stop=STOP * PIP, target=TARGET * PIP
        )
        return float(np.mean(signals[first:-1] == labels[first:-1]))

    return Trial(
        lambda: [accuracy_of_backtest(bars) for bars in all_bars], lambda scores: float(np.mean(scores))
    )


def market(count: int, tickers: int) -> list[pd.DataFrame]:
    """One instrument has hourly bars, and many have daily ones."""
    if tickers == 1:
        return [generated_bars(count)]
    return [generated_bars(count, seed, "B", f"T{seed}") for seed in range(tickers)]


def refit_bars(dates: np.ndarray) -> list[int]:
    """Those of `backtest`: when the history has grown by half, or after 52 weeks."""
    refits = [251]
    while (bar := refits[-1]) < len(dates):
        refits.append(min(int(bar * 1.5), int(dates.searchsorted(dates[bar] + np.timedelta64(52, "W")))))
    return refits


def grid(count: int, period: int, with_backtesting_py: bool = False) -> Job:
    races = [Race({"vectorbt": partial(vectorbt_grid, count, period)}, 50)]
    if with_backtesting_py:
        races.append(Race({"backtesting.py": partial(backtesting_grid, count, period)}, 500))
    signals = np.count_nonzero(crossings(generated_bars(count), period))
    title = f"20 × 20 grid of stops, {count:,} bars, {signals:,} signals"
    return Job(title, partial(our_grid, count, period), races)


def walk(kind: str, count: int, tickers: int = 1) -> Job:
    peer = {"scikit-learn, TA-Lib, backtesting.py": partial(peer_walk, kind, count, tickers)}
    subject = f"{tickers} tickers' backtests" if tickers > 1 else "Walk-forward backtest"
    title = f"{subject}, {kind}, {count:,} bars"
    return Job(title, partial(our_walk, kind, count, tickers), [Race(peer, 20 if tickers > 1 else 5)])


JOBS = [
    grid(4000, period=20, with_backtesting_py=True),
    grid(4000, period=2),
    grid(45_000, period=20),
    walk("forest", 4000),
    walk("adaboost", 45_000),
    walk("logistic", 45_000),
    walk("adaboost", 2500, tickers=30),
    walk("logistic", 2500, tickers=30),
]
