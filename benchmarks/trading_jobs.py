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


def our_walk(count: int, kind: str) -> Trial:
    from stockboost.learners.recipe import Recipe
    from stockboost.trading.account import Account
    from stockboost.trading.backtest import Plan, run_backtest
    from stockboost.trading.bars import prepare_bars
    from stockboost.trading.distances import Distance
    from stockboost.trading.forecasts import Strategy, walk_forward_signals

    traded = generated_bars(count)
    plan = Plan(
        Account(DEPOSIT, lots=0.1, spread=Distance(0)), [Distance(STOP * PIP)], [Distance(TARGET * PIP)]
    )

    def run() -> Any:
        """Ours also runs its luck test and finds the break-even spread."""
        bars, instrument = prepare_bars(traded)
        signals, folds = walk_forward_signals(bars, Strategy(Recipe(kind)), jobs=THREADS)
        return run_backtest(bars, instrument, signals, plan, start=int(folds[0].test[0]), jobs=THREADS)

    return Trial(run, lambda test: test.accuracy.value)


def peer_walk(count: int, kind: str) -> Trial:
    os.environ["TQDM_DISABLE"] = "1"
    import talib
    from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from benchmarks.peers.following import backtester

    bars = generated_bars(count)
    high, low, close = (bars[role].to_numpy() for role in ("high", "low", "close"))
    learner = {
        "forest": RandomForestClassifier(n_jobs=THREADS, random_state=0),
        "adaboost": AdaBoostClassifier(random_state=0),
        "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
    }[kind]

    def run() -> float:
        averages = [talib.KAMA(close, 9), *talib.BBANDS(close, 20), talib.DEMA(close, 14)]
        returns = [bars["close"].pct_change().shift(lag) for lag in range(5)]
        # TA-Lib lacks MetaTrader's ADX; its own, twice as quick, is the closest thing to it.
        trends = [talib.ADX(high, low, close, period) for period in (7, 14)]
        features = np.column_stack([*(average / close - 1 for average in averages), *trends, *returns])[27:]
        labels = np.where(np.diff(close, append=0) > 0, 1, -1)[27:]

        refits, signals = [251], np.zeros(len(labels), int)  # the folds of `backtest`
        while refits[-1] < len(labels):
            refits.append(min(int(refits[-1] * 1.5), len(labels)))
        for begin, end in pairwise(refits):
            signals[begin:end] = learner.fit(features[: begin - 1], labels[: begin - 1]).predict(
                features[begin:end]
            )
        backtester(bars[27 + 251 :], signals[251:], DEPOSIT).run(stop=STOP * PIP, target=TARGET * PIP)
        return float(np.mean(signals[251:-1] == labels[251:-1]))

    return Trial(run, lambda accuracy: accuracy)


def grid(count: int, period: int) -> Job:
    races = [
        Race({"vectorbt": partial(vectorbt_grid, count, period)}, 20),
        Race({"backtesting.py": partial(backtesting_grid, count, period)}, 500),
    ]
    signals = np.count_nonzero(crossings(generated_bars(count), period))
    title = f"20 × 20 grid of stops, {count:,} bars, {signals:,} signals"
    return Job(title, partial(our_grid, count, period), races)


def walk(count: int, kind: str) -> Job:
    peer = {"scikit-learn, TA-Lib, backtesting.py": partial(peer_walk, count, kind)}
    return Job(
        f"Walk-forward backtest, {kind}, {count:,} bars", partial(our_walk, count, kind), [Race(peer, 5)]
    )


JOBS = [
    grid(4000, period=20),
    grid(4000, period=2),
    grid(45_000, period=20),
    *(walk(count, kind) for count in (4000, 45_000) for kind in ("forest", "adaboost", "logistic")),
]
