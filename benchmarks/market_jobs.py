"""A portfolio on a generated market beside its peers, and how its time and memory grow with the tickers.

Every contestant starts from the same frames, trades at the next open and pays 0.05% of what it trades.
"""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import THREADS, Job, Race, Trial

TICKERS, YEARS, BARS_A_YEAR = 500, 20, 252
DEPOSIT, COMMISSION = 1_000_000, 0.0005
#: Both sides fit exactly these trees.
TREES: dict[str, Any] = {"n_estimators": 100, "max_depth": 4, "learning_rate": 0.05}


def opens_and_closes(tickers: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Stocks that follow one market, and give back a little of their own move of the day before.

    The arrays are reused, so that making them does not set a contestant's peak of memory.
    """
    random, days = np.random.default_rng(0), YEARS * BARS_A_YEAR
    closes = random.normal(0, 0.015, (days, tickers))
    closes[1:] -= 0.03 * closes[:-1]
    closes += random.normal(0.0002, 0.01, (days, 1))
    np.exp(closes.cumsum(axis=0, out=closes), out=closes)
    closes *= 50
    opens = random.normal(1, 0.001, closes.shape)
    opens[0] *= 50
    opens[1:] *= closes[:-1]
    dates = pd.bdate_range("2004-01-05", periods=days, name="date")
    names = pd.Index([f"T{number:04}" for number in range(tickers)], name="ticker")
    return pd.DataFrame(opens, dates, names, copy=False), pd.DataFrame(closes, dates, names, copy=False)


def long_prices(tickers: int) -> pd.DataFrame:
    opens, closes = (wide.stack() for wide in opens_and_closes(tickers))
    above, below = np.random.default_rng(1).uniform(0, 0.01, (2, len(opens)))
    highs, lows = np.maximum(opens, closes) * (1 + above), np.minimum(opens, closes) * (1 - below)
    return pd.DataFrame({"open": opens, "high": highs, "low": lows, "close": closes}).reset_index()


def weekly_weights(closes: pd.DataFrame) -> pd.DataFrame:
    """Each Friday, the fifth of the tickers that rose most in the last four weeks."""
    ranks = closes[4::5].pct_change(4).dropna().rank(axis="columns", ascending=False)
    held = closes.shape[1] // 5
    return (ranks <= held) / held


def vectorbt_return(opens: pd.DataFrame, closes: pd.DataFrame, weights: pd.DataFrame) -> float:
    import vectorbt

    portfolio: Any = vectorbt.Portfolio.from_orders(
        closes,
        size=weights.reindex(closes.index).shift(),
        size_type="targetpercent",
        price=opens,
        fees=COMMISSION,
        init_cash=DEPOSIT,
        cash_sharing=True,
        call_seq="auto",
        freq="1D",
    )
    portfolio.sharpe_ratio(), portfolio.max_drawdown()
    return float(portfolio.total_return())


def our_accounts(tickers: int) -> Trial:
    from stockboost.trading.portfolio.accounts import trade_targets
    from stockboost.trading.portfolio.market import Market, Targets

    opens, closes = opens_and_closes(tickers)
    weights = weekly_weights(closes)

    def run() -> float:
        rates = np.full(closes.shape, COMMISSION)
        prices = np.ascontiguousarray(opens), np.ascontiguousarray(closes)
        market = Market(closes.index.to_numpy(), tuple(closes), *prices, rates, float(DEPOSIT))
        targets = Targets(closes.index.get_indexer(weights.index), weights.to_numpy())
        return trade_targets(market, targets).figures["net_return"]

    return Trial(run, float)


def vectorbt_accounts(tickers: int) -> Trial:
    opens, closes = opens_and_closes(tickers)
    return Trial(partial(vectorbt_return, opens, closes, weekly_weights(closes)), float)


def _portfolio(prices: pd.DataFrame, **options: Any) -> dict[str, Any]:
    import stockboost

    costs: dict[str, Any] = {"deposit": DEPOSIT, "commission": f"{100 * COMMISSION}%", "spread": 0}
    return stockboost.portfolio(prices, jobs=THREADS, **costs, **options).to_dict()


def _long_weights(prices: pd.DataFrame) -> pd.DataFrame:
    weights = weekly_weights(prices.pivot(index="date", columns="ticker", values="close")).stack()
    return weights[weights > 0].rename("weight").reset_index()


def our_weights(tickers: int) -> Trial:
    """Ours also checks the bars, looks for splits, trades the baseline and runs its luck test."""
    prices = long_prices(tickers)
    run = partial(_portfolio, prices, weights=_long_weights(prices))
    return Trial(run, lambda result: result["figures"]["net_return"])


def vectorbt_weights(tickers: int) -> Trial:
    prices = long_prices(tickers)
    weights = _long_weights(prices)

    def run() -> float:
        wide = prices.pivot(index="date", columns="ticker", values=["open", "close"])
        listed = weights.pivot(index="date", columns="ticker", values="weight")
        return vectorbt_return(
            wide["open"], wide["close"], listed.reindex(columns=wide["open"].columns).fillna(0)
        )

    return Trial(run, float)


def our_ranking(tickers: int) -> Trial:
    settings = TREES | {"early_stopping": False, "subsample": 1.0, "max_features": 1.0}
    prices = long_prices(tickers)
    run = partial(_portfolio, prices, learner="boost", settings=settings, refit_every=BARS_A_YEAR)
    return Trial(run, lambda result: result["rank_correlation"]["value"])


def peer_ranking(tickers: int) -> Trial:
    import talib
    from lightgbm import LGBMClassifier

    prices = long_prices(tickers)
    learner = LGBMClassifier(**TREES, num_leaves=2 ** TREES["max_depth"], n_jobs=THREADS, verbose=-1)

    def features_of(high: np.ndarray, low: np.ndarray, close: np.ndarray) -> np.ndarray:
        averages = [talib.KAMA(close, 9), *talib.BBANDS(close, 20), talib.DEMA(close, 14)]
        # TA-Lib lacks MetaTrader's ADX; its own, twice as quick, is the closest thing to it.
        trends = [talib.ADX(high, low, close, period) for period in (7, 14)]
        returns = [np.roll(talib.ROCP(close, 1), lag) for lag in range(5)]
        return np.column_stack([*(average / close - 1 for average in averages), *trends, *returns])

    def run() -> float:
        wide = prices.pivot(index="date", columns="ticker")
        opens, closes = wide["open"], wide["close"]
        fridays = np.arange(29, len(wide), 5)
        series = zip(*(wide[role].to_numpy().T.copy() for role in ("high", "low", "close")), strict=True)
        features = np.stack([features_of(*own)[fridays] for own in series], axis=1)
        outcomes = opens.shift(-1).iloc[fridays].pct_change(fill_method=None).shift(-1)
        labels = outcomes.gt(outcomes.median(axis="columns"), axis="index").to_numpy()

        scores = outcomes * np.nan
        for begin, end in pairwise([*range(51, len(fridays), 50), len(fridays)]):  # the refits of `portfolio`
            learner.fit(np.concatenate(features[: begin - 1]), labels[: begin - 1].ravel())
            probabilities = np.asarray(learner.predict_proba(np.concatenate(features[begin:end])))
            scores.iloc[begin:end] = probabilities[:, 1].reshape(-1, tickers)
        ranks = scores.dropna().rank(axis="columns", ascending=False, method="first")
        vectorbt_return(opens, closes, (ranks <= tickers // 5) / (tickers // 5))
        return scores.rank(axis="columns").corrwith(outcomes.rank(axis="columns"), axis="columns").mean()

    return Trial(run, float)


_MARKET = f"{TICKERS} tickers by {YEARS} years"
JOBS = [
    Job(
        f"Accounts of weekly weights, {_MARKET}",
        partial(our_accounts, TICKERS),
        [Race({"vectorbt": partial(vectorbt_accounts, TICKERS)}, 5)],
    ),
    Job(
        f"Whole portfolio from frames of bars and weights, {_MARKET}",
        partial(our_weights, TICKERS),
        [Race({"pandas, vectorbt": partial(vectorbt_weights, TICKERS)}, 5)],
    ),
    Job(
        f"Ranking with yearly refits, {_MARKET}",
        partial(our_ranking, TICKERS),
        [Race({"pandas, TA-Lib, LightGBM, vectorbt": partial(peer_ranking, TICKERS)}, 3)],
    ),
    # A tenth of the tickers: the job above may take twelve times this one's time and memory.
    Job(f"Ranking with yearly refits, {TICKERS // 10} tickers", partial(our_ranking, TICKERS // 10), []),
]
