"""Where a backtest's profit came from: which side, which hour, which year, and how few trades."""

import numpy as np
import pandas as pd

from stockboost.trading.backtest import LEAST_TRADES, Backtest

#: "A few trades" are this many.
FEW = 5


def by_side(test: Backtest) -> pd.DataFrame:
    return _totals(test, "side", np.where(test.run.trades["side"] > 0, "long", "short"))


def by_hour(test: Backtest) -> pd.DataFrame | None:
    """By the hour of entry. None unless the bars are intraday."""
    hours = pd.DatetimeIndex(test.dates).hour.to_numpy()
    is_intraday = len(np.unique(test.dates.astype("datetime64[D]"))) < len(test.dates)
    return _totals(test, "hour", hours[test.run.trades["entry_bar"]]) if is_intraday else None


def concentrations(test: Backtest) -> dict[str, float]:
    """Each narrow source of more than half of the net profit, with its share."""
    if test.run.net <= 0:
        return {}
    sources = {}
    years = pd.Series(np.diff(test.run.equity)).groupby(pd.DatetimeIndex(test.dates[1:]).year).sum()
    if len(years) > 2:
        sources[f"one year, {years.idxmax()}"] = years.max()
    hours = by_hour(test)
    if (
        hours is not None
        and pd.DatetimeIndex(test.dates).hour.nunique() > 2
        and len(test.run.trades) >= LEAST_TRADES
    ):
        best = hours["net_profit"].idxmax()
        sources[f"one hour of entry, {hours['hour'][best]:02}:00"] = hours["net_profit"][best]
    if len(test.run.trades) > 2 * FEW:
        sources[f"a few trades, the best {FEW}"] = np.sort(test.run.trades["profit"])[-FEW:].sum()
    return {name: profit / test.run.net for name, profit in sources.items() if profit > test.run.net / 2}


def _totals(test: Backtest, name: str, groups: np.ndarray) -> pd.DataFrame:
    profits = test.run.trades["profit"]
    names, numbers, counts = np.unique(groups, return_inverse=True, return_counts=True)
    return pd.DataFrame(
        {
            name: names,
            "trades": counts,
            "win_rate": np.bincount(numbers, profits > 0) / counts,
            "net_profit": np.bincount(numbers, profits),
        }
    )
